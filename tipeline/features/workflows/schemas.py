"""Workflows as front ends see them."""

from datetime import datetime
from typing import Any

from tipeline.db.paging import Schema
from tipeline.features.run_status import RunStatus


class LastRun(Schema):
    identifier: str
    status: RunStatus
    started_at: datetime
    items_total: int | None
    items_failed: int | None
    undone: bool = False


class WorkflowRow(Schema):
    identifier: str
    name: str
    description: str
    author: str
    version: str
    platform: str | None
    helper: bool
    step_count: int
    project: str | None
    """The project's identifier."""
    project_name: str | None
    project_color: str | None
    tags: list[str]
    folder: str
    """The folder against which the workflow's relative paths are resolved."""
    has_draft: bool
    created_at: datetime
    updated_at: datetime
    trashed_at: datetime | None
    last_run: LastRun | None
    """The latest run that was not a preview."""


class WorkflowDetails(WorkflowRow):
    document: dict[str, Any]
    """The saved version, whole: an editor gets the typed-in secrets, so that saving keeps them."""
    draft: dict[str, Any] | None
    draft_at: datetime | None
    revision: int
    """The number of the saved version."""
    used_by: list[str]
    """The names of the workflows that call this workflow."""


class VersionRow(Schema):
    number: int
    version: str
    note: str
    created_at: datetime
    current: bool


class Exported(Schema):
    path: str
    workflows: list[str]
    files: list[str]
    secrets_left_out: int
