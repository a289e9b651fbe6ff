"""The site's folder, in which only what the site itself wrote is ever replaced or removed."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from registry.model.errors import Refused, RegistryError
from registry.publish.site.text import PAGE
from registry.system.atomic import write_atomic

MARKER = ".registry-site"
HEADING = "# corpus-registry wrote the pages below, and replaces them when the site is built again."


class SiteFolder:
    """The folder is flat and a name on the list must be a page's, so neither the list nor a link leads out of it."""

    def __init__(self, path: Path) -> None:
        self.path, marker = path, path / MARKER
        try:
            self.present = set(os.listdir(path)) if os.path.lexists(path) else set()
            ours = marker.is_file() and not marker.is_symlink()
            lines = marker.read_text("utf-8", "replace").splitlines() if ours else []
        except OSError as error:
            raise RegistryError(f"cannot hold the site: {error.strerror}", str(path)) from error
        if self.present and lines[:1] != [HEADING]:
            hint = "Give a folder that is new or empty."
            raise Refused("is not empty, and is not a site that the registry wrote", str(path), hint=hint)
        self.made = set(filter(PAGE.fullmatch, lines))

    def replace(self, pages: Mapping[str, str]) -> None:
        for name in sorted(self.present - self.made):
            if name.lower() in pages:
                message = "was not written by the registry, and a page would replace it"
                raise Refused(message, str(self.path / name), hint="Move it away.")
        # Listed before they are written, so that the next build can clear up after one that was cut short.
        self._list({*self.made, *pages})
        for name, text in pages.items():
            write_atomic(self.path / name, text.encode(), durable=False)
        for name in self.made - pages.keys():
            try:
                (self.path / name).unlink(missing_ok=True)
            except OSError as error:
                raise RegistryError(f"cannot be removed: {error.strerror}", str(self.path / name)) from error
        self._list(pages)

    def _list(self, names: Iterable[str]) -> None:
        write_atomic(self.path / MARKER, "\n".join([HEADING, *sorted(names), ""]).encode())
