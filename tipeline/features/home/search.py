"""One search over everything."""

from datetime import datetime
from typing import Literal

from tipeline.db.database import Store
from tipeline.db.models.workflows import GlobalVariable, WorkflowRecord
from tipeline.db.paging import Schema
from tipeline.features.apps.service import Apps
from tipeline.features.runs.service import Runs
from tipeline.features.workflows.action_words import SYNONYMS
from tipeline.features.workflows.actions import Actions
from tipeline.features.workflows.gallery import Gallery
from tipeline.features.workflows.ranking import ranked
from tipeline.features.workflows.rows import light_workflows, tags_by_workflow
from tipeline.rpc import operation


class Hit(Schema):
    kind: Literal["workflow", "app", "run", "variable", "template", "action"]
    key: str
    """The key that opens the hit: an identifier, a variable's name, a template's key, or group.name."""
    title: str
    detail: str
    status: str | None = None
    """`status` and `at`, the start time, are set only for a run."""
    at: datetime | None = None


class Search:
    def __init__(self, store: Store, actions: Actions, gallery: Gallery, runs: Runs, apps: Apps) -> None:
        self._store = store
        self._actions = actions
        self._gallery = gallery
        self._runs = runs
        self._apps = apps

    @operation("view")
    def find(self, text: str, each: int = 5) -> list[Hit]:
        """Returns the best few hits of each kind, grouped by kind. An empty text gives the workflows changed last."""
        with self._store.reading():
            tags = tags_by_workflow()
            tasks = list(
                light_workflows().where(WorkflowRecord.trashed_at.is_null()).order_by(WorkflowRecord.updated_at.desc())
            )
            variables = list(GlobalVariable.select(GlobalVariable.name, GlobalVariable.description))
        tasks = ranked(tasks, text, lambda task: [task.name, " ".join(tags.get(task.id, [])), task.description[:2000]])
        hits = [Hit("workflow", t.identifier, t.name, t.description.strip().partition("\n")[0]) for t in tasks[:each]]
        if not text.strip():
            return hits
        apps = self._apps.list(text, limit=each).rows
        hits += [Hit("app", app.identifier, app.name, app.description.strip().partition("\n")[0]) for app in apps]
        runs = self._runs.list(search=text.strip(), limit=each).rows
        hits += [Hit("run", run.identifier, run.workflow, run.run_id, run.status, run.started_at) for run in runs]
        variables = ranked(variables, text, lambda variable: [variable.name, variable.description])
        hits += [Hit("variable", variable.name, variable.name, variable.description) for variable in variables[:each]]
        templates = ranked(self._gallery.list(), text, lambda t: [t.name, " ".join(t.tags), t.summary], SYNONYMS)
        hits += [Hit("template", template.key, template.name, template.summary) for template in templates[:each]]
        return hits + [Hit("action", a.key, a.title, a.topic) for a in self._actions.search(text, each)]
