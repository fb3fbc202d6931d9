"""The start and end of a period, as people say them."""

import re
from datetime import date, datetime, time, timedelta

from tipeline.sdk.durations import to_seconds
from tipeline.sdk.errors import DataError
from tipeline.workflow.problems import UserError

EVENING, MORNING = time(18), time(8)


def period_start(words: str, now: datetime | None = None) -> datetime:
    """Returns the start of: today, yesterday, last night, a duration such as 12h or 7d, or a local date or time."""
    return _period(words, now)[0]


def period_end(words: str, now: datetime | None = None) -> datetime:
    """Returns the first moment after the period, so that a named day is included in the period."""
    return _period(words, now)[1]


def _period(words: str, now: datetime | None) -> tuple[datetime, datetime]:
    now = (now or datetime.now()).astimezone()
    text = " ".join(words.lower().replace("_", " ").split())
    today, one_day = now.date(), timedelta(days=1)
    try:
        if text in ("last night", "last-night"):
            return local_moment(today - one_day, EVENING), local_moment(today, MORNING)
        day = {"today": today, "yesterday": today - one_day}.get(text)
        if parts := re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", text):
            day = date(*map(int, parts.groups()))
        if day:
            return local_moment(day), local_moment(day + one_day)
        if re.match(r"\d{4}-\d\d-\d\d", text):
            moment = datetime.fromisoformat(text.upper()).astimezone()
        elif re.search("[a-z]", text):  # A bare number could be days as well as seconds.
            moment = now - timedelta(seconds=to_seconds(text.removeprefix("last ").removesuffix(" ago")))
        else:
            raise ValueError(text)
    except (DataError, ValueError, OverflowError, OSError) as error:
        raise UserError(
            f"“{words}” is not a time that can be read. Write today, yesterday, “last night”, 12h, 7d, "
            "or a date with the year first, such as 2026-03-31."
        ) from error
    return moment, moment


def local_moment(day: date, at: time = time()) -> datetime:
    """Returns the local time with that day's UTC offset, which differs from today's if the clocks have changed."""
    return datetime.combine(day, at).astimezone()
