"""The workflows and actions that a request may be about."""

from tipeline.db.database import Store
from tipeline.db.models.workflows import WorkflowRecord
from tipeline.db.sources import folded
from tipeline.features.assistant.drafts import ALWAYS_OFFERED
from tipeline.features.assistant.schemas import Candidate
from tipeline.features.assistant.workflow_choice import MOST_OFFERED
from tipeline.features.hubs.service import Hubs
from tipeline.features.workflows.action_words import SYNONYMS
from tipeline.features.workflows.actions import Actions
from tipeline.features.workflows.gallery import Gallery
from tipeline.features.workflows.ranking import ranked
from tipeline.features.workflows.rows import light_workflows, tags_by_workflow
from tipeline.sdk import Action
from tipeline.workflow.model import Catalog
from tipeline.workflow.summaries import summary_of

_MOST_HUB_ITEMS = 5000
_MOST_ACTIONS = 20
_LONGEST_DESCRIPTION = 2000


def find_workflows(store: Store, gallery: Gallery, hubs: Hubs, request: str) -> tuple[list[Candidate], list[Candidate]]:
    """Returns the matching workflows, best first, and a few others that a model may match by their meaning."""
    known = _known(store, gallery, hubs)
    best = ranked(
        known, request, lambda row: [row[0].name, row[1], row[2][:_LONGEST_DESCRIPTION]], SYNONYMS, is_sentence=True
    )
    matches = [candidate for candidate, _, _ in best[:MOST_OFFERED]]
    return matches, [candidate for candidate, _, _ in known if candidate not in matches][: MOST_OFFERED - len(matches)]


def find_actions(catalog: Catalog, actions: Actions, request: str) -> list[tuple[str, Action]]:
    infos = actions.list()
    best = ranked(
        infos, request, lambda info: [info.title, " ".join(info.keywords), info.help], SYNONYMS, is_sentence=True
    )
    wanted = {*ALWAYS_OFFERED, *(info.key for info in best[:_MOST_ACTIONS])}
    return [(info.group, catalog.actions(info.group)[info.name]) for info in infos if info.key in wanted]


def _summary(description: str) -> str:
    return summary_of(description)[:400]


def _known(store: Store, gallery: Gallery, hubs: Hubs) -> list[tuple[Candidate, str, str]]:
    """Returns every candidate with its tags and description.

    An installed workflow hides templates and hub items of the same name. A template hides its copies on hubs.
    """
    with store.reading():
        tags = tags_by_workflow()
        tasks = list(
            light_workflows().where(WorkflowRecord.trashed_at.is_null()).order_by(WorkflowRecord.updated_at.desc())
        )
    known = [
        (
            Candidate("installed", task.identifier, task.name, _summary(task.description)),
            " ".join(tags.get(task.id, [])),
            task.description,
        )
        for task in tasks
        if not task.metadata.get("helper")
    ]
    templates = [
        (Candidate("gallery", row.key, row.name, row.summary), " ".join(row.tags), row.description)
        for row in gallery.list()
        if not row.installed
    ]
    alike = {(row.name, _summary(row.description)) for row in gallery.list()}
    on_hubs = [
        (Candidate("hub", item.identifier, item.name, summary, item.hub), "", item.description)
        for item in hubs.catalog(limit=_MOST_HUB_ITEMS).rows
        if item.type == "task" and not item.installed_version and not item.problem
        if (item.name, summary := _summary(item.description)) not in alike
    ]
    taken = {folded(task.name) for task in tasks}
    return known + [entry for entry in templates + on_hubs if folded(entry[0].name) not in taken]
