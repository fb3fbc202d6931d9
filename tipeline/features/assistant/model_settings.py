"""Showing and changing the model that a home uses."""

from tipeline.db.database import Store
from tipeline.db.globals import global_names
from tipeline.features.assistant.schemas import ModelInfo, ProviderInfo
from tipeline.features.language_models.endpoints import (
    PROVIDERS,
    chosen_endpoint,
    complete_endpoint,
    host_of,
    is_local,
    with_defaults,
)
from tipeline.features.settings.service import Settings
from tipeline.features.variables.service import Variables
from tipeline.sdk import StepError
from tipeline.workflow.problems import UserError

WITHOUT = (
    "No model is set up. Finding workflows and common questions about past runs work without one. A model would also "
    "fill in forms from your words, answer other questions, explain failures and draft new workflows."
)


def model_info(store: Store) -> ModelInfo:
    names = global_names(store)
    providers = [
        ProviderInfo(n, k.title, k.url, k.model, k.needs_key, k.key_variable in names) for n, k in PROVIDERS.items()
    ]
    if (chosen := chosen_endpoint(store)) is None:
        return ModelInfo("none", "", "", True, WITHOUT, providers)
    whole = with_defaults(chosen)
    where = "on this computer" if is_local(whole.url) else f"at {host_of(whole.url)}"
    name = f" “{chosen.model}”" if chosen.model else ""
    words = f"The model{name} ({PROVIDERS[whole.provider].title}) is {where}. It gets only redacted text."
    return ModelInfo(chosen.provider, chosen.url, chosen.model, is_local(whole.url), words, providers)


def choose_model(
    store: Store, settings: Settings, variables: Variables, provider: str, url: str, model: str, key: str
) -> None:
    with store.writing():
        before = chosen_endpoint(store)
        for setting, value in (("aiProvider", provider), ("aiUrl", url.strip()), ("aiModel", model.strip())):
            if settings.get(setting) != value:  # Setting a value that an administrator has fixed would be refused.
                settings.set(setting, value)
        if (chosen := chosen_endpoint(store)) is None:
            return
        known = PROVIDERS[chosen.provider]
        same_server = before and with_defaults(before).url == with_defaults(chosen).url
        if key.strip():
            variables.set(known.key_variable, key.strip(), secret=True, description="The key of a language model")
        elif chosen.key and not same_server and (url.strip() or not known.needs_key):
            variables.remove(known.key_variable)  # The old key must not be sent to another server.
        try:
            complete_endpoint(chosen_endpoint(store) or chosen)
        except StepError as error:
            raise UserError(error.message) from None
