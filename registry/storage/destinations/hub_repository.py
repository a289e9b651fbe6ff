"""A repository on the Hugging Face Hub, seen at one commit."""

import hashlib
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from typing import Any

from registry.model.configs import SHA256
from registry.model.errors import Refused, RegistryError
from registry.model.records.upstream import Address
from registry.model.words import some
from registry.storage import hub_client, retries
from registry.storage.destinations.base import Destination
from registry.storage.destinations.outgoing import Outgoing
from registry.storage.files import DataFile
from registry.storage.workers import Workers
from registry.text.secrets import masked

WRITE_HINT = "Log in with `hf auth login`, or set HF_TOKEN, with a token that may write there."


class HubRepository(Destination):
    """`commit` is the one that is read, and the parent of the next. `prepare` or `at` sets it."""

    READINGS = 2

    def __init__(self, where: Address, workers: Workers) -> None:
        super().__init__(f"hf://{'datasets/' if where.kind == 'dataset' else ''}{where.repo}", workers)
        self.where, self.commit, self.private = where, "", False
        self._entries: dict[str, dict[str, Any]] = {}
        self._sent: dict[str, Outgoing] = {}
        # The sha256 of each git object that was read, which serves at every commit.
        self._read: dict[str, str] = {}

    @property
    def logged_in(self) -> bool:
        with hub_client.asking(self.where, None) as library:
            return bool(library.get_token())

    def prepare(self, *, public: bool) -> None:
        """Finds the head of `main`, in a repository that is created if there is none."""
        if not self.logged_in:
            raise RegistryError(f"publishing to {self.name} needs a token, and there is none", hint=WRITE_HINT)
        with self._writing() as api:
            from huggingface_hub import errors

            try:
                info = hub_client.describe(self.where, None)
            except errors.RepositoryNotFoundError:
                api.create_repo(self.where.repo, repo_type=self.where.kind, private=not public, exist_ok=True)
                info = hub_client.describe(self.where, None)
        if (name_now := info.get("id", self.where.repo)) != self.where.repo:
            hint = f"If that is the repository you mean, publish to {self.name.replace(self.where.repo, name_now)}."
            raise Refused(f"{self.name} is now called {name_now}", hint=hint)
        self.private = bool(info.get("private"))
        self._move_to(info["sha"])

    def at(self, revision: str) -> "HubRepository | None":
        """The repository at a branch, a tag or a commit, if it has that one."""
        with hub_client.asking(self.where, revision) as library:
            try:
                commit = hub_client.describe(self.where, revision)["sha"]
            except library.errors.RevisionNotFoundError:
                return None
        other = copy(self)
        other._move_to(commit)
        return other

    def _move_to(self, commit: str) -> None:
        if commit != self.commit:
            with hub_client.asking(self.where, commit):
                self._entries = {entry["path"]: entry for entry in hub_client.files_under(self.where, commit)}
            self.commit = commit

    def listing(self) -> set[str]:
        return set(self._entries)

    def location(self, place: str) -> str:
        return f"{self.name}/{place}"

    def file(self, place: str) -> DataFile:
        url = f"{self.name}@{self.commit}/{place}"
        return DataFile(self.location(place), url, listed_size=self._entries[place]["size"])

    def read_hashes(self, places: Iterable[str]) -> dict[str, str]:
        objects = {place: self._entries[place]["oid"] for place in places}
        unread = {oid: place for place, oid in objects.items() if oid not in self._read}
        self._read |= {objects[place]: sha256 for place, sha256 in super().read_hashes(unread.values()).items()}
        return {place: self._read[oid] for place, oid in objects.items()}

    def hashes(self, places: Iterable[str]) -> dict[str, str]:
        listed = {place: self._listed_hash(place) for place in places}
        known = {place: sha256 for place, sha256 in listed.items() if sha256}
        return known | self.read_hashes(listed.keys() - known.keys())

    def _listed_hash(self, place: str) -> str | None:
        """The Hub gives a large file's sha256, a small one's git blob id, and for some only a hash of its own."""
        entry, sent = self._entries[place], self._sent.get(place)
        if re.fullmatch(SHA256, large := (entry.get("lfs") or {}).get("oid", "")):
            return str(large)
        if sent is None or "xetHash" in entry:
            return None
        blob = hashlib.new("sha1" if len(entry["oid"]) == 40 else "sha256", b"blob %d\0" % sent.size)
        for chunk in sent.chunks():
            blob.update(chunk)
        return sent.sha256 if blob.hexdigest() == entry["oid"] else None

    def change(self, send: Sequence[Outgoing], delete: Sequence[str], message: str) -> None:
        """One commit, which the Hub refuses unless `commit` is still the head."""
        repo, kind = self.where.repo, self.where.kind
        with self._writing() as api:
            from huggingface_hub import CommitOperationAdd, CommitOperationDelete

            additions = [CommitOperationAdd(outgoing.place, outgoing) for outgoing in send]  # type: ignore[arg-type]
            for outgoing, addition in zip(send, additions, strict=True):
                outgoing.confirm(addition.upload_info.sha256.hex())
            api.preupload_lfs_files(repo, additions, repo_type=kind, free_memory=False)
            if ignored := [addition.path_in_repo for addition in additions if addition._should_ignore]:
                hint = "Take that pattern out of the repository's .gitignore."
                raise Refused(f"{self.name} would leave out {some(ignored)}, which its .gitignore matches", hint=hint)
            operations = [*(CommitOperationDelete(place, is_folder=False) for place in delete), *additions]
            made = api.create_commit(
                repo, operations, commit_message=message, repo_type=kind, parent_commit=self.commit
            )
        self._sent = {outgoing.place: outgoing for outgoing in send}
        self._move_to(made.oid)

    def tag(self, name: str) -> None:
        with self._writing() as api:
            api.create_tag(self.where.repo, tag=name, revision=self.commit, repo_type=self.where.kind, exist_ok=True)
        if (tagged := self.at(name)) is None or tagged.commit != self.commit:
            message = f"the tag {name} of {self.name} does not name the new commit {self.commit}"
            raise Refused(message, hint="Someone set it meanwhile. Publish again with another --tag.")

    @contextmanager
    def _writing(self) -> Iterator[Any]:
        """Yields the library's client, silenced. What only a write can meet is put in our words here."""
        with hub_client.asking(self.where, None) as library, retries.urls_unlogged(), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                with library.utils.disable_progress_bars():
                    yield library.HfApi()
            except Exception as error:
                # An upload's error comes wrapped.
                cause = error.__cause__ if type(error) is RuntimeError and error.__cause__ else error
                raise self._explained(cause) from None

    def _explained(self, error: BaseException) -> BaseException:
        status = retries.status_of(error)
        if status in (401, 403):
            return RegistryError(f"the token may not write to {self.name}: HTTP {status}", hint=WRITE_HINT)
        if status in (409, 412):
            hint = "Nothing was committed. Look at what changed there, and publish again."
            return Refused(f"{self.name} moved on from commit {self.commit} meanwhile", hint=hint)
        if type(error) is ValueError or status in (400, 413, 422):
            reason = re.sub(r"\S+://\S+", "[URL]", masked(getattr(error, "server_message", None) or str(error)))
            return RegistryError(f"the Hub did not accept the release: {' '.join(reason.split())}")
        return error
