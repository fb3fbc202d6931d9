"""Asking a language model."""

from dataclasses import dataclass, field
from typing import Literal, Protocol, TypeAlias

from tipeline.sdk.values import Row

Provider: TypeAlias = Literal["ollama", "llama.cpp", "openai", "anthropic", "deepseek", "other"]


@dataclass(frozen=True)
class Endpoint:
    provider: Provider
    url: str = ""
    """Empty for the provider's usual one, like `model`."""
    model: str = ""
    key: str = field(default="", repr=False)


@dataclass(frozen=True)
class Prompt:
    text: str
    system: str = ""
    schema: Row | None = None
    """The JSON Schema of an object. The server is asked to keep to it, but the reply still has to be checked."""
    max_tokens: int | None = None
    temperature: float | None = None
    top_p: float | None = None
    frequency_penalty: float | None = None
    presence_penalty: float | None = None


class Models(Protocol):
    """Each asks the model of the home's settings, unless it is given another. The run's secrets are masked first."""

    def text(self, prompt: Prompt, endpoint: Endpoint | None = None, *, allow_private: bool = False) -> str: ...

    def fields(self, prompt: Prompt) -> Row:
        """The reply to a prompt with a `schema`: an object with every key that this requires."""


def object_schema(properties: Row) -> Row:
    """In the strict form that hosted providers insist on: every key is required, and no other is allowed."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def or_null(schema: Row) -> Row:
    return {"anyOf": [schema, {"type": "null"}]}
