"""The route of webhook triggers."""

from email.message import Message
from typing import Any
from urllib.parse import parse_qsl

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse

from tipeline.api.auth import Authenticator, address_of, body_of, refuse_browsers
from tipeline.features.schedules.webhooks import Flooded, WebhookPaused
from tipeline.services import Services

MOST_BODY_BYTES = 1_000_000
MOST_DEPTH = 50


class Hooks:
    def __init__(self, services: Services, gate: Authenticator) -> None:
        self._services, self._attempts = services, gate.attempts

    async def call(self, request: Request) -> JSONResponse:
        refuse_browsers(request)
        address, secret = address_of(request), request.path_params["secret"]
        self._attempts.check(address, secret)
        is_known = await run_in_threadpool(self._services.webhooks.knows, secret)
        self._attempts.note(address, secret, worked=is_known)
        if not is_known:
            raise HTTPException(404, "There is no webhook at this address.")
        body = _read(await body_of(request, MOST_BODY_BYTES), request.headers.get("content-type", ""))
        event = {"body": body, "query": dict(request.query_params)}
        if not _is_plain(event, MOST_DEPTH):
            raise HTTPException(400, f"The body is nested more than {MOST_DEPTH} deep, or has a null in a key.")
        try:
            key = request.headers.get("idempotency-key")
            slot = await run_in_threadpool(self._services.webhooks.receive, secret, event, key)
        except WebhookPaused as refusal:
            raise HTTPException(409, str(refusal)) from None
        except Flooded as refusal:
            raise HTTPException(429, str(refusal), {"Retry-After": "60"}) from None
        if slot.outcome == "missed":  # Only the owner gets the reason, in an alert.
            raise HTTPException(500, "The workflow could not start.")
        return JSONResponse({"status": "started" if slot.outcome == "ran" else slot.outcome, "run": slot.run}, 202)


def _read(body: bytes, content_type: str) -> Any:
    """Parses a JSON or form body as data, and returns any other body as text."""
    header = Message()
    header["content-type"] = content_type
    kind = header.get_content_type()
    try:
        text = body.decode(header.get_content_charset("utf-8")).removeprefix("\ufeff")
        if not text.strip():
            return None
        is_form = kind == "application/x-www-form-urlencoded"
        if kind.endswith(("/json", "+json")) or (is_form and text.lstrip()[0] in "{["):  # As `curl -d` labels it.
            return msgspec.json.decode(text)
        return dict(parse_qsl(text, keep_blank_values=True, errors="strict")) if is_form else text
    except (ValueError, LookupError, RecursionError, msgspec.DecodeError) as error:
        raise HTTPException(400, f"The body cannot be read as {kind}: {error}.") from None


def _is_plain(value: Any, depth: int) -> bool:
    """Stored values mark their types with keys that begin with a null, which a caller must not be able to forge."""
    if isinstance(value, dict):
        return not any("\0" in key for key in value) and _is_plain(list(value.values()), depth)
    return not isinstance(value, list) or (depth > 0 and all(_is_plain(item, depth - 1) for item in value))
