"""Web requests."""

import base64
import codecs
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias

from tipeline.connectors.http.bodies import Body, reply_text
from tipeline.connectors.http.downloads import (
    check_content,
    check_status,
    has_password_field,
    is_web_page,
    leads_to_login,
)
from tipeline.connectors.http.request import (
    ONLY_READ,
    AllowPrivate,
    Exchange,
    Headers,
    Idempotent,
    NoReply,
    basic_credentials,
    idempotent_help,
    private_help,
)
from tipeline.sdk import (
    Context,
    DataError,
    Effect,
    Field,
    InputFile,
    Number,
    OutputFile,
    Row,
    Secret,
    StepError,
    Url,
    Value,
    action,
    describe,
    from_json,
    legal_filename,
    to_text,
)

if TYPE_CHECKING:
    import httpx

_ResponseType: TypeAlias = Literal["json", "text", "document", "arraybuffer", "stream", "blob"]


@dataclass(frozen=True)
class Login:
    username: str
    password: Secret = ""


def _effect(arguments: Mapping[str, Any]) -> Effect:
    return Effect.READS if arguments.get("method", "get") in ONLY_READ else Effect.EXTERNAL


def _to_encoding(value: Value) -> str:
    try:
        b" ".decode(name := to_text(value), "replace")
    except LookupError:
        raise DataError(f"{describe(value)} is not an encoding.", fix="Give one such as utf-8 or cp1252.") from None
    return codecs.lookup(name).name


@action(
    _effect,
    title="Send a web request",
    sentence="Send a {method} request to {baseURL}{url}",
    result="reply",
    keywords="http api rest get post webhook url upload",
    everyday=True,
)
@private_help
@idempotent_help
def request(
    run: Context,
    url: Url,
    method: Literal["get", "post", "put", "delete", "patch", "head", "options"] = "get",
    base_url: Annotated[Url, Field(name="baseURL", label="Start of the address", advanced=True)] = "",
    headers: Headers = None,
    params: Annotated[Row | None, Field(label="Query")] = None,
    data: Body = None,
    files: Annotated[dict[str, InputFile] | None, Field(label="Files to upload", advanced=True)] = None,
    timeout: Annotated[Number | None, Field(label="Time-out in ms", minimum=0, advanced=True)] = None,
    with_credentials: Annotated[bool, Field(label="Keep cookies", advanced=True)] = False,
    auth: Annotated[Login | None, Field(label="Login", advanced=True)] = None,
    response_type: Annotated[_ResponseType, Field(label="Read the reply as", advanced=True)] = "json",
    response_encoding: Annotated[
        str, Field(label="Encoding of the reply", convert=lambda name: name and _to_encoding(name), advanced=True)
    ] = "",
    fail_on_http_error: Annotated[bool, Field(label="Fail on an error status", advanced=True)] = True,
    idempotency_key: Idempotent = False,
    allow_private_network: AllowPrivate = False,
) -> Row:
    """Sends a request to a web address. The result has the reply's status, headers and data.

    Args:
        url: Where to send it.
        method: get, head and options only read. The others count as changes, which are never repeated unasked.
        base_url: Put before an address that does not start with http.
        headers: Further headers.
        params: Values for the part of the address after the question mark.
        data: An object or list is sent as JSON, or as a form if the Content-Type says so. In a text that is JSON, XML
            or a form, values are quoted.
        files: A file for each form field. The body then holds the other fields.
        timeout: How long the server may stay silent: a minute unless given. 0 waits for ever.
        with_credentials: Send the cookies that earlier requests of this run were given.
        auth: A user name and password for Basic authentication.
        response_type: json gives text where the reply is not JSON. arraybuffer, stream and blob give base64.
        response_encoding: Where the server does not name it rightly.
        fail_on_http_error: If off, the result has the status, or 0 and an error when no reply came. A change that may
            have got through without a reply still fails.
    """
    is_whole = not base_url or url.strip().lower().startswith(("http://", "https://"))
    address = url if is_whole else f"{base_url.rstrip('/')}/{url.lstrip('/')}"
    uploads = {field: (path.name, run.files.read_bytes(path)) for field, path in (files or {}).items()}
    headers = _with_login(run, headers, auth)
    exchange = Exchange(run, method, address, allow_private_network, headers, params, data, uploads)
    exchange.idempotent = idempotency_key
    exchange.seconds, exchange.shares_cookies = timeout and timeout / 1000, with_credentials
    try:
        with exchange.reply() as reply:
            if fail_on_http_error:
                exchange.expect_success(reply)
            content = exchange.content(reply)
    except NoReply as error:
        if fail_on_http_error or (error.maybe_sent and method not in ONLY_READ):
            raise
        return {"status": 0, "headers": {}, "data": None, "error": error.message}
    is_login = leads_to_login(reply, exchange.asked) and is_web_page(reply, content) and has_password_field(content)
    if is_login and fail_on_http_error and method not in ONLY_READ:
        message = f"{exchange.asked.host} answered with a login page."
        raise StepError(message, fix="Check the login, and whether the request was carried out.", maybe_sent=True)
    found = _data(run, reply, content, response_type, response_encoding)
    return {"status": reply.status_code, "headers": dict(reply.headers), "data": found}


