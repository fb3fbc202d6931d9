"""The workflows and actions that a request may be about."""

from typing import TYPE_CHECKING

from tipeline.assistant.drafting import ALWAYS_OFFERED
from tipeline.assistant.finding import MOST_OFFERED, best_matches
from tipeline.assistant.shapes import Candidate
from tipeline.core.library.rows import light_tasks, tags_by_task
from tipeline.core.library.wording import SYNONYMS
from tipeline.sdk import Action
from tipeline.store.library import Task
from tipeline.store.sources import folded
from tipeline.workflow.summaries import summary_of

if TYPE_CHECKING:
    from tipeline.core.core import Core

_MOST_HUB_ITEMS = 5000
_MOST_ACTIONS = 20
_LONGEST_DESCRIPTION = 2000


def find_workflows(core: "Core", request: str) -> tuple[list[Candidate], list[Candidate]]:
    """Those that match, best first; and a few others, in which a model may see a likeness that shares no word."""
    known = _known(core)
    places = best_matches(request, [(c.name, tags, text[:_LONGEST_DESCRIPTION]) for c, tags, text in known], SYNONYMS)
    matches = [known[place][0] for place in places[:MOST_OFFERED]]
    return matches, [candidate for candidate, _, _ in known if candidate not in matches][: MOST_OFFERED - len(matches)]


def find_actions(core: "Core", request: str) -> list[tuple[str, Action]]:
    infos = core.actions.list()
    places = best_matches(request, [(info.title, " ".join(info.keywords), info.help) for info in infos], SYNONYMS)
    wanted = {*ALWAYS_OFFERED, *(infos[place].key for place in places[:_MOST_ACTIONS])}
    return [(info.group, core.catalog.actions(info.group)[info.name]) for info in infos if info.key in wanted]


def _summary(description: str) -> str:
    return summary_of(description)[:400]


def _known(core: "Core") -> list[tuple[Candidate, str, str]]:
    """Each with its tags and its description. What is installed hides its namesakes, and a template its copies."""
    with core.store.reading():
        tags = tags_by_task()
        tasks = list(light_tasks().where(Task.trashed_at.is_null()).order_by(Task.updated_at.desc()))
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
        for row in core.gallery.list()
        if not row.installed
    ]
    alike = {(row.name, _summary(row.description)) for row in core.gallery.list()}
    on_hubs = [
        (Candidate("hub", item.identifier, item.name, summary, item.hub), "", item.description)
        for item in core.hubs.catalog(limit=_MOST_HUB_ITEMS).rows
        if item.type == "task" and not item.installed_version and not item.problem
        if (item.name, summary := _summary(item.description)) not in alike
    ]
    taken = {folded(task.name) for task in tasks}
    return known + [entry for entry in templates + on_hubs if folded(entry[0].name) not in taken]
