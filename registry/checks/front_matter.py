"""The part of the `figures` check that reads a card's front matter."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from registry.checks.as_trained import is_among_bases
from registry.checks.evidence import CardSubjects, Evidence
from registry.model.configs import Source
from registry.model.findings import Finding, FindingStatus
from registry.model.licenses.judge import canonical, hub_label
from registry.model.subject import Subject
from registry.model.words import count, figure, size_category, some
from registry.text import hub_configs
from registry.text.front_matter import FrontMatter
from registry.text.hub_configs import DEFAULT_CONFIG, Files, HubConfig, listed


def license_and_size(
    subject: Subject, front: FrontMatter, described: CardSubjects, evidence: Evidence
) -> Iterator[Finding]:
    def stated(key: str) -> list[str]:
        return [str(one) for one in listed(front.values.get(key)) if one is not None]

    release, rows = subject.releasable.publish.license, subject.size.rows
    if release and stated("license"):
        label = hub_label(release, evidence.licenses) or "other"
        spelt = [canonical(glue.join(stated("license")), evidence.licenses) for glue in (" AND ", " OR ")]
        if [one.lower() for one in stated("license")] != [label] and canonical(release, evidence.licenses) not in spelt:
            message = f"the front matter says {some(stated('license'))}, and the release is under {release}"
            mend = f"license: {label}"
            if any(one.releasable.publish.license != release for one in (*described.sharing, *described.of_other_kind)):
                mend = _own_card(subject)
            yield Finding("fail", message, "license", mend=mend, line=front.lines["license"])
    bands = [band for band in stated("size_categories") if band not in ("unknown", "other")]
    if rows is not None and bands and size_category(rows) not in bands:
        message = f"the front matter says {some(bands)}, and it holds {count(rows, 'row')}"
        mend = f"{'Add' if described.sharing else 'Write'} {size_category(rows)} under `size_categories`."
        yield Finding("fail", message, "size", mend=mend, line=front.lines["size_categories"])


def base_and_datasets(
    run: Subject, front: FrontMatter, described: CardSubjects, evidence: Evidence
) -> Iterator[Finding]:
    """A model that no source describes may be an earlier stage under another name, so a person decides on that."""

    def repositories(sources: Iterable[Source]) -> set[str]:
        return {one.hub_id.partition(":")[0] for one in sources if one.hub_id}

    def stated(key: str) -> set[str]:
        return {str(one) for one in listed(front.values.get(key)) if one}

    known, own = repositories(evidence.workspace.sources().values()), repositories(run.bases.values())
    runs = [run, *(described.sharing if own <= stated("base_model") else ())]
    stages = [one for one in evidence.workspace.ancestors(run) if one.kind == "run"]
    if wrong := sorted(one for one in stated("base_model") if not any(is_among_bases(one, it, stages) for it in runs)):
        message = f"`base_model` says {some(wrong)}, and its `base` is {some(run.bases) or 'not given'}"
        mend = f"base_model: {json.dumps(sorted(own))}" if own else "Delete `base_model`"
        mend += "\nor name that model's source as `base`, with its address as `url`"
        status: FindingStatus = "review" if known.isdisjoint(wrong) else "fail"
        yield Finding(status, message, "base", mend=mend, line=front.lines["base_model"])
    used = repositories(one.source for it in (run, *described.sharing) for one in it.sources.values())
    if unused := sorted(stated("datasets") & known - used):
        message, mend = (
            f"`datasets` names {some(unused)}, which none of its corpora has",
            "Correct it, or its `corpus`.",
        )
        yield Finding("review", message, "datasets", mend=mend, line=front.lines["datasets"])


def named_after_another(subject: Subject, front: FrontMatter, described: CardSubjects) -> Iterator[Finding]:
    """`add` gives every corpus the same card, so two may share one by accident."""
    for other in (one for one in described.sharing if one.status != "released"):
        misleads = other.status == "withdrawn" or other.sources.keys() - subject.sources.keys()
        if misleads and front.values.get("pretty_name") == other.name:
            state = "was withdrawn" if other.status == "withdrawn" else "is not released"
            message = f"the card is named after {other.name}, which {state}, and would publish what it says of that"
            mend = f"{_own_card(subject)} To share it on purpose, write another `pretty_name`."
            yield Finding("review", message, f"shared:{other.name}", mend=mend, line=front.lines["pretty_name"])


def wrongly_shared(subject: Subject, path: str, described: CardSubjects, evidence: Evidence) -> Iterator[Finding]:
    """The card is published whole, with the blocks of all that it describes."""
    for other in (*described.sharing, *described.of_other_kind):
        offers = [one.releasable.publish.license for one in (subject, other)]
        if path not in other.releasable.publish.documents:
            message, mend = f"it has blocks of {other.name}, whose card it is not", "Remove them."
        elif len({canonical(one, evidence.licenses) for one in offers if one}) > 1:
            message, mend = f"it also describes {other.name}, which is under {offers[1]}", _own_card(subject)
        else:
            continue
        yield Finding("review", message, f"sharing:{other.name}", mend=mend, line=1)


def _own_card(subject: Subject) -> str:
    if f"cards/{subject.name}.md" in subject.releasable.publish.documents:
        return "Remove the other's blocks from it, and correct its front matter."
    return f"Give it a card of its own, as in `publish: {{documents: [cards/{subject.name}.md]}}`."


def files_and_splits(
    subject: Subject, front: FrontMatter, described: CardSubjects, evidence: Evidence
) -> Iterator[Finding]:
    """Whether `datasets` would load this corpus from `configs`, and find the counts that `dataset_info` gives."""
    own = evidence.documents.files(subject)
    shared = [file for other in described.sharing for file in evidence.documents.files(other)]
    configs = hub_configs.read_configs(front.values) if hub_configs.lie_in_one_folder(own) else []
    earlier = [*described.outdated, *evidence.workspace.ancestors(subject)]
    if faults := list(_config_faults(subject, configs, own, shared, earlier, evidence)) if configs else []:
        mend = f"registry card {subject.ref} --front-matter"
        stale = hub_configs.rewritable(configs, own, shared, map(evidence.documents.files, earlier))
        if (hub_configs.not_serving(configs, shared) and not stale) or not hub_configs.data_files(own):
            mend = "Correct the paths under `configs`."
        status: FindingStatus = "fail" if any(certain for certain, _ in faults) else "review"
        first, *rest = (message for _, message in sorted(faults, key=lambda fault: not fault[0]))
        yield Finding(status, first, "configs", mend=mend, details=tuple(rest[:5]), line=front.lines["configs"])
    loadable = {one.path for one in hub_configs.loadable(own) if configs}
    if loadable and (lost := [one.path for one in own if one.rows and not one.sidecar and one.path not in loadable]):
        message, mend = f"`datasets` would not load {some(lost, 3)}", "Rename it like the others, or leave it out."
        yield Finding("review", message, "unloaded", mend=mend, line=front.lines["configs"])
    infos = [one for one in listed(front.values.get("dataset_info")) if isinstance(one, dict)]
    for key, message in _unloadable(subject, infos, configs, own):
        mend = "Correct `dataset_info`, or delete it, since `datasets` does not need it."
        yield Finding("fail", message, key, mend=mend, line=front.lines["dataset_info"])
    for message in _miscounts(subject, infos, configs, [*own, *shared], alone=not described.sharing):
        mend = "Correct `num_examples`, or delete `dataset_info`, which `datasets` does not need."
        yield Finding("fail", message, "splits", mend=mend, line=front.lines["dataset_info"])


def _config_faults(
    subject: Subject,
    configs: Sequence[HubConfig],
    own: Files,
    shared: Files,
    earlier: Sequence[Subject],
    evidence: Evidence,
) -> Iterator[tuple[bool, str]]:
    """Each with whether it is certain. A path that no record knows may be a file that is uploaded by hand."""
    is_right = any(one.loads(own) for one in configs)
    for config in configs:
        if strays := [pattern for _, pattern, matched in config.matches([*own, *shared]) if not matched]:
            lost = HubConfig(config.name, tuple(("", pattern) for pattern in strays), {})
            owner = next((one.name for one in earlier if lost.serves(evidence.documents.files(one))), None)
            whose = f"belongs to {owner}, and is not in" if owner else "is not in"
            yield bool(owner), f"`configs` names {some(strays, 3)}, which {whose} the release of {subject.name}"
        # Beside a config that is right, another may join the splits on purpose.
        is_extra = is_right and config.name != DEFAULT_CONFIG and not config.written.get("default")
        for split, file in () if is_extra else config.misplaced(own):
            yield True, f"`configs` loads {file.path} into {split}, and it is in the split {file.split}"
    served = {file for config in configs for _, _, matched in config.matches(own) for file in matched}
    if left_out := [file.path for file in hub_configs.loadable(own) if file not in served]:
        yield False, f"`configs` leaves out {some(left_out, 3)}"


def _unloadable(
    subject: Subject, infos: Sequence[Mapping[str, Any]], configs: Sequence[HubConfig], own: Files
) -> Iterator[tuple[str, str]]:
    """`datasets` refuses a split, or a field, that `dataset_info` leaves out. Each message comes with its key."""
    census = subject.manifest.census if subject.manifest else None
    loading = {one.name: [*one.splits(own)] for one in configs if one.loads(own)} if configs else {DEFAULT_CONFIG: []}
    for info in infos:
        if (splits := loading.get(str(info.get("config_name", DEFAULT_CONFIG)))) is not None:
            present = {"splits": splits, "features": census.fields if census else ()}
            for key, names in present.items():
                named = (one.get("name") for one in listed(info.get(key)) if isinstance(one, dict))
                stated = {name for name in named if isinstance(name, str)}
                if stated and (left_out := [name for name in names if name and name not in stated]):
                    yield key, f"`dataset_info` leaves {some(left_out)} out of its `{key}`, so `datasets` would fail"


def _miscounts(
    subject: Subject, infos: Sequence[Mapping[str, Any]], configs: Sequence[HubConfig], files: Files, alone: bool
) -> Iterator[str]:
    by_name = {config.name: config for config in configs}
    unplaced = []
    for info in infos:
        name, claimed = str(info.get("config_name", DEFAULT_CONFIG)), _examples(info)
        config = by_name.get(name)
        if config and config.serves_only(files):
            loaded = {split: [file.rows for file in held] for split, held in config.splits(files).items()}
            if not any(None in rows for rows in loaded.values()):
                yield from _differences(claimed, {split: sum(filter(None, rows)) for split, rows in loaded.items()})
        elif HubConfig(name, (), {}).is_named_after(subject.name):
            yield from _against_the_stamp(subject, claimed, files)
        else:
            unplaced.append(claimed)
    if alone and unplaced and len(unplaced) == len(infos):
        # With no files to go by, the corpus is one of the configs, or all of them together.
        summed = {split: sum(one.get(split, 0) for one in unplaced) for each in unplaced for split in each}
        wrong = [list(_against_the_stamp(subject, claimed, files)) for claimed in (*unplaced, summed)]
        yield from wrong[0] if all(wrong) else ()


def _examples(info: Mapping[str, Any]) -> dict[str, int]:
    splits = [one for one in listed(info.get("splits")) if isinstance(one, dict) and isinstance(one.get("name"), str)]
    written = {str(one.get("name")): str(one.get("num_examples")).replace(",", "") for one in splits}
    return {split: int(number) for split, number in written.items() if number.isdecimal()}


def _against_the_stamp(subject: Subject, claimed: Mapping[str, int], files: Files) -> Iterator[str]:
    if subject.manifest and subject.size.rows is not None and claimed:
        names = hub_configs.split_names(files)
        splits = subject.manifest.splits.items()
        counted = {spelling: size.rows or 0 for split, size in splits for spelling in (split, names[split])}
        # Files that are not divided may still hold several splits, which then add up.
        together = " and ".join(claimed)
        return (
            _differences(claimed, counted)
            if counted
            else _differences({together: sum(claimed.values())}, {together: subject.size.rows})
        )
    return iter(())


def _differences(claimed: Mapping[str, int], counted: Mapping[str, int]) -> Iterator[str]:
    for split, number in claimed.items():
        if number != (found := counted.get(split, 0)):
            yield f"the front matter gives {split} {figure(number)} examples, and there are {figure(found)}"
