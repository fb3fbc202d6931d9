"""The body of a web request, and that of its reply."""

import re
import zlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, TypeAlias

from tipeline.sdk import Context, Field, StepError, Value, quoting
from tipeline.sdk.text import decode

if TYPE_CHECKING:
    import httpx

Body: TypeAlias = Annotated[Value, Field(label="Body", quoting="own")]

_BLOCK = 1 << 20
_FORM = re.compile(r"[\w.\[\]-]+=[^\s&]*(&[\w.\[\]-]+=[^\s&]*)*")


def body_text(text: str, content_type: str) -> str:
    body, kind = _quoted(text, content_type), content_type.partition(";")[0].strip()
    # A value that is the whole body is sent as it is, unless the workflow put it together as JSON.
    if isinstance(text, quoting.Filled) and body.strip() and (not text.is_one_value or text.values[0].encoded):
        is_json = kind.endswith(("/json", "+json")) if kind else quoting.language_of(text.outline) == "json"
        if is_json:
            quoting.check_json(body)
    return body


def _quoted(text: str, content_type: str) -> str:
    """Quotes the values in a body for its content type, or else for the format that the typed text looks like."""
    filled = quoting.Filled.of(text)
    if filled.is_one_value or not filled.values:
        return text
    kind, outline = content_type.partition(";")[0].strip(), filled.outline.strip()
    if kind.endswith("xml") or (outline.startswith("<") and not kind.endswith("html") and quoting.language_of(outline)):
        return quoting.to_xml(filled)
    if kind.endswith("html"):
        return quoting.to_html(filled)
    if "json" in kind or quoting.language_of(outline) == "json":
        return quoting.to_json_text(filled)
    if kind.endswith("urlencoded") or (not kind and _FORM.fullmatch(outline)):
        return quoting.to_form(filled)
    return quoting.to_csv(filled) if kind == "text/csv" else text


def unpacked(reply: "httpx.Response") -> Iterator[bytes]:
    """Yields the decompressed body in small blocks. httpx would set no limit, and not notice a missing end."""
    packing = reply.headers.get("content-encoding", "").strip().lower()
    if packing in ("br", "zstd", "compress") or "," in packing:
        message = f"The reply is packed as {packing}, which was not asked for and cannot be read."
        raise StepError(message, fix="Ask the server's owner.", maybe_sent=True)
    if packing not in ("gzip", "x-gzip", "deflate"):
        yield from reply.iter_raw()
        return
    unpacker = None
    try:
        for data in reply.iter_raw():
            while data:
                if unpacker is None or unpacker.eof:
                    unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32)  # Accepts a gzip or a zlib header.
                yield unpacker.decompress(data, _BLOCK)
                data = unpacker.unused_data.lstrip(b"\0") if unpacker.eof else unpacker.unconsumed_tail
        if unpacker:
            yield unpacker.flush()
            if not unpacker.eof:
                raise zlib.error("it ends too early")
    except zlib.error as error:
        message = f"{reply.url.host} gave no complete reply: it is damaged or cut off."
        raise StepError(message, fix="Try again.", maybe_sent=True) from error


def reply_text(run: Context, reply: "httpx.Response", content: bytes) -> str:
    if not reply.charset_encoding and "json" not in reply.headers.get("content-type", "").lower():  # JSON is UTF-8.
        return decode(content, run.files.region, "replace").text
    try:
        return content.decode(reply.encoding or "utf-8").removeprefix("\ufeff")
    except UnicodeError as error:
        raise StepError(
            f"{reply.url.host} answered with HTTP {reply.status_code}, but not in {reply.encoding}, as it says.",
            fix="Use “Send a web request”, and give the real encoding as “Encoding of the reply”.",
            maybe_sent=True,
        ) from error
