"""Web requests."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias

from tipeline.sdk import (
    Context,
    DataError,
    Effect,
    Field,
    Number,
    Row,
    Secret,
    StepError,
    Value,
    action,
    display,
    from_json,
    to_json,
)

if TYPE_CHECKING:
    import httpx

MAX_REPLY_BYTES = 100_000_000

AllowPrivate: TypeAlias = Annotated[bool, Field(label="Allow private addresses", literal=True, advanced=True)]
_ResponseType: TypeAlias = Literal["json", "text", "document", "arraybuffer", "stream", "blob"]
_ONLY_READ = ("get", "head", "options")
_MAYBE_HANDLED = (502, 504)
"""A gateway gave up on the server behind it, which may have done the work all the same."""


@dataclass(frozen=True)
class Login:
    username: str
    password: Secret = ""


def _effect(arguments: Mapping[str, Any]) -> Effect:
    return Effect.READS if arguments.get("method", "get") in _ONLY_READ else Effect.EXTERNAL


@action(
    _effect,
    title="Send a web request",
    sentence="Send a {method} request to {baseURL}{url}",
    result="reply",
    keywords="http api rest get post webhook url",
    everyday=True,
)
def request(
    run: Context,
    url: Annotated[str, Field(label="Address")],
    method: Literal["get", "post", "put", "delete", "patch", "head", "options"] = "get",
    base_url: Annotated[str, Field(name="baseURL", label="Start of the address", advanced=True)] = "",
    headers: Annotated[dict[str, str] | None, Field(advanced=True)] = None,
    params: Annotated[Row | None, Field(label="Query")] = None,
    data: Annotated[Value, Field(label="Body")] = None,
    timeout: Annotated[Number, Field(label="Time-out in ms", minimum=0, advanced=True)] = 60_000,
    with_credentials: Annotated[bool, Field(label="Keep cookies", advanced=True)] = False,
    auth: Annotated[Login | None, Field(label="Login", advanced=True)] = None,
    response_type: Annotated[_ResponseType, Field(label="Read the reply as", advanced=True)] = "json",
    response_encoding: Annotated[str | None, Field(label="Encoding of the reply", advanced=True)] = None,
    fail_on_http_error: Annotated[bool, Field(label="Fail on an error status", advanced=True)] = True,
    allow_private_network: AllowPrivate = False,
) -> Row:
    """Sends a request to a web address. The result has the reply's status, headers and data.

    Args:
        url: Where to send it.
        method: get, head and options only read. The others count as changes, which are never repeated unasked.
        base_url: Put before an address that does not start with http.
        headers: Further headers.
        params: Values for the part of the address after the question mark.
        data: Text is sent as it is. An object or list is sent as JSON, or as a form if the Content-Type says so.
        timeout: How long to wait for the server; 0 waits for ever.
        with_credentials: Send the cookies that earlier requests of this run were given.
        auth: A user name and password for Basic authentication.
        response_type: json gives text where the reply is not JSON. arraybuffer, stream and blob give base64.
        response_encoding: Where the server does not name it rightly.
        fail_on_http_error: If off, the result has the status, or 0 and an error when no reply came.
        allow_private_network: Reach this computer and the local network too.
    """
    import httpx

    client = run.network.http(allow_private=allow_private_network)
    seconds = min(filter(None, (timeout / 1000, run.seconds_left)), default=None)
    outgoing = _build(client, method, _address(base_url, url), headers or {}, params or {}, data, seconds)
    if not with_credentials and not any(name.lower() == "cookie" for name in headers or ()):
        outgoing.headers.pop("cookie", None)
    try:
        reply = client.send(outgoing, auth=(auth.username, auth.password) if auth else None, stream=True)
        content = _content(run, reply)
    except httpx.RequestError as error:
        run.check()
        unsent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout) and error.request is outgoing
        if not fail_on_http_error:
            return {"status": 0, "headers": {}, "data": None, "error": str(error) or type(error).__name__}
        what = "could not be reached" if unsent else "gave no complete reply"
        raise StepError(f"{outgoing.url.host} {what}: {error or 'no answer'}.", maybe_sent=not unsent) from error
    text = content.decode(response_encoding or reply.encoding or "utf-8", "replace")
    if fail_on_http_error and reply.is_error:
        said = f" {text.strip()}" if len(text) <= 500 else ""
        message = f"{outgoing.url.host} answered with HTTP {reply.status_code} {reply.reason_phrase}.{said}".strip()
        raise StepError(message, maybe_sent=reply.status_code in _MAYBE_HANDLED)
    return {"status": reply.status_code, "headers": dict(reply.headers), "data": _data(response_type, content, text)}


def _address(base: str, url: str) -> str:
    whole = url.strip() if "://" in url or not base else f"{base.rstrip('/')}/{url.lstrip('/')}"
    if not whole.lower().startswith(("http://", "https://")):
        raise DataError(f"“{whole}” is not a web address.", fix="Start it with https:// or http://.")
    return whole


def _build(
    client: "httpx.Client",
    method: str,
    url: str,
    headers: dict[str, str],
    query: Row,
    data: Value,
    seconds: float | None,
) -> "httpx.Request":
    import httpx

    if broken := next((name for name, value in headers.items() if set(name + value) & set("\r\n\0")), None):
        raise DataError(f"The header “{broken.strip()}” holds a line break.", fix="Give it one line of text.")
    sent = httpx.Headers(headers, encoding="utf-8")
    body: dict[str, Any] = {}
    if isinstance(data, dict) and "x-www-form-urlencoded" in sent.get("content-type", ""):
        body["data"] = _fields(data)
    elif isinstance(data, dict | list):
        sent.setdefault("content-type", "application/json")
        body["content"] = to_json(data)
    elif data is not None:
        body["content"] = display(data)
    try:
        address = httpx.URL(url).copy_merge_params(_fields(query)) if query else httpx.URL(url)
    except httpx.InvalidURL as error:
        raise DataError(f"“{url}” is not a web address: {error}.", fix="Correct the address.") from error
    return client.build_request(method, address, headers=sent, timeout=seconds, **body)


def _fields(values: Row) -> dict[str, str | list[str]]:
    filled = {name: value for name, value in values.items() if value is not None}
    return {
        name: [*map(display, value)] if isinstance(value, list) else display(value) for name, value in filled.items()
    }


def _content(run: Context, reply: "httpx.Response") -> bytes:
    content = bytearray()
    try:
        for part in reply.iter_bytes():
            run.check()
            content += part
            if len(content) > MAX_REPLY_BYTES:
                message = "The reply is larger than the limit of 100 MB."
                raise StepError(message, fix="Ask for less, or download it to a file.", maybe_sent=True)
    finally:
        reply.close()
    return bytes(content)


def _data(kind: _ResponseType, content: bytes, text: str) -> Value:
    if kind not in ("json", "text", "document"):
        return base64.b64encode(content).decode()
    try:
        return from_json(text.removeprefix("\ufeff")) if kind == "json" else text
    except DataError:
        return text
