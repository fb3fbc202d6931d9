"""The models that a run's steps reach."""

from collections.abc import Callable
from dataclasses import replace

from tipeline.assistant.endpoints import PROVIDERS, chosen_endpoint, complete_endpoint, host_of
from tipeline.assistant.providers import ask_text, read_fields
from tipeline.history.redaction import Redactor
from tipeline.sdk import Context, Row, StepError
from tipeline.sdk.models import Endpoint, Prompt
from tipeline.store.database import Store
from tipeline.store.settings import read_setting


class StepModels:
    """Implements `sdk.models.Models`. `use_secret` raises for a variable that the workflow may not read."""

    def __init__(self, store: Store, redactor: Redactor, run: Context, use_secret: Callable[[str], None]) -> None:
        self._store, self._redactor, self._run, self._use_secret = store, redactor, run, use_secret

    def text(self, prompt: Prompt, endpoint: Endpoint | None = None, *, allow_private: bool = False) -> str:
        if endpoint is None:
            endpoint, allow_private = self._chosen(), True
        endpoint = complete_endpoint(endpoint)
        self._run.secrets.hide(endpoint.key)
        self._run.network.check(host_of(endpoint.url), allow_private=allow_private)
        mask = self._redactor.mask_secrets
        prompt = replace(prompt, text=mask(prompt.text), system=mask(prompt.system))
        return ask_text(endpoint, prompt, read_setting(self._store, "aiSeconds"), self._run.check)

    def fields(self, prompt: Prompt) -> Row:
        assert prompt.schema
        return read_fields(self.text(prompt), prompt.schema)

    def _chosen(self) -> Endpoint:
        if (endpoint := chosen_endpoint(self._store)) is None:
            raise StepError(
                "This step needs a language model, and none is set up.",
                fix="Choose one under Assistant › Model, then resume the run.",
            )
        if endpoint.key:
            self._use_secret(PROVIDERS[endpoint.provider].key_variable)
        return endpoint
