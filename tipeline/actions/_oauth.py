"""OAuth 2: signing in through the user's browser, with PKCE, and renewing the token afterwards."""

import base64
import hashlib
import secrets
import socketserver
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from typing import TYPE_CHECKING, Self
from urllib.parse import parse_qsl, urlencode, urlsplit

import msgspec

from tipeline.actions._connecting import is_this_computer, reason
from tipeline.sdk import DataError, Row, StepError, from_json, to_number

if TYPE_CHECKING:
    import httpx

_MARGIN_SECONDS = 120
_LONGEST_REPLY = 1_000_000
_PAGE = "<!doctype html><meta charset=utf-8><title>Tipeline</title><p style='font:16px sans-serif;margin:3em'>{}"


class Client(msgspec.Struct, rename="camel", frozen=True):
    """An app as it is registered with the service."""

    client_id: str
    auth_endpoint: str
    token_endpoint: str
    scopes: list[str]
    client_secret: str = ""

    def check(self) -> None:
        for endpoint in (self.auth_endpoint, self.token_endpoint):
            parts = urlsplit(endpoint)
            if parts.scheme != "https" and not (parts.scheme == "http" and is_this_computer(parts.hostname or "")):
                raise DataError(f"“{endpoint}” is not a safe address to sign in at.", fix="Start it with https://.")


def is_fresh(token: Row) -> bool:
    """`token_created_at` is in milliseconds. A token that names no end lasts."""
    if not token.get("access_token") or token.get("expires_in") is None:
        return bool(token.get("access_token"))
    lifetime = to_number(token["expires_in"])
    age = time.time() - to_number(token.get("token_created_at") or 0) / 1000
    return age < lifetime - min(_MARGIN_SECONDS, lifetime / 2)


def refreshed(http: "httpx.Client", client: Client, token: Row) -> Row:
    if not token.get("refresh_token"):
        raise SignInLapsed("The sign-in has expired.")
    return token | _request_token(http, client, grant_type="refresh_token", refresh_token=token["refresh_token"])


class SignInLapsed(StepError):
    def __init__(self, message: str) -> None:
        cause = "The service has withdrawn the permission, as it does after a new password or a long time unused."
        super().__init__(message, cause=cause, fix="Sign in again, then resume the run.")


class SignIn:
    """Send the user to `url`. Their browser comes back to a port on this computer, which is open until `close`."""

    def __init__(self, client: Client, port: int = 0, **hints: str) -> None:
        client.check()
        self._client = client
        self._verifier = secrets.token_urlsafe(64)
        try:
            self._server = _Return(port)
        except OSError as error:
            message = f"The sign-in cannot use port {port}: {reason(error)}."
            raise StepError(message, fix="Close the program that uses it, or choose another port.") from error
        self._redirect = f"http://localhost:{self._server.server_address[1]}"
        challenge = base64.urlsafe_b64encode(hashlib.sha256(self._verifier.encode()).digest()).rstrip(b"=")
        query = hints | {
            "response_type": "code",
            "client_id": client.client_id,
            "redirect_uri": self._redirect,
            "scope": " ".join(client.scopes),
            "state": self._server.state,
            "code_challenge": challenge.decode(),
            "code_challenge_method": "S256",
        }
        self.url = f"{client.auth_endpoint}{'&' if '?' in client.auth_endpoint else '?'}{urlencode(query)}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), name="sign-in", daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def wait(self, seconds: float) -> bool:
        """Whether the browser has come back."""
        return self._server.answered.wait(seconds)

    def token(self, http: "httpx.Client") -> Row:
        answer = self._server.answer
        if "code" not in answer:
            said = answer.get("error_description") or answer.get("error") or "no reason was given"
            raise StepError(f"The sign-in was refused: {said.rstrip('.')}.", fix="Sign in again, and allow the access.")
        grant = {"code": answer["code"], "redirect_uri": self._redirect, "code_verifier": self._verifier}
        blank = {"refresh_token": None, "expires_in": None, "scope": " ".join(self._client.scopes)}
        return blank | _request_token(http, self._client, grant_type="authorization_code", **grant)


class _Return(socketserver.ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = sys.platform != "win32"  # There it would let another program listen on the same port.

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", port), _ReturnHandler)
        self.state = secrets.token_urlsafe(24)
        self.answer: dict[str, str] = {}
        self.answered = threading.Event()


class _ReturnHandler(BaseHTTPRequestHandler):
    server: _Return
    timeout = 10

    def do_GET(self) -> None:
        query = dict(parse_qsl(urlsplit(self.path).query))
        ours = secrets.compare_digest(query.get("state", "").encode(), self.server.state.encode())
        if ours and not self.server.answered.is_set():
            self.server.answer = query
            self.server.answered.set()
        text = "You can close this page and go back to Tipeline." if ours else "This is not the sign-in that is open."
        self.send_response(200 if ours else 400)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(_PAGE.format(text).encode())

    def log_message(self, *_: object) -> None:
        """The address holds the code."""


def _request_token(http: "httpx.Client", client: Client, **grant: str) -> Row:
    import httpx

    client.check()
    host = urlsplit(client.token_endpoint).hostname
    form = grant | {"client_id": client.client_id} | ({"client_secret": s} if (s := client.client_secret) else {})
    began, content, accept = time.time(), b"", {"accept": "application/json", "accept-encoding": "identity"}
    try:
        with http.stream(
            "POST", client.token_endpoint, data=form, headers=accept, timeout=30, follow_redirects=False
        ) as reply:
            content = next(reply.iter_bytes(_LONGEST_REPLY), b"")
    except httpx.RequestError as error:
        raise StepError(f"The sign-in service {host} could not be reached: {reason(error)}.") from error
    found: Row = {}
    with suppress(DataError):
        found = parsed if isinstance(parsed := from_json(content.decode(errors="replace")), dict) else {}
    if not found.get("access_token"):
        said = found.get("error_description") or found.get("error") or f"HTTP {reply.status_code}"
        message = f"The sign-in service {host} refused: {str(said)[:500].rstrip('.')}."
        raise SignInLapsed(message) if found.get("error") == "invalid_grant" else StepError(message)
    kept = ("access_token", "refresh_token", "expires_in", "scope")
    return {key: found[key] for key in kept if found.get(key) is not None} | {"token_created_at": int(began * 1000)}
