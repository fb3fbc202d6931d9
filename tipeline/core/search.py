"""One search over everything."""

from datetime import datetime
from typing import Literal

from tipeline.core.library.ranking import ranked
from tipeline.core.library.rows import light_tasks, tags_by_task
from tipeline.core.library.wording import SYNONYMS
from tipeline.core.operations import Operations
from tipeline.store.library import GlobalVariable, Task
from tipeline.store.paging import Shape


class Hit(Shape):
    kind: Literal["workflow", "app", "run", "variable", "template", "action"]
    key: str
    """What opens it: an identifier, a variable's name, a template's key, or group.name."""
    title: str
    detail: str
    status: str | None = None
    """Of a run, like `at`, when it started."""
    at: datetime | None = None


class Search(Operations):
    def find(self, text: str, each: int = 5) -> list[Hit]:
        """The best few of each kind, kind by kind. With no text: the workflows that were changed last."""
        with self._store.reading():
            tags = tags_by_task()
            tasks = list(light_tasks().where(Task.trashed_at.is_null()).order_by(Task.updated_at.desc()))
            variables = list(GlobalVariable.select(GlobalVariable.name, GlobalVariable.description))
        tasks = ranked(tasks, text, lambda task: [task.name, " ".join(tags.get(task.id, [])), task.description[:2000]])
        hits = [Hit("workflow", t.identifier, t.name, t.description.strip().partition("\n")[0]) for t in tasks[:each]]
        if not text.strip():
            return hits
        apps = self._core.apps.list(text, limit=each).rows
        hits += [Hit("app", app.identifier, app.name, app.description.strip().partition("\n")[0]) for app in apps]
        runs = self._core.pipelines.list(search=text.strip(), limit=each).rows
        hits += [Hit("run", run.identifier, run.workflow, run.run_id, run.status, run.started_at) for run in runs]
        variables = ranked(variables, text, lambda variable: [variable.name, variable.description])
        hits += [Hit("variable", variable.name, variable.name, variable.description) for variable in variables[:each]]
        templates = ranked(self._core.gallery.list(), text, lambda t: [t.name, " ".join(t.tags), t.summary], SYNONYMS)
        hits += [Hit("template", template.key, template.name, template.summary) for template in templates[:each]]
        return hits + [Hit("action", a.key, a.title, a.topic) for a in self._core.actions.search(text, each)]
