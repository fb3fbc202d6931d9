"""Alerts as front ends see them."""

from datetime import datetime

from tipeline.db.paging import Schema


class AlertRow(Schema):
    id: int
    title: str
    message: str
    level: str
    count: int
    workflow: str | None
    run: str | None
    updated_at: datetime
