"""Marked blocks and front matter agree with the record. In prose, a figure that seems stale or mistyped is `review`."""

from collections.abc import Iterator

from registry.checks.evidence import Evidence
from registry.model.findings import Finding
from registry.model.licenses.judge import canonical, hub_label
from registry.model.subject import Subject
from registry.model.words import count, size_category, some
from registry.text.blocks import read_blocks
from registry.text.figures import doubts, examined
from registry.text.front_matter import read_front_matter


def check(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    paths = subject.releasable.publish.documents
    texts = {path: text for path in paths if (text := evidence.text(path)) is not None}
    if not texts:
        mend = f"registry card {subject.ref}"
        yield Finding("unknown", "there is no document to read", "documents", mend=mend, coverable=False)
    for path, text in texts.items():
        blocks = read_blocks(text, path)
        served = {id.partition(" ")[2] for id in blocks}
        found = [*_blocks(subject, path, text, evidence), *_prose(subject, path, evidence)]
        if path == paths[0]:
            found += _front_matter(subject, path, text, evidence, alone=served <= {str(subject.ref)})
            if served and str(subject.ref) not in served:
                message = f"the card's blocks describe {some(sorted(served))}, and none describes {subject.ref}"
                found.append(Finding("fail", message, "blocks", mend=f"registry card {subject.ref}").at((path, 1)))
        looked = f"{count(len(blocks), 'block')}, {count(examined(evidence.documents.parsed(path)), 'figure')} in prose"
        yield from found or [Finding("pass", f"{path} agrees with the record", path, looked).at((path, 1))]


def _blocks(subject: Subject, path: str, text: str, evidence: Evidence) -> Iterator[Finding]:
    """Prose inside any block goes unread, so a block must be one that the registry would write."""
    expected = evidence.documents.blocks(subject)
    sections = {id.partition(" ")[0] for id in expected}
    for id, block in read_blocks(text, path).items():
        section, _, owner = id.partition(" ")
        if section not in sections or owner not in evidence.documents.figures():
            message = f"the block `{id}` describes nothing in this workspace"
            yield Finding("fail", message, f"block:{id}", mend="Remove it, or its markers.").at((path, block.line))
        elif id in expected and block.body != expected[id].strip():
            lines, wanted = block.body.splitlines(), expected[id].strip().splitlines()
            details = [f"says:   {line}" for line in lines if line not in wanted][:3]
            details += [f"record: {line}" for line in wanted if line not in lines][:3]
            message, mend = f"the {section} block is not what the record says", f"registry card {subject.ref}"
            yield Finding("fail", message, f"block:{id}", None, mend, tuple(details)).at((path, block.line))


def _front_matter(subject: Subject, path: str, text: str, evidence: Evidence, alone: bool) -> Iterator[Finding]:
    front, release = read_front_matter(text, path), subject.releasable.publish.license
    if front is None:
        return

    def stated(key: str) -> list[str]:
        value = front.values.get(key)
        return [str(one) for one in (value if isinstance(value, list) else [value]) if one is not None]

    if release and stated("license"):
        label = hub_label(release, evidence.licenses) or "other"
        spelt = [canonical(glue.join(stated("license")), evidence.licenses) for glue in (" AND ", " OR ")]
        if [one.lower() for one in stated("license")] != [label] and canonical(release, evidence.licenses) not in spelt:
            message = f"the front matter says {some(stated('license'))}, and the release is under {release}"
            yield Finding("fail", message, "license", mend=f"license: {label}").at((path, front.lines["license"]))
    rows = subject.size.rows
    bands = [band for band in stated("size_categories") if band not in ("unknown", "other")]
    if rows is not None and bands and size_category(rows) not in bands:
        message = f"the front matter says {some(bands)}, and it holds {count(rows, 'row')}"
        mend = f"{'Write' if alone else 'Add'} {size_category(rows)} under `size_categories`."
        yield Finding("fail", message, "size", mend=mend).at((path, front.lines["size_categories"]))
    if alone:
        for message in _miscounted_splits(subject, front.values.get("dataset_info")):
            yield Finding("fail", message, "splits").at((path, front.lines["dataset_info"]))


def _miscounted_splits(subject: Subject, info: object) -> Iterator[str]:
    rows = subject.size.rows
    if rows is not None and subject.manifest and isinstance(info, dict):
        splits = info.get("splits")
        for split in (one for one in (splits if isinstance(splits, list) else [splits]) if isinstance(one, dict)):
            named, claimed = str(split.get("name")), split.get("num_examples")
            known = {name: size.rows for name, size in subject.manifest.splits.items()} or {named: rows}
            found = known.get(named, 0)
            if claimed not in (None, found):
                yield f"the front matter gives {named} {claimed} examples, and there are {found}"


def _prose(subject: Subject, path: str, evidence: Evidence) -> Iterator[Finding]:
    others = dict(evidence.documents.figures())
    own = others.pop(str(subject.ref))
    for doubt in doubts(evidence.documents.parsed(path), own, list(others.values())):
        mend = "Correct the figure, or sign off to say that it is right."
        yield Finding("review", doubt.message, f"prose:{path}:{doubt.line}", mend=mend).at((path, doubt.line))
