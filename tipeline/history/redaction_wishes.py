"""What the machine's policy, the home, a project and a workflow each want hidden."""

from typing import NamedTuple

from tipeline.history.redaction import Redactor
from tipeline.store.database import Store
from tipeline.store.library import Task
from tipeline.store.policy import read_policy
from tipeline.store.settings import read_setting
from tipeline.workflow.schema import TopLevel


class Wishes(NamedTuple):
    fields: list[str]
    contacts: bool
    is_binding: bool
    """The machine's policy has contacts hidden."""


def redaction_wishes(store: Store, task: Task | None) -> Wishes:
    """The fields that the home and the project list, and whether the nearer of them hides contacts."""
    with store.reading():
        project = task.project if task else None
        fields = [*read_setting(store, "redact"), *(project.redact if project else ())]
        usual, own = read_setting(store, "redactContacts"), project.redact_contacts if project else None
    return Wishes(fields, usual if own is None else own, usual and "redactContacts" in read_policy().settings)


def redactor_for(wishes: Wishes, details: TopLevel) -> Redactor:
    """A workflow lists further fields, and has the last word about contacts unless the policy has."""
    contacts = wishes.contacts if details.redact_contacts is None else details.redact_contacts
    return Redactor([*wishes.fields, *details.redact], contacts or wishes.is_binding)
