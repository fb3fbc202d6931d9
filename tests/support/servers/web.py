"""A web server whose pages a test writes as functions, and a sign-in service built on it."""

import base64
import hashlib
import json
import secrets
import socket
import socketserver
import sys
import threading
import time
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx

from tests.support.servers.daemons import HOST

HANG_UP = object()
NOT_FOUND = (404, {}, "")


@dataclass
class Request:
    method: str
    target: str
    headers: Message
    body: bytes
    connection: socket.socket

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode()))


class Web(socketserver.ThreadingTCPServer):
    """`pages[path]` is a reply, or a function from a Request to one: a body, or (status, headers, body).

    A body is text, bytes, JSON data, an iterator of bytes, or HANG_UP.
    """

    daemon_threads = True
    seconds_to_stop = 0.01

    def __init__(self, host=HOST, tls=None):
        super().__init__((host, 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.port = self.server_address[1]
        self.url = f"{'https' if tls else 'http'}://{host}:{self.port}"
        self.pages, self.requests = {}, []
        threading.Thread(target=self.serve_forever, args=(self.seconds_to_stop,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # A client may have had enough, or be killed.
            super().handle_error(request, client_address)

    def reply_to(self, request):
        return _called(self.pages.get(urlsplit(request.target).path, NOT_FOUND), request)

    def page(self, path, *replies):
        """Several replies are given in turn, and the last one from then on."""
        waiting = list(replies)
        self.pages[path] = lambda request: _called(waiting.pop(0) if len(waiting) > 1 else waiting[0], request)
        return self.url + path


def _called(reply, request):
    return reply(request) if callable(reply) else reply


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        length = int(self.headers["content-length"] or 0)
        request = Request(self.command, self.path, self.headers, self.rfile.read(length), self.connection)
        if len(request.body) < length:
            return
        self.server.requests.append(request)
        reply = self.server.reply_to(request)
        status, headers, body = reply if isinstance(reply, tuple) else (200, {}, reply)
        if body is HANG_UP:
            return
        if isinstance(body, dict | list):
            headers, body = {"Content-Type": "application/json"} | headers, json.dumps(body)
        if isinstance(body, str | bytes):
            body = [body.encode() if isinstance(body, str) else body]
            headers = {"Content-Length": len(body[0])} | headers
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        for part in body if self.command != "HEAD" else ():
            self.wfile.write(part)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_HEAD = do_OPTIONS = do_GET

    def log_message(self, *_):
        pass


class SignInService(Web):
    """OAuth 2 that insists on PKCE. Each code and each refresh token works once."""

    seconds_to_stop = 0.5  # It serves the whole session, and wakes this often to see whether to stop.

    def __init__(self):
        super().__init__()
        self.users, self.refreshes = {}, []
        self.before_refresh = lambda: None
        self._codes, self._refresh_tokens = {}, {}
        self.pages |= {"/authorize": self._authorize, "/token": self._token, "/whose": self._whose}
        self.client = {"clientId": "app", "authEndpoint": f"{self.url}/authorize", "tokenEndpoint": f"{self.url}/token"}
        self.client["scopes"] = ["mail"]

    def issue(self, user, *, age=0):
        access, refresh = secrets.token_hex(12), secrets.token_hex(12)
        self._refresh_tokens[refresh] = user
        if age < 3600:
            self.users[access] = user
        made = int((time.time() - age) * 1000)
        return {"access_token": access, "refresh_token": refresh, "expires_in": 3600, "token_created_at": made}

    def visit(self, url):
        """What the user's browser does."""
        back = httpx.get(url, trust_env=False, verify=False).headers["location"]
        return httpx.get(back.replace("localhost", HOST, 1), trust_env=False, verify=False)

    def _authorize(self, request):
        asked, code = request.query, secrets.token_hex(8)
        self._codes[code] = asked
        answer = {"error": "access_denied"} if "denied" in asked.get("login_hint", "") else {"code": code}
        return 302, {"Location": f"{asked['redirect_uri']}?{urlencode(answer | {'state': asked['state']})}"}, ""

    def _token(self, request):
        form = request.form
        if form["grant_type"] == "refresh_token":
            self.before_refresh()
            self.refreshes.append(user := self._refresh_tokens.pop(form["refresh_token"], None))
        else:
            asked = self._codes.pop(form["code"])
            proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).decode()
            proven = (proof.rstrip("="), form["redirect_uri"]) == (asked["code_challenge"], asked["redirect_uri"])
            user = proven and asked.get("login_hint", "someone")
        return self.issue(user) if user else (400, {}, {"error": "invalid_grant"})

    def _whose(self, request):
        user = self.users.get(request.form["token"])
        return {"email": user, "active": "true"} if user else (401, {}, {"error": "invalid_token"})
