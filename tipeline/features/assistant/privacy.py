"""Hides secrets and personal data from a model, and puts the personal data back into the model's reply."""

import re

from tipeline.db.database import Store
from tipeline.db.globals import value_of
from tipeline.db.models.workflows import GlobalVariable, WorkflowRecord
from tipeline.db.settings import read_setting
from tipeline.db.sources import details_of
from tipeline.redaction.redactor import Redactor
from tipeline.workflow.secrets import looks_secret
from tipeline.workflow.source_files import read_env

_KINDS = "email|phone|iban|card|thai-id"
_STAND_IN = re.compile(rf"\[({_KINDS})\]")
ANY_STAND_IN = re.compile(rf"\[({_KINDS})( \d+)?\]")


def home_redactor(store: Store, task: WorkflowRecord | None = None) -> Redactor:
    """Returns a redactor for all the home's secrets, and the fields that the home, workflow and project hide."""
    with store.reading():
        fields = [*read_setting(store, "redact"), *hidden_fields(task)]
        wishes = (details_of(task).redact_contacts, task.project and task.project.redact_contacts) if task else ()
        redactor = Redactor(fields, read_setting(store, "redactContacts") or any(wishes))
        for row in GlobalVariable.select().where(GlobalVariable.sealed_value.is_null(False)):
            value = value_of(store, row)
            # An account also holds harmless things, such as its kind and its port.
            (redactor.notice if isinstance(value, dict) and any(map(looks_secret, value)) else redactor.remember)(value)
    redactor.notice(read_env(store.home.env))
    return redactor


def hidden_fields(task: WorkflowRecord | None) -> list[str]:
    """Returns the fields that a workflow and its project hide. Call it inside a transaction."""
    return [*details_of(task).redact, *(task.project.redact if task.project else ())] if task else []


class Veiled:
    """A request with numbered placeholders for personal data, as in "mail it to [email 1]", for a model to copy."""

    def __init__(self, request: str, redactor: Redactor) -> None:
        self._hidden: dict[str, str] = {}
        plain, *pieces = _STAND_IN.split(redactor.text(request))
        self.text, rest = plain, request.removeprefix(plain) if request.startswith(plain) else None
        pairs = list(zip(pieces[::2], pieces[1::2], strict=True))
        for number, (kind, after) in enumerate(pairs, 1):
            self.text += f"[{kind} {number}]{after}"
            if rest is not None:
                rest = self._note(f"[{kind} {number}]", rest, after, redactor, is_last=number == len(pairs))

    def restore(self, text: str) -> str:
        for stand_in, value in self._hidden.items():
            text = text.replace(stand_in, value)
        return text

    def _note(self, stand_in: str, rest: str, after: str, redactor: Redactor, *, is_last: bool) -> str | None:
        """Records the value behind a placeholder: the longest start of `rest` that is redacted as one piece.

        Returns the text that follows the value and `after`, or None if no value is found.
        """
        for end in range(min(len(rest), 120), 0, -1):
            fits = rest[end:] == after if is_last else rest.startswith(after, end)
            if fits and _STAND_IN.fullmatch(redactor.text(rest[:end])):
                self._hidden[stand_in] = rest[:end]
                return rest[end + len(after) :]
        return None
