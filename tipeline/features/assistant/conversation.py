"""The assistant's only way to a model. Each message is redacted before it is sent, and kept for the user to see."""

from collections.abc import Callable

from tipeline.features.assistant.schemas import Sent
from tipeline.features.language_models.endpoints import with_defaults
from tipeline.features.language_models.providers import Nonsense, ask_text, read_fields
from tipeline.redaction.redactor import Redactor
from tipeline.sdk import Row
from tipeline.sdk.models import Endpoint, Prompt, object_schema

_LONGEST_REPLY = 20_000
_LOCAL_PROVIDERS = ("ollama", "llama.cpp")


class Conversation:
    def __init__(
        self, endpoint: Endpoint, redactor: Redactor, seconds: float, check: Callable[[], object], sent: list[Sent]
    ) -> None:
        self._endpoint, self._redactor = with_defaults(endpoint), redactor
        self._seconds, self._check, self._sent = seconds, check, sent

    def redacted(self, text: str) -> str:
        """Redacts one text. Use this for the texts in a schema, since a schema cannot be redacted as a whole."""
        return self._redactor.text(text)

    def fields(self, system: str, text: str, properties: Row, tokens: int = 300) -> Row:
        schema, endpoint = object_schema(properties), self._endpoint
        # A local server enforces the schema but does not show it to the model, so the prompt names the fields.
        system += "\nReply with JSON on one line: {" + ", ".join(f'"{name}": ...' for name in properties) + "}"
        sent = Sent(
            f"{endpoint.model or 'The usual model'} at {endpoint.url}",
            self.redacted(system),
            self.redacted(text),
            schema,
        )
        self._sent.append(sent)
        # Hosted models may refuse a temperature, and count their thinking among the tokens.
        is_local = endpoint.provider in _LOCAL_PROVIDERS
        prompt = Prompt(sent.text, sent.system, schema, tokens if is_local else 8000, 0 if is_local else None)
        reply = ask_text(endpoint, prompt, self._seconds, self._check)
        sent.reply = self.redacted(reply[:_LONGEST_REPLY])
        if len(reply) > _LONGEST_REPLY:
            raise Nonsense("it was far too long")
        return read_fields(reply, schema)

    def words(self, system: str, text: str, *names: str, tokens: int = 300) -> list[str]:
        """Asks the model, and returns one text for each of `names`."""
        reply = self.fields(system, text, {name: {"type": "string"} for name in names}, tokens)
        if empty := [name for name, value in reply.items() if not isinstance(value, str) or not value.strip()]:
            raise Nonsense(f"it left out “{empty[0]}”")
        return [str(value).strip() for value in reply.values()]
