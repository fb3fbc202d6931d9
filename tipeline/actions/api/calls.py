"""Calling a web service."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal
from urllib.parse import quote

from tipeline.connectors.http.bodies import Body, reply_text
from tipeline.connectors.http.downloads import is_web_page
from tipeline.connectors.http.request import (
    ONLY_READ,
    AllowPrivate,
    Exchange,
    Headers,
    Idempotent,
    idempotent_help,
    private_help,
)
from tipeline.sdk import (
    Context,
    DataError,
    Effect,
    Field,
    Row,
    StepError,
    Url,
    Value,
    action,
    choices_hint,
    from_json,
    to_text,
)


def _of_method(arguments: Mapping[str, Any]) -> Effect:
    return Effect.READS if arguments.get("method") == "GET" else Effect.EXTERNAL


def _of_endpoint(arguments: Mapping[str, Any]) -> Effect:
    endpoint = arguments.get("endpoints", {}).get(arguments.get("method"))
    reads = isinstance(endpoint, dict) and str(endpoint.get("method")).lower() in ONLY_READ
    return Effect.READS if reads else Effect.EXTERNAL


@action(_of_method, title="Call a web service", sentence="Call {method} {url}", result="reply", keywords="rest json")
@private_help
@idempotent_help
def request(
    run: Context,
    url: Url,
    method: Literal["GET", "POST", "PUT", "DELETE", "PATCH"],
    parameters: Annotated[Row | None, Field(label="Query")] = None,
    body: Body = None,
    headers: Headers = None,
    idempotency_key: Idempotent = False,
    allow_private_network: AllowPrivate = False,
) -> Value:
    """Sends a request, and gives the JSON that comes back.

    Args:
        url: Where to send it.
        method: GET only reads. The others count as changes, which are never repeated unasked.
        parameters: Values for the part of the address after the question mark.
        body: An object or list to send as JSON.
        headers: Further headers, such as Authorization.
    """
    exchange = Exchange(run, method.lower(), url, allow_private_network, headers, parameters, body)
    return _call(exchange, idempotency_key)


@action(
    _of_endpoint,
    title="Call an operation of a web service",
    sentence="Call the operation {method}",
    result="reply",
    keywords="openapi swagger rest endpoint",
)
@private_help
@idempotent_help
def invoke(
    run: Context,
    endpoints: Annotated[Row, Field(label="Operations")],
    method: Annotated[str, Field(label="Operation")],
    args: Annotated[Row | None, Field(label="Values in the path")] = None,
    parameters: Annotated[Row | None, Field(label="Query")] = None,
    body: Body = None,
    headers: Headers = None,
    idempotency_key: Idempotent = False,
    allow_private_network: AllowPrivate = False,
) -> Value:
    """Calls one of the operations that a service's description lists, and gives the JSON that comes back.

    Args:
        endpoints: The result of “Read a web service's description”.
        method: The operation's id.
        args: A value for each {name} in the operation's path.
        parameters: Values for the part of the address after the question mark.
        body: An object or list to send as JSON.
        headers: Further headers, such as Authorization.
    """
    endpoint = endpoints.get(method)
    if not isinstance(endpoint, dict) or not endpoint.keys() >= {"url", "method"}:
        raise DataError(f"There is no operation “{method}”. {choices_hint(method, endpoints)}")

    def filled(found: re.Match[str]) -> str:
        if (value := to_text((args or {}).get(found[1]))) in ("", ".", ".."):
            raise DataError(
                f"The operation “{method}” needs a value for “{found[1]}”.", fix="Add it to the path's values."
            )
        return quote(value, safe="")

    url = re.sub(r"\{([^{}]+)\}", filled, to_text(endpoint["url"]))
    exchange = Exchange(run, to_text(endpoint["method"]).lower(), url, allow_private_network, headers, parameters, body)
    return _call(exchange, idempotency_key)


def _call(exchange: Exchange, idempotent: bool) -> Value:
    given = {name.lower(): value for name, value in (exchange.headers or {}).items()}
    json = {"accept": "application/json"} | ({} if exchange.data is None else {"content-type": "application/json"})
    exchange.headers, exchange.idempotent = json | given, idempotent
    reply, content = exchange.fetch()
    text = reply_text(exchange.run, reply, content)
    try:
        return from_json(text) if text.strip() else None
    except DataError as error:
        changes = exchange.method not in ONLY_READ
        if changes and not is_web_page(reply, content) and not text.lstrip().startswith(("{", "[")):
            return text  # Such as the “ok” of a webhook.
        raise (StepError if changes else DataError)(
            f"The reply of {reply.url.host} is not JSON.",
            cause="The address leads to a web page, such as a login, rather than to the service.",
            fix="Check the address and the login.",
            maybe_sent=changes,
        ) from error
