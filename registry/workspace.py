"""`Workspace`, the Python API: one method for each command."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from registry.context.command import Context, Options
from registry.model.errors import RegistryError
from registry.model.wanted import SoughtRows
from registry.storage.cache import Cache

if TYPE_CHECKING:
    from registry.context.stamping import Stamp
    from registry.model.findings import Report
    from registry.model.lineage.differences import Diff
    from registry.model.lineage.view import GraphView
    from registry.model.review import Review
    from registry.model.rows import ChangedRow
    from registry.ops.add.from_mix import AddedMix
    from registry.ops.add.sources import AddedSource
    from registry.ops.attest import Attested
    from registry.ops.build.options import Typed
    from registry.ops.build.verb import Built
    from registry.ops.card import Card
    from registry.ops.export.document import Export
    from registry.ops.export.site import Site
    from registry.ops.impact import Impact
    from registry.ops.init.workspace import Started
    from registry.ops.launch import Corpora, Launch, Verified
    from registry.ops.list import Overview
    from registry.ops.prepare import Prepared
    from registry.ops.profile import Profiled
    from registry.ops.publish.send import Published
    from registry.ops.release import Released
    from registry.ops.resolve import Resolution
    from registry.ops.retire import Retired
    from registry.ops.scan import Scanned
    from registry.ops.signoff import Brief, Signed
    from registry.ops.stamp.source import SourceStamp
    from registry.ops.takedown import Lifted, TakenDown
    from registry.ops.which import Identified
    from registry.ops.withdraw import Withdrawn

PathName = str | PathLike[str]
Names = str | Sequence[str]
Rest = ParamSpec("Rest")
Result = TypeVar("Result")


class Workspace:
    """The workspace at or above `path`. Each verb reads it afresh, and returns a frozen record.

    `RegistryError` means that the registry could not look, and its subclass `Refused` that the answer is no.
    Each verb imports what it needs when it is called, which is what keeps a warm command quick.
    """

    def __init__(
        self,
        path: PathName = ".",
        *,
        data_root: PathName | None = None,
        progress: Callable[[str, int, int], None] | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        root = None if data_root is None else Path(data_root).absolute()
        self._options = Options(Path(path).absolute(), root, progress, jobs, scheduler)

    def _context(self) -> Context:
        return Context(self._options, Cache.of_user())

    def _run(
        self, verb: Callable[Concatenate[Context, Rest], Result], *rest: Rest.args, **named: Rest.kwargs
    ) -> Result:
        with self._context() as context:
            return verb(context, *rest, **named)

    def init(self) -> Started:
        """Starts a workspace in this very folder."""
        from registry.ops.init.workspace import init

        return init(self._options.start)

    def add(
        self,
        name: str,
        files: PathName | Sequence[PathName] = (),
        *,
        parent: Names = (),
        id: str | None = None,
        source: Names = (),
        license: str | None = None,
        source_field: str | None = None,
        from_: PathName | None = None,
        split: Mapping[str, PathName | Sequence[PathName]] | None = None,
        title: str | None = None,
        creator: str | None = None,
        url: str | None = None,
    ) -> Stamp | AddedSource | AddedMix:
        """Writes a corpus's config from what the files hold, and stamps it; or declares it `from_` a list of hashes.

        With `source=NAME` as the name, it writes a source's config. With `run=NAME`, it takes in a trainer's mix.
        """
        from registry.ops.add.description import Given
        from registry.ops.add.from_files import add
        from registry.ops.add.from_hashes import take_in
        from registry.ops.add.from_mix import add_mix
        from registry.ops.add.sources import add_source

        splits = {one: _listed(paths) for one, paths in (split or {}).items()}
        given = Given(_listed(parent), splits, id, _listed(source), source_field, license, title, creator, url)
        if name.startswith("source="):
            return self._run(add_source, name.removeprefix("source="), given, bool(files or from_))
        if name.startswith("run="):
            if from_ is None or any((files, parent, splits, id, source, source_field, license, title, creator, url)):
                raise RegistryError(
                    "a run is added from a trainer's mix alone", hint=f"registry add {name} --from FILE"
                )
            return self._run(add_mix, name.removeprefix("run="), fspath(from_))
        if from_ is None:
            return self._run(add, name, _listed(files), given)
        return self._run(take_in, name, fspath(from_), _listed(files), given)

    def build(
        self,
        subject: str,
        *,
        replace: bool = False,
        dry_run: bool = False,
        verify: bool = False,
        parent: Names = (),
        to: PathName | None = None,
        license: str | None = None,
        seed: int | None = None,
        drop: Typed | Sequence[Typed] = (),
        keep: Typed | Sequence[Typed] = (),
        convert: bool = False,
        dedupe: str | None = None,
        near: float | None = None,
        sample: float | None = None,
        split: Typed | Sequence[Typed] = (),
        shuffle: bool = False,
        shard: int | None = None,
    ) -> Built:
        """Makes a version's files as its config says, and stamps them. With `parent`, it writes that config too."""
        from registry.ops.build.options import RecipeOptions
        from registry.ops.build.verb import build

        drops, keeps, splits = ((one,) if isinstance(one, str | Mapping) else tuple(one) for one in (drop, keep, split))
        steps = drops, keeps, convert, dedupe, near, sample, splits, shuffle, shard
        options = RecipeOptions(_listed(parent), None if to is None else fspath(to), license, seed, *steps)
        return self._run(build, subject, options, replace, dry_run, verify)

    def prepare(self, subject: str, *, replace: bool = False) -> Prepared:
        """Builds or stamps, scans, profiles, attests and refreshes the card, and says what would block a release."""
        from registry.ops.prepare import prepare

        return self._run(prepare, subject, replace)

    def resolve(self, subject: str, overrides: Names = ()) -> Resolution:
        """The composed record. Overrides, as in `corpus.params.seed=1`, are a preview."""
        from registry.ops.resolve import resolve

        return self._run(resolve, subject, _listed(overrides))

    def list(self) -> Overview:
        """Every corpus and run."""
        from registry.ops.list import overview

        return self._run(overview)

    def lineage(self, subject: str | None = None) -> GraphView:
        """A subject's ancestors and descendants, or the whole graph."""
        from registry.ops.lineage import lineage

        return self._run(lineage, subject)

    def which(self, file_or_hash: PathName) -> Identified:
        """Where a file, a sha256 or a prefix of one is recorded."""
        from registry.ops.which import which

        return self._run(which, str(file_or_hash))

    def impact(
        self,
        source: str | None = None,
        *,
        row: str | int | None = None,
        ids: PathName | None = None,
        text: str | None = None,
        domain: str | None = None,
        corpus: str | None = None,
    ) -> Impact:
        """The corpora, runs and releases that hold a source, or some rows' content. `ids` is a file of them."""
        from registry.ops.impact import impact

        return self._run(impact, source, _wanted(row, ids, text, domain, corpus))

    def stamp(self, subject: str, *, replace: bool = False) -> Stamp | SourceStamp:
        """Measures a corpus or a run, or asks the Hub about a source, and writes its manifest."""
        from registry.ops.stamp.files import stamp
        from registry.ops.stamp.source import stamp_source

        with self._context() as context:
            return (stamp_source if context.is_source(subject) else stamp)(context, subject, replace)

    def launch(
        self, run: str, config: Any, *, corpus: Corpora | None = None, ignore: Names = (), replace: bool = False
    ) -> Launch:
        """Verifies a run's corpora, stamps it with the trainer's config, and says where the files are.

        `corpus` describes a run that has no config yet. `ignore` holds dotted keys, or patterns, not to record.
        """
        from registry.ops.launch import launch

        return self._run(launch, str(run), config, corpus, _listed(ignore), replace)

    def load(self, name: str, released: bool = False) -> Verified:
        """Verifies a version and says where its files are, recording nothing. With `released`, it must be released."""
        from registry.ops.load import load

        return self._run(load, str(name), released)

    def verify(
        self,
        subject: str | None = None,
        *,
        records_only: bool = False,
        record: PathName | None = None,
        signers: PathName | None = None,
        upstream: bool = False,
        published: bool = False,
    ) -> Report:
        """Reads every byte again. With `record`, a release record's files are verified with no workspace.

        With `upstream` it reads no data, and asks the Hub what has changed since sources were stamped. With
        `published` it reads the copies that `publish` made, in place of the data here.
        """
        from registry.ops.verify.record import verify_record
        from registry.ops.verify.source import verify_upstream
        from registry.ops.verify.workspace import verify

        trusted = None if signers is None else Path(signers)
        with self._context() as context:
            if published:
                if records_only or record or signers or upstream:
                    raise RegistryError("--published goes with none of --records-only, --record, --signers, --upstream")
                from registry.ops.verify.published import verify_published

                return verify_published(context, subject)
            if upstream:
                if records_only or record or signers:
                    raise RegistryError("--upstream goes with none of --records-only, --record and --signers")
                return verify_upstream(context, subject)
            if record is not None:
                if subject is not None:
                    raise RegistryError("a record names its own subject, so give one or the other")
                return verify_record(context, Path(record), records_only, trusted)
            return verify(context, subject, records_only, trusted)

    def diff(
        self,
        old: PathName,
        new: PathName,
        *,
        id: str | None = None,
        examples: int = 3,
        reveal: bool = False,
        fields: str | Sequence[str] = (),
        by: str | None = None,
        count_edits: bool = False,
    ) -> Diff:
        """Two versions, two runs, or two plain files with no workspace."""
        from registry.model.rows import DiffDetail
        from registry.ops.diff import diff

        return self._run(diff, str(old), str(new), id, examples, reveal, DiffDetail(_listed(fields), by, count_edits))

    def changed_rows(
        self,
        old: PathName,
        new: PathName,
        *,
        id: str | None = None,
        reveal: bool = False,
        fields: str | Sequence[str] = (),
    ) -> Iterator[ChangedRow]:
        """Streams every row that is not kept."""
        from registry.ops.diff import changed_rows

        with self._context() as context:
            yield from changed_rows(context, str(old), str(new), id, reveal, _listed(fields))

    def profile(
        self,
        subject: PathName,
        *,
        by: str | None = None,
        tokenizer: PathName | None = None,
        max_length: int | None = None,
    ) -> Profiled:
        """What the rows of a version, or of plain files with no workspace, hold. A stamped version's is recorded."""
        from registry.ops.profile import profile

        return self._run(profile, str(subject), by, None if tokenizer is None else fspath(tokenizer), max_length)

    def scan(
        self,
        subject: str,
        benchmark: Names = (),
        *,
        accept: str | None = None,
        accept_from: str | None = None,
        reveal: bool = False,
    ) -> Scanned:
        """Measures and records the overlap with benchmarks: those named, or else the policy's."""
        from registry.ops.scan import scan

        return self._run(scan, subject, _listed(benchmark), accept, accept_from, reveal)

    def attest(self, subject: str, name: str) -> Attested:
        """Runs the policy's command of that name, and records how it ended."""
        from registry.ops.attest import attest

        return self._run(attest, subject, name)

    def card(self, subject: str, *, front_matter: bool = False) -> Card:
        """Creates the card, or refreshes its marked blocks."""
        from registry.ops.card import card

        return self._run(card, subject, front_matter)

    def check(
        self, subject: str, *, only: Names = (), skip: Names = (), records_only: bool = False, trust: str | None = None
    ) -> Report:
        """All findings at once. `trust` is the git revision that supplies the policy, signers and validators."""
        from registry.ops.check import check

        return self._run(check, subject, _listed(only), _listed(skip), records_only, trust)

    def review(self, base: str, *, records_only: bool = False) -> Review:
        """What has changed since this branch left `base`, and the findings that need a person, under its policy."""
        from registry.ops.review import review

        return self._run(review, base, records_only)

    def formatted(self, report: Report, format: str) -> str:
        """A report as `markdown`, `github`, `junit` or `sarif`, with paths from the repository's root."""
        from registry.ops.check import formatted

        return self._run(formatted, report, format)

    def signoff(
        self,
        subject: str,
        *,
        key: PathName | None = None,
        name: str | None = None,
        records_only: bool = False,
        confirm: Callable[[Brief], bool] | None = None,
    ) -> Signed:
        """`confirm` is shown what needs reading. Without it, the call itself is the yes."""
        from registry.ops.signoff import signoff

        return self._run(signoff, subject, None if key is None else Path(key).absolute(), name, records_only, confirm)

    def release(self, subject: str, *, trust: str | None = None) -> Released:
        """Runs every check on the bytes, with no cache. Raises `Blocked`, which holds the report, if one blocks."""
        from registry.ops.release import release

        with Context(self._options, Cache()) as context:
            return release(context, subject, trust)

    def publish(
        self, subject: str, *, to: PathName, public: bool = False, tag: str | None = None, replace: bool = False
    ) -> Published:
        """Copies a release to a folder, `s3://BUCKET/FOLDER` or the Hub, compares it there, and records where."""
        from registry.ops.publish.send import publish

        return self._run(publish, subject, fspath(to), public, tag, replace)

    def withdraw(self, subject: str, reason: str) -> Withdrawn:
        """Ends a release, and voids its sign-offs."""
        from registry.ops.withdraw import withdraw

        return self._run(withdraw, subject, reason)

    def takedown(
        self,
        *,
        reason: str,
        row: str | int | None = None,
        ids: PathName | None = None,
        text: str | None = None,
        domain: str | None = None,
        corpus: str | None = None,
        lift: str | None = None,
    ) -> TakenDown | Lifted:
        """Bans what `impact` finds with the same options, or ends the takedown whose id is `lift`."""
        from registry.ops import takedown

        wanted = _wanted(row, ids, text, domain, corpus)
        if lift is None:
            return self._run(takedown.takedown, wanted, reason)
        if wanted != SoughtRows():
            raise RegistryError("--lift goes with no option that names rows")
        return self._run(takedown.lift, lift, reason)

    def retire(self, subject: str, reason: str) -> Retired:
        """Records that a version's files are deleted on purpose. It deletes nothing."""
        from registry.ops.retire import retire

        return self._run(retire, subject, reason)

    def site(self, output: PathName) -> Site:
        """Writes static pages from the records alone, into a folder that is new, empty or an earlier site."""
        from registry.ops.export.site import site

        return self._run(site, Path(output))

    def export(self, subject: str, *, to: str) -> Export:
        """A corpus or a run as `croissant`, `cyclonedx`, `intoto`, `receipt` or `sha256sums`, with what it lacks."""
        from registry.ops.export.document import export

        return self._run(export, subject, to)

    def names(self, *kinds: str) -> tuple[str, ...]:
        """Each entity of these kinds as `KIND=NAME`, without reading any config."""
        with self._context() as context:
            return tuple(map(str, context.catalog.refs(*kinds)))


def _wanted(*options: PathName | int | None) -> SoughtRows:
    return SoughtRows(*(None if one is None else str(one) for one in options))


def _listed(values: PathName | Sequence[PathName]) -> tuple[str, ...]:
    return (str(values),) if isinstance(values, str | PathLike) else tuple(map(str, values))
