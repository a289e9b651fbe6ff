"""The `registry` command."""

import os
import sys
from importlib import import_module
from itertools import takewhile
from typing import Any

import click

from registry.cli import failures
from registry.cli.command import WORKSPACE_OPTIONS
from registry.model.errors import did_you_mean

# Each command, in the order of work, and the module of this package that has it. Only the one that runs is imported.
COMMANDS = {
    "init": "start",
    "add": "start",
    "build": "build",
    "prepare": "prepare",
    "resolve": "resolve",
    "list": "listing",
    "lineage": "survey",
    "which": "survey",
    "impact": "takedown",
    "stamp": "stamp",
    "verify": "check",
    "diff": "diff",
    "profile": "profile",
    "scan": "scan",
    "attest": "release",
    "card": "release",
    "check": "check",
    "review": "review",
    "signoff": "release",
    "release": "release",
    "publish": "publish",
    "withdraw": "release",
    "takedown": "takedown",
    "retire": "takedown",
    "export": "export",
}


def _asks_for_json(arguments: list[str]) -> bool:
    """Looks for the word itself, since an error in arguments that do not parse must be JSON too."""
    return "--json" in takewhile(lambda word: word != "--", arguments)


class Commands(click.Group):
    """Imports a command when it is asked for, and reports its failures."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["json"] = _asks_for_json(args)
        with failures.reported(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with failures.reported(ctx):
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
    The order:   write a config, prepare, commit, signoff if a finding asks for one, release, commit
    Exit codes:  0 done or passed; 1 it looked, and the answer is no; 2 it could not look
    Completion:  eval "$(_REGISTRY_COMPLETE=bash_source registry)"    (or zsh_source, fish_source)
    """


for option in WORKSPACE_OPTIONS:
    option(registry)


def main() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # It was closed, as by `2>&-`.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
            os.set_inheritable(getattr(sys, name).fileno(), True)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    if "_REGISTRY_COMPLETE" in os.environ:
        import_module("registry.cli.completion")
    try:
        registry(prog_name="registry")
    except Exception as error:
        failures.stop(error, _asks_for_json(sys.argv[1:]))
    finally:
        _drop_unwritten_output()


def _drop_unwritten_output() -> None:
    """At exit Python would try a failed write again, complain, and replace the exit code with its own."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
