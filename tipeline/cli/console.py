"""What all commands share: `--json` and `--verbose`, the Core, printing, and `--var`."""

import io
import sys
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import typer

if TYPE_CHECKING:
    from tipeline.core import Core
    from tipeline.worker.process import WorkerProcess

FAILED, USAGE, PARTIAL, WAITING = 1, 2, 3, 4
_LINK_PATIENCE_SECONDS = 60

TaskArgument: TypeAlias = Annotated[str, typer.Argument(metavar="TASK", help="A workflow's identifier or name.")]
VarOption: TypeAlias = Annotated[
    list[str] | None, typer.Option("--var", metavar="NAME=VALUE", help="The value of an input. Repeat it for more.")
]

# Users' text must not steer the terminal.
_CONTROLS = {code: "\ufffd" for code in (*range(32), *range(127, 160)) if chr(code) not in "\t\n\r"}


@dataclass
class _Invocation:
    json: bool
    verbose: bool
    connection: str | None
    worker: "WorkerProcess | None"
    secrets: list[str] = field(default_factory=list)
    shown: bool = False


_current: ContextVar[_Invocation] = ContextVar("invocation")


@contextmanager
def invocation(arguments: list[str], worker: "WorkerProcess | None") -> Iterator[list[str]]:
    """Takes the common options out of a command line, wherever they stand before `--`, and gives the rest."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    end = arguments.index("--") if "--" in arguments else len(arguments)
    options = arguments[:end]
    name = _take_connection(options)
    token = _current.set(_Invocation("--json" in options, "--verbose" in options, name, worker))
    try:
        yield [word for word in options if word not in ("--json", "--verbose")] + arguments[end:]
    finally:
        _current.reset(token)


def _take_connection(options: list[str]) -> str | None:
    for place, word in enumerate(options):
        option, equals, name = word.partition("=")
        if option == "--connection":
            del options[place]
            return name if equals or place == len(options) else options.pop(place)
    return None


def connection() -> str | None:
    return _current.get().connection


def wants_json() -> bool:
    return _current.get().json


def open_core() -> "Core":
    """Use it as `with open_core() as core:`."""
    from tipeline.core import Core

    if (name := connection()) is not None:
        from tipeline.remote.client import RemoteCore

        return RemoteCore.alone(name, _LINK_PATIENCE_SECONDS)
    core = Core()
    if worker := _current.get().worker:
        core.workers.warm_up(worker)
    return core


def show(result: Any, text: str | None = None) -> None:
    """A command's one answer: `result` (Shapes and plain data) with `--json`, else the text, if there is any."""
    _current.get().shown = True
    if wants_json():
        import msgspec

        sys.stdout.write(msgspec.json.format(msgspec.json.encode(result, enc_hook=str)).decode() + "\n")
    elif text is not None:
        say(text)


def say(text: str) -> None:
    """A line for a person. With `--json` it goes to stderr."""
    stream = sys.stderr if wants_json() else sys.stdout
    stream.write(text.translate(_CONTROLS) + "\n")
    stream.flush()


def warn(text: str) -> None:
    sys.stderr.write(text.translate(_CONTROLS) + "\n")


def show_table(result: Any, headings: Sequence[str], rows: Iterable[Sequence[Any]], empty: str = "None.") -> None:
    """Like `show`, with a table for the text."""
    show(result, None if wants_json() else table(headings, rows) or empty)


def table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Aligned columns with nothing cut off, one line a row. Empty without rows."""
    from rich.cells import cell_len

    lines = [list(headings), *([cell(value) for value in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    padded = (
        [text + " " * (width - cell_len(text)) for text, width in zip(line, widths, strict=True)] for line in lines
    )
    return "\n".join("  ".join(line).rstrip() for line in padded) if len(lines) > 1 else ""


def facts(pairs: Iterable[tuple[str, Any]]) -> str:
    """Labelled lines, less those without a value."""
    shown = [(f"{label}:", text) for label, value in pairs if (text := cell(value))]
    width = max((len(label) for label, _ in shown), default=0)
    return "\n".join(f"{label:{width}}  {text}" for label, text in shown)


def cell(value: Any) -> str:
    from tipeline.sdk import display

    if isinstance(value, datetime):
        return f"{value.astimezone():%Y-%m-%d %H:%M:%S}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(map(cell, value)) if isinstance(value, list) else " ".join(display(value).split())


def parse_vars(pairs: list[str] | None) -> dict[str, str]:
    from tipeline.workflow.secrets import looks_secret

    values: dict[str, str] = {}
    for number, pair in enumerate(pairs or (), 1):
        name, equals, value = pair.partition("=")
        if not equals or not name.strip():  # It is not repeated, since it may be a password.
            raise typer.BadParameter(f"number {number} is not written as NAME=VALUE.", param_hint="--var")
        values[name.strip()] = value
        if looks_secret(name):
            hide(value)
    return values


def hide(secret: str) -> None:
    """Keep a value out of this command's error message and traceback."""
    _current.get().secrets.append(secret)


def fail(error: BaseException) -> int:
    """Report why a command ended, and give its exit code."""
    from tipeline.workflow.problems import InvalidWorkflow

    current = _current.get()
    message, code = _explained(error)
    message = _masked(message)
    if current.verbose:
        warn(_masked("".join(traceback.format_exception(error))))
    warn(message)
    if current.json and not current.shown:
        problems = {"problems": error.problems} if isinstance(error, InvalidWorkflow) else {}
        show({"error": message} | problems)
    return code


def _explained(error: BaseException) -> tuple[str, int]:
    from tipeline.sdk import StepError
    from tipeline.workflow.problems import Refusal

    if isinstance(error, KeyboardInterrupt | typer.Abort):
        return "Canceled.", FAILED
    if hasattr(error, "exit_code") and hasattr(error, "show"):  # Typer does not export the class of its usage errors.
        error.show(text := io.StringIO())
        return text.getvalue().rstrip(), error.exit_code
    if isinstance(error, Refusal):
        return str(error), FAILED
    if isinstance(error, StepError):
        return f"{error.message} {error.fix}".strip(), FAILED
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}.", FAILED
    return f"Something unexpected went wrong ({type(error).__name__}: {error}). --verbose shows where.", FAILED


def _masked(text: str) -> str:
    if not (secrets := _current.get().secrets):
        return text
    from tipeline.history.redaction import Redactor

    redactor = Redactor(contacts=False)
    redactor.remember(secrets)
    return str(redactor.mask_secrets(text))
