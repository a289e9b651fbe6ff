"""Stamping the single files that a config pins: scripts, artifacts and the tokenizer."""

from hashlib import sha256

from registry.context.command import Context
from registry.context.subject_files import SubjectFiles
from registry.model.configs import Pin
from registry.model.entity import Place
from registry.model.errors import Refused, RegistryError, Unavailable
from registry.model.records.manifest import GitState, Pinned
from registry.model.records.structs import amended
from registry.model.subject import Subject
from registry.system.git import Git, checkout_hashes


def pin_artifact(files: SubjectFiles, pin: Pin, place: Place) -> Pinned:
    found = None if pin.repo else files.hashed_file(pin.path)
    if found is None:
        return _declared(pin, place, "it is in another repository" if pin.repo else "the file is not here")
    return _checked_against(pin, Pinned(pin.path, found.sha256, pin.blob, pin.commit), place)


def pin_code(context: Context, pin: Pin, place: Place) -> Pinned:
    if pin.repo:
        return _declared(pin, place, "it is in another repository")
    content = None if pin.commit else context.snapshot.read(pin.path)
    if content is not None and pin.sha256 in (None, sha256(content).hexdigest()):
        return _checked_against(pin, _from_work_tree(context.git, Pinned(pin.path, sha256(content).hexdigest())), place)
    try:
        return _checked_against(pin, _from_history(context.git, pin, place), place)
    except Unavailable as error:
        return _declared(pin, place, error.message)


def git_state(git: Git, subject: Subject, code: tuple[Pinned, ...]) -> GitState:
    """HEAD, and whether the work tree differs from it. Changed records and documents do not count."""
    dirty, documents = any(pin.dirty for pin in code), subject.releasable.publish.documents
    try:
        edited = [path for path in git.modified() if not path.startswith("manifests/") and path not in documents]
        return GitState(git.head, dirty or bool(edited))
    except Unavailable as error:
        return GitState(dirty=dirty, reason=error.message)


def _from_work_tree(git: Git, pinned: Pinned) -> Pinned:
    try:
        if git.uncommitted([pinned.path]):
            return amended(pinned, blob=git.work_tree_blob(pinned.path), dirty=True)
        pinned = amended(pinned, blob=git.work_tree_blob(pinned.path))
        commit = git.history(pinned.path, 1)[0]
        if git.is_shallow_edge(commit):
            raise Unavailable("this is a shallow clone, whose history names the wrong commit")
        return amended(pinned, commit=commit)
    except Unavailable as error:
        return amended(pinned, reason=error.message)


def _from_history(git: Git, pin: Pin, place: Place) -> Pinned:
    """The version that a pin names after the fact, by its commit or by its hash alone."""
    if pin.commit:
        commit = git.head and git.commit(pin.commit)
        if not commit:
            raise Unavailable(f"commit {pin.commit} is not in this {'shallow clone' if git.shallow else 'repository'}")
        if (found := _in_commit(git, pin, commit)) is None:
            raise Refused(f"commit {pin.commit} does not hold {pin.path}", *place)
        return found
    commit = git.commit_holding(pin.path, pin.sha256) if pin.sha256 else None
    if commit and (found := _in_commit(git, pin, commit)):
        return found
    raise Unavailable("neither the work tree nor git's history holds the file with that hash")


def _in_commit(git: Git, pin: Pin, commit: str) -> Pinned | None:
    if (blob := git.blob(commit, pin.path)) is None:
        return None
    content = git.content(blob)
    return Pinned(
        pin.path, pin.sha256 if pin.sha256 in checkout_hashes(content) else sha256(content).hexdigest(), blob, commit
    )


def _declared(pin: Pin, place: Place, reason: str) -> Pinned:
    """A file that cannot be measured here is recorded as the config declares it, with the reason."""
    if not (pin.sha256 or pin.commit or pin.blob):
        raise RegistryError(
            f"{pin.path} is missing", *place, "To record it after the fact, give its `sha256` or `commit`."
        )
    return Pinned(pin.path, pin.sha256, pin.blob, pin.commit, pin.repo, "declared", reason=reason)


def _checked_against(pin: Pin, pinned: Pinned, place: Place) -> Pinned:
    if not pinned.honours(pin):
        blob = f" and blob {pinned.blob}" if pin.blob else ""
        raise Refused(f"{pin.path} has sha256 {pinned.sha256}{blob}, which is not what the config says", *place)
    return pinned
