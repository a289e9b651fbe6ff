"""The files, read now, equal the manifest and `expect`. A run's corpora are the ones it was stamped on."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from registry.checks.evidence import Evidence, Reading, attempt
from registry.model.configs import Expect, Pin
from registry.model.findings import Finding
from registry.model.lineage.source_values import grouped_census
from registry.model.records.file_lists import contradictions, differences, split_hashes, still_lists
from registry.model.records.manifest import Manifest, Pinned, size_of, splits_of
from registry.model.records.measures import Census, FileMeasure, identity
from registry.model.records.structs import amended
from registry.model.records.weights import gaps_in_weights
from registry.model.release.commands import stamp_command
from registry.model.subject import Subject
from registry.model.words import count, short, some

MOST_NAMED = 20
RETIRED = "retired"
_WEIGHTS = re.compile(r"(^|[-_ ])(weights|adapter|checkpoint)$", re.IGNORECASE)


def check(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    manifest, stamp = subject.manifest, stamp_command(subject)
    if manifest is None:
        yield Finding("fail", f"{subject.name} is only declared: nothing was measured", "stamp", mend=stamp)
        return
    yield from _against_config(subject, manifest, evidence)
    yield from attempt(partial(_files, subject, manifest, evidence), "files", coverable=False)
    pins = manifest.artifacts | ({"tokenizer": manifest.tokenizer} if manifest.tokenizer else {})
    for name, pin in pins.items():
        yield from attempt(partial(_artifact, subject, name, pin, evidence), f"artifact:{name}")
    if subject.kind == "run":
        for corpus in (evidence.subject(ref) for ref in subject.links if ref.kind == "corpus"):
            yield from attempt(partial(_corpus, manifest, corpus, evidence), f"corpus:{corpus.name}", coverable=False)


def _against_config(subject: Subject, manifest: Manifest, evidence: Evidence) -> Iterator[Finding]:
    config, files = subject.releasable, evidence.files.stamped(subject)
    again = f"registry stamp {subject.ref} --replace"
    if files:
        for message, keys in contradictions(config, evidence.files.declared(subject), files):
            mend = "Correct what the config declares, or stamp the files that it describes."
            yield Finding("fail", message, "expect", mend=mend).at(subject.entity.at(*keys))
        totals = identity(file.sha256 for file in files), size_of(files), splits_of(files)
        if totals != (manifest.sha256, manifest.size, manifest.splits):
            yield Finding("fail", "the manifest's totals do not follow from its files", "manifest", mend=again)
    honoured = {name for name, pin in manifest.artifacts.items() if pin.honours(config.artifacts.get(name, Pin("")))}
    stale = {
        "files": evidence.records_only and bool(files) and not still_lists(config, files),
        "rows": subject.layout != manifest.layout,
        "artifacts": honoured != {*config.artifacts, *manifest.artifacts},
    }
    if subject.kind == "run":
        stale["corpus"] = set(manifest.links) != set(map(str, subject.links))
    for key in (key for key, differs in stale.items() if differs):
        yield Finding("fail", f"`{key}` is not what it was at the stamp", key, mend=again).at(subject.entity.at(key))


def _files(subject: Subject, manifest: Manifest, evidence: Evidence) -> Iterator[Finding]:
    stamped, place = evidence.files.stamped(subject), subject.entity.at("files")
    weights = [name for name in manifest.artifacts if _WEIGHTS.search(name)]
    if not stamped:
        if subject.releasable.files:
            message = "its files were not there at the stamp"
            yield Finding("unknown", message, "files", mend=f"registry stamp {subject.ref}", coverable=False).at(place)
        elif subject.releasable.expect != Expect():
            message, mend = "`expect` describes files, and it lists none", "List them under `files`, and stamp again."
            yield Finding("unknown", message, "expect", mend=mend).at(subject.entity.at("expect"))
        elif weights:
            yield Finding("pass", f"it lists its weights as the artifact {weights[0]}", "files", "its config")
        else:
            message = "it lists no weights, so nothing ties this record to a model"
            mend = f"Write `files: [WEIGHTS]`, then: registry stamp {subject.ref}"
            yield Finding("unknown", message, "weights", "0 files", mend).at(place)
        return
    examined = f"{count(len(stamped), 'file')}, {count(manifest.size.bytes or 0, 'byte')}"
    failures = [] if evidence.records_only else list(_changed(subject, evidence.files.now(subject), evidence))
    if subject.kind == "run" and not weights:
        cut_short = [] if evidence.records_only or failures else evidence.files.weights_cut_short(subject)
        if gaps := [*gaps_in_weights(stamped), *(f"{path} is cut short" for path in cut_short)]:
            mend = f"Put all its weights under `files`, then: registry stamp {subject.ref} --replace"
            message = f"its weights seem to be missing: {some(gaps, 3)}"
            yield Finding("unknown", message, "weights", examined, mend).at(place)
    if evidence.records_only:
        message = f"the manifest says sha256 {short(manifest.sha256)}; no byte was read"
        yield Finding("pass", message, "files", f"the record of {examined}").at(place)
        return
    kept = ("it is retired, and its files are still here",) if evidence.files.retirement(subject) else ()
    same = Finding("pass", f"sha256 {short(manifest.sha256)}, as stamped", "files", examined, details=kept)
    yield from failures or [same.at(place)]


def _changed(subject: Subject, reading: Reading, evidence: Evidence) -> Iterator[Finding]:
    stamped, place = evidence.files.stamped(subject), subject.entity.at("files")
    found = differences(stamped, reading.files)
    if (found or reading.missing) and (retirement := evidence.files.retirement(subject)):
        message = f"its files were deleted on purpose, and it is retired: {retirement.reason}"
        yield Finding("fail", message, RETIRED, mend="Use another version.").at(place)
        # What is left of them must still be as stamped, unless another version has taken its path.
        in_use = evidence.files.paths_in_use(subject)
        if not (found := [one for one in found if one.new and one.path not in in_use]):
            return
    for difference in found[:MOST_NAMED]:
        message, mend = str(difference), "Restore the stamped files, or describe the new bytes as a new version."
        if subject.build and not difference.new:
            mend = f"Restore the stamped files, or build them again: {stamp_command(subject)}"
        elif difference.old and difference.new and evidence.files.only_line_endings_differ(subject, difference.old):
            message = f"{difference.path} differs from its stamp only in its line endings"
            mend = "Mark the data `-text` in .gitattributes, and check it out again."
        yield Finding("fail", message, f"file:{difference.path}", mend=mend).at(place)
    if len(found) > MOST_NAMED:
        yield Finding("fail", f"{count(len(found) - MOST_NAMED, 'more file')} differ", "files").at(place)
    if not found and reading.missing:
        yield Finding("fail", f"{reading.missing[0]} is missing", "files").at(place)
    if not found and subject.manifest and subject.manifest.layout == subject.layout:
        yield from (one.at(place) for one in _miscounted(subject, subject.manifest, stamped, reading))


def _miscounted(
    subject: Subject, manifest: Manifest, stamped: Sequence[FileMeasure], reading: Reading
) -> Iterator[Finding]:
    """A stamp may have counted less than can be counted now, but nothing that it did count may be wrong."""
    if error := reading.refusal:
        place = ":".join(str(part) for part in (error.file, error.line) if part)
        message = f"it needs a new stamp, as its files can no longer be counted that way: {place}: {error.message}"
        mend = error.hint or "Mend the file."
        if subject.status == "released":
            # Its layout is final, so a run that was trained on it must be able to admit this.
            yield Finding("unknown", message, "manifest", mend=f"{mend} Do that in a new version.")
        else:
            yield Finding("fail", message, "manifest", mend=f"{mend} Then: registry stamp {subject.ref} --replace")
    elif reading.counted:
        census = reading.census and grouped_census(reading.census, subject.source_grouping)
        if not (all(map(_counts_hold, stamped, reading.files)) and _census_holds(manifest, stamped, census)):
            message = "the manifest's counts are not what the rows show, so it needs a new stamp"
            yield Finding("fail", message, "manifest", mend=f"registry stamp {subject.ref}")


def _counts_hold(stamped: FileMeasure, now: FileMeasure) -> bool:
    if now.sidecar:
        return stamped.bytes == now.bytes and not (stamped.rows or stamped.tokens)
    counts = stamped.rows in (None, now.rows) and stamped.tokens in (None, now.tokens)
    return counts and stamped.bytes == now.bytes and not stamped.sidecar and stamped.partition in ("", now.partition)


def _census_holds(manifest: Manifest, stamped: Sequence[FileMeasure], now: Census | None) -> bool:
    if (recorded := manifest.census) is None or now is None:
        return recorded is None and (now is None or all(file.rows is None for file in stamped))
    # An earlier stamp did not know of a partition's column, nor of the loader's settings.
    known = amended(now, fields=recorded.fields, loader=now.loader if recorded.loader else {})
    return set(recorded.fields) <= set(now.fields) and known == recorded


def _artifact(subject: Subject, name: str, pin: Pinned, evidence: Evidence) -> Iterator[Finding]:
    id, place = f"artifact:{name}", subject.entity.at("artifacts", name)
    if pin.basis != "measured":
        yield Finding("unknown", f"the hash of {pin.path} is only declared: {pin.reason}", id).at(place)
    elif not evidence.records_only:
        found = evidence.files.artifact(pin.path)
        if found and found.sha256 == pin.sha256:
            yield Finding("pass", f"{pin.path} is as stamped", id, count(found.bytes or 0, "byte")).at(place)
        else:
            message = f"has sha256 {found.sha256}, not {pin.sha256}" if found else "is missing"
            yield Finding("fail", f"{pin.path} {message}", id, mend="Restore the stamped file.").at(place)


def _corpus(manifest: Manifest, corpus: Subject, evidence: Evidence) -> Iterator[Finding]:
    """A run outlives its corpus's files. While they are here, they must be the stamped ones."""
    link, id = manifest.links.get(str(corpus.ref)), f"corpus:{corpus.name}"
    if link is None:  # `_against_config` reports that.
        return
    if corpus.manifest is None or link.sha256 != corpus.sha256:
        message = f"it was stamped on {corpus.name} at {short(link.sha256)}, which is now {short(corpus.sha256)}"
        yield Finding("fail", message, id, mend=f"Restore the manifest of {corpus.name} from git's history.")
        return
    if link.splits and link.splits != split_hashes(evidence.files.stamped(corpus)):
        message = f"it was stamped on other splits of {corpus.name}"
        yield Finding("fail", message, id, mend=f"Restore the manifest of {corpus.name} from git's history.")
        return
    reading = None if evidence.records_only else evidence.files.now(corpus)
    here = reading is not None and bool(reading.files)
    failures = [one for one in _changed(corpus, reading, evidence) if one.id != RETIRED] if reading and here else []
    examined = count(len(reading.files), "file") if reading and here else "its manifest; its files were not read"
    yield from failures or [Finding("pass", f"it was stamped on {corpus.name}, {short(corpus.sha256)}", id, examined)]
