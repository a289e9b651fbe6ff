"""A card's front matter in the form that the Hugging Face Hub accepts, and how it passes from version to version."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from registry.model.configs import License
from registry.model.licenses.judge import hub_label, lookup
from registry.model.subject import Subject
from registry.model.words import size_category
from registry.text.hub_configs import DEFAULT_CONFIG, HubConfig, config_name, listed

_LANGUAGE = re.compile(r"(code|multilingual|[a-z]{2,3})((?:-[a-z\d]{1,8})*)", re.IGNORECASE)
_REPOSITORIES = ("base_model", "source_datasets", "datasets")


def values(subject: Subject, licenses: Mapping[str, License]) -> dict[str, Any]:
    """Every key but `configs`."""
    publish, rows = subject.releasable.publish, subject.size.rows
    found: dict[str, Any] = {"pretty_name": publish.title or subject.name} if subject.kind == "corpus" else {}
    found |= _license(publish.license, licenses) if publish.license else {}
    found |= _languages(publish.language)
    found["size_categories"] = [size_category(rows)] if rows is not None else None
    found["base_model"] = _repositories([base.hub_id for base in subject.bases.values()])
    sources = _repositories([holding.source.hub_id for holding in subject.sources.values()])
    found["source_datasets" if subject.kind == "corpus" else "datasets"] = sources
    return {key: value for key, value in found.items() if value}


def _license(license: str, licenses: Mapping[str, License]) -> dict[str, str | None]:
    """A licence that the Hub has no label for has a name and a link."""
    label, known = hub_label(license, licenses) or "other", lookup(license, licenses)
    name, link = re.sub(r"[^a-z\d.-]", "", "-".join(license.lower().split())), known[1].url if known else None
    return {"license": label, "license_name": name, "license_link": link} if label == "other" else {"license": label}


def relicensed(written: Mapping[str, Any], was: str, now: str, licenses: Mapping[str, License]) -> dict[str, Any]:
    """The keys to change where they are just those that the earlier licence gave. None removes one."""
    old, new = _license(was, licenses), _license(now, licenses)
    is_as_given = all(written.get(key) == value for key, value in old.items())
    return dict.fromkeys(old) | new if is_as_given and old != new else {}


def handed_over(
    written: Mapping[str, Any], former: Subject, subject: Subject, licenses: Mapping[str, License]
) -> dict[str, Any]:
    """The keys to change in a card that described `former`; None removes one.

    Only a value that the records give for `former` changes. Any other is the author's, and so is a title or a
    language where the new version declares none.
    """
    old, new = values(former, licenses), values(subject, licenses)
    changes: dict[str, Any] = {}
    for key, was in old.items():
        if key not in written or (key.startswith("language") and not subject.releasable.publish.language):
            continue
        present = listed(written[key])
        if isinstance(was, list):
            present = _repositories(present) if key in _REPOSITORIES else present
            gone = [one for one in was if one not in new.get(key, ())]
            kept = [one for one in present if one not in gone]
            gained = [one for one in new.get(key, ()) if one not in kept and one not in was]
            if (gained or kept != present) and any(one in was for one in present):
                changes[key] = [*kept, *gained] or None
        elif was != new.get(key) and [str(one).lower() for one in present] == [was.lower()]:
            changes[key] = new.get(key)
    if former.releasable.publish.title and not subject.releasable.publish.title:
        changes.pop("pretty_name", None)
    # Keys that only the new version has: its first source on the Hub, or the name of an unlisted licence.
    return changes | {key: new[key] for key in new if key not in old and key not in written and _follows(key, changes)}


def with_own_size(written: Mapping[str, Any], others: Sequence[Subject], subject: Subject) -> dict[str, Any]:
    """The change to a card that also describes `others`, unless its author has written other sizes than theirs."""
    present = listed(written.get("size_categories"))
    theirs = [size_category(one.size.rows) for one in others if one.size.rows is not None]
    if subject.size.rows is None or not present or any(one not in theirs for one in present):
        return {}
    own = size_category(subject.size.rows)
    return {} if own in present else {"size_categories": [*present, own]}


def _follows(key: str, changes: Mapping[str, Any]) -> bool:
    return "license" in changes if key.startswith("license_") else key in _REPOSITORIES


def with_new_config(written: Mapping[str, Any], corpus: str, data_files: list[Any], shared: bool) -> list[Any]:
    """`configs` with one more item. In a card that several corpora share, it is named after its own."""
    name = config_name(corpus) if shared else DEFAULT_CONFIG
    return [*listed(written.get("configs")), {"config_name": name, "data_files": data_files}]


def with_files(written: Mapping[str, Any], stale: HubConfig, data_files: list[Any], corpus: str | None) -> list[Any]:
    """`configs` with other files in one item, which is then named after `corpus` if that is given."""
    mended = {key: value for key, value in stale.written.items() if key != "data_dir"} | {"data_files": data_files}
    renamed = {"config_name": config_name(corpus)} if corpus else {}
    return [mended | renamed if item is stale.written else item for item in listed(written["configs"])]


def _repositories(ids: Sequence[Any]) -> list[str]:
    """The Hub knows `owner/name`, and no `owner/name:subset`."""
    return list(dict.fromkeys(str(id).partition(":")[0] for id in ids if id))


def _languages(codes: Sequence[str]) -> dict[str, Any]:
    """The Hub refuses anything under `language` but a bare ISO 639 code in lower case."""
    tags = {code: _LANGUAGE.fullmatch(code.replace("_", "-")) for code in codes}
    return {
        "language": list(dict.fromkeys(tag[1].lower() for tag in tags.values() if tag)),
        "language_bcp47": list(dict.fromkeys(tag[1].lower() + tag[2] for tag in tags.values() if tag and tag[2])),
        "language_details": ", ".join(code for code, tag in tags.items() if not tag),
    }
