"""The part of the `lineage` check that holds a version's files to its recipe."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from registry.checks.evidence import Evidence
from registry.model.findings import Finding
from registry.model.lineage.built import read_otherwise
from registry.model.records.builds import TAKEDOWNS
from registry.model.subject import Subject
from registry.model.words import count, some

ChangedInputs = Callable[[Mapping[str, str]], Iterable[str]]


def changed_since_build(
    subject: Subject, parents: Sequence[Subject], changed_inputs: ChangedInputs, is_retired: Callable[[Subject], object]
) -> list[str]:
    """What the recipe would now read otherwise. A release was judged on what the build read, and stays so."""
    if subject.build is None or subject.status == "released":
        return []
    # A later takedown matters only if it bans one of the rows, and that is for the `takedowns` check to say.
    pins = {name: pin for name, pin in subject.build.inputs.items() if name != TAKEDOWNS}
    if any(map(is_retired, parents)):  # Nothing can be built again, so a changed benchmark is left to a new scan.
        pins = {name: pin for name, pin in pins.items() if not name.startswith("benchmark=")}
    return [*read_otherwise(subject.build, parents), *changed_inputs(pins)]


def findings(subject: Subject, parents: Sequence[Subject], evidence: Evidence) -> Iterator[Finding]:
    steps, record = subject.corpus.build, subject.manifest.build if subject.manifest else None
    build, released = f"registry build {subject.ref}", subject.status == "released"
    if subject.manifest is None or (steps is None and record is None):
        return
    if steps is None:
        message = "it was built by a recipe that its config no longer has"
        mend = "Restore `build`." if released else f"Restore `build`, or: registry stamp {subject.ref} --replace"
    elif record is None:
        message = "its files were stamped, and nothing shows that its recipe made them"
        mend = f"if they hold the recipe's rows: {build}\nor make them anew: {build} --replace"
    elif not record.follows(subject.links, steps):
        message = "`build` or `parent` is not what its files were built by"
        mend = "Restore them." if released else f"Restore them, or: {build} --replace"
    elif subject.build is None:
        message = "a parent's bytes or sources are not those that it was built from"
        restore = "Restore its parents' configs and stamps from git's history\nor if a source was only renamed: "
        mend = f"{restore if released else ''}{build} --replace"
    elif changed := changed_since_build(subject, parents, evidence.relations.changed_inputs, evidence.files.retirement):
        message, mend = f"{some(changed)} changed after the build read it", f"{build} --replace"
    else:
        examined = f"{count(len(steps), 'step')}, as recorded by the build"
        yield Finding("pass", "its files are those that its recipe built", "build", examined)
        return
    yield Finding("fail", message, "build", mend=mend)
