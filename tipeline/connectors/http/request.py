"""One web request from first to last: its redirects, the waits that a server asks for, and what a failure means."""

import base64
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

from tipeline.connectors.http.bodies import body_text, unpacked
from tipeline.connectors.servers import patience, reason
from tipeline.sdk import Context, DataError, Field, Row, StepError, Value, display, to_json
from tipeline.sdk.shared_help import with_help

if TYPE_CHECKING:
    import httpx

MAX_REPLY_BYTES = 100_000_000
MOST_REDIRECTS = 20
MOST_WAITS = 3
LONGEST_WAIT = 120.0
USUAL_SECONDS = 60.0
ONLY_READ = ("get", "head", "options")

AllowPrivate: TypeAlias = Annotated[bool, Field(label="Allow private addresses", literal=True, advanced=True)]
Headers: TypeAlias = Annotated[dict[str, str] | None, Field(advanced=True)]
private_help = with_help(allow_private_network="Reach this computer and the local network too.")

Idempotent: TypeAlias = Annotated[bool, Field(label="Send an idempotency key", advanced=True)]
idempotent_help = with_help(
    idempotency_key="Adds the header Idempotency-Key, which stays the same when the request is repeated. A service "
    "that knows it then does the work only once."
)

_FOR_ANY_SERVER = ("accept", "accept-language", "content-type", "range", "user-agent")


class NoReply(StepError):
    pass


def basic_credentials(run: Context, username: str, password: str) -> str:
    run.secrets.hide(encoded := base64.b64encode(f"{username}:{password}".encode()).decode())
    return encoded


