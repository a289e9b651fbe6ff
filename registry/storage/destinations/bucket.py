"""A folder in an S3 bucket."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from registry.model.errors import RegistryError
from registry.model.limits import MIB
from registry.storage import object_stores
from registry.storage.destinations.base import Destination
from registry.storage.destinations.outgoing import Outgoing
from registry.storage.reader import retried
from registry.storage.retries import failure

MOST_PARTS, SMALLEST_PART = 10_000, 32 * MIB
CREDENTIALS_HINT = "Check AWS_ACCESS_KEY_ID or AWS_PROFILE, and that it may list, read, write and delete there."


class Bucket(Destination):
    @contextmanager
    def _store(self) -> Iterator[tuple[Any, str]]:
        """Yields the file system and the folder in it. The driver's messages can quote a key, so none is passed on."""
        try:
            yield object_stores.connect(self.name)
        except RegistryError:
            raise
        except ImportError:
            raise RegistryError("needs s3fs", self.name, hint="Install `corpus-registry[remote]`.") from None
        except PermissionError:
            raise RegistryError("permission is denied", self.name, hint=CREDENTIALS_HINT) from None
        except FileNotFoundError:
            raise RegistryError("there is no such bucket", self.name, hint="Create it first.") from None
        except Exception as error:
            raise failure(error, "cannot be reached", self.name, f"Check the connection. {CREDENTIALS_HINT}") from None

    def listing(self) -> set[str]:
        with self._store() as (system, folder):
            keys = system.find(folder)
        return {key.removeprefix(f"{folder}/") for key in keys if key != folder and not key.endswith("/")}

    def location(self, place: str) -> str:
        return f"{self.name}/{place}"

    def change(self, send: Sequence[Outgoing], delete: Sequence[str], message: str) -> None:
        with self._store() as (system, folder):
            for place in delete:
                system.rm_file(f"{folder}/{place}")
        for outgoing in send:
            retried(self._put, outgoing)

    def _put(self, outgoing: Outgoing) -> None:
        """The object appears only when its upload is closed."""
        with self._store() as (system, folder):
            part = max(SMALLEST_PART, outgoing.size // MOST_PARTS + 1)
            upload = system.open(f"{folder}/{outgoing.place}", "wb", block_size=part)
            try:
                for chunk in outgoing.chunks():
                    upload.write(chunk)
                upload.close()
            except BaseException:
                with suppress(Exception):
                    upload.discard()
                upload.closed = True  # Or it would be closed when it is collected.
                raise
