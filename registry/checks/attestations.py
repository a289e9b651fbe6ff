"""Each of the policy's commands passed, on these bytes, this code and these tool versions."""

from collections.abc import Iterator

from registry.checks.evidence import Evidence
from registry.model.configs import Procedure
from registry.model.entity import Ref
from registry.model.findings import Finding
from registry.model.lineage.descent import texts_behind
from registry.model.subject import Subject, bytes_id
from registry.model.words import some


def check(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    """For a run, an attestation of its own counts, and otherwise one on each of its corpora.

    Its own does not make up for one that failed on a corpus, nor one on token shards for that on their text.
    """
    for name, procedure in evidence.rules.attestations.items():
        place = evidence.rules.places[f"attestations:{name}"]
        own = subject.kind == "corpus" or evidence.attestations.latest(subject, name) or not subject.corpora
        scope = evidence.rules.scopes.get(f"attestations:{name}", subject.corpora)
        corpora = [evidence.subject(ref) for ref in scope if ref != subject.ref]
        failed = [one for one in corpora if _has_failed(one, name, evidence)]
        texts = texts_behind(map(evidence.subject, scope), evidence.subject)
        failed_as_text = [one for one in texts if _has_failed(one, name, evidence)]
        for one in [*([subject, *failed] if own else corpora), *failed_as_text]:
            yield _attested(one, name, procedure, evidence).at(place)
        unreleased = (one for one in map(evidence.subject, scope) if one.status != "released" or one.ref == subject.ref)
        texts = [one for one in texts_behind(unreleased, evidence.subject) if one.status != "released"]
        unseen = {one.ref: "the text that was tokenised" for one in texts}
        if own and name in evidence.rules.for_rows:
            unseen |= {one.ref: "only on the weights" for one in corpora if one.manifest}
        yield from (one.at(place) for one in _never_run_on(unseen, name, evidence))


def _never_run_on(corpora: dict[Ref, str], name: str, evidence: Evidence) -> Iterator[Finding]:
    """A command that was written for rows finds nothing wrong in tokens or weights. Each corpus has a remark."""
    for corpus in map(evidence.subject, corpora):
        if evidence.attestations.latest(corpus, name) is None:
            message = f"{name} has not been run on {corpus.name}, {corpora[corpus.ref]}"
            yield Finding("review", message, f"{name}:{corpus.name}", mend=f"registry attest {corpus.ref} {name}")


def _has_failed(corpus: Subject, name: str, evidence: Evidence) -> bool:
    return bool((latest := evidence.attestations.latest(corpus, name)) and latest.exit_code)


def _attested(subject: Subject, name: str, procedure: Procedure, evidence: Evidence) -> Finding:
    latest, code = evidence.attestations.latest(subject, name), evidence.attestations.code_hashes(procedure)
    what = f"the weights of {subject.name}" if subject.kind == "run" else subject.name
    if latest is None:
        wrong = "has not been run"
    elif latest.bytes != bytes_id(subject):
        wrong = "was run on other bytes"
    elif latest.procedure != evidence.attestations.as_recorded(procedure):
        wrong = "was run with another command or other tool versions"
    elif changed := [
        path for path in sorted({*procedure.code, *latest.code}) if latest.code.get(path, "") != code.get(path)
    ]:
        wrong = f"was run before a change to {some(changed)}"
    elif latest.exit_code:
        wrong = f"failed with exit code {latest.exit_code}"
    else:
        return Finding("pass", f"{name} passed on {what}", name, f"its record of {latest.time[:10]}")
    mend = f"registry attest {subject.ref} {name}"
    if subject.kind == "run" and latest and latest.exit_code:
        mend += (
            "\nor, if it is meant for rows, name its policy in each corpus, attest those, and let it pass on weights"
        )
    if evidence.attestations.is_untrusted(name):
        merge = "Merge the trusted revision, or if this branch changes the command or its code, merge that first"
        mend = f"{merge}, on its own. Then: {mend}"
    return Finding("fail", f"{name} {wrong} for {what}", name, mend=mend)
