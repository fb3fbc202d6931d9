"""A workflow document as plain data, with where it came from."""

import io
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import msgspec

from tipeline.sdk.text import NotUnicode, decode_unicode
from tipeline.workflow.problems import InvalidWorkflow, Problem

Document: TypeAlias = dict[str, Any]
T = TypeVar("T")

MAX_BYTES = 5_000_000


class Source(msgspec.Struct):
    document: Document
    origin: str
    """The file's path, or the identifier of an installed workflow."""
    folder: str
    """Where relative paths start."""
    lines: dict[str, int] = {}
    """The line of each place in the document."""
    installed: bool = False
    links: dict[str, str] = {}
    """The origin of each sub-workflow, under the `path` or `identifier` that calls it."""
    server_folder: str | None = None
    """On a worker of another machine: what `folder` is there, and so the same on every worker."""

    @property
    def title(self) -> str:
        """How a message names it."""
        return str(self.document.get("name") or "Workflow") if self.installed else self.origin

    def line_of(self, place: str) -> int | None:
        while place and place not in self.lines:
            place = place.rpartition("/")[0]
        return self.lines.get(place)


class Bundle(msgspec.Struct):
    """A workflow with the sub-workflows that it names, by origin: all that a run needs."""

    main: str
    sources: dict[str, Source]


def copied(value: T) -> T:
    """A deep copy of plain data in which no two places share a list or a mapping."""
    if isinstance(value, dict):
        return cast(T, {key: copied(item) for key, item in value.items()})
    return cast(T, [copied(item) for item in value]) if isinstance(value, list) else value


def read_source(path: Path) -> Source:
    from tipeline.workflow.yaml_text import parse_yaml

    path = path.expanduser().resolve()
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        missing = isinstance(error, FileNotFoundError)
        reason = "This file does not exist." if missing else f"Cannot read it: {error.strerror}."
        raise _refusal(str(path), reason) from error
    document, lines = parse_yaml(decode_text(data, str(path)), str(path))
    return Source(document, str(path), str(path.parent), lines)


def read_env(path: Path) -> dict[str, str]:
    """The values in a .env file, if there is one."""
    from dotenv import dotenv_values

    text = decode_text(path.read_bytes(), str(path)) if path.is_file() else ""
    values = dotenv_values(stream=io.StringIO(text, newline=None), interpolate=False)
    return {name: value for name, value in values.items() if value is not None}


def decode_text(data: bytes, file: str) -> str:
    if len(data) > MAX_BYTES:
        raise _refusal(file, "The file is larger than the limit of 5 MB for a workflow.")
    try:
        return decode_unicode(data)
    except NotUnicode as error:
        raise _refusal(file, "This is not Unicode text. Save the file as UTF-8.", error.line) from error


def _refusal(file: str, message: str, line: int | None = None) -> InvalidWorkflow:
    return InvalidWorkflow([Problem(file, line, message)])
