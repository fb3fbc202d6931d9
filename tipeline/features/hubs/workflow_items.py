"""Installs, updates and rolls back a hub's workflow. Call these functions inside `store.writing()`.

Each function registers on `undo` how to revert its file changes. The caller unwinds `undo` if the transaction fails.
"""

import itertools
import posixpath
import shutil
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import msgspec

from tipeline.db.database import Store
from tipeline.db.models.hubs import HubRelease, WorkflowAccess
from tipeline.db.models.workflows import WorkflowDraft, WorkflowRecord, WorkflowVersion
from tipeline.db.sources import load_source, read_document, workflow_source, working_folder
from tipeline.features.hubs import installed_items
from tipeline.features.hubs.comparison import Comparison, file_key
from tipeline.features.hubs.download import MAIN, Download, companions_in
from tipeline.features.hubs.files import bring_back, clashing_files, place_files
from tipeline.features.hubs.merge import Side, merge
from tipeline.features.workflows import trash
from tipeline.features.workflows.rows import callers, latest_number
from tipeline.features.workflows.versions import free_name, save_draft, save_version
from tipeline.sdk import legal_filename
from tipeline.workflow.access import Permit
from tipeline.workflow.bundle import gather
from tipeline.workflow.compile import compile_workflow
from tipeline.workflow.model import Catalog
from tipeline.workflow.permission_scan import tidy
from tipeline.workflow.problems import InvalidWorkflow, UserError
from tipeline.workflow.source import Document


def install(
    store: Store, catalog: Catalog, download: Download, undo: ExitStack, *, actor: str | None
) -> installed_items.AnyLink:
    """Installs the workflow with its own working folder, the only folder that it may use without asking."""
    state, name = download.state(), legal_filename(download.workflows[MAIN].name)
    names = itertools.chain([name], (f"{name} ({number})" for number in itertools.count(2)))
    root = next(path for free in names if not (path := store.home.files / free).exists())
    root.mkdir()
    undo.callback(shutil.rmtree, root, ignore_errors=True)
    place_files(root, {}, download.files, (), undo)
    tasks = _members(store, download, {MAIN: WorkflowRecord(folder=root.name, metadata={})})
    _save(store, catalog, tasks, state.documents, f"Installed from the hub “{download.hub.name}”")
    return _record(
        installed_items.new_link(download.hub, download.item, tasks[MAIN], actor=actor),
        download,
        tasks,
        download.permits,
    )


def update(
    store: Store,
    catalog: Catalog,
    link: installed_items.AnyLink,
    download: Download,
    choices: Mapping[str, Side] | None,
    undo: ExitStack,
) -> None:
    """With `choices`, merges the update with the user's edits. With None, the hub's version replaces the user's."""
    release = installed_items.releases(link)[0]
    old = installed_items.state_of(release)
    comparison = Comparison(store, catalog, old, download.state())
    documents, conflicts = (comparison.theirs(), []) if choices is None else comparison.merged(choices)
    if conflicts:
        listed = "; ".join(" › ".join(filter(None, [conflict.subject, conflict.field])) for conflict in conflicts)
        raise UserError(f"You and the hub have both changed: {listed}. Choose which stays. Nothing has been changed.")
    # A step that the user has kept may need what only the old version asked for.
    merged = choices is not None and comparison.edited
    permits = tidy([*download.permits, *old.permits]) if merged else download.permits
    old.revisions = {task.identifier: latest_number(task) for task in comparison.tasks.values()}
    keep = [name for name in comparison.clashing_files if choices and choices[file_key(name)] == "mine"]
    old.set_aside = place_files(working_folder(store, link.item), old.files, download.files, keep, undo)
    HubRelease.update(state=msgspec.json.encode(old)).where(HubRelease.id == release.id).execute()
    tasks = _members(store, download, comparison.tasks)
    note = f"{'Merged with' if merged else 'Updated to'} {download.item.version} from the hub “{download.hub.name}”"
    try:
        _save(store, catalog, tasks, documents, note)
    except InvalidWorkflow as invalid:
        raise UserError(f"The result would not be a valid workflow, so nothing has been changed.\n{invalid}") from None
    _drop_unused(old, tasks)
    _record(link, download, tasks, permits)


