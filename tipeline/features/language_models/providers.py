"""One question to a model, through its provider's own SDK."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from typing import Any

from tipeline.features.language_models.cut_off import ModelReply, check_whole
from tipeline.features.language_models.endpoints import SET_UP, complete_endpoint, host_of, is_local
from tipeline.features.language_models.model_list import usual_model
from tipeline.redaction.secret_patterns import MASK
from tipeline.sdk import DataError, Row, StepError, from_json, to_json
from tipeline.sdk.models import Endpoint, Prompt

RETRIES = 2
MOST_CHARACTERS = 1_000_000

_POLL_SECONDS = 0.1
_ANTHROPIC_TOKENS = 4096
_THOUGHTS = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
_WITHOUT_THINKING = {
    ("openai", "gpt-6-luna"): {"reasoning_effort": "none"},
    ("deepseek", "deepseek-flash"): {"thinking": {"type": "disabled"}},
}
"""Options that turn thinking off. While these models think, they refuse or ignore a temperature, and their thoughts use
up the tokens of the reply."""
_TRY_LARGER = "Try again, or choose a larger model."


class Nonsense(StepError):
    def __init__(self, what: str) -> None:
        super().__init__(f"The model's reply could not be used: {what}.", fix=_TRY_LARGER)


def ask_text(endpoint: Endpoint, prompt: Prompt, seconds: float, check: Callable[[], object]) -> str:
    """Asks the model. If `check` raises during the wait, the connection is closed, which stops a local model."""
    endpoint = complete_endpoint(endpoint)
    if len(prompt.text) + len(prompt.system) > MOST_CHARACTERS:
        raise DataError(f"A model is sent {MOST_CHARACTERS:,} characters at most.", fix="Send the text in parts.")
    name = "anthropic" if endpoint.provider == "anthropic" else "openai"
    try:
        sdk = import_module(name)
    except ImportError:
        raise StepError(
            f"Asking a model needs the Python package {name}.", fix="Install it with: pip install tipeline[ai]"
        ) from None
    check()
    reply = asyncio.run(_watched(_call(sdk, endpoint, prompt), seconds, check))
    check_whole(endpoint, prompt, reply)
    if not (text := _THOUGHTS.sub("", reply.text).strip()):
        raise Nonsense("it was empty")
    return text.encode(errors="replace").decode()


def read_fields(text: str, schema: Row) -> Row:
    """Finds the JSON object in a reply. Some servers ignore the schema, and put the object in a code fence."""
    try:
        found = from_json(text[text.index("{") : text.rindex("}") + 1])
    except (ValueError, DataError):
        raise Nonsense("it was not in the form that was asked for") from None
    if missing := [name for name in schema["required"] if name not in found]:
        raise Nonsense(f"it left out “{missing[0]}”")
    return {name: found[name] for name in schema["required"]}


async def _watched(call: Awaitable[ModelReply], seconds: float, check: Callable[[], object]) -> ModelReply:
    task, give_up = asyncio.ensure_future(call), time.monotonic() + seconds
    try:
        while not (await asyncio.wait([task], timeout=_POLL_SECONDS))[0]:
            check()
            if time.monotonic() > give_up:
                raise StepError(
                    f"The model gave no answer within {seconds:g} seconds.",
                    fix="Try again, choose a smaller model, or allow it more time in the settings.",
                )
        return task.result()
    finally:
        if task.cancel():
            with suppress(asyncio.CancelledError, StepError):
                await task


async def _call(sdk: Any, endpoint: Endpoint, prompt: Prompt) -> ModelReply:
    from tipeline.connectors.network import system_trust
    from tipeline.connectors.proxies import proxy_for

    # A redirect, or a proxy for a local model, would take the text and the key elsewhere than the user was told.
    proxy = None if is_local(endpoint.url) else proxy_for(endpoint.url.partition(":")[0], host_of(endpoint.url))
    http = sdk.DefaultAsyncHttpxClient(follow_redirects=False, trust_env=False, proxy=proxy, verify=system_trust())
    is_anthropic = endpoint.provider == "anthropic"
    # Without a key of ours, the SDKs would send the one in the environment.
    client = (sdk.AsyncAnthropic if is_anthropic else sdk.AsyncOpenAI)(
        base_url=endpoint.url, api_key=endpoint.key or "none", http_client=http, max_retries=RETRIES, timeout=None
    )
    try:
        async with client:
            endpoint = replace(endpoint, model=endpoint.model or await usual_model(sdk, client, endpoint))
            return await (_anthropic if is_anthropic else _openai)(client, endpoint, prompt)
    except sdk.APIStatusError as error:
        raise _refused(endpoint, error.status_code, error.body) from None
    except sdk.APIConnectionError:
        fix = "Start its server." if is_local(endpoint.url) else "Check the connection."
        raise StepError(f"The model at {endpoint.url} could not be reached.", fix=f"{fix} {SET_UP}") from None
    # The SDKs do not validate the server's reply.
    except (sdk.APIError, AttributeError, LookupError, TypeError, ValueError):
        raise StepError(f"What answers at {endpoint.url} is not a model's server.", fix=SET_UP) from None


async def _openai(client: Any, endpoint: Endpoint, prompt: Prompt) -> ModelReply:
    system, shape = prompt.system, None
    if prompt.schema and endpoint.provider == "deepseek":  # DeepSeek accepts no schema.
        system, shape = f"{system}\nReply in JSON of this schema: {to_json(prompt.schema)}", {"type": "json_object"}
    elif prompt.schema:
        named: Any = {"name": "reply", "strict": True, "schema": prompt.schema}
        shape = {"type": "json_schema", "json_schema": named}
    options = {
        "max_completion_tokens" if endpoint.provider == "openai" else "max_tokens": prompt.max_tokens,
        "response_format": shape,
        "temperature": prompt.temperature,
        "top_p": prompt.top_p,
        "frequency_penalty": prompt.frequency_penalty,
        "presence_penalty": prompt.presence_penalty,
        "extra_body": _WITHOUT_THINKING.get((endpoint.provider, endpoint.model)),
    }
    messages = [{"role": role, "content": text} for role, text in (("system", system), ("user", prompt.text)) if text]
    reply = await client.chat.completions.create(model=endpoint.model, messages=messages, **_given(options))
    choice = reply.choices[0]
    if choice.message.refusal or choice.finish_reason == "content_filter":
        raise Nonsense("it declined to answer")
    return ModelReply(
        "".join(choice.message.content or ""), choice.finish_reason, reply.usage and reply.usage.prompt_tokens
    )


async def _anthropic(client: Any, endpoint: Endpoint, prompt: Prompt) -> ModelReply:
    options = {
        "system": prompt.system or None,
        "output_config": prompt.schema and {"format": {"type": "json_schema", "schema": prompt.schema}},
    }
    reply = await client.messages.create(
        model=endpoint.model,
        max_tokens=prompt.max_tokens or _ANTHROPIC_TOKENS,
        messages=[{"role": "user", "content": prompt.text}],
        extra_body=_given({"temperature": prompt.temperature, "top_p": prompt.top_p}),  # The SDK has no such options.
        **_given(options),
    )
    if reply.stop_reason == "refusal":
        raise Nonsense("it declined to answer")
    counts = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    read = sum(getattr(reply.usage, count, None) or 0 for count in counts)
    return ModelReply("".join(block.text for block in reply.content if block.type == "text"), reply.stop_reason, read)


def _given(options: Row) -> Row:
    return {name: value for name, value in options.items() if value is not None}


def _refused(endpoint: Endpoint, status: int, body: Any) -> StepError:
    host = host_of(endpoint.url)
    if status in (401, 403):
        return StepError(f"{host} did not accept the key.", fix=SET_UP)
    if status == 429:
        return StepError(
            f"{host} takes no more requests for now: a rate limit or a quota is reached.",
            fix="Wait a while, or check the account's limits and credit.",
        )
    while isinstance(body, dict):
        body = body.get("error") or body.get("message")
    said = " ".join(str(body or "").split())
    said = (said.replace(endpoint.key, MASK) if endpoint.key else said)[:300]
    said = f" It says: {said}" if said and not said.startswith("<") else ""
    if status >= 500:
        return StepError(f"The model's server at {host} has a fault ({status}).{said}", fix="Try again later.")
    if status == 404:
        return StepError(f"There is no model “{endpoint.model}” at {endpoint.url}.{said}", fix=SET_UP)
    return StepError(f"{host} refused the request ({status}).{said}", fix=SET_UP)
