"""Times as the database holds them."""

from datetime import UTC, datetime


def now() -> datetime:
    return datetime.now(UTC)


def time_text(moment: datetime) -> str:
    """A time as the database holds it, which sorts as text: UTC, `YYYY-MM-DD HH:MM:SS.ffffff`."""
    return moment.astimezone(UTC).isoformat(" ", "microseconds")[:26]


def time_of(text: str) -> datetime:
    return datetime.fromisoformat(text).replace(tzinfo=UTC)
