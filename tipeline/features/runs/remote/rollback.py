"""Putting a run's files back, on whichever machine has them. The caller holds the run's lock."""

import time
from functools import partial

from tipeline.db.database import Store
from tipeline.db.models.assignments import Assignment, RollbackScope
from tipeline.features.runs.history import changes
from tipeline.features.runs.history.changes import Obstacles, Stored
from tipeline.features.runs.history.item_progress import built_on
from tipeline.features.runs.history.recovery import unfinished_changes
from tipeline.features.runs.schemas import ChangeNote
from tipeline.features.runs.worker_queue import assignment_of, new_ticket
from tipeline.workflow.problems import UserError

WAIT_SECONDS = 30.0
"""How long to wait for the worker to begin. An older request is not handed out."""
_WORK_SECONDS = 3600.0


def reach(store: Store, run_pk: int) -> None:
    """Raises a UserError if the run's files are on a worker that does not answer."""
    with store.reading():
        assignment = assignment_of(run_pk)
    if assignment:
        _send(store, assignment, "none")


def put_back(store: Store, run_pk: int, which: RollbackScope) -> tuple[list[Stored], Obstacles]:
    stored = changes_for(store, run_pk, which)
    with store.reading():
        assignment = assignment_of(run_pk)
    if stored and assignment:
        obstacles = _send(store, assignment, which)
    else:
        obstacles = changes.undo_changes(stored, changes.joining(partial(changes.kept_part, store)), store.home)
    # A folder that could not be removed does not stop a step from running again.
    return stored, {change: why for change, why in obstacles.items() if which == "all" or why != ChangeNote.HOLDS_FILES}


def changes_for(store: Store, run_pk: int, which: RollbackScope) -> list[Stored]:
    if which == "unfinished":
        return unfinished_changes(store, run_pk)
    needed = built_on(store, run_pk)
    with store.reading():
        rows = changes.standing_file_changes(run_pk) if which == "all" else ()
        return [changes.unseal(store, row.data) for row in rows if bytes(row.address) not in needed]


class RollbackStorage:
    """Implements `RollbackCalls`."""

    def __init__(self, store: Store, assignment: Assignment) -> None:
        self._store, self._assignment = store, assignment
        self.kept_part = partial(changes.kept_part, store)

    def changes(self) -> list[Stored]:
        return changes_for(self._store, self._assignment.pipeline_id, self._assignment.rollback)

    def report(self, obstacles: Obstacles) -> None:
        with self._store.writing():
            reported = Assignment.update(obstacles=list(obstacles.items()))
            reported.where(Assignment.ticket == self._assignment.ticket).execute()


def _send(store: Store, assignment: Assignment, rollback: RollbackScope) -> Obstacles:
    """Asks the worker to roll back, through the database, because another process may be serving the workers."""
    mine, began = Assignment.pipeline == assignment.pipeline_id, time.monotonic()
    with store.writing():
        new_ticket(assignment.pipeline_id, rollback=rollback)
    try:
        while True:
            time.sleep(0.1)
            with store.reading():
                found = Assignment.get(mine)
            if found.obstacles is not None:
                return dict(found.obstacles)
            if found.rollback is None or time.monotonic() - began > (_WORK_SECONDS if found.turn else WAIT_SECONDS):
                raise UserError(
                    f"This run's files are on the worker “{assignment.site_name}”, which "
                    f"{'broke off' if found.turn else 'does not answer'}. Check that it is running, then try again."
                )
    finally:
        with store.writing():
            Assignment.update(rollback=None, ticket=None).where(mine).execute()
