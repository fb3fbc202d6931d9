"""The model of apps."""

from peewee import ForeignKeyField, JSONField, TextField

from tipeline.db.models.base import Record, time_field
from tipeline.db.models.workflows import Project
from tipeline.db.sources import folded
from tipeline.db.times import now
from tipeline.sdk import choices_hint
from tipeline.workflow.identifiers import new_identifier
from tipeline.workflow.problems import UserError


class App(Record):
    identifier = TextField(default=new_identifier)
    name = TextField()
    description = TextField(default="")
    author = TextField(default="")
    version = TextField(default="1.0.0")
    metadata = JSONField(default=dict)
    """`links`: the installed workflow behind each `file` or `hub` of the document. `draft`: unsaved changes."""
    source = JSONField()
    project = ForeignKeyField(Project, null=True)
    created_at = time_field(default=now)
    updated_at = time_field(default=now)


def find_app(ref: str) -> App:
    """By identifier, or by name in any letter case."""
    apps = list(App.select(App.id, App.identifier, App.name))
    for app in apps:
        if app.identifier == ref or folded(app.name) == folded(ref):
            found: App = App.get_by_id(app.id)
            return found
    raise UserError(f"There is no app “{ref}”. {choices_hint(ref, (app.name for app in apps))}".strip())