@dataclass
class Exchange:
    run: Context
    method: str
    url: str
    allow_private: bool
    headers: dict[str, str] | None = None
    query: Row | None = None
    data: Value = None
    files: dict[str, tuple[str, bytes]] | None = None
    seconds: float | None = None
    """The time-out. 0 waits for ever."""
    shares_cookies: bool = False
    cookies_for: Callable[[str], str] | None = None
    idempotent: bool = False
    asked: "httpx.URL" = field(init=False)
    """The address of the first request."""
    _handled: bool = field(default=False, init=False)
    """Whether the server has answered a write with a redirect to a result page, and so has already done the work."""

    @contextmanager
    def reply(self) -> Iterator["httpx.Response"]:
        """Sends the request, and yields the final reply with its body still unread."""
        import httpx

        client = self.run.network.http(allow_private=self.allow_private)
        request = self._build(client)
        self.asked = request.url
        try:
            with closing(self._follow(client, request)) as reply:
                yield reply
        except httpx.RequestError as error:
            self.run.check()
            never_left = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, httpx.UnsupportedProtocol)
            unsent = isinstance(error, (*never_left, httpx.LocalProtocolError))
            what = "could not be reached" if unsent else "gave no complete reply"
            message = f"{error.request.url.host or request.url.host} {what}: {reason(error)}."
            raise NoReply(message, maybe_sent=self._handled or not unsent) from error
        except StepError as error:
            error.maybe_sent = error.maybe_sent or self._handled
            raise

    def parts(self, reply: "httpx.Response", most: int, fix: str) -> Iterator[bytes]:
        too_large = StepError(f"The reply is larger than the limit of {most / 1e6:g} MB.", fix=fix, maybe_sent=True)
        announced = reply.headers.get("content-length", "")
        if self.method != "head" and announced.isdecimal() and int(announced) > most:
            raise too_large
        size = 0
        for part in unpacked(reply):
            self.run.check()
            if (size := size + len(part)) > most:
                raise too_large
            yield part

    def content(self, reply: "httpx.Response") -> bytes:
        return b"".join(self.parts(reply, MAX_REPLY_BYTES, "Ask for less, or download it to a file."))

    def fetch(self) -> tuple["httpx.Response", bytes]:
        """Sends the request, and returns the final reply and its whole body. Raises for an error status."""
        with self.reply() as reply:
            self.expect_success(reply)
            return reply, self.content(reply)

    def expect_success(self, reply: "httpx.Response") -> None:
        import httpx

        if not reply.is_error:
            return
        said = ""
        with suppress(httpx.RequestError, StepError):
            said = b"".join(self.parts(reply, 1000, "")).decode(reply.encoding or "utf-8", "replace")
        if wait := _asked_wait(reply):
            said = f"It asks to wait {wait:.0f} s. {said}"
        maybe_done = reply.is_server_error and wait is None  # The server may have failed after doing the work.
        message = f"{reply.url.host} answered with HTTP {reply.status_code} {reply.reason_phrase}".strip()
        error = StepError(f"{message}. {said}".strip(), maybe_sent=maybe_done)
        error.http_status = reply.status_code
        raise error

    def _follow(self, client: "httpx.Client", request: "httpx.Request") -> "httpx.Response":
        """Sends the request and follows redirects. httpx would pass every header on to other sites, and read each
        redirect's body whatever its size.
        """
        import httpx

        jar = client.cookies if self.shares_cookies else httpx.Cookies()
        given, redirects, waits = self._headers(), 0, 0
        while True:
            request.headers.pop("cookie", None)
            jar.set_cookie_header(request)
            borrowed = self.cookies_for(str(request.url)) if self.cookies_for else ""
            if cookies := "; ".join(filter(None, (given.get("cookie"), borrowed, request.headers.get("cookie")))):
                request.headers["cookie"] = cookies
            reply = client.send(request, stream=True, follow_redirects=False)
            jar.extract_cookies(reply)
            wait = _asked_wait(reply)
            if wait is not None and waits < MOST_WAITS and wait < patience(self.run, LONGEST_WAIT):
                reply.close()
                waits += 1
                self._wait(wait)
                continue
            if (following := reply.next_request) is None:
                return reply
            reply.close()
            if following.method != request.method and self.method not in ONLY_READ:
                if reply.status_code == 301 or (reply.status_code == 302 and _is_respelt(request.url, following.url)):
                    raise StepError(
                        f"The address has moved to {following.url}, and what was sent did not go along.",
                        fix="Use the new address in the step.",
                    )
                self._handled = True
            if (redirects := redirects + 1) > MOST_REDIRECTS:
                raise StepError(f"{request.url.host} redirects without end.", fix="Check the address and the login.")
            if not _is_same_site(request.url, following.url):
                for name in set(given) - set(_FOR_ANY_SERVER):
                    following.headers.pop(name, None)
                following.headers["host"], given = following.url.netloc.decode(), httpx.Headers()
            request = following

    def _wait(self, seconds: float) -> None:
        """Waits as the server has asked. `run.sleep` is not used, since a preview must wait too."""
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            time.sleep(min(left, 0.1))
            self.run.check()

    def _headers(self) -> "httpx.Headers":
        import httpx

        headers = {name.strip(): value.strip() for name, value in (self.headers or {}).items()}
        if broken := next((name for name, value in headers.items() if set(name + value) & set("\r\n\0")), None):
            raise DataError(f"The header “{broken}” holds a line break.", fix="Give it one line of text.")
        given = httpx.Headers(headers, encoding="utf-8")
        if self.idempotent:
            given.setdefault("Idempotency-Key", self.run.idempotency_key)
        return given

    def _build(self, client: "httpx.Client") -> "httpx.Request":
        import httpx

        headers, data = self._headers(), self.data
        kind = headers.get("content-type", "").lower()
        body: dict[str, Any] = {}
        if self.files or (isinstance(data, dict) and "multipart/form-data" in kind):
            if not isinstance(data, dict | None):
                raise DataError("Beside files, the body must be an object of form fields.")
            headers.pop("content-type", None)  # httpx must set this header, with the boundary.
            fields = [(name, (None, value)) for name, value in _fields(data or {})]
            body["files"] = [*fields, *(self.files or {}).items()]
        elif isinstance(data, dict) and "x-www-form-urlencoded" in kind:
            body["content"] = str(httpx.QueryParams(tuple(_fields(data))))
        elif isinstance(data, dict | list):
            headers.setdefault("content-type", "application/json")
            body["content"] = to_json(data)
        elif data is not None:
            body["content"] = str(body_text(display(data), kind))
        if headers.get("accept-encoding") != "identity":
            headers["accept-encoding"] = "gzip"
        try:
            url = httpx.URL(self.url.strip())
            url = url.copy_merge_params(tuple(_fields(self.query))) if self.query else url
            if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
                raise DataError(f"“{self.url}” is not a web address.", fix="Start it with https:// or http://.")
        except (httpx.InvalidURL, UnicodeError) as error:
            raise DataError(f"“{self.url}” is not a web address: {error}.", fix="Correct the address.") from error
        seconds = patience(self.run, USUAL_SECONDS) if self.seconds is None else self.seconds
        timeout = min(filter(None, (seconds, self.run.seconds_left)), default=None)
        request = client.build_request(self.method, url, headers=headers, timeout=timeout, **body)
        request.read()
        return request


def _fields(values: Row) -> list[tuple[str, str]]:
    listed = ((name, value if isinstance(value, list) else [value]) for name, value in values.items())
    return [(name, display(item)) for name, items in listed for item in items if item is not None]


def _is_same_site(before: "httpx.URL", after: "httpx.URL") -> bool:
    return before.netloc == after.netloc and after.scheme in (before.scheme, "https")


def _is_respelt(before: "httpx.URL", after: "httpx.URL") -> bool:
    """Whether two addresses differ only in https, www or a closing slash.

    Such a redirect is no answer to the data that was sent.
    """
    spellings = {(url.host.removeprefix("www."), url.path.rstrip("/"), url.query) for url in (before, after)}
    return before != after and len(spellings) == 1


def _asked_wait(reply: "httpx.Response") -> float | None:
    """Returns the Retry-After seconds of a 429 or 503 reply. Both statuses mean that the work was not done."""
    asked = reply.headers.get("retry-after", "").strip()
    if reply.status_code not in (429, 503) or not asked:
        return None
    try:
        return float(asked) if asked.isdecimal() else max(parsedate_to_datetime(asked).timestamp() - time.time(), 0)
    except ValueError:
        return None
