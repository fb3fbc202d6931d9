"""Apps as front ends see them."""

from datetime import datetime
from typing import Any

from tipeline.apps.access import AppWorkflow
from tipeline.history.shapes import RunSummary
from tipeline.store.paging import Shape
from tipeline.workflow.problems import Problem


class AppRow(Shape):
    identifier: str
    name: str
    description: str
    version: str
    project: str | None
    project_name: str | None
    has_draft: bool
    updated_at: datetime


class Checked(Shape):
    workflows: dict[str, AppWorkflow]
    """By alias."""
    problems: list[Problem]


class AppDetails(AppRow):
    document: dict[str, Any]
    draft: dict[str, Any] | None
    checked: Checked


class Call(Shape):
    """Names one runnable of an app."""

    app: str
    page: str
    runnable: str
    draft: dict[str, Any] | None = None
    """In place of the saved document. What a draft starts is always a preview."""


class Outcome(Shape):
    run: RunSummary | None = None
    outputs: dict[str, Any] | None = None
    """Once it has ended well, or with some items failed."""
    error: str | None = None
    notes: list[str] = []
    """What went wrong with the first few items."""
