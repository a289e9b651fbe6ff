"""The `publish` command."""

import click

from registry.cli import screen
from registry.cli.arguments import no_previews, subject
from registry.cli.command import Session, command
from registry.cli.screen import bold, dim, tinted
from registry.model.words import count, some
from registry.ops.publish.send import Published


@command(
    "publish",
    ["publish corpus=v8 --to hf://datasets/ORG/NAME", "publish v8 --to s3://BUCKET/v8", "publish run=ft --to ../ft"],
    workers=True,
)
@subject()
@no_previews
@click.option("--to", required=True, metavar="DEST", help="A folder, s3://BUCKET/FOLDER or a Hub repository.")
@click.option("--public", is_flag=True, help="Make a new Hub repository public. It is private otherwise.")
@click.option("--tag", metavar="T", help="The tag on the Hub. `publish.version` or the subject's name by default.")
@click.option("--replace", is_flag=True, help="Also overwrite or delete other people's files that are in the way.")
def publish(session: Session, subject: str, to: str, public: bool, tag: str | None, replace: bool) -> None:
    """Copy a release's files, documents and record, compare their hashes there, and record where they went.

    It can be interrupted and run again. Files that are already there are not sent twice.
    """
    found = session.workspace.publish(subject, to=to, public=public, tag=tag, replace=replace)
    session.answer(found, _published)
    if public and found.private:
        screen.note("The repository was already there, so it stays private. Its settings on the Hub make it public.")


def _published(found: Published) -> None:
    state = tinted("released", "published" if found.sent or found.deleted else "already published")
    screen.say(bold(found.subject), " ", state, f" to {found.destination}, revision {found.revision}")
    screen.facts(
        [
            ("files", f"{count(len(found.files), 'hash', 'hashes')} compared there, {len(found.sent):,} sent"),
            ("deleted", some(found.deleted)),
            ("left alone", some(found.left)),
            ("commit", found.commit),
            ("tag", found.tag),
            ("visibility", {True: "private", False: "public", None: None}[found.private]),
        ]
    )
    if found.unmatched:
        screen.note(f"The card also names {some(found.unmatched)}. `datasets` may fail until that is published there.")
    screen.say(dim(f"The record is {found.record}. Commit it."))
