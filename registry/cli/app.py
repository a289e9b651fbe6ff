"""The `registry` command."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from itertools import takewhile
from typing import Any

import click

from registry.cli import screen
from registry.cli.command import COULD_NOT_LOOK, WORKSPACE_OPTIONS, print_error
from registry.model.errors import RegistryError, did_you_mean

# Each command, in the order of work, and the module of this package that has it. Only the one that runs is imported.
COMMANDS = {
    "init": "start",
    "add": "start",
    "resolve": "resolve",
    "list": "listing",
    "lineage": "survey",
    "which": "survey",
    "impact": "survey",
    "stamp": "stamp",
    "verify": "checklist",
    "diff": "diff",
    "scan": "scan",
    "attest": "release",
    "card": "release",
    "check": "checklist",
    "signoff": "release",
    "release": "release",
    "withdraw": "release",
    "export": "export",
}


def _asks_for_json(arguments: list[str]) -> bool:
    """Arguments that may not have been parsed can only be searched."""
    return "--json" in takewhile(lambda word: word != "--", arguments)


@contextmanager
def _usage_errors_as_json(context: click.Context) -> Iterator[None]:
    """Click still prints the usage to standard error, and exits 2."""
    try:
        yield
    except click.UsageError as error:
        if context.meta["json"]:
            hint = f"See `{(error.ctx or context).command_path} --help`."
            print_error(RegistryError(error.format_message().strip(), hint=hint))
        raise


class Commands(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["json"] = _asks_for_json(args)
        with _usage_errors_as_json(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _usage_errors_as_json(ctx):
            return super().invoke(ctx)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            found = vars(import_module(f"registry.cli.{COMMANDS[cmd_name]}")).values()
            return next(one for one in found if isinstance(one, click.Command) and one.name == cmd_name)
        if ctx.resilient_parsing:
            return None
        raise click.UsageError(f"There is no command {cmd_name}. {did_you_mean(cmd_name, COMMANDS) or ''}", ctx)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="corpus-registry")
def registry(**options: Any) -> None:
    """Lineage, stamps, diffs and a release gate for training corpora, proved against the bytes.

    \b
    Try it:      registry init demo --demo
    The order:   commit, stamp, scan and attest, card, commit, signoff, release, commit
    Exit codes:  0 done or passed; 1 it looked, and the answer is no; 2 it could not look
    Completion:  eval "$(_REGISTRY_COMPLETE=bash_source registry)"    (or zsh_source, fish_source)
    """


for option in WORKSPACE_OPTIONS:
    option(registry)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    if "_REGISTRY_COMPLETE" in os.environ:
        import_module("registry.cli.completion")
    try:
        registry(prog_name="registry")
    except Exception as error:
        # Python's own exit code for a crash is 1, which here would mean that the registry had looked.
        if os.environ.get("REGISTRY_DEBUG"):
            raise
        message = f"the registry failed: {type(error).__name__}: {error}"
        hint = "This is a bug. REGISTRY_DEBUG=1 shows where."
        if _asks_for_json(sys.argv[1:]):
            print_error(RegistryError(message, hint=hint))
        screen.say(f"error: {message}", err=True)
        screen.note(hint)
        sys.exit(COULD_NOT_LOOK)
