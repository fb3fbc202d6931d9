"""What is in a file."""

import base64 as codec
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from tipeline.actions._shared.decoding import from_base64
from tipeline.sdk import (
    Context,
    DataError,
    Effect,
    Field,
    InputFile,
    OutputFile,
    Value,
    action,
    quoting,
    to_json,
    to_text,
)

_QUOTING = {
    **dict.fromkeys((".html", ".htm", ".hta"), quoting.to_html),
    **dict.fromkeys((".xml", ".xhtml", ".svg", ".xsl", ".xslt", ".rss", ".atom", ".kml", ".gpx"), quoting.to_xml),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), quoting.to_json_text),
    **dict.fromkeys((".csv", ".tsv"), quoting.to_csv),
}


def _as_text(value: Value) -> str:
    return to_json(value, indent=2) if isinstance(value, list | dict) else to_text(value)


Source: TypeAlias = Annotated[InputFile, Field(label="File")]
Target: TypeAlias = Annotated[OutputFile, Field(label="File")]
Text: TypeAlias = Annotated[str, Field(label="Text", editor="multiline", convert=_as_text, quoting="own")]
Encoding: TypeAlias = Annotated[str, Field(advanced=True)]


@action(Effect.READS, title="Read a text file", sentence="Read the text of {src}", result="text", keywords="open load")
def read(run: Context, src: Source, encoding: Encoding = "") -> str:
    """Gives the whole text of a file.

    Args:
        src: The file to read.
        encoding: Such as utf-8 or windows-1252. When empty, it is recognised from the file.
    """
    return run.files.read_text(src, encoding or None)


@action(Effect.FILES, title="Write a text file", sentence="Write {data} to {src}", keywords="save create new json")
def write(run: Context, src: Target, data: Text, encoding: Encoding = "utf-8") -> bool:
    """Writes text to a file, in place of what it held. Missing folders are made.

    Args:
        src: The file to write.
        data: The text. A list or an object is written as JSON. In HTML, XML, JSON and CSV, values stay text.
        encoding: Such as utf-8 or windows-1252.
    """
    text = _for_file(src, data)
    # One that is still open may be completed by appending.
    if isinstance(data, quoting.Filled) and src.suffix.lower() == ".json" and text.rstrip().endswith(("}", "]")):
        quoting.check_json(text)
    run.files.write_bytes(src, _encoded(text, encoding))
    return True


def _has_text(run: Context, given: Mapping[str, Any]) -> bool:
    held = run.files.read_text(given["src"], given.get("encoding"))
    return all(line.strip() in held for line in _for_file(given["src"], given["data"]).splitlines())


@action(Effect.FILES, title="Add to a text file", sentence="Add {data} to the end of {src}", keywords="append log line",
        is_there=_has_text)  # fmt: skip
def append(run: Context, src: Target, data: Text, new_line: bool = False, encoding: Encoding = "") -> bool:
    """Adds text to the end of a file, which is made if it is not there.

    Args:
        src: The file to add to.
        data: The text. A list or an object is written as JSON. In HTML, XML, JSON and CSV, values stay text.
        new_line: End the text with a line break.
        encoding: Such as utf-8 or windows-1252. When empty, the one that the file has.
    """
    text = _for_file(src, data) + "\n" * new_line
    encoding = encoding or run.files.encoding_for(src, text)
    added, mark = _encoded(text, encoding), _encoded("", encoding)
    if mark and run.files.is_file(src) and run.files.info(src).size:  # A byte order mark belongs only at the start.
        added = added.removeprefix(mark)
    run.files.append(src, added)
    return True


@action(Effect.READS, title="Turn a file into Base64", sentence="Turn {src} into Base64", result="base64",
        keywords="encode binary")  # fmt: skip
def convert_file_to_base64(run: Context, src: Source) -> str:
    """Gives a file's content as Base64 text, as many web services want it.

    Args:
        src: The file to read.
    """
    return codec.b64encode(run.files.read_bytes(src)).decode()


@action(Effect.FILES, title="Save Base64 as a file", sentence="Save {base64} as {dest}", keywords="decode binary")
def convert_base64_to_file(run: Context, dest: Target, base64: str) -> bool:
    """Writes the file that a Base64 text stands for.

    Args:
        dest: The file to write.
        base64: The Base64 text. It may have line breaks, or be a data: address.
    """
    run.files.write_bytes(dest, from_base64(base64))
    return True


def _for_file(path: Path, text: str) -> str:
    written = _quoted(path, text)
    if isinstance(text, quoting.Filled) and path.suffix.lower() in (".jsonl", ".ndjson"):
        for line in filter(str.strip, written.split("\n")):
            quoting.check_json(line)
    return written


def _quoted(path: Path, text: str) -> str:
    """The text with its values quoted for the kind of file, which its name shows, or else how it begins."""
    filled = quoting.Filled.of(text)
    if filled.is_one_value or not filled.values:
        return text
    if quote := _QUOTING.get(path.suffix.lower()):
        return quote(filled)
    outline = filled.outline.lstrip()
    return quoting.quoted(filled, quoting.language_of(outline)) if outline.startswith(("<", "{", "[")) else text


def _encoded(text: str, encoding: str) -> bytes:
    encoding = encoding or "utf-8"
    try:
        return text.encode(encoding)
    except LookupError as error:
        raise DataError(f"There is no encoding “{encoding}”.", fix="Use utf-8, utf-16 or windows-1252.") from error
    except UnicodeEncodeError as error:
        raise DataError(f"{encoding} has no character {text[error.start]!r}.", fix="Use utf-8.") from error
