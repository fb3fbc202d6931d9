"""What a web service wants to see before it answers."""

import hashlib
import time
from typing import Annotated, Literal

from tipeline.connectors.http.request import basic_credentials
from tipeline.connectors.oauth.tokens import Client, SignInLapsed, is_fresh, refreshed
from tipeline.connectors.servers import patience
from tipeline.sdk import Context, Effect, Field, Row, Secret, StepError, Url, action

SIGN_IN_SECONDS = 300.0


@action(
    Effect.PURE,
    title="Make a Basic login",
    sentence="Make a Basic login for {username}",
    result="credentials",
    keywords="authorization header base64 password",
)
def basic_auth(run: Context, username: Annotated[str, Field(label="User name")], password: Secret) -> str:
    """Gives the text that follows “Basic ” in an Authorization header.

    Args:
        username: Who logs in.
        password: Their password.
    """
    return basic_credentials(run, username, password)


@action(
    Effect.READS,
    title="Sign in to a web service",
    sentence="Sign in at {authEndpoint}",
    result="token",
    keywords="oauth oauth2 token login bearer refresh",
)
def auth(
    run: Context,
    type: Literal["oauth2"],
    client_id: str,
    client_secret: Secret,
    scopes: list[str],
    auth_endpoint: Annotated[Url, Field(label="Address to sign in at")],
    token_endpoint: Annotated[Url, Field(label="Address for tokens")],
    token: Annotated[Row | None, Field(label="Earlier token", editor="text")] = None,
    port: Annotated[int, Field(minimum=0, maximum=65535, advanced=True)] = 0,
    force_reauth: Annotated[bool, Field(label="Sign in anew", advanced=True)] = False,
) -> Row:
    """Gives a valid OAuth 2 token: the earlier one, that one renewed, or a new one from a sign-in in the browser.

    Keep it in a global variable of the type oauthToken. It is then renewed there, once for all runs.

    Args:
        type: The kind of sign-in.
        client_id: Of the app, as registered with the service.
        client_secret: Of the app. Empty if it has none.
        scopes: What the workflow asks to be allowed.
        auth_endpoint: From the service's documentation.
        token_endpoint: From the service's documentation.
        token: The result of an earlier sign-in.
        port: The browser returns to http://localhost:PORT. Give one if the service wants it fixed.
        force_reauth: Ignore the earlier token.
    """
    client, found = Client(client_id, auth_endpoint, token_endpoint, scopes, client_secret), None
    if token and not force_reauth:
        try:
            found = token if is_fresh(token) else _renewed(run, client, token)
        except SignInLapsed as lapsed:
            run.warn(lapsed.message)
    found = found or _signed_in(run, client, port)
    run.secrets.hide([found.get("access_token"), found.get("refresh_token")])
    return found


def _renewed(run: Context, client: Client, token: Row) -> Row:
    grant = _grant(token)

    def renewed(present: Row) -> Row:
        http = run.network.http(allow_private=True)
        return present if is_fresh(present) else refreshed(http, client, present) | {"grant": grant}

    kept_in = next(
        (name for name in run.accounts.names() if grant and _grant(run.accounts.get(name) or {}) == grant), None
    )
    return run.accounts.renew(kept_in, renewed) if kept_in else renewed(token)


def _grant(token: Row) -> str:
    """What all tokens that stem from one sign-in have in common."""
    first = token.get("refresh_token")
    return str(token.get("grant") or (hashlib.sha256(str(first).encode()).hexdigest()[:16] if first else ""))


def _signed_in(run: Context, client: Client, port: int) -> Row:
    import webbrowser

    from tipeline.connectors.oauth.sign_in import SignIn

    end = time.monotonic() + patience(run, SIGN_IN_SECONDS)
    with SignIn(client, port) as sign_in:
        if not webbrowser.open(sign_in.url):
            run.say(f"Open this address in a browser on this computer, and sign in: {sign_in.url}")
        while not sign_in.wait(0.1):
            run.check()
            if time.monotonic() > end:
                raise StepError("Nobody signed in.", fix="Resume the run, and sign in on the page that opens.")
        return sign_in.token(run.network.http(allow_private=True))
