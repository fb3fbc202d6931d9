"""Gives a run's steps access to language models."""

from collections.abc import Callable
from dataclasses import replace

from tipeline.db.policy import read_policy
from tipeline.features.language_models.endpoints import PROVIDERS, complete_endpoint, host_of
from tipeline.features.language_models.providers import ask_text, read_fields
from tipeline.redaction.redactor import Redactor
from tipeline.sdk import Context, Row, StepError
from tipeline.sdk.models import Endpoint, Prompt


class StepModels:
    """Implements `sdk.models.Models`. `use_secret` raises for a variable that the workflow may not read."""

    def __init__(
        self, chosen: Callable[[], Endpoint | None], seconds: int, redactor: Redactor, run: Context,
        use_secret: Callable[[str], None],
    ) -> None:  # fmt: skip
        self._ask_chosen, self._seconds = chosen, seconds
        self._redactor, self._run, self._use_secret = redactor, run, use_secret

    def text(self, prompt: Prompt, endpoint: Endpoint | None = None, *, allow_private: bool = False) -> str:
        if endpoint is None:
            endpoint, allow_private = self._chosen(), True
        elif "aiProvider" in (policy := read_policy()).settings:
            raise StepError(
                f"Your administrator has chosen the language model for this computer ({policy.path}).",
                fix="Leave the step's own provider and server empty.",
            )
        endpoint = complete_endpoint(endpoint)
        self._run.secrets.hide(endpoint.key)
        self._run.network.check(host_of(endpoint.url), allow_private=allow_private)
        mask = self._redactor.mask_secrets
        prompt = replace(prompt, text=mask(prompt.text), system=mask(prompt.system))
        return ask_text(endpoint, prompt, self._seconds, self._run.check)

    def fields(self, prompt: Prompt) -> Row:
        assert prompt.schema
        return read_fields(self.text(prompt), prompt.schema)

    def _chosen(self) -> Endpoint:
        if (endpoint := self._ask_chosen()) is None:
            raise StepError(
                "This step needs a language model, and none is set up.",
                fix="Choose one under Assistant › Model, then resume the run.",
            )
        if endpoint.key:
            self._use_secret(PROVIDERS[endpoint.provider].key_variable)
        return endpoint
