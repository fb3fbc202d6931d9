"""What the machine's policy, the home, a project and a workflow each want hidden."""

from typing import NamedTuple

from tipeline.db.database import Store
from tipeline.db.models.workflows import WorkflowRecord
from tipeline.db.policy import read_policy
from tipeline.db.settings import read_setting
from tipeline.redaction.redactor import Redactor
from tipeline.workflow.schema import TopLevel


class RedactionRules(NamedTuple):
    fields: list[str]
    contacts: bool
    is_binding: bool
    """True if the machine's policy requires contacts to be hidden."""


def redaction_rules(store: Store, task: WorkflowRecord | None) -> RedactionRules:
    """Returns the fields that the home and the project hide. For contacts, the project overrides the home."""
    with store.reading():
        project = task.project if task else None
        fields = [*read_setting(store, "redact"), *(project.redact if project else ())]
        usual, own = read_setting(store, "redactContacts"), project.redact_contacts if project else None
    return RedactionRules(fields, usual if own is None else own, usual and "redactContacts" in read_policy().settings)


def redactor_for(wishes: RedactionRules, details: TopLevel) -> Redactor:
    """Adds the workflow's own fields. The workflow decides about contacts, unless the policy requires hiding them."""
    contacts = wishes.contacts if details.redact_contacts is None else details.redact_contacts
    return Redactor([*wishes.fields, *details.redact], contacts or wishes.is_binding)
