"""What every command shares: the workspace options, `--json`, and progress."""

import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import wraps
from pathlib import Path
from typing import Any

import click

from registry.cli import screen
from registry.text.escape import one_line
from registry.workspace import Workspace

QUIET_SECONDS = 0.5


class Session(ExitStack):
    """One command's options, workspace and progress bar. Closing it takes the bar off the screen."""

    def __init__(self, options: dict[str, Any]) -> None:
        super().__init__()
        self.options, self.json = options, bool(options.get("json"))
        self._began = time.monotonic()
        self._bar: Any = None
        self.workspace = self.workspace_at(options.get("directory") or Path())

    def workspace_at(self, folder: Path) -> Workspace:
        shared = {name: self.options.get(name) for name in ("data_root", "jobs", "scheduler")}
        return Workspace(folder, progress=self._progress if sys.stderr.isatty() else None, **shared)

    def answer(self, result: Any, render: Callable[[Any], None], code: int = 0) -> None:
        """Prints the result, as JSON or through `render`, and exits with `code` unless that is 0."""
        self.close()
        if self.json:
            click.echo(screen.as_json(result))
        else:
            render(result)
        if code:
            raise SystemExit(code)

    def _progress(self, label: str, done: int, total: int) -> None:
        if self._bar is None and time.monotonic() - self._began > QUIET_SECONDS:
            from rich import console, progress

            columns = progress.TextColumn("{task.description}", markup=False), progress.BarColumn()
            more = progress.DownloadColumn(), progress.TransferSpeedColumn(), progress.TimeRemainingColumn()
            bar = progress.Progress(
                *columns, *more, console=console.Console(stderr=True), transient=True, redirect_stdout=False
            )
            self._bar = self.enter_context(bar), bar.add_task(label)
        if self._bar:
            self._bar[0].update(self._bar[1], description=one_line(label), completed=done, total=total or None)


WORKSPACE_OPTIONS = [
    click.option(
        "-C", "directory", type=click.Path(path_type=Path), metavar="DIR", help="Find the workspace from DIR."
    ),
    click.option("--data-root", type=click.Path(path_type=Path), metavar="DIR", help="Where the data lies."),
]
WORKER_OPTIONS = [
    click.option("--jobs", type=click.IntRange(min=1), metavar="N", help="Workers to use. All cores by default."),
    click.option("--scheduler", metavar="ADDRESS", help="Do the per-file work on this Dask cluster."),
]


class _OneValueEach(click.Command):
    """click keeps only the last value of a repeated option, so `takedown --row a --row b` would ban one row."""

    own_options: Sequence[click.Parameter] = ()

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        given = [] if ctx.resilient_parsing else self.make_parser(ctx).parse_args(list(args))[2]
        for one in (one for one in self.own_options if isinstance(one, click.Option) and given.count(one) > 1):
            if not (one.multiple or one.is_flag):
                raise click.UsageError(f"{one.opts[0]} takes one value, and is given {given.count(one)} times.", ctx)
        return super().parse_args(ctx, args)


def command(
    name: str, examples: Sequence[str], workers: bool = False
) -> Callable[[Callable[..., None]], click.Command]:
    """Makes a command of a function whose first argument is the `Session`."""

    def decorate(function: Callable[..., None]) -> click.Command:
        @wraps(function)
        def run(**arguments: Any) -> None:
            context = click.get_current_context()
            own = {key: arguments.pop(key, None) for key in ("directory", "data_root", "jobs", "scheduler", "json")}
            context.meta["json"] = own["json"]
            # The workspace options may also stand before the command's name.
            with Session(context.find_root().params | {key: value for key, value in own.items() if value}) as session:
                function(session, **arguments)

        epilog = "\b\nExamples:\n" + "\n".join(f"  registry {example}" for example in examples)
        made = click.command(name, _OneValueEach, epilog=epilog)(run)
        made.own_options = list(made.params)
        json = click.option("--json", is_flag=True, help="Print one JSON object.")
        for option in [json, *WORKSPACE_OPTIONS, *(WORKER_OPTIONS if workers else ())]:
            option(made)
        return made

    return decorate
