"""An update that nobody reviews. It is installed only if everything that ran before still can."""

from functools import partial
from typing import TYPE_CHECKING

from tipeline.core.hubs import links, updating
from tipeline.core.hubs.delivery import Delivery
from tipeline.core.hubs.shapes import Review
from tipeline.store.hubs import TaskHubLink
from tipeline.store.library import Task
from tipeline.store.sources import task_source
from tipeline.workflow.access import Permit
from tipeline.workflow.compile import compile_workflow
from tipeline.workflow.problems import Refusal

if TYPE_CHECKING:
    from tipeline.core.core import Core


def advance(core: "Core", link: links.AnyLink) -> None:
    try:
        delivery, review = _next_update(core, link)
        if delivery.plugins and _is_vouched_for(core, link) and not review.edited:
            for plugin in delivery.plugins:
                core.plugins.enable(updating.install(core, plugin).item.identifier)
            delivery, review = _next_update(core, link)
        if _may_install(core, link, review) and not delivery.obstacles:
            with core.store.reading():
                broken = _broken_users(core, link)
            check = partial(_require_users_run, core, link, broken)
            return updating.update(core, link, delivery, None, unedited=True, check=check)
        columns: dict[str, object] = {"held": review.reasons or delivery.obstacles}
    except Refusal as refusal:
        columns = {"held": [], "hub_status": "error", "problem": f"The update to {link.hub_version} failed. {refusal}"}
    with core.store.writing():
        model = links.LINKS[links.kind_of(link)]
        model.update(**columns).where(model.item == link.item_id).execute()
    return None


def _next_update(core: "Core", link: links.AnyLink) -> tuple[Delivery, Review]:
    delivery = updating.fetch_update(core, link)
    return delivery, updating.review(core, link, delivery)


def _may_install(core: "Core", link: links.AnyLink, review: Review) -> bool:
    return not review.reasons or (_is_vouched_for(core, link) and not review.edited)


def _is_vouched_for(core: "Core", link: links.AnyLink) -> bool:
    """What the policy accepts for an item, it accepts for the item's plugins."""

    def accepts(each: links.AnyLink) -> bool:
        return each.hub_id == link.hub_id and core.policy.accepts_updates(hub, links.kind_of(each), each.identifier)

    with core.store.reading():
        hub, vouched = link.hub.name, []
        if links.kind_of(link) == "plugin":
            vouched = [links.state_of(links.releases(each)[0]) for each in links.all_links() if accepts(each)]
        return accepts(link) or any(Permit("plugin", link.item.group) in state.permits for state in vouched)


def _broken_users(core: "Core", link: links.AnyLink) -> dict[Task, str]:
    """The workflows that mention a plugin and cannot run, each with the reason."""
    if links.kind_of(link) != "plugin":
        return {}
    mentions = Task.source.cast("TEXT").contains(f'"{link.item.group}"')
    users = Task.select().where(Task.trashed_at.is_null(), mentions)
    return {task: reason for task in users if (reason := why_unrunnable(core, task))}


def why_unrunnable(core: "Core", task: Task) -> str | None:
    problems = compile_workflow(task_source(core.store, task), core.catalog).problems
    return next((problem.message for problem in problems if problem.severity != "warning"), None)


def _require_users_run(core: "Core", link: links.AnyLink, broken_before: dict[Task, str]) -> None:
    """With the new plugin in place. A workflow whose own update is about to follow may break for that moment."""
    for task, reason in _broken_users(core, link).items():
        if task not in broken_before and not _update_follows(core, task):
            raise Refusal(f"“{task.name}” could not run with it. {reason}")


def _update_follows(core: "Core", task: Task) -> bool:
    link = TaskHubLink.get_or_none(TaskHubLink.item == task, TaskHubLink.auto_update)
    if link is None or not links.installed_row(core.store, link).update:
        return False
    delivery, review = _next_update(core, link)
    return _may_install(core, link, review) and not delivery.obstacles