def go_back(store: Store, catalog: Catalog, link: installed_items.AnyLink, undo: ExitStack) -> None:
    """Restores what was saved just before the update, the user's edits included, as a new version."""
    current, earlier = installed_items.releases(link)[:2]
    now, then = installed_items.state_of(current), installed_items.state_of(earlier)
    tasks, documents = {}, dict(then.documents)
    for key, identifier in then.members.items():
        folder = _folder(store, link.item, key)
        along = WorkflowRecord(
            identifier=identifier, folder=folder, metadata={"partOf": link.item.identifier, "cameAlong": True}
        )
        tasks[key] = task = WorkflowRecord.get_or_none(WorkflowRecord.identifier == identifier) or along
        if saved := WorkflowVersion.get_or_none(task=task.id, number=then.revisions.get(identifier, 0)):
            documents[key] = read_document(store, saved)
    root = working_folder(store, link.item)
    files = companions_in(installed_items.package_of(earlier), then)
    own = bring_back(root, then.set_aside, now.files, undo)
    place_files(root, now.files, files, [*own, *clashing_files(root, now.files, then.files)], undo)
    tasks[MAIN].metadata = tasks[MAIN].metadata | {"companions": then.files}
    _save(store, catalog, tasks, documents, f"Went back to {earlier.version}")
    _drop_unused(now, tasks)
    _accept(link.item, then.permits)


def _members(store: Store, download: Download, known: dict[str, WorkflowRecord]) -> dict[str, WorkflowRecord]:
    """Returns a record for each workflow of the download, linked to the records of the workflows that it calls."""
    main, tasks = known[MAIN], {}
    for key in download.workflows:
        along = {"partOf": main.identifier, "cameAlong": True}
        tasks[key] = known.get(key) or WorkflowRecord(
            folder=_folder(store, main, key), project=main.project_id, metadata=along
        )
    main.metadata = main.metadata | {"companions": download.state().files}
    by_origin = {workflow.source.origin: tasks[key].identifier for key, workflow in download.workflows.items()}
    for key, workflow in download.workflows.items():
        calls = {path: by_origin[origin] for path, origin in workflow.source.links.items() if origin in by_origin}
        tasks[key].metadata = tasks[key].metadata | {"links": tasks[key].metadata.get("links", {}) | calls}
    return tasks


def _folder(store: Store, main: WorkflowRecord, key: str) -> str:
    folder = Path(main.folder or "", posixpath.dirname(key))
    (store.home.files / folder).mkdir(parents=True, exist_ok=True)
    return folder.as_posix()


def _save(
    store: Store, catalog: Catalog, tasks: dict[str, WorkflowRecord], documents: dict[str, Document], note: str
) -> None:
    for key, task in tasks.items():
        draft = WorkflowDraft.get_or_none(WorkflowDraft.task == task.id)
        before = read_document(store, task) if draft else {}
        task.trashed_at = None
        workflow = compile_workflow(workflow_source(store, task, documents[key]), catalog)
        save_version(store, catalog, task, workflow, note, free_name(workflow.name, task))
        if draft:
            _carry_draft(store, catalog, task, before, read_document(store, draft))
    gathered = gather(workflow_source(store, tasks[MAIN]), partial(load_source, store), catalog).require("error")
    for task in tasks.values():  # The real calls of each workflow are known only once all are saved.
        if called := gathered.workflows.get(task.identifier):
            paths = {str(step.fixed.get("identifier") or step.fixed.get("path")) for step in called.steps()}
            called.source.links = {path: to for path, to in called.source.links.items() if path in paths}
            save_version(store, catalog, task, called, note, task.name)


def _carry_draft(store: Store, catalog: Catalog, task: WorkflowRecord, before: Document, draft: Document) -> None:
    """Merges the update into the user's draft, or saving the draft would undo the update.

    A draft that is too faulty to merge is left unchanged.
    """
    with suppress(AttributeError, TypeError):
        save_draft(store, catalog, task, merge(before, draft, read_document(store, task), lambda _: "mine"))


def _drop_unused(old: installed_items.State, tasks: dict[str, WorkflowRecord]) -> None:
    gone = set(old.members.values()) - {task.identifier for task in tasks.values()}
    for task in list(
        WorkflowRecord.select().where(WorkflowRecord.identifier.in_(list(gone)), WorkflowRecord.trashed_at.is_null())
    ):
        if not callers(task):
            trash.move_to_trash(task)


def _record(
    link: installed_items.AnyLink, download: Download, tasks: dict[str, WorkflowRecord], permits: list[Permit]
) -> installed_items.AnyLink:
    state = download.state()
    state.members, state.permits = {key: task.identifier for key, task in tasks.items()}, permits
    installed_items.add_release(link, download.item.version, state, download.package)
    _accept(tasks[MAIN], permits)
    return link


def _accept(task: WorkflowRecord, permits: list[Permit]) -> None:
    insert = WorkflowAccess.insert(task=task, accepted=msgspec.to_builtins(permits))
    insert.on_conflict(conflict_target=[WorkflowAccess.task], preserve=[WorkflowAccess.accepted]).execute()
