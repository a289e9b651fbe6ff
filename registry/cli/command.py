"""What every command shares: the workspace options, `--json`, progress, and the exit codes."""

import errno
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import wraps
from pathlib import Path
from typing import Any

import click

from registry.cli import screen
from registry.model.canonical import plain
from registry.model.errors import Refused, RegistryError
from registry.model.findings import Blocked
from registry.text.escape import terminal
from registry.workspace import Workspace

NO, COULD_NOT_LOOK = 1, 2
QUIET_SECONDS = 0.5


class Session(ExitStack):
    """One command's workspace, and its way of answering."""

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
            self._bar[0].update(self._bar[1], description=terminal(label), completed=done, total=total or None)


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


def command(
    name: str, examples: Sequence[str], workers: bool = False
) -> Callable[[Callable[..., None]], click.Command]:
    """Makes a command of a function whose first argument is the `Session`."""

    def decorate(function: Callable[..., None]) -> click.Command:
        @wraps(function)
        def run(**arguments: Any) -> None:
            own = {key: arguments.pop(key, None) for key in ("directory", "data_root", "jobs", "scheduler", "json")}
            leading = click.get_current_context().find_root().params
            session = Session(leading | {key: value for key, value in own.items() if value})
            try:
                with session:
                    function(session, **arguments)
            except RegistryError as error:
                _stop(session, error)
            except KeyboardInterrupt:  # Click would exit 1, which here means that the registry had looked.
                _stop(session, RegistryError("interrupted"))
            except OSError as error:
                if error.errno == errno.EPIPE:
                    raise
                _stop(session, RegistryError(error.strerror or str(error), error.filename and str(error.filename)))

        epilog = "\b\nExamples:\n" + "\n".join(f"  registry {example}" for example in examples)
        made = click.command(name, epilog=epilog)(run)
        json = click.option("--json", is_flag=True, help="Print one JSON object.")
        for option in [json, *WORKSPACE_OPTIONS, *(WORKER_OPTIONS if workers else ())]:
            option(made)
        return made

    return decorate


def _stop(session: Session, error: RegistryError) -> None:
    refused = isinstance(error, Refused)
    if session.json:
        report = plain(error.report, defaults=True) if isinstance(error, Blocked) else {}
        described = {"message": error.message, "file": error.file, "line": error.line, "hint": error.hint}
        click.echo(screen.as_json(report | {"ok": False, "error": described}))
    elif isinstance(error, Blocked):
        from registry.cli.checklist import checklist

        checklist(error.report)
    screen.say(screen.tinted("fail", "refused: " if refused else "error: "), str(error), err=True)
    raise SystemExit(NO if refused else COULD_NOT_LOOK)


def subject(name: str = "subject", kinds: Sequence[str] = ("corpus", "run"), **more: Any) -> Callable[[Any], Any]:
    """An argument that the shell completes from the workspace's names."""

    def complete(context: click.Context, parameter: Any, typed: str) -> list[str]:
        folder = context.params.get("directory") or context.find_root().params.get("directory") or "."
        try:
            names = Workspace(folder).names(*kinds)
        except RegistryError:
            return []
        offered = (
            names
            if "=" in typed
            else [*dict.fromkeys(one.partition("=")[2] for one in names), *(names if typed else ())]
        )
        return [one for one in offered if one.startswith(typed)]

    return click.argument(name, shell_complete=complete, **more)


def no_previews(function: Any) -> Any:
    """For commands that write or gate."""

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
