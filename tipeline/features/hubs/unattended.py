"""Installs updates without a review, but only if every workflow that could run before can still run."""

from functools import partial

from tipeline.db.database import Store
from tipeline.db.models.hubs import WorkflowHubLink
from tipeline.db.models.workflows import WorkflowRecord
from tipeline.db.sources import workflow_source
from tipeline.features.hubs import installed_items, updates
from tipeline.features.hubs.download import Download
from tipeline.features.hubs.policy_items import accepts_updates
from tipeline.features.hubs.schemas import Review
from tipeline.features.plugins.service import Plugins
from tipeline.workflow.access import Permit
from tipeline.workflow.compile import compile_workflow
from tipeline.workflow.model import Catalog
from tipeline.workflow.problems import UserError


def advance(store: Store, catalog: Catalog, plugins: Plugins, link: installed_items.AnyLink) -> None:
    try:
        download, review = _next_update(store, catalog, link)
        if download.plugins and _is_vouched_for(store, link) and not review.edited:
            for plugin in download.plugins:
                plugins.enable(updates.install(store, catalog, plugin, actor=None).item.identifier)
            download, review = _next_update(store, catalog, link)
        if _may_install(store, link, review) and not download.obstacles:
            with store.reading():
                broken = _broken_users(store, catalog, link)
            check = partial(_require_users_run, store, catalog, link, broken)
            return updates.update(store, catalog, link, download, None, unedited=True, check=check, actor=None)
        columns: dict[str, object] = {"held": review.reasons or download.obstacles}
    except UserError as refusal:
        columns = {"held": [], "hub_status": "error", "problem": f"The update to {link.hub_version} failed. {refusal}"}
    with store.writing():
        model = installed_items.LINKS[installed_items.kind_of(link)]
        model.update(**columns).where(model.item == link.item_id).execute()
    return None


def _next_update(store: Store, catalog: Catalog, link: installed_items.AnyLink) -> tuple[Download, Review]:
    download = updates.fetch_update(store, catalog, link)
    return download, updates.review(store, catalog, link, download)


def _may_install(store: Store, link: installed_items.AnyLink, review: Review) -> bool:
    return not review.reasons or (_is_vouched_for(store, link) and not review.edited)


def _is_vouched_for(store: Store, link: installed_items.AnyLink) -> bool:
    """Returns whether the policy accepts updates of this item or, for a plugin, of an item that uses the plugin."""

    def accepts(each: installed_items.AnyLink) -> bool:
        return each.hub_id == link.hub_id and accepts_updates(hub, installed_items.kind_of(each), each.identifier)

    with store.reading():
        hub, vouched = link.hub.name, []
        if installed_items.kind_of(link) == "plugin":
            vouched = [
                installed_items.state_of(installed_items.releases(each)[0])
                for each in installed_items.all_links()
                if accepts(each)
            ]
        return accepts(link) or any(Permit("plugin", link.item.group) in state.permits for state in vouched)


def _broken_users(store: Store, catalog: Catalog, link: installed_items.AnyLink) -> dict[WorkflowRecord, str]:
    """The workflows that mention a plugin and cannot run, each with the reason."""
    if installed_items.kind_of(link) != "plugin":
        return {}
    mentions = WorkflowRecord.source.cast("TEXT").contains(f'"{link.item.group}"')
    users = WorkflowRecord.select().where(WorkflowRecord.trashed_at.is_null(), mentions)
    return {task: reason for task in users if (reason := why_unrunnable(store, catalog, task))}


def why_unrunnable(store: Store, catalog: Catalog, task: WorkflowRecord) -> str | None:
    problems = compile_workflow(workflow_source(store, task), catalog).problems
    return next((problem.message for problem in problems if problem.severity != "warning"), None)


def _require_users_run(
    store: Store, catalog: Catalog, link: installed_items.AnyLink, broken_before: dict[WorkflowRecord, str]
) -> None:
    """Raises if the new plugin, already in place, breaks a workflow whose own update is not about to follow."""
    for task, reason in _broken_users(store, catalog, link).items():
        if task not in broken_before and not _update_follows(store, catalog, task):
            raise UserError(f"“{task.name}” could not run with it. {reason}")


def _update_follows(store: Store, catalog: Catalog, task: WorkflowRecord) -> bool:
    link = WorkflowHubLink.get_or_none(WorkflowHubLink.item == task, WorkflowHubLink.auto_update)
    if link is None or not installed_items.installed_row(store, link).update:
        return False
    download, review = _next_update(store, catalog, link)
    return _may_install(store, link, review) and not download.obstacles
