"""What the date actions have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Annotated, TypeAlias

from tipeline.actions._help import with_help
from tipeline.sdk import DataError, Field

Moment: TypeAlias = Annotated[datetime, Field(label="Date")]

moment_help = with_help(date_time="A date, or text such as 2026-03-31 or 2026-03-31 14:30.")


def in_utc(moment: datetime) -> str:
    """As in 2026-03-31T12:30:00.000Z. A time without a zone is local."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def on_wall_clock(moment: datetime) -> datetime:
    """The local time without its zone, so that a day later is the same hour even when the clocks change."""
    return moment.astimezone().replace(tzinfo=None)


@contextmanager
def within_calendar() -> Iterator[None]:
    try:
        yield
    except (OverflowError, ValueError, OSError) as error:
        raise DataError("The date is too far in the past or the future.", fix="Check the numbers.") from error
