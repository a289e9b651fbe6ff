"""How a command ends when it has no answer. Python and click exit 1 on any failure, and here 1 means "no"."""

import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

import click

from registry.cli import screen
from registry.cli.checklist import checklist
from registry.model.canonical import plain
from registry.model.errors import Refused, RegistryError
from registry.model.findings import Blocked
from registry.text.escape import one_line

NO, COULD_NOT_LOOK = 1, 2


@contextmanager
def reported(context: click.Context) -> Iterator[None]:
    """Turns what a command raises into a message and an exit code, before click can. A bug goes on to `main`."""
    try:
        yield
    except click.UsageError as error:  # Click prints the usage to standard error, and exits 2.
        if context.meta["json"]:
            hint = f"See `{(error.ctx or context).command_path} --help`."
            with suppress(OSError):
                _print_json(RegistryError(error.format_message().strip(), hint=hint))
        if not isinstance(error, click.exceptions.NoArgsIsHelpError):
            error.message = one_line(error.message)  # type: ignore[misc]
        raise
    except (RegistryError, OSError, MemoryError, EOFError, KeyboardInterrupt, click.Abort) as cause:
        stop(cause, context.meta["json"])


def stop(cause: BaseException, as_json: bool) -> NoReturn:
    """Says what went wrong, on the streams that can still be written, and exits."""
    error = _described(cause)
    word, code = ("refused: ", NO) if isinstance(error, Refused) else ("error: ", COULD_NOT_LOOK)
    try:
        if as_json:
            _print_json(error)
        elif isinstance(error, Blocked):
            checklist(error.report)
    except OSError:
        code = COULD_NOT_LOOK
    # A pipe closes because its reader has seen enough, as in `registry list | head`.
    if not isinstance(cause, BrokenPipeError):
        with suppress(OSError):
            if os.environ.get("REGISTRY_DEBUG") and error is not cause:
                traceback.print_exception(cause)
            without_hint = RegistryError(error.message, error.file, error.line)
            screen.say(screen.tinted("fail", word), str(without_hint), err=True)
            if error.hint:  # It may list rows' fields or files' names, whose line breaks cannot be told from its own.
                screen.say(" ".join(error.hint.split()), err=True)
    raise SystemExit(code)


def _described(cause: BaseException) -> RegistryError:
    match cause:
        case RegistryError():
            return cause
        case OSError():
            return RegistryError(cause.strerror or str(cause), cause.filename and str(cause.filename))
        case MemoryError():
            return RegistryError("ran out of memory", hint="Use fewer workers (--jobs 1), or a machine with more.")
        case KeyboardInterrupt() | click.Abort():
            return RegistryError("interrupted")
    message = f"the registry failed: {type(cause).__name__}: {cause}"
    return RegistryError(message, hint="This is a bug. REGISTRY_DEBUG=1 shows where.")


def _print_json(error: RegistryError) -> None:
    report = plain(error.report, defaults=True) if isinstance(error, Blocked) else {}
    described = {"message": error.message, "file": error.file, "line": error.line, "hint": error.hint}
    click.echo(screen.as_json(report | {"ok": False, "error": described}))
