"""Starting a new run that does what an earlier run left undone."""

from pathlib import Path

import msgspec

from tipeline.db.database import Store
from tipeline.db.models.runs import RunRecord
from tipeline.features.runs.drafts import source_to_retry
from tipeline.features.runs.history import lookup, recovery
from tipeline.features.runs.history.changes import (
    left_behind,
)
from tipeline.features.runs.history.new_runs import inherited_metadata, load_and_check, record_run
from tipeline.features.runs.history.snapshot import RunSnapshot
from tipeline.features.runs.launcher import Launcher
from tipeline.features.runs.locked_run import lock_run
from tipeline.features.runs.remote import rollback
from tipeline.features.runs.resume import snapshot_to_continue
from tipeline.features.runs.schemas import CORRECTIONS
from tipeline.features.runs.worker_queue import assign, assign_if_set_up, assignment_of
from tipeline.sdk import Row
from tipeline.workflow.bundle import Gathered
from tipeline.workflow.checks import known_names
from tipeline.workflow.compile import compile_workflow
from tipeline.workflow.data_flow import assigned_names
from tipeline.workflow.inputs import accept_inputs
from tipeline.workflow.model import Catalog, Workflow
from tipeline.workflow.problems import UserError


def retry(
    store: Store,
    catalog: Catalog,
    launcher: Launcher,
    run: str,
    inputs: Row,
    accept_labels: bool,
    base: str | None,
    *,
    actor: str | None,
) -> str:
    from tipeline.features.runs.history.endings import close_run

    with store.reading():
        old = lookup.find_run(run)
        while (later := lookup.retry_of(old)) and _only_asked(later):
            old = later
    with lock_run(store, old.identifier) as held:
        old = held.record
        before = snapshot_to_continue(store, old, "retried")
        with store.reading():
            source, draft_of = source_to_retry(store, before)
        gathered = load_and_check(store, catalog, source)
        with store.reading():
            unanswered = before.lost_corrections if _only_asked(old) else []
        snapshot = msgspec.structs.replace(
            before,
            bundle=gathered.bundle,
            inputs=_inputs(catalog, before, gathered.main, inputs, Path(base) if base else None),
            cache="off" if before.cache == "off" else "refresh",
            day=before.day or old.started_at.astimezone().isoformat(),
            breakpoints=None,
            accept_labels=accept_labels,
            chain=[*before.chain, old.identifier],
            corrections={},
            lost_corrections=unanswered + _lost_corrections(before, gathered),
            remembered={},
            previewed=None,
            draft_of=draft_of,
        )
        _put_back_unfinished(store, old)
        if old.status == "paused":
            close_run(store, old.id, "canceled")
        with store.writing():
            columns = {"retry_of_id": old.id, "metadata": inherited_metadata(old)}
            new = record_run(store, catalog, snapshot, gathered.main, "retry", actor, **columns)
            if not recovery.has_changed_files(old.id):
                if source.installed and draft_of is None:
                    assign_if_set_up(store, new.id, gathered.main.details)
            elif earlier := assignment_of(old.id):  # The retry must run where the old run's files are.
                assign(new.id, gathered.main.details, earlier)
            recovery.copy_journal_to_retry(store, old, new)
    launcher.launch_pending(new.identifier)
    return str(new.identifier)


def _inputs(catalog: Catalog, before: RunSnapshot, main: Workflow, given: Row, base: Path | None) -> Row:
    """Gives the earlier run's inputs and corrections, and over them the new inputs.

    A corrected private variable keeps its correction, unless the workflow now declares another value for it.
    """
    kept = before.inputs | before.corrections
    variables = [v for v in main.variables.values() if v.name in kept and not v.readonly]
    inputs = accept_inputs(main, {v.name: kept[v.name] for v in variables if v.visibility != "private"} | given, base)
    if private := [v for v in variables if v.visibility == "private" and v.name not in _set_by_steps(main)]:
        earlier = compile_workflow(before.bundle.sources[before.bundle.main], catalog).variables
        inputs |= {v.name: kept[v.name] for v in private if earlier.get(v.name) == v}
    return inputs


def _lost_corrections(before: RunSnapshot, gathered: Gathered) -> list[str]:
    """Gives the corrected variables that a retry works out anew. One that belongs to a single item does not count."""
    main, steps = gathered.main, [step for workflow in gathered.workflows.values() for step in workflow.steps()]
    known = {name for workflow in gathered.workflows.values() for name in known_names(workflow)}
    kept = {v.name for v in main.variables.values() if v.visibility != "private" or v.name not in _set_by_steps(main)}
    of_items = {name for step in steps for name in step.item_variables}
    return sorted((before.corrections.keys() & known) - kept - of_items)


def _set_by_steps(workflow: Workflow) -> set[str]:
    return {name for step in workflow.steps() for _, name in assigned_names(step)}


def _put_back_unfinished(store: Store, old: RunRecord) -> None:
    """Rolls back the old run's unfinished step. If a file cannot be restored, refuses to retry a run that was cut off.

    A failed or paused run has already told the user about such a file.
    """
    stored, obstacles = rollback.put_back(store, old.id, "unfinished")
    if obstacles and old.state in ("interrupted", "canceled"):
        recovery.mark_rolled_back(store, old.id, stored, obstacles)
        left = left_behind(stored, obstacles)[0]
        raise UserError(f"{left.target} could not be put back. {left.note} Check the file, then resume the run.")
    recovery.drop_unfinished(store, old.id, obstacles)


def _only_asked(record: RunRecord) -> bool:
    """Whether a retry stopped at its question about items. If so, it stands in for the run that it retries."""
    if record.status == "paused":
        return bool(record.question["kind"] == "labels" or record.question["key"] == CORRECTIONS)
    return record.status == "canceled" and not lookup.changes_of(record).exists()
