"""Checks that a download is the file that was asked for, and is complete."""

import os
import re
import zipfile
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from tipeline.sdk import StepError

if TYPE_CHECKING:
    import httpx

_LOOKED_AT = 1_000_000
_ZIPS = (".zip", ".xlsx", ".xlsm", ".xlsb", ".docx", ".pptx", ".ods", ".odt")
_NEVER_TEXT = (".pdf", ".png", ".jpg", ".jpeg", ".gif", ".tif", ".tiff", ".gz", ".tgz", ".tar", ".7z", *_ZIPS)
_SAVED_AS_PAGES = (".xls", ".doc")
"""Portals export web pages with these extensions, and Office opens them."""
_DOCUMENTS = (".csv", ".tsv", ".txt", ".json", ".xml", *_SAVED_AS_PAGES, *_NEVER_TEXT)
_PAGES = ("", ".html", ".htm", ".xhtml", ".php", ".asp", ".aspx", ".jsp", ".txt", ".md")

_PAGE_TAG = re.compile(
    rb"\s*(?:<\?xml[^>]*>\s*|<!--.*?-->\s*)*+<(!doctype\s+html|html|head|body|meta|script)[\s>]", re.I | re.S
)
_CLOSING_TAG = re.compile(rb"</(p|div|form|h\d|a|title|table)>", re.I)
_PASSWORD_FIELD = re.compile(rb"<input\s[^<>]*?type\s*=\s*[\"']?password", re.I)
_LOGIN_ADDRESS = re.compile(r"log[_-]?[io]n|sign[_-]?[io]n|\bsso\b|\bo?auth(2|orize)?\b|\bsaml", re.I)
_OFFICE_PAGE = re.compile(rb"<table[\s>]|urn:schemas-microsoft-com:office", re.I)
_LOG_IN = "Check the address and the login. To use a browser's login, give that browser to the step."


def is_web_page(reply: "httpx.Response", start: bytes) -> bool:
    """Decides by the content, since many servers label every file as text/html."""
    start = start[:_LOOKED_AT].removeprefix(b"\xef\xbb\xbf").lstrip()
    if _PAGE_TAG.match(start):
        return True
    is_fragment = start.startswith(b"<") and not start.startswith(b"<?xml") and _CLOSING_TAG.search(start)
    return _is_called_page(reply) and bool(is_fragment or has_password_field(start))


def _is_called_page(reply: "httpx.Response") -> bool:
    return str(reply.headers.get("content-type", "")).lower().startswith("text/html")


def leads_to_login(reply: "httpx.Response", asked: "httpx.URL") -> bool:
    def is_login(url: "httpx.URL") -> bool:
        return bool(_LOGIN_ADDRESS.search(url.host + url.path))

    return is_login(reply.url) and not is_login(asked)


def has_password_field(page: bytes) -> bool:
    return bool(_PASSWORD_FIELD.search(page[:_LOOKED_AT]))


def check_status(reply: "httpx.Response", name: str) -> None:
    is_part = reply.status_code == 206 and "range" not in reply.request.headers
    if is_part or reply.status_code in (202, 204, 205) or not reply.is_success:
        answer = f"HTTP {reply.status_code} {reply.reason_phrase}".strip()
        error = _not_saved(name, f"answered with {answer}, not with the whole file", "Check that the file is ready.")
        error.http_status = reply.status_code
        raise error


def check_content(reply: "httpx.Response", asked: "httpx.URL", content: Path, name: str) -> None:
    with content.open("rb") as file:
        start = file.read(_LOOKED_AT)
        file.seek(max(file.seek(0, os.SEEK_END) - 65_536, 0))
        end = file.read()
    kind = PurePosixPath(name).suffix.lower()
    named = PurePosixPath(asked.path).suffix.lower()
    if kind in _PAGES and named in _DOCUMENTS:
        kind = named
    if is_web_page(reply, start):
        if leads_to_login(reply, asked) or (has_password_field(start) and not _LOGIN_ADDRESS.search(asked.path)):
            raise _not_saved(name, "sent a login page instead", _LOG_IN)
        is_export = kind in _SAVED_AS_PAGES and _OFFICE_PAGE.search(start)
        if (kind not in _PAGES or named in _DOCUMENTS) and not is_export:
            raise _not_saved(name, "sent a web page instead", f"{_LOG_IN} To save the page, end the name with .html.")
    elif kind in _NEVER_TEXT and _is_message(reply, start):
        raise _not_saved(name, "sent a message instead" if start else "sent nothing", _LOG_IN)
    # Without a stated length, a connection that breaks looks like the end of the file.
    if not {"content-length", "transfer-encoding"} & {*reply.headers} and _is_cut_off(content, start, end):
        raise _not_saved(name, "sent only a part of it", "Try again.")


def _is_message(reply: "httpx.Response", start: bytes) -> bool:
    is_text = b"\0" not in start and b"%PDF" not in start
    return is_text and (_is_called_page(reply) or start.lstrip()[:1] in (b"", b"<", b"{"))


def _is_cut_off(content: Path, start: bytes, end: bytes) -> bool:
    if start.startswith(b"PK\3\4"):
        return not zipfile.is_zipfile(content)
    endings = {b"%PDF-": b"%%EOF", b"\x89PNG": b"IEND"}
    return any(start.startswith(first) and last not in end for first, last in endings.items())


def _not_saved(name: str, what: str, fix: str) -> StepError:
    return StepError(f"{name} was not saved: the server {what}.", fix=fix)
