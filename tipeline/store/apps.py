"""The model of apps."""

from peewee import ForeignKeyField, JSONField, TextField

from tipeline.sdk import choices_hint
from tipeline.store.library import Project
from tipeline.store.records import Record, now, time_field
from tipeline.store.sources import folded
from tipeline.workflow.identifiers import new_identifier
from tipeline.workflow.problems import Refusal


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
    raise Refusal(f"There is no app “{ref}”. {choices_hint(ref, (app.name for app in apps))}".strip())
