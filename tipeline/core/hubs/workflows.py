"""Installs and updates a hub's workflow, and takes it back. Call these inside `store.writing()`.

Each puts what it does to the disk on `undo`, which the caller unwinds if the transaction fails.
"""

import itertools
import posixpath
import shutil
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from tipeline.core.hubs import links
from tipeline.core.hubs.comparing import Comparison, file_key
from tipeline.core.hubs.delivery import MAIN, Delivery, companions_in
from tipeline.core.hubs.files import clashing_files, place_files
from tipeline.core.library import trash
from tipeline.core.library.rows import callers, latest_number
from tipeline.core.library.saving import free_name, save_version
from tipeline.hubs.merging import Side, merge
from tipeline.hubs.surveying import tidy
from tipeline.sdk import legal_filename
from tipeline.store.hubs import HubRelease, TaskAccess
from tipeline.store.library import Task, TaskDraft, TaskVersion
from tipeline.store.sources import load_source, read_document, task_source, working_folder
from tipeline.workflow.access import Permit
from tipeline.workflow.bundle import gather
from tipeline.workflow.compile import compile_workflow
from tipeline.workflow.problems import InvalidWorkflow, Refusal
from tipeline.workflow.source import Document

if TYPE_CHECKING:
    from tipeline.core.core import Core


def install(core: "Core", delivery: Delivery, undo: ExitStack) -> links.AnyLink:
    """It gets a working folder of its own, which is all that it may use unasked."""
    state, name = delivery.state(), legal_filename(delivery.workflows[MAIN].name)
    names = itertools.chain([name], (f"{name} ({number})" for number in itertools.count(2)))
    root = next(path for free in names if not (path := core.home.files / free).exists())
    root.mkdir()
    undo.callback(shutil.rmtree, root, ignore_errors=True)
    place_files(root, {}, delivery.files, (), undo)
    tasks = _members(core, delivery, {MAIN: Task(folder=root.name, metadata={})})
    _save(core, tasks, state.documents, f"Installed from the hub “{delivery.hub.name}”")
    return _record(links.new_link(delivery.hub, delivery.item, tasks[MAIN]), delivery, tasks, delivery.permits)


def update(
    core: "Core", link: links.AnyLink, delivery: Delivery, choices: Mapping[str, Side] | None, undo: ExitStack
) -> None:
    """With `choices` it is a merge. Without, the hub's version replaces the user's."""
    release = links.releases(link)[0]
    old = links.state_of(release)
    comparison = Comparison(core, old, delivery.state())
    documents, conflicts = (comparison.theirs(), []) if choices is None else comparison.merged(choices)
    if conflicts:
        listed = "; ".join(" › ".join(filter(None, [conflict.subject, conflict.field])) for conflict in conflicts)
        raise Refusal(f"You and the hub have both changed: {listed}. Choose which stays. Nothing has been changed.")
    # A step that the user has kept may need what only the old version asked for.
    merged = choices is not None and comparison.edited
    permits = tidy([*delivery.permits, *old.permits]) if merged else delivery.permits
    old.revisions = {task.identifier: latest_number(task) for task in comparison.tasks.values()}
    HubRelease.update(state=msgspec.json.encode(old)).where(HubRelease.id == release.id).execute()
    keep = [name for name in comparison.clashing_files if choices and choices[file_key(name)] == "mine"]
    place_files(working_folder(core.store, link.item), old.files, delivery.files, keep, undo)
    tasks = _members(core, delivery, comparison.tasks)
    note = f"{'Merged with' if merged else 'Updated to'} {delivery.item.version} from the hub “{delivery.hub.name}”"
    try:
        _save(core, tasks, documents, note)
    except InvalidWorkflow as invalid:
        raise Refusal(f"The result would not be a valid workflow, so nothing has been changed.\n{invalid}") from None
    _drop_unused(old, tasks)
    _record(link, delivery, tasks, permits)


