"""Reading a workflow's file, and the .env file beside it."""

import io
from pathlib import Path

from tipeline.sdk.text import NotUnicode, decode_unicode
from tipeline.workflow.problems import InvalidWorkflow, Problem
from tipeline.workflow.source import MAX_BYTES, Source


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
