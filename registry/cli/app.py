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

# The commands by task, each with the module of this package that has it, and its line in `--help`.
TASKS = {
    "Make a version": {
        "init": ("start", "Start a workspace."),
        "add": ("start", "Describe and stamp files that you already have."),
        "build": ("build", "Make a version from its parents' rows."),
        "prepare": ("prepare", "Do all that comes before the commit."),
    },
    "See what it holds": {
        "profile": ("profile", "Count duplicates, secrets, personal data and lengths."),
        "diff": ("diff", "Compare two versions, runs or files."),
        "resolve": ("resolve", "Show one version's identity, sources and status."),
        "list": ("listing", "Show all versions at a glance."),
        "lineage": ("survey", "Draw ancestors and descendants."),
        "which": ("survey", "Say what a file or a sha256 is."),
    },
    "Release and publish": {
        "check": ("check", "Show what would block a release."),
        "review": ("review", "Write the comment for a pull request."),
        "signoff": ("release", "Record that you read the findings that need a person."),
        "release": ("release", "Run every check, and record the release."),
        "publish": ("publish", "Copy a release to a folder, S3 or the Hub."),
        "verify": ("check", "Hold files and releases to their records."),
        "export": ("export", "Write a standard format, a receipt or a site."),
    },
    "Take something back": {
        "impact": ("takedown", "Find all that holds a source or some rows."),
        "takedown": ("takedown", "Ban rows from every release."),
        "withdraw": ("release", "End a release."),
        "retire": ("takedown", "Record that files were deleted on purpose."),
    },
    "Single steps of prepare": {
        "stamp": ("stamp", "Measure the files, and write the manifest."),
        "scan": ("scan", "Look for benchmark items."),
        "attest": ("release", "Run one of the policy's commands or validators."),
        "card": ("release", "Write or refresh the card."),
    },
}
# Each command's module. Only the one that runs is imported.
COMMANDS = {name: module for commands in TASKS.values() for name, (module, _) in commands.items()}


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

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for task, commands in TASKS.items():
            with formatter.section(task):
                formatter.write_dl([(name.ljust(width), summary) for name, (_, summary) in commands.items()])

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
    Each day:    write a config, prepare, commit, release, commit
    Exit codes:  0 done or passed, 1 the answer is no, 2 it could not look
    Completion:  eval "$(_REGISTRY_COMPLETE=bash_source registry)"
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
