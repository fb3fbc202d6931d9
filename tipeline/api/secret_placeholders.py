"""Secrets that were typed into a workflow stay on the server.

An editor gets a stand-in for each, and the secret takes its place again when the document comes back. That happens only
where it is still a secret, so moving a stand-in into a label or a message gives nothing away.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from tipeline.features.schedules.schemas import ScheduleRow
from tipeline.features.settings.service import SettingRow
from tipeline.features.workflows.schemas import WorkflowDetails
from tipeline.sdk import Row
from tipeline.services import Services
from tipeline.workflow.secrets import holds_secret, is_secret_declaration, looks_secret, split_secrets
from tipeline.workflow.serialization import pack
from tipeline.workflow.source import Document
from tipeline.workflow.variables import Variable

MASK = "****"

_STAND_IN = re.compile(r"\*{4}\[[0-9a-f]{16}\]")


class SecretPlaceholders:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._known: dict[str, Any] = {}

    def conceal_result(self, value: Any) -> Any:
        """Hides the secrets in an operation's result. It matches by type, so that new operations are covered too."""
        match value:
            case WorkflowDetails():
                draft = value.draft and self.conceal(value.draft)
                return replace(value, document=self.conceal(value.document), draft=draft)
            case Variable():
                is_secret = is_secret_declaration(msgspec.structs.asdict(value)) or holds_secret(value.value)
                has_value = value.value not in (None, "")
                return replace(value, value=None, secret=True, required=False) if is_secret and has_value else value
            case ScheduleRow():
                return replace(value, inputs=as_inputs(self.conceal, value.inputs))
            case SettingRow():
                return replace(value, value=setting_shown(value.setting.key, value.value))
            case msgspec.Struct():
                fields = zip(value.__struct_fields__, msgspec.structs.astuple(value), strict=True)
                return replace(value, **{name: self.conceal_result(field) for name, field in fields})
            case [msgspec.Struct(), *_]:
                return [self.conceal_result(item) for item in value]
            case dict():
                return {key: self.conceal_result(item) for key, item in value.items()}
        return value

    def conceal(self, document: Document) -> Document:
        emptied, secrets = split_secrets(document, self._services.catalog)
        return self._differences_hidden(document, emptied) if secrets else document

    def reveal(self, document: Document, task: str | None) -> Document:
        """Replaces stand-ins with their secrets, except a stand-in that was edited or moved to a visible place."""
        if not (wanted := set(placeholders_of(document))):
            return document
        if task and not wanted <= self._known.keys():
            self._learn(task)
        whole = self._swapped(document)
        return _where_agreed(document, whole, self.conceal(whole))  # type: ignore[no-any-return]

    def _learn(self, task: str) -> None:
        """Rebuilds the stand-ins of a workflow, which may have been handed out before the server restarted."""
        tasks = self._services.workflows
        self.conceal_result(tasks.get(task))
        for version in tasks.versions(task, limit=20).rows:
            self.conceal(tasks.version(task, version.number))
        self.conceal_result(self._services.schedules.list(task))

    def _differences_hidden(self, real: Any, emptied: Any) -> Any:
        if isinstance(real, dict) and isinstance(emptied, dict):
            return {key: self._differences_hidden(item, emptied.get(key)) for key, item in real.items()}
        if isinstance(real, list) and isinstance(emptied, list):
            return [self._differences_hidden(*pair) for pair in zip(real, emptied, strict=True)]
        if real is emptied or real == emptied:
            return real
        vault = self._services.store.vault
        mark = vault.digest(vault.key + pack(real))  # Includes the key, so even a worker cannot test guesses.
        stand_in = f"{emptied or ''}{MASK}[{mark[:8].hex()}]"
        self._known[stand_in] = real
        return stand_in

    def _swapped(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._swapped(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._swapped(item) for item in value]
        return self._known.get(value, value) if isinstance(value, str) else value


def placeholders_of(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from placeholders_of(item)
    elif isinstance(value, str) and _STAND_IN.search(value):
        yield value


def as_inputs(change: Callable[[Document], Document], inputs: Row) -> Row:
    """Applies `change`, a function on documents, to a run's inputs."""
    changed = change({"pipeline": {"variables": [{"name": name, "value": value} for name, value in inputs.items()]}})
    return {variable["name"]: variable["value"] for variable in changed["pipeline"]["variables"]}


def setting_shown(key: str, value: Any) -> Any:
    return MASK if value and isinstance(value, str) and looks_secret(key) else value


def _where_agreed(sent: Any, whole: Any, concealed: Any) -> Any:
    if isinstance(sent, dict) and isinstance(concealed, dict):
        return {key: _where_agreed(item, whole[key], concealed[key]) for key, item in sent.items()}
    if isinstance(sent, list) and isinstance(concealed, list):
        return [_where_agreed(*three) for three in zip(sent, whole, concealed, strict=True)]
    return whole if sent == concealed else sent
