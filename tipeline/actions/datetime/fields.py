"""What the date actions have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime
from typing import Annotated, TypeAlias

from tipeline.sdk import DataError, Field
from tipeline.sdk.shared_help import with_help

Moment: TypeAlias = Annotated[datetime, Field(label="Date")]
Day: TypeAlias = Annotated[date, Field(label="Date")]
"""With or without a time, as it was given."""

moment_help = with_help(date_time="A date, or text such as 2026-03-31 or 2026-03-31 14:30.")


@contextmanager
def within_calendar() -> Iterator[None]:
    try:
        yield
    except (OverflowError, ValueError, OSError) as error:
        raise DataError("The date is too far in the past or the future.", fix="Check the numbers.") from error
