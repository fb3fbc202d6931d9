"""What all commands share: `--json` and `--verbose`, the services, and printing."""

import io
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tipeline.features.runs.process.handle import RunProcess
    from tipeline.services import Services

FAILED, PARTIAL, WAITING = 1, 3, 4
"""Exit codes. Typer gives 2, for wrong usage."""
ALL_ROWS = 1_000_000
_LINK_PATIENCE_SECONDS = 60

# Control characters are replaced, so that users' text cannot send commands to the terminal.
_CONTROLS = {code: "\ufffd" for code in (*range(32), *range(127, 160)) if chr(code) not in "\t\n\r"}


@dataclass
class Invocation:
    json: bool
    verbose: bool
    connection: str | None
    process: "RunProcess | None"
    secrets: list[str] = field(default_factory=list)
    shown: bool = False


_current: ContextVar[Invocation] = ContextVar("invocation")


@contextmanager
def invocation(arguments: list[str], process: "RunProcess | None") -> Iterator[list[str]]:
    """Takes the common options out of a command line, wherever they stand before `--`, and gives the rest."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    end = arguments.index("--") if "--" in arguments else len(arguments)
    options = arguments[:end]
    name = _take_connection(options)
    token = _current.set(Invocation("--json" in options, "--verbose" in options, name, process))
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


def current() -> Invocation:
    return _current.get()


def connection() -> str | None:
    return found.connection if (found := _current.get(None)) else None


def wants_json() -> bool:
    return current().json


def open_services() -> "Services":
    """Opens the local services or, with --connection, the remote ones. Use `with open_services() as services:`."""
    from tipeline.services import Services

    if (name := connection()) is not None:
        from tipeline.api.remote_services import RemoteServices

        return RemoteServices.alone(name, _LINK_PATIENCE_SECONDS).as_services()
    services = Services.open()
    if process := current().process:
        services.processes.warm_up(process)
    return services


def show(result: Any, text: str | None = None) -> None:
    """Prints a command's result: `result` (Schemas and plain data) with `--json`, or else `text`, if given."""
    current().shown = True
    if wants_json():
        import msgspec

        sys.stdout.write(msgspec.json.format(msgspec.json.encode(result, enc_hook=str)).decode() + "\n")
    elif text is not None:
        say(text)


def say(text: str) -> None:
    """Prints a line for a person. With `--json`, the line goes to stderr."""
    stream = sys.stderr if wants_json() else sys.stdout
    stream.write(text.translate(_CONTROLS) + "\n")
    stream.flush()


def warn(text: str) -> None:
    sys.stderr.write(text.translate(_CONTROLS) + "\n")


def show_table(result: Any, headings: Sequence[str], rows: Iterable[Sequence[Any]], empty: str = "None.") -> None:
    """Like `show`, with a table for the text."""
    show(result, None if wants_json() else table(headings, rows) or empty)


def table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Formats aligned columns, one line for each row, with nothing cut off. Returns "" if there are no rows."""
    from rich.cells import cell_len

    lines = [list(headings), *([cell(value) for value in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    padded = (
        [text + " " * (width - cell_len(text)) for text, width in zip(line, widths, strict=True)] for line in lines
    )
    return "\n".join("  ".join(line).rstrip() for line in padded) if len(lines) > 1 else ""


def facts(pairs: Iterable[tuple[str, Any]]) -> str:
    """Formats "label: value" lines, and leaves out those without a value."""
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


def hide(secret: str) -> None:
    """Keep a value out of this command's error message and traceback."""
    current().secrets.append(secret)
