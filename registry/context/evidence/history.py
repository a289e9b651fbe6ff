"""What earlier stamps, scans, releases and withdrawals hold against the subject of a release."""

import posixpath
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from registry.checks.evidence import Correction
from registry.context.byte_graph import Bytes
from registry.context.lapsed_rules import lapsed_rules
from registry.context.memory import memory_of
from registry.model.entity import Ref
from registry.model.errors import RegistryError
from registry.model.lineage.descent import keeps_texts
from registry.model.lineage.origins import declared_origins
from registry.model.records.events import Release
from registry.model.records.file_lists import reaches
from registry.model.records.manifest import Manifest
from registry.model.records.provenance import Origin
from registry.model.records.remembered import (
    RememberedOrigin,
    RememberedTraining,
    RememberedWithdrawal,
    Retractable,
    names_fact,
)
from registry.model.records.weights import may_be_weights
from registry.model.release.policy import LapsedRules
from registry.model.subject import Subject

if TYPE_CHECKING:
    from registry.context.evidence.gathered import Gathered


class GatheredHistory:
    def __init__(self, evidence: "Gathered") -> None:
        self.evidence, self.context, self.memory = evidence, evidence.context, memory_of(evidence.context)

    def declared_origins(self, subject: Subject) -> list[Origin]:
        return list(declared_origins(self.context.resolver, subject, self.evidence.licenses))

    def origins(self, subject: Subject) -> list[RememberedOrigin]:
        return self.memory.origins(subject.ref)

    def unnamed_training(self, subject: Subject) -> list[RememberedTraining]:
        return self.memory.unnamed_training(subject.ref)

    def withdrawals(self, subject: Subject) -> list[RememberedWithdrawal]:
        return self.memory.withdrawals.held_whole(subject.ref)

    def withdrawn_in_part(self, subject: Subject) -> list[RememberedWithdrawal]:
        return self.memory.withdrawals.held_in_part(subject.ref)

    def withdrawn_relatives(self, subject: Subject) -> list[RememberedWithdrawal]:
        found = self.memory.withdrawals.of_relatives(subject.ref)
        return [one for one in found if not self._shares_no_row(subject, one.subject)]

    def _shares_no_row(self, corpus: Subject, relative: Ref) -> bool:
        """Their texts tell only if no version above either has rewritten any. Records alone have samples of them."""
        from registry.analysis.same_text import found_by_text
        from registry.analysis.text_sample import prints_in

        with suppress(RegistryError):
            both = [corpus, self.evidence.subject(self.context.find(str(relative)))]
            lineage = (one for start in both for one in (start, *self.evidence.workspace.ancestors(start)))
            if not all(keeps_texts(one, map(self.evidence.subject, one.links)) for one in lineage if one.links):
                return False
            if not self.evidence.records_only:
                files = self.context.files
                return not found_by_text(files.rows_as_stamped(corpus), files.rows_as_stamped(both[1])).any()
            ours, theirs = (one.manifest and one.manifest.provenance and one.manifest.provenance.sample for one in both)
            return bool(ours and theirs and {*prints_in(ours)}.isdisjoint(prints_in(theirs)))
        return False

    def settled_withdrawals(self, subject: Subject) -> set[Ref]:
        return self.memory.withdrawals.settled_above(subject.ref)

    def unsettled_withdrawal(self, subject: Subject) -> RememberedWithdrawal | None:
        return self.memory.withdrawals.unsettled(subject.ref)

    def nearest_releases(self, subject: Subject) -> list[Release]:
        return self.memory.nearest_releases(subject.ref)

    def stamps_of_weights(self, run: Subject) -> list[Manifest]:
        own = self.memory.graph.of(run.ref)
        stamps = (stamp for one in own.held if one.holds(own) for stamp in one.stamps)
        return [
            *filter(None, [run.manifest]),
            *(one.manifest for one in stamps if one.ref != run.ref or (one.manifest.trainer and not one.release)),
        ]

    def outside_lineage(self, run: Subject, paths: Iterable[str]) -> dict[str, Ref]:
        ledger, found = self.context.ledger, dict[str, Ref]()
        lineage = [one for one in (run, *self.evidence.workspace.ancestors(run)) if one.kind == "run"]
        lineage += map(self.evidence.subject, run.corpora)
        own = [file for one in lineage if one.manifest for file in ledger.files(one.manifest)]
        own_paths = [*(one.path for one in own), *(pin.path for pins in run.run.files.values() for pin in pins)]
        wanted = set(paths).difference(
            str(above) for one in map(PurePosixPath, own_paths) for above in (one, *one.parents)
        )
        hashes, globs = {file.sha256 for file in own}, [one for one in wanted if "*" in one]
        for ref in (*ledger.stamped("run"), *ledger.stamped("corpus")) if wanted else ():
            with suppress(RegistryError):  # `verify` reports another subject's damaged record.
                # Its own checkpoint counts only if that was trained on what the run no longer names.
                earlier = ledger.events(ref, Manifest) if ref == run.ref else ()
                stamps = [
                    ledger.manifest(ref),
                    *(one for one in earlier if one.links.keys() - set(map(str, run.links))),
                ]
                for file in (file for stamp in stamps if stamp for file in ledger.files(stamp)):
                    if file.sha256 not in hashes and (may_be_weights(file) if ref.kind == "run" else not file.sidecar):
                        matched = (one for one in globs if reaches(one, file.path))
                        names = [ref.name] if ref.kind == "corpus" and ref not in run.corpora else []
                        # Megatron names a shard and its index by what their paths have in common.
                        spellings = {
                            file.path,
                            file.path.removesuffix(".bin"),
                            posixpath.dirname(file.path),
                            *matched,
                            *names,
                        }
                        found = dict.fromkeys(wanted & spellings, ref) | found
        return found

    def stamped_with(self, weights: frozenset[str]) -> list[tuple[Ref, Manifest]]:
        stamps = (one for one in self.memory.graph.mentioning(min(weights)) if one.ref.kind == "run")
        files = self.context.ledger.files
        return [(one.ref, one.manifest) for one in stamps if weights <= {file.sha256 for file in files(one.manifest)}]

    def stamped_at(self, paths: Collection[str]) -> list[tuple[Ref, Manifest, dict[str, str]]]:
        found, ledger = [], self.context.ledger
        for ref in ledger.stamped("run") if paths else ():
            with suppress(RegistryError):  # Another run's damaged record does not stop this one.
                if (manifest := ledger.manifest(ref)) and manifest.sha256:
                    there = {file.path: file.sha256 for file in ledger.files(manifest) if file.path in paths}
                    found += [(ref, manifest, there)] if there else []
        return found

    def corpus_files_among(self, run: Subject) -> dict[str, Ref]:
        graph, found = self.memory.graph, dict[str, Ref]()
        for file in self.evidence.files.stamped(run):
            for stamp in (one for one in graph.mentioning(file.sha256) if one.ref.kind == "corpus"):
                is_data = stamp.manifest.has_rows and file.sha256 in graph.files_of(stamp)
                found |= {file.path: stamp.ref} if is_data and file.path not in found else {}
        return found

    def launches(self) -> dict[str, Manifest]:
        found = {}
        for ref in self.context.ledger.stamped("run"):
            with suppress(RegistryError):
                if (manifest := self.context.ledger.manifest(ref)) and manifest.trainer:
                    found[ref.name] = manifest
        return found

    def had_its_rows(self, corpus: Subject) -> list[Subject]:
        return self.memory.had_its_rows(corpus)

    def held_whole(self, subject: Subject) -> list[Subject]:
        return self._other_corpora(subject, self.memory.graph.of(subject.ref).held)

    def sharing_files(self, subject: Subject) -> list[Subject]:
        own = self.memory.graph.of(subject.ref)
        return self._other_corpora(subject, [own, *own.overlapping])

    def _other_corpora(self, subject: Subject, identities: Iterable[Bytes]) -> list[Subject]:
        names = (ref for one in identities for ref in one.names)
        others = [ref for ref in dict.fromkeys(names) if ref != subject.ref and self.is_described(ref)]
        found = []
        for ref in others:
            with suppress(RegistryError):  # Another version's broken config does not stop this one.
                found.append(self.evidence.subject(ref))
        return [one for one in found if one.kind == "corpus" and one.manifest]

    def corrections(self, subject: Subject) -> list[Correction]:
        found = []
        for author, key in self.memory.corrections(subject.ref):
            release = self.context.ledger.release(author)
            released = release.content.get("config", {}).get("corrected", {}) if release else {}
            facts: list[Retractable] = [*self.memory.all_origins(author), *self.memory.all_hits(author)]
            facts += self.memory.all_unnamed_training(author)
            retracted = tuple(one for one in facts if names_fact(key, one))
            reason = self.context.catalog.entity(author).config.corrected[key]
            found.append(Correction(author, key, retracted, released.get(key) == reason))
        return found

    def is_described(self, ref: Ref) -> bool:
        return ref.name in self.context.catalog.names(ref.kind)

    def lapsed_rules(self) -> LapsedRules:
        return lapsed_rules(self.context, self.evidence.authority, self.evidence.ref, self.evidence.rules)
