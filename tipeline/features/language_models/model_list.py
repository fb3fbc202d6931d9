"""Chooses a hosted provider's model when the user names none. Providers retire models within a year or two."""

import re
import time
from dataclasses import dataclass
from typing import Any

from tipeline.features.language_models.endpoints import PROVIDERS, SET_UP
from tipeline.sdk import StepError, choices_hint
from tipeline.sdk.models import Endpoint

_KEPT_SECONDS = 3600
_DATE = re.compile(r"-\d{4}-?\d\d-?\d\d$")

_chosen: dict[Endpoint, tuple[float, str]] = {}


@dataclass(frozen=True)
class ListedModel:
    name: str
    is_retiring: bool
    made: float


async def _offers(sdk: Any, client: Any) -> list[ListedModel]:
    """Returns the provider's models. The list is empty if the server has none, or the key may not read it."""
    try:
        listed = [model async for model in client.models.list()]
    except sdk.APIStatusError as error:
        if error.status_code in (401, 403, 404, 405):
            return []
        raise
    except (AttributeError, TypeError, ValueError):  # A gateway's web page, which the SDKs pass on as it came.
        return []
    return [_offer(model) for model in listed if getattr(model, "lifecycle", None) != "retired"]


def _offer(model: Any) -> ListedModel:
    """Reads a model's release and retirement dates. OpenAI and Anthropic name them differently; DeepSeek has none."""
    ends = getattr(model, "shutdown_date", None) or getattr(model, "deprecated_at", None)
    released = getattr(model, "created_at", None)
    return ListedModel(model.id, bool(ends), released.timestamp() if released else getattr(model, "created", None) or 0)


async def usual_model(sdk: Any, client: Any, endpoint: Endpoint) -> str:
    until, name = _chosen.get(endpoint, (0, ""))
    if time.monotonic() >= until:
        name = _best(endpoint, await _offers(sdk, client))
        _chosen[endpoint] = time.monotonic() + _KEPT_SECONDS, name
    return name


def _best(endpoint: Endpoint, listed: list[ListedModel]) -> str:
    """Prefers the default model until it is retiring, so that replies stay alike, and then its newest successor.

    A model of a more expensive line is never chosen.
    """
    known = PROVIDERS[endpoint.provider]
    if not listed:
        return known.model
    line = [offer for offer in listed if re.fullmatch(known.line, _DATE.sub("", offer.name))]
    if not line:
        hint = choices_hint(known.model, sorted(offer.name for offer in listed))
        message = f"{known.title} no longer lists “{known.model}”, nor a successor to it. {hint}"
        raise StepError(message, fix=f"Name the model to use. {SET_UP}")

    def rank(offer: ListedModel) -> tuple[bool, bool, bool, float]:
        return not offer.is_retiring, offer.name == known.model, _DATE.sub("", offer.name) == known.model, offer.made

    return max(line, key=rank).name
