"""Authentication: checks tokens, refuses browsers, and limits failed logins."""

import time
from collections import OrderedDict, deque
from collections.abc import Callable, Collection

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection, Request

from tipeline.db.models.machines import digest_of
from tipeline.features.machines.tokens import Caller
from tipeline.rpc import Role
from tipeline.services import Services

MOST_FAILURES = 10
FAILURE_SECONDS = 60
_MOST_REMEMBERED = 10_000


class LoginAttempts:
    """An address that has failed too often may use only the secrets that have worked from it before.

    So guessing is slow, yet one wrongly set up machine does not shut out the others behind the same proxy.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._failures: OrderedDict[str, deque[float]] = OrderedDict()
        self._proven: OrderedDict[tuple[str, str], None] = OrderedDict()

    def check(self, address: str, secret: str) -> None:
        times = self._failures.get(address, deque())
        too_many = len(times) == MOST_FAILURES and self._clock() - times[0] < FAILURE_SECONDS
        if too_many and (address, digest_of(secret)) not in self._proven:
            raise HTTPException(429, "Too many failed attempts. Wait a minute.", {"Retry-After": str(FAILURE_SECONDS)})

    def note(self, address: str, secret: str, *, worked: bool) -> None:
        if worked:
            self._proven[address, digest_of(secret)] = None
        else:
            self._failures.setdefault(address, deque(maxlen=MOST_FAILURES)).append(self._clock())
        for memory in (self._failures, self._proven):
            if len(memory) > _MOST_REMEMBERED:
                memory.popitem(last=False)


class Authenticator:
    """Checks the tokens of requests. Use it only from the server's event loop."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self.attempts = LoginAttempts()
        self._recent: dict[str, tuple[Caller, float]] = {}

    async def admit(self, connection: HTTPConnection, roles: Collection[Role], trust_seconds: float = 0) -> Caller:
        """Returns the caller, or raises an HTTP error. A token's lookup is reused for `trust_seconds`."""
        refuse_browsers(connection)
        address, secret = address_of(connection), token_of(connection)
        self.attempts.check(address, secret)
        caller = await self._identify(secret, trust_seconds)
        self.attempts.note(address, secret, worked=caller is not None)
        if caller is None:
            raise HTTPException(401, "The token is missing, wrong, revoked or on hold.", {"WWW-Authenticate": "Bearer"})
        if caller.role not in roles:
            raise HTTPException(403, f"That needs a token with the role {' or '.join(roles)}, not {caller.role}.")
        return caller

    async def _identify(self, secret: str, trust_seconds: float) -> Caller | None:
        if (recent := self._recent.get(secret)) and time.monotonic() - recent[1] < trust_seconds:
            return recent[0]
        if caller := await run_in_threadpool(self._services.tokens.identify, secret):
            self._recent[secret] = (caller, time.monotonic())
        return caller


def refuse_browsers(connection: HTTPConnection) -> None:
    """Refuses any request with an Origin header. The server has no web pages, so every origin is foreign."""
    if "origin" in connection.headers:
        raise HTTPException(403, "Web pages may not call this server.")


def address_of(connection: HTTPConnection) -> str:
    return connection.client.host if connection.client else ""


def token_of(connection: HTTPConnection) -> str:
    scheme, _, token = connection.headers.get("authorization", "").partition(" ")
    return connection.headers.get("x-api-key") or (token.strip() if scheme.lower() == "bearer" else "")


async def body_of(request: Request, most_bytes: int) -> bytes:
    too_large = HTTPException(413, f"The body is larger than the limit of {most_bytes:,} bytes.")
    if int(request.headers.get("content-length", 0)) > most_bytes:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most_bytes:
            raise too_large
    return bytes(body)
