"""OAuth 2: signing in through the user's browser, with PKCE."""

import secrets
import socketserver
import sys
import threading
from http.server import BaseHTTPRequestHandler
from typing import TYPE_CHECKING, Self
from urllib.parse import parse_qsl, urlsplit

from tipeline.connectors.oauth.tokens import Client, request_token
from tipeline.connectors.servers import reason
from tipeline.sdk import Row, StepError

if TYPE_CHECKING:
    import httpx

_PAGE = "<!doctype html><meta charset=utf-8><title>Tipeline</title><p style='font:16px sans-serif;margin:3em'>{}"


class SignIn:
    """Send the user to `url`. Their browser comes back to a port on this computer, which is open until `close`."""

    def __init__(self, client: Client, port: int = 0, **hints: str) -> None:
        from authlib.oauth2 import OAuth2Client

        client.check()
        self._client = client
        self._verifier = secrets.token_urlsafe(64)
        try:
            self._server = _Return(port)
        except OSError as error:
            message = f"The sign-in cannot use port {port}: {reason(error)}."
            raise StepError(message, fix="Close the program that uses it, or choose another port.") from error
        self._redirect = f"http://localhost:{self._server.server_address[1]}"
        oauth: OAuth2Client[Row, None] = OAuth2Client(
            None, client.client_id, scope=client.scopes, redirect_uri=self._redirect, code_challenge_method="S256"
        )
        self.url, _ = oauth.create_authorization_url(client.auth_endpoint, self._server.state, self._verifier, **hints)
        threading.Thread(target=self._server.serve_forever, args=(0.05,), name="sign-in", daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def wait(self, seconds: float) -> bool:
        """Waits up to `seconds` for the browser's redirect, and returns whether it has arrived."""
        return self._server.answered.wait(seconds)

    def token(self, http: "httpx.Client") -> Row:
        answer = self._server.answer
        if "code" not in answer:
            said = answer.get("error_description") or answer.get("error") or "no reason was given"
            raise StepError(f"The sign-in was refused: {said.rstrip('.')}.", fix="Sign in again, and allow the access.")
        grant = {"code": answer["code"], "redirect_uri": self._redirect, "code_verifier": self._verifier}
        blank = {"refresh_token": None, "expires_in": None, "scope": " ".join(self._client.scopes)}
        return blank | request_token(http, self._client, grant_type="authorization_code", **grant)


class _Return(socketserver.ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = sys.platform != "win32"  # On Windows, this would let another program use the same port.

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
        """Logs nothing, since the address holds the authorization code."""
