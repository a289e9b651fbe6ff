"""The `export` command."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from registry.cli import screen
from registry.cli.arguments import no_previews, subject
from registry.cli.command import Session, command
from registry.cli.failures import COULD_NOT_LOOK
from registry.cli.screen import bold, dim, tinted
from registry.model.words import count
from registry.publish.exports.table import EXPORTS

if TYPE_CHECKING:
    from registry.ops.export.document import Export
    from registry.ops.export.site import Site

SITE = "site"


@command(
    "export",
    [
        "export corpus=v8 --to croissant > croissant.json",
        "export v8@HEAD~3 --to intoto",
        "export --to site --output _site",
    ],
)
@subject(required=False)
@no_previews
@click.option("--to", required=True, type=click.Choice([*EXPORTS, SITE]), help="The format.")
@click.option("--output", type=click.Path(path_type=Path), metavar="DIR", help="The site's folder.")
def export(session: Session, subject: str | None, to: str, output: Path | None) -> None:
    """Print a corpus or a run in a standard format, or write a site of the whole workspace.

    No value is invented: standard error names what is missing, and the config key that supplies it.
    """
    if to == SITE:
        if subject or output is None:
            raise click.UsageError("The site is of the whole workspace: give --output DIR, and no subject.")
        site = session.workspace.site(output)
        session.answer(site, _site, COULD_NOT_LOOK if site.problems else 0)
    elif subject is None or output:
        raise click.UsageError(f"--to {to} prints one corpus or run: name it, and use `> FILE` in place of --output.")
    else:
        session.answer(session.workspace.export(subject, to=to), _document)


def _site(found: "Site") -> None:
    screen.say(f"Wrote {count(len(found.pages), 'page')}. Open ", bold(str(Path(found.folder, found.pages[0]))))
    screen.problems(found.problems)


def _document(found: "Export") -> None:
    if sys.stdout.isatty():
        screen.document(found.text.removesuffix("\n"))
    else:
        # A file's name must reach `sha256sum` byte for byte.
        click.echo(found.text.encode(errors="surrogateescape"), nl=False)
    for gap in found.missing:
        screen.say(tinted("unknown", "missing: "), gap.what, dim(f"  {gap.mend}"), err=True)
