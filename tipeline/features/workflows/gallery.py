"""Ready-made workflows with sample data, which run as they are."""

import builtins
from functools import cache
from importlib import resources
from pathlib import Path

from tipeline.db.database import Store
from tipeline.db.models.workflows import WorkflowRecord
from tipeline.db.paging import Schema
from tipeline.db.sources import find_workflow
from tipeline.features.workflows.rows import light_workflows
from tipeline.features.workflows.schemas import WorkflowDetails
from tipeline.features.workflows.service import Workflows
from tipeline.rpc import operation
from tipeline.sdk import choices_hint
from tipeline.workflow.identifiers import walk_steps
from tipeline.workflow.problems import UserError
from tipeline.workflow.source import Document
from tipeline.workflow.summaries import summary_of


class TemplateRow(Schema):
    key: str
    name: str
    summary: str
    """The first paragraph of the template's description."""
    description: str
    tags: list[str]
    groups: list[str]
    """The groups of the actions that the template uses."""
    step_count: int
    installed: str | None
    """The identifier of the latest workflow that was made from the template."""


class Gallery:
    def __init__(self, store: Store, workflows: Workflows) -> None:
        self._store = store
        self._workflows = workflows

    @operation("view")
    def list(self) -> builtins.list[TemplateRow]:
        """Lists the templates. The first template is the sample that is offered on the first start."""
        with self._store.reading():
            tasks = light_workflows().where(WorkflowRecord.trashed_at.is_null()).order_by(WorkflowRecord.id)
            installed = {task.metadata.get("template"): task.identifier for task in tasks}
        return [_row(key, _document(path), installed.get(key)) for key, path in _templates().items()]

    @operation("admin")
    def install(self, key: str, project: str | None = None) -> WorkflowDetails:
        """Makes a new workflow from the template on each call, with the sample data in its own working folder."""
        if key not in _templates():
            raise UserError(f"There is no template “{key}”. {choices_hint(key, _templates())}")
        with self._store.writing():
            details = self._workflows.install(str(_templates()[key]), project)
            task = find_workflow(details.identifier)
            task.metadata = task.metadata | {"template": key}
            task.save()
        return details


def _templates() -> dict[str, Path]:
    """A template is a folder NN-key with a workflow.yaml, which names its sample data under `files`."""
    paths = sorted(Path(str(resources.files("tipeline.resources"))).glob("gallery/*/workflow.yaml"))
    return {path.parent.name.partition("-")[2]: path for path in paths}


@cache
def _document(path: Path) -> Document:
    from tipeline.workflow.yaml_text import parse_yaml

    return parse_yaml(path.read_text("utf-8"), str(path))[0]


def _row(key: str, document: Document, installed: str | None) -> TemplateRow:
    groups = [step["group"] for _, step, _ in walk_steps(document)]
    description = document["description"].strip()
    summary = summary_of(description)
    tags = list(document["tags"])
    return TemplateRow(
        key, document["name"], summary, description, tags, [*dict.fromkeys(groups)], len(groups), installed
    )
