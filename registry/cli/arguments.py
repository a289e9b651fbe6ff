"""The arguments and options that several commands take."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from registry.model.errors import RegistryError
from registry.workspace import Workspace


def subject(name: str = "subject", kinds: Sequence[str] = ("corpus", "run"), **more: Any) -> Callable[[Any], Any]:
    """An argument that the shell completes from the workspace's names."""

    def complete(context: click.Context, parameter: Any, typed: str) -> list[str]:
        folder = context.params.get("directory") or context.find_root().params.get("directory") or "."
        try:
            names = Workspace(folder).names(*kinds)
        except RegistryError:
            return []
        offered = [] if "=" in typed else list(dict.fromkeys(one.partition("=")[2] for one in names))
        if typed:
            offered += names
        return [one for one in offered if one.startswith(typed)]

    return click.argument(name, shell_complete=complete, **more)


def no_previews(function: Any) -> Any:
    """Refuses extra arguments, and explains that a command that writes or gates takes no Hydra overrides."""

    def refuse(context: click.Context, parameter: Any, extra: tuple[str, ...]) -> None:
        if extra and not context.resilient_parsing:
            previews = "Overrides are previews, which only `resolve` takes: edit the config instead."
            raise click.UsageError(f"{extra[0]} is one argument too many. {previews if '=' in extra[0] else ''}")

    return click.argument("extra", nargs=-1, callback=refuse, expose_value=False, metavar="")(function)


records_only = click.option("--records-only", is_flag=True, help="Read no data: rely on what was recorded.")
trust = click.option("--trust", metavar="REV", help="Take the policy, signers and validators from this git revision.")


def check_reveal(reveal: bool, output: Path | None) -> None:
    if reveal and output is None and not sys.stdout.isatty():
        raise RegistryError("--reveal prints private text, so it needs a terminal or a file that you name")
