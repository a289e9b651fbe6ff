"""All that a published release consists of, worked out from its record alone."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from hashlib import sha256

import msgspec
import yaml

from registry.model.errors import RegistryError
from registry.model.records.events import Release
from registry.model.records.manifest import Manifest
from registry.model.records.measures import FileMeasure
from registry.model.records.structs import amended
from registry.model.release.places import CARD, LOADER_SETTINGS, RECORD, places
from registry.text import hub_configs
from registry.text.front_matter import read_front_matter
from registry.text.hub_configs import HubConfig

# Files from which `datasets` would take splits and counts over the card's.
_OVERRIDING = (LOADER_SETTINGS, "dataset_infos.json")


class Bundle:
    """`recorded` are the release's files, and `files` are the same at their places. `record` is the record's text."""

    def __init__(self, release: Release, record: str, present: Iterable[str] = ()) -> None:
        self.release, self.is_corpus = release, release.subject.startswith("corpus=")
        manifest = msgspec.convert(release.content.get("manifest", {}), Manifest)
        self.recorded, self._loader = manifest.files, manifest.census.loader if manifest.census else {}
        self.documents: Mapping[str, str] = release.content.get("documents", {})
        # The record's keys are sorted, so only its config says which document is the card.
        listed = release.content.get("config", {}).get("publish", {}).get("documents", ())
        self.file_places, self.document_places = places(
            [file.path for file in self.recorded],
            [path for path in dict.fromkeys(listed) if self.documents.get(path) is not None],
            weights=not self.is_corpus,
        )
        self.files = [amended(file, path=self.file_places[file.path]) for file in self.recorded]
        self._signed = {place: self.documents[path] for path, place in self.document_places.items()}
        self._record, self._present = record, present

    def among(self, present: Collection[str]) -> "Bundle":
        """For a destination with these files. Of a shared card's configs, those whose files are there stay in force."""
        return Bundle(self.release, self._record, present) if len(self._card_configs) > 1 else self

    @cached_property
    def texts(self) -> dict[str, str]:
        """Everything but the files, by place. The record comes last."""
        settings = {LOADER_SETTINGS: yaml.safe_dump({"configs": self._own_configs})} if self._own_configs else {}
        return self._signed | settings | {RECORD: self._record}

    @cached_property
    def hashes(self) -> dict[str, str]:
        """The sha256 of everything, by place, in the order in which it is sent."""
        texts = {place: sha256(text.encode()).hexdigest() for place, text in self.texts.items()}
        return {file.path: file.sha256 for file in self.files} | texts

    def intruders(self, present: Iterable[str]) -> list[str]:
        """Those of a destination's other files that would change what `datasets` loads for this release."""
        others = [FileMeasure(path, "") for path in present if path not in self.hashes] if self.is_corpus else []
        found = [file.path for file in others if file.path in _OVERRIDING]
        shown = [file for file in others if "/." not in f"/{file.path}"]
        for config in self._configs:
            for (_, _, own), (_, _, foreign) in zip(config.matches(self.files), config.matches(shown), strict=True):
                found += [file.path for file in foreign if own]
        return sorted(set(found))

    def shares_card_with(self, other: "Bundle") -> bool:
        """Whether the card has a config for the other release's files, beside the one for these."""
        own, theirs = self.files, other.files
        apart = [config for config in self._card_configs if not config.loads(own)]
        return other.release.subject != self.release.subject and any(config.loads(theirs) for config in apart)

    def unmatched(self, present: Iterable[str]) -> list[str]:
        """The paths under `configs` that name nothing at a destination."""
        files = [FileMeasure(path, "") for path in present]
        return [pattern for config in self._configs for _, pattern, matched in config.matches(files) if not matched]

    @cached_property
    def _configs(self) -> list[HubConfig]:
        """Those that `datasets` will go by."""
        return hub_configs.read_configs({"configs": self._own_configs}) if self._own_configs else self._card_configs

    @cached_property
    def _card_configs(self) -> list[HubConfig]:
        with suppress(RegistryError):
            if self.is_corpus and (front := read_front_matter(self._signed.get(CARD, ""), CARD)):
                return hub_configs.read_configs(front.values)
        return []

    @cached_property
    def _own_configs(self) -> list[dict[str, object]]:
        """A signed card cannot be changed, so where its `configs` would load the wrong rows, these go beside it."""
        rows = [file for file in self.files if file.rows] or [file for file in self.files if file.bytes]
        prose = [FileMeasure(place, "") for place in (*self._signed, RECORD) if place != CARD]
        configs = self._card_configs
        served = {file for config in configs for _, _, matched in config.matches(rows) for file in matched}
        card_is_right = (
            any(config.serves(rows) and not any(config.misplaced(rows)) for config in configs)
            and not any(config.serves(prose) for config in configs)
            and all(file in served for file in rows if file.path not in self.file_places)
        )
        if not (self.is_corpus and rows):
            return []
        if card_is_right:
            # One config whose files are absent can keep `datasets` from loading any.
            others = [FileMeasure(path, "") for path in self._present]
            loadable = [one for one in configs if one.serves(rows) or one.serves_only(others)]
            settled = [{**self._loader, **one.written} if one.serves(rows) else one.written for one in loadable]
            return [] if settled == [one.written for one in configs] else settled
        data_files = hub_configs.by_split(rows, [*self.files, *prose])
        return [{"config_name": hub_configs.DEFAULT_CONFIG, "data_files": data_files, **self._loader}]
