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
from tipeline.features.runs.history.new_runs import load_and_check, record_run
from tipeline.features.runs.launcher import Launcher
from tipeline.features.runs.locked_run import lock_run
from tipeline.features.runs.remote import rollback
from tipeline.features.runs.resume import snapshot_to_continue
from tipeline.features.runs.worker_queue import assign, assign_if_set_up, assignment_of
from tipeline.sdk import Row
from tipeline.workflow.inputs import accept_inputs
from tipeline.workflow.model import Catalog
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
        open_inputs = {v.name for v in gathered.main.variables.values() if v.visibility != "private" and not v.readonly}
        kept = {name: value for name, value in (before.inputs | before.corrections).items() if name in open_inputs}
        snapshot = msgspec.structs.replace(
            before,
            bundle=gathered.bundle,
            inputs=accept_inputs(gathered.main, kept | inputs, Path(base) if base else None),
            cache="off" if before.cache == "off" else "refresh",
            day=before.day or old.started_at.astimezone().isoformat(),
            breakpoints=None,
            accept_labels=accept_labels,
            chain=[*before.chain, old.identifier],
            corrections={},
            remembered={},
            previewed=None,
            draft_of=draft_of,
        )
        _put_back_unfinished(store, old)
        if old.status == "paused":
            close_run(store, old.id, "canceled")
        with store.writing():
            new = record_run(store, catalog, snapshot, gathered.main, "retry", retry_of_id=old.id, actor=actor)
            if not recovery.has_changed_files(old.id):
                if source.installed and draft_of is None:
                    assign_if_set_up(store, new.id, gathered.main.details)
            elif earlier := assignment_of(old.id):  # The retry must run where the old run's files are.
                assign(new.id, gathered.main.details, earlier)
            recovery.copy_journal_to_retry(store, old, new)
    launcher.launch_pending(new.identifier)
    return str(new.identifier)


def _put_back_unfinished(store: Store, old: RunRecord) -> None:
    """Rolls back the old run's unfinished step. If a file cannot be restored, refuses to retry an interrupted run.

    A failed or paused run has already told the user about such a file.
    """
    stored, obstacles = rollback.put_back(store, old.id, "unfinished")
    if obstacles and old.state == "interrupted":
        recovery.mark_rolled_back(store, old.id, stored, obstacles)
        left = left_behind(stored, obstacles)[0]
        raise UserError(f"{left.target} could not be put back. {left.note} Check the file, then resume the run.")
    recovery.drop_unfinished(store, old.id, obstacles)


def _only_asked(record: RunRecord) -> bool:
    """Whether a retry stopped at its question about items. If so, it stands in for the run that it retries."""
    if record.status == "paused":
        return bool(record.question["kind"] == "labels")
    return record.status == "canceled" and not lookup.changes_of(record).exists()
