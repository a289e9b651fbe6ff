"""A source's record against its config and, only when asked, against the Hub today."""

from collections.abc import Iterator
from difflib import unified_diff

from attrs import evolve

from registry.context.command import Context
from registry.ledger.record import Damaged
from registry.ledger.store import manifest_path
from registry.model.entity import Ref
from registry.model.errors import RegistryError
from registry.model.findings import Finding, Report
from registry.model.records import upstream
from registry.model.records.upstream import Contents, Upstream
from registry.model.release.gate import passes
from registry.model.words import count, short, some
from registry.storage import hub
from registry.storage.hub_client import Gated, Gone

MOST_LINES = 12


def against_config(context: Context, ref: Ref) -> list[Finding]:
    entity, stamp = context.catalog.entity(ref), f"registry stamp {ref}"
    try:
        if (record := context.ledger.upstream(ref)) is None:
            message = f"{ref.name} is only declared: nothing was recorded"
            return [Finding("fail", message, mend=stamp, check="records").at(entity.at())]
        files = context.ledger.contents(record).files
    except Damaged as error:
        message, place = f"{error.file} {error.message}", (error.file or "", error.line)
        return [Finding("fail", message, mend=error.hint, check="records").at(place)]
    wrong = [
        Finding("fail", f"{ref.name}: {message}", mend=f"{stamp} --replace", check="records").at(entity.at(*keys))
        for message, keys in upstream.contradictions(entity.config, record)
    ]
    message = f"{ref.name}: the record of revision {short(record.revision)} is whole, and agrees with the config"
    examined = f"the record of {count(len(files), 'file')}"
    return wrong or [Finding("pass", message, examined=examined, check="records").at((manifest_path(ref), 1))]


def verify_upstream(context: Context, subject: str | None) -> Report:
    refs = context.ledger.stamped("source") if subject is None else [context.find(subject, ("source",))]
    if not refs:
        raise RegistryError("no source is stamped, so there is nothing to compare", hint="registry stamp source=NAME")
    findings: list[Finding] = []
    for ref in refs:
        entity = context.catalog.entity(context.find(str(ref), ("source",)))
        own = against_config(context, ref)
        if not passes(own):
            findings += own
        elif record := context.ledger.upstream(ref):
            for one in _since(record, context.ledger.contents(record)):
                named = evolve(one, message=f"{ref.name}: {one.message}", id=f"upstream:{ref.name}:{one.id}")
                place = entity.at("license" if one.id == "licence" else one.id)
                findings.append(evolve(named, check="upstream").at(place))
    return Report(subject and str(refs[0]), passes(findings), tuple(findings))


def _since(old: Upstream, kept: Contents) -> Iterator[Finding]:
    try:
        new, contents, _ = hub.look(old.address)
    except (Gone, Gated) as error:
        yield Finding("fail", error.message, "access", mend=error.hint)
        return
    changed = upstream.changes(old, new)
    details = {"card": _card_lines(kept, contents), "revision": tuple(_file_lines(kept, contents))}
    for key, message in changed.items():
        yield Finding("fail", message, key, details=details.get(key, ()))
    if "revision" in changed:
        try:
            hub.commit_of(old.address, old.revision)
        except Gone:
            yield Finding("fail", f"the stamped revision {old.revision} is no longer on the Hub", "history")
    if same := [key for key in old.facts() if key in new.facts() and key not in changed]:
        yield Finding("pass", f"unchanged since {old.date}: {', '.join(same)}", "same", f"{old.address}, asked now")


def _card_lines(old: Contents, new: Contents) -> tuple[str, ...]:
    if old.card is None or new.card is None:
        return ()
    hunks = list(unified_diff(old.card.splitlines(), new.card.splitlines(), n=0))[2:]
    lines = [line[:200] for line in hunks if not line.startswith("@@")]
    if len(lines) > MOST_LINES:
        lines[MOST_LINES:] = [f"and {count(len(lines) - MOST_LINES, 'more line')}"]
    return tuple(lines)


def _file_lines(old: Contents, new: Contents) -> Iterator[str]:
    if not (old.files and new.files):
        return
    groups = {
        "added": new.files.keys() - old.files.keys(),
        "removed": old.files.keys() - new.files.keys(),
        "changed": {path for path, file in new.files.items() if old.files.get(path, file).blob != file.blob},
    }
    yield from (f"{what}: {some(sorted(paths))}" for what, paths in groups.items() if paths)
