"""A run as front ends see it."""

from datetime import datetime
from enum import StrEnum
from typing import Any, ClassVar, Literal, TypeAlias

import msgspec

from tipeline.db.paging import Schema
from tipeline.features.run_status import RunStatus

ChangeKind: TypeAlias = Literal["create", "replace", "move", "delete", "external"]

PREVIEWED = "previewed"
"""The key of the stale question that a run asks when something has changed since its preview."""
CORRECTIONS = "corrections"
"""The key of the stale question that a retry asks when it cannot keep a corrected variable."""
RESTORED = "restored"
"""The key of the stale question that a run asks when history is missing, as after a restore."""


class ItemCounts(Schema, omit_defaults=True):
    total: int
    done: int
    failed: int
    skipped: int = 0
    """Skipped items, such as items that an earlier run did. Lists count them only if the run had no other items."""


class RunChoice(Schema):
    key: str
    label: str
    params: dict[str, Any] = {}
    """What remembering the answer writes into the step. Empty if it cannot be remembered."""


class RunQuestion(Schema):
    """Why a run waits for a person."""

    kind: Literal["approval", "unknown", "changed", "labels", "stale", "data"]
    """
    unknown: an outside step may or may not have got through; answer retry or skip.
    changed: a step was already done, but with other values or files; answer retry (do it again) or skip.
    labels: a retry found new, vanished or ambiguous items; answer retry (go on).
    stale: files or history changed since the run stopped; answer skip (continue anyway), or retry the whole run.
    data: a step is in doubt about its data; answer with one of the choices, or with none to run the step again.
    """
    message: str
    step: str | None = None
    item: str | None = None
    lines: list[str] = []
    key: str = ""
    choices: list[RunChoice] = []
    rows: list[dict[str, Any]] = []
    """A few of the rows concerned, redacted."""
    origin: str = ""
    """The origin of the workflow that contains the step."""
    step_id: str = ""
    step_digest: str = ""
    """The digest of the step's definition when the step asked."""
    topic: str = ""
    """A digest that the step's later questions of the same sort share."""
    rereads: bool = False
    """Whether the step reads its data itself. If the data comes from earlier steps, only a retry sees a correction."""


class RunSummary(Schema):
    identifier: str
    run_id: str
    workflow: str
    task: str | None
    origin: str
    status: RunStatus
    trigger: str
    worker: str
    preview: bool
    attempt: int
    started_at: datetime
    finished_at: datetime | None
    duration_seconds: float | None
    items: ItemCounts | None
    step_count: int
    failure_count: int
    warning_count: int
    current_step: str | None
    error: str | None
    """The message of the failure that stopped the run."""
    question: RunQuestion | None
    undone: bool
    dismissed: bool
    retried: bool = False
    elsewhere: bool = False
    """Whether the run ran on a different machine from the machine that stores it."""


class FailureDetails(msgspec.Struct):
    """`failures.details`."""

    v: int = 1
    section: str = "steps"
    step_path: str | None = None
    subflow: str | None = None
    line: int | None = None
    loop_item: str | None = None
    loop_index: int | None = None
    loop_of: int | None = None
    retries: int = 0
    exception: str | None = None
    root_cause: str = ""
    suggested_fix: str = ""
    screenshot: str = ""
    attempt: int = 1
    step_id: str | None = None
    step_number: str = ""
    origin: str = ""
    parameter: str | None = None
    columns: list[str] = []
    """The columns of the item that the faulty parameter reads."""


class FailureRow(Schema):
    id: int
    step: str | None
    item: str | None
    type: str | None
    handled: str | None
    message: str
    action: str | None
    failed_at: datetime
    step_result: int | None
    """The id of the failed step's row in `pipeline_action`."""
    details: FailureDetails


class ChangeNote(StrEnum):
    """Notes that identify a kind of change. The texts are stored and sent as they are, so never reword them."""

    APPENDED = "added to its end"
    FOLDER = "a folder"
    HOLDS_FILES = "The folder still holds files."


class ChangeRow(Schema):
    kind: ChangeKind
    target: str
    """A path or, for an external change, the step as a sentence."""
    source: str | None = None
    step: str = ""
    action: str = ""
    item: str | None = None
    note: str | None = None
    """What a preview's step depends on, or why the change cannot be undone."""
    undone: bool = False


class RunResult(Schema):
    """A run as a whole, as `--json` prints it. `failures` and `changes` hold the first 100."""

    identifier: str
    run_id: str
    status: RunStatus
    items: ItemCounts | None
    outputs: dict[str, Any]
    failures: list[FailureRow]
    changes: list[ChangeRow]
    log_path: str | None
    summary: RunSummary
    change_counts: dict[str, int]
    warnings: list[str]
    can_resume: bool
    can_retry: bool
    can_undo: bool
    retry_of: str | None
    retried_by: str | None
    file_counts: dict[str, int] = {}
    """As `change_counts`, but a file that was written several times counts once. Empty while the run is under way."""
    notes: list[str] = []
    """The table rows that the run's steps left out when reading. Empty while the run is under way."""


class Undone(Schema):
    restored: list[ChangeRow]
    left: list[ChangeRow]
    """Files that were left alone, and outside effects, each with a `note`."""


class ApprovalRow(Schema):
    run: str
    run_id: str
    """The name that people know the run by."""
    workflow: str
    title: str
    details: str
    approvers: list[str]
    created_at: datetime
    expires_at: datetime | None
    request: str
    """The request's key, which an answer names. The run's question has the same key."""

    KEY_SHOWN: ClassVar[int] = 8
