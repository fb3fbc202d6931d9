"""The providers, and the model that a home has chosen."""

from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from tipeline.db.database import Store
from tipeline.db.globals import read_global
from tipeline.db.settings import read_setting
from tipeline.sdk import StepError, to_text
from tipeline.sdk.hosts import is_loopback
from tipeline.sdk.models import Endpoint, Provider

SET_UP = "Check it under Assistant › Model, or with: tipeline assistant model"


@dataclass(frozen=True)
class Known:
    title: str
    url: str = ""
    model: str = ""
    key_variable: str = "modelServerApiKey"
    """The secret global variable with the key. Each hosted provider has its own, so no key reaches another provider."""
    needs_key: bool = False
    line: str = ""
    """A pattern for the names of `model` and its successors. The model is picked from the provider's list by this."""


PROVIDERS: dict[Provider, Known] = {
    "ollama": Known("Ollama", "http://localhost:11434/v1"),
    "llama.cpp": Known("llama.cpp", "http://localhost:8080/v1", "default"),
    "openai": Known(
        "OpenAI",
        "https://api.openai.com/v1",
        "gpt-6-luna",
        "openaiApiKey",
        needs_key=True,
        line=r"gpt-[\d.]+-(luna|mini)",
    ),
    "anthropic": Known(
        "Anthropic",
        "https://api.anthropic.com",
        "claude-haiku-4-5",
        "anthropicApiKey",
        needs_key=True,
        line=r"claude-haiku-[\d-]+",
    ),
    "deepseek": Known(
        "DeepSeek",
        "https://api.deepseek.com",
        "deepseek-flash",
        "deepseekApiKey",
        needs_key=True,
        line=r"deepseek-(v[\d.]+-)?flash",
    ),
    "other": Known("OpenAI-compatible server"),
}


def chosen_endpoint(store: Store) -> Endpoint | None:
    with store.reading():
        if (provider := read_setting(store, "aiProvider")) == "none":
            return None
        key = read_global(store, PROVIDERS[provider].key_variable)
        url, model = read_setting(store, "aiUrl"), read_setting(store, "aiModel")
    return Endpoint(provider, url, model, to_text(key.value) if key and key.value else "")


def with_defaults(endpoint: Endpoint) -> Endpoint:
    """Fills in the provider's defaults, and mends an address that lacks its scheme or /v1, or has the call's path."""
    known = PROVIDERS[endpoint.provider]
    url = endpoint.url.strip().rstrip("/") or known.url
    if url and "://" not in url:
        url = f"{'http' if ':' in url or is_local(f'//{url}') else 'https'}://{url}"
    url = url.removesuffix("/chat/completions").removesuffix("/messages")
    if endpoint.provider == "anthropic":
        url = url.removesuffix("/v1")
    elif url.count("/") == 2 and endpoint.provider != "deepseek":
        url += "/v1"
    model = endpoint.model.strip() or ("" if known.line else known.model)
    return replace(endpoint, url=url, model=model, key=endpoint.key.strip())


def complete_endpoint(endpoint: Endpoint) -> Endpoint:
    """Returns the endpoint with its defaults, or raises a StepError that says what is missing."""
    endpoint, known = with_defaults(endpoint), PROVIDERS[endpoint.provider]
    if not endpoint.url.startswith(("http://", "https://")) or not host_of(endpoint.url):
        raise StepError("The model's server needs an address such as http://localhost:8080.", fix=SET_UP)
    if not (endpoint.model or known.line):
        raise StepError("The name of the model is missing.", fix=SET_UP)
    if known.needs_key and not endpoint.key:
        raise StepError(f"{known.title} needs a key.", fix=SET_UP)
    if not (endpoint.key.isascii() and endpoint.key.isprintable()):
        raise StepError("The key has characters that no key has.", fix="Copy it again from the provider's page.")
    return endpoint


def host_of(url: str) -> str:
    """Returns the host name, or "" if the address cannot be read."""
    try:
        parts = urlsplit(url)
        return (parts.hostname or "") if parts.port != 0 else ""
    except ValueError:
        return ""


def is_local(url: str) -> bool:
    return is_loopback(host_of(url))
