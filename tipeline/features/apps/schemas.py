"""Apps as front ends see them."""

from datetime import datetime
from typing import Any

from tipeline.app_document.access import AppWorkflow
from tipeline.db.paging import Schema
from tipeline.features.runs.schemas import RunSummary
from tipeline.workflow.problems import Problem


class AppRow(Schema):
    identifier: str
    name: str
    description: str
    version: str
    project: str | None
    project_name: str | None
    has_draft: bool
    updated_at: datetime


class AppCheck(Schema):
    workflows: dict[str, AppWorkflow]
    """The app's workflows, by their aliases in the app."""
    problems: list[Problem]


class AppDetails(AppRow):
    document: dict[str, Any]
    draft: dict[str, Any] | None
    checked: AppCheck


class RunnableRef(Schema):
    """Names one runnable of an app."""

    app: str
    page: str
    runnable: str
    draft: dict[str, Any] | None = None
    """A document to use in place of the saved one. Runs that a draft starts are always previews."""


class AppOutcome(Schema):
    run: RunSummary | None = None
    outputs: dict[str, Any] | None = None
    """Set once the run has succeeded or is partly done."""
    error: str | None = None
    notes: list[str] = []
    """The error messages of the first few failed items."""
