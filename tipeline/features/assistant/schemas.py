"""The assistant's requests as front ends see them."""

from datetime import datetime
from typing import Any, Literal

from tipeline.db.paging import Schema
from tipeline.features.insights.queries import QueryResult
from tipeline.features.schedules.schemas import Timing
from tipeline.sdk import to_json


class Candidate(Schema):
    place: Literal["installed", "hub", "gallery"]
    key: str
    """A workflow's identifier, a hub item's, or a template's key."""
    name: str
    summary: str
    hub: int | None = None


class Proposal(Schema):
    """What the assistant offers to do. Nothing happens until the user confirms the proposal."""

    kind: Literal["run", "schedule", "install", "draft"]
    workflow: Candidate | None = None
    inputs: dict[str, Any] = {}
    """The input values that were read from the request."""
    timing: Timing | None = None
    lines: list[str] = []
    """What an install would be allowed to do, or a draft's steps."""
    digest: str = ""
    """The digest of the hub item that `lines` describe."""
    yaml: str = ""


class Sent(Schema):
    to: str
    system: str
    text: str
    schema: dict[str, Any] | None = None
    reply: str | None = None

    @property
    def transcript(self) -> str:
        parts = {
            "To": self.to,
            "Instructions": self.system,
            "Message": self.text,
            "Form of the reply": self.schema and to_json(self.schema),
            "Reply": self.reply,
        }
        return "\n\n".join(f"{title}:\n{text}" for title, text in parts.items() if text)


class RequestDetails(Schema):
    remark: str = ""
    """A model's own words. `Request.answer` is never written by a model."""
    notes: list[str] = []
    proposal: Proposal | None = None
    others: list[Candidate] = []
    """Further workflows that may have been meant."""
    rows: QueryResult | None = None
    query: str = ""
    """The SQL that gave the rows."""
    sent: list[Sent] = []
    drafted: bool = False
    """True if the request's workflow was drafted for this request."""


class Request(Schema):
    id: int
    prompt: str
    status: Literal["running", "proposed", "done", "error"]
    answer: str
    error: str | None
    task: str | None
    workflow: str | None
    run: str | None
    created_at: datetime
    finished_at: datetime | None
    details: RequestDetails


class ProviderInfo(Schema):
    provider: str
    title: str
    url: str
    model: str
    needs_key: bool
    has_key: bool


class ModelInfo(Schema):
    provider: str
    """The provider's name, or "none" while no model is set up."""
    url: str
    model: str
    is_local: bool
    words: str
    """Which model answers and where the text goes, or what a model would add."""
    providers: list[ProviderInfo]