@action(
    Effect.FILES,
    title="Download a file",
    sentence="Download {url} to {path}",
    result="file",
    keywords="http web url save fetch",
    everyday=True,
)
@private_help
def download_file(
    run: Context,
    url: Url,
    path: Annotated[OutputFile, Field(label="Save as")],
    headers: Headers = None,
    auth: Annotated[Login | None, Field(label="Login", advanced=True)] = None,
    browser: Annotated[Value, Field(editor="handle", advanced=True)] = None,
    with_credentials: Annotated[bool, Field(label="Keep cookies", advanced=True)] = False,
    max_size_mb: Annotated[Number, Field(label="Largest size in MB", minimum=0, advanced=True)] = 2000,
    allow_private_network: AllowPrivate = False,
) -> Path:
    """Saves a file from the web, and gives its path. A login page or a download that breaks off saves nothing.

    Args:
        url: Where the file is.
        path: A file, or an existing folder, in which it gets the name that the server gives it.
        headers: Further headers.
        auth: A user name and password for Basic authentication.
        browser: An open browser, whose login is used.
        with_credentials: Send the cookies that earlier requests of this run were given.
        max_size_mb: A larger file is refused.
    """
    exchange = Exchange(run, "get", url, allow_private_network, _with_login(run, headers, auth))
    exchange.shares_cookies, exchange.cookies_for = with_credentials, _cookies_of(browser) if browser else None
    with exchange.reply() as reply:
        exchange.expect_success(reply)
        target = path / _name_of(reply) if run.files.is_folder(path) else path
        check_status(reply, target.name)
        with run.files.writing(target) as scratch:
            with scratch.open("wb") as file:
                most = int(max_size_mb * 1e6)
                file.writelines(exchange.parts(reply, most, "Raise “Largest size in MB” in the step."))
            check_content(reply, exchange.asked, scratch, target.name)
    return target


def _with_login(run: Context, headers: dict[str, str] | None, login: Login | None) -> dict[str, str] | None:
    if login is None:
        return headers
    others = {name: value for name, value in (headers or {}).items() if name.lower() != "authorization"}
    return others | {"Authorization": f"Basic {basic_credentials(run, login.username, login.password)}"}


def _cookies_of(browser: Value) -> Callable[[str], str]:
    if getattr(browser, "kind", None) != "browser":
        raise StepError(f"This needs an open browser, not {describe(browser)}.", fix="Give it as {= browser =}.")
    return lambda url: "; ".join(f"{cookie['name']}={cookie['value']}" for cookie in browser.cookies(url))


def _name_of(reply: "httpx.Response") -> str:
    from email.message import Message
    from email.utils import collapse_rfc2231_value

    header = Message()
    header["content-disposition"] = reply.headers.get("content-disposition", "")
    names = [value for key, value in header.get_params([], "content-disposition") if key == "filename"]
    # Where there are two, filename* has the real name, and filename a stand-in for old browsers.
    named = collapse_rfc2231_value(max(names, key=lambda name: isinstance(name, tuple), default=""))
    return legal_filename(named or reply.url.path.rpartition("/")[2] or "download")


def _data(run: Context, reply: "httpx.Response", content: bytes, kind: _ResponseType, encoding: str) -> Value:
    if kind not in ("json", "text", "document"):
        return base64.b64encode(content).decode()
    text = content.decode(encoding, "replace").removeprefix("\ufeff") if encoding else reply_text(run, reply, content)
    try:
        return from_json(text) if kind == "json" else text
    except DataError as error:
        is_called_json = reply.headers.get("content-type", "").lower().startswith("application/json")
        if is_called_json and reply.is_success and text.lstrip().startswith(("{", "[")):
            message = f"The reply of {reply.url.host} is damaged or cut off. {error.message}"
            raise StepError(message, fix="To take it as it is, read the reply as text.", maybe_sent=True) from error
        return text