def go_back(core: "Core", link: links.AnyLink, undo: ExitStack) -> None:
    """To what was saved just before the update, the user's edits included. It is saved as a new version."""
    current, earlier = links.releases(link)[:2]
    now, then = links.state_of(current), links.state_of(earlier)
    tasks, documents = {}, dict(then.documents)
    for key, identifier in then.members.items():
        folder = _folder(core, link.item, key)
        along = Task(identifier=identifier, folder=folder, metadata={"partOf": link.item.identifier, "cameAlong": True})
        tasks[key] = task = Task.get_or_none(Task.identifier == identifier) or along
        if saved := TaskVersion.get_or_none(task=task.id, number=then.revisions.get(identifier, 0)):
            documents[key] = read_document(core.store, saved)
    root = working_folder(core.store, link.item)
    files = companions_in(links.package_of(earlier), then)
    place_files(root, now.files, files, clashing_files(root, now.files, then.files), undo)
    _save(core, tasks, documents, f"Went back to {earlier.version}")
    _drop_unused(now, tasks)
    _accept(link.item, then.permits)


def _members(core: "Core", delivery: Delivery, known: dict[str, Task]) -> dict[str, Task]:
    """A row for each workflow, which knows the rows of those that it calls."""
    main, tasks = known[MAIN], {}
    for key in delivery.workflows:
        along = {"partOf": main.identifier, "cameAlong": True}
        tasks[key] = known.get(key) or Task(folder=_folder(core, main, key), project=main.project_id, metadata=along)
    by_origin = {workflow.source.origin: tasks[key].identifier for key, workflow in delivery.workflows.items()}
    for key, workflow in delivery.workflows.items():
        calls = {path: by_origin[origin] for path, origin in workflow.source.links.items() if origin in by_origin}
        tasks[key].metadata = tasks[key].metadata | {"links": tasks[key].metadata.get("links", {}) | calls}
    return tasks


def _folder(core: "Core", main: Task, key: str) -> str:
    folder = Path(main.folder or "", posixpath.dirname(key))
    (core.home.files / folder).mkdir(parents=True, exist_ok=True)
    return folder.as_posix()


def _save(core: "Core", tasks: dict[str, Task], documents: dict[str, Document], note: str) -> None:
    store, catalog = core.store, core.catalog
    for key, task in tasks.items():
        draft = TaskDraft.get_or_none(TaskDraft.task == task.id)
        before = read_document(store, task) if draft else {}
        task.trashed_at = None
        workflow = compile_workflow(task_source(store, task, documents[key]), catalog)
        save_version(store, catalog, task, workflow, note, free_name(workflow.name, task))
        if draft:
            _carry_draft(core, task, before, read_document(store, draft))
    gathered = gather(task_source(store, tasks[MAIN]), partial(load_source, store), catalog).require("error")
    for task in tasks.values():  # Only now can each tell which workflows it really calls.
        if called := gathered.workflows.get(task.identifier):
            paths = {str(step.fixed.get("identifier") or step.fixed.get("path")) for step in called.steps()}
            called.source.links = {path: to for path, to in called.source.links.items() if path in paths}
            save_version(store, catalog, task, called, note, task.name)


def _carry_draft(core: "Core", task: Task, before: Document, draft: Document) -> None:
    """Else saving the draft would take the update back. One that is too faulty to merge stays as it is."""
    with suppress(AttributeError, TypeError):
        core.tasks.save_draft(task.identifier, merge(before, draft, read_document(core.store, task), lambda _: "mine"))


def _drop_unused(old: links.State, tasks: dict[str, Task]) -> None:
    gone = set(old.members.values()) - {task.identifier for task in tasks.values()}
    for task in list(Task.select().where(Task.identifier.in_(list(gone)), Task.trashed_at.is_null())):
        if not callers(task):
            trash.move_to_trash(task)


def _record(link: links.AnyLink, delivery: Delivery, tasks: dict[str, Task], permits: list[Permit]) -> links.AnyLink:
    state = delivery.state()
    state.members, state.permits = {key: task.identifier for key, task in tasks.items()}, permits
    links.add_release(link, delivery.item.version, state, delivery.package)
    _accept(tasks[MAIN], permits)
    return link


def _accept(task: Task, permits: list[Permit]) -> None:
    insert = TaskAccess.insert(task=task, accepted=msgspec.to_builtins(permits))
    insert.on_conflict(conflict_target=[TaskAccess.task], preserve=[TaskAccess.accepted]).execute()
