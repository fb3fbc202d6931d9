"""OAuth 2: asking for a token, and renewing it."""

import time
from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec

from tipeline.connectors.servers import reason, split_address
from tipeline.sdk import DataError, Row, StepError, from_json, to_number
from tipeline.sdk.hosts import is_loopback

if TYPE_CHECKING:
    import httpx

_MARGIN_SECONDS = 120
_LONGEST_REPLY = 1_000_000
_LAPSES = {
    "invalid_grant": "The service has withdrawn the permission, as it does after a new password or a long time unused.",
    "interaction_required": "The service wants a person to confirm the sign-in, for example with a second factor.",
    "login_required": "The service wants a person to sign in anew.",
    "consent_required": "The service wants a person, or an administrator, to allow the access anew.",
}


class Client(msgspec.Struct, rename="camel", frozen=True):
    """An app as it is registered with the service."""

    client_id: str
    auth_endpoint: str
    token_endpoint: str
    scopes: list[str]
    client_secret: str = ""

    def check(self) -> None:
        for endpoint in (self.auth_endpoint, self.token_endpoint):
            parts = split_address(endpoint)
            if parts.scheme != "https" and not (parts.scheme == "http" and is_loopback(parts.hostname or "")):
                raise DataError(f"“{endpoint}” is not a safe address to sign in at.", fix="Start it with https://.")


def is_fresh(token: Row) -> bool:
    """Whether the token is still usable. `token_created_at` is in ms. A token without `expires_in` never expires."""
    if not token.get("access_token") or token.get("expires_in") is None:
        return bool(token.get("access_token"))
    lifetime = to_number(token["expires_in"])
    age = time.time() - to_number(token.get("token_created_at") or 0) / 1000
    return age < lifetime - min(_MARGIN_SECONDS, lifetime / 2)


def refreshed(http: "httpx.Client", client: Client, token: Row) -> Row:
    if not token.get("refresh_token"):
        raise SignInLapsed("The sign-in has expired.")
    return token | request_token(http, client, grant_type="refresh_token", refresh_token=token["refresh_token"])


class SignInLapsed(StepError):
    def __init__(self, message: str, code: str = "invalid_grant") -> None:
        super().__init__(message, cause=_LAPSES[code], fix="Sign in again, then resume the run.")


def request_token(http: "httpx.Client", client: Client, **grant: str) -> Row:
    import httpx

    client.check()
    host = split_address(client.token_endpoint).hostname
    form = grant | {"client_id": client.client_id} | ({"client_secret": s} if (s := client.client_secret) else {})
    began, accept = time.time(), {"accept": "application/json", "accept-encoding": "identity"}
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
        refusal = SignInLapsed(message, code) if (code := str(found.get("error"))) in _LAPSES else StepError(message)
        refusal.http_status = None if found.get("error_description") or found.get("error") else reply.status_code
        raise refusal
    kept = ("access_token", "refresh_token", "expires_in", "scope")
    return {key: found[key] for key in kept if found.get(key) is not None} | {"token_created_at": int(began * 1000)}
