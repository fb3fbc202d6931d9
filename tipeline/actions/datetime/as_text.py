"""Dates from text, and text from dates."""

from collections.abc import Mapping
from datetime import date, datetime, time, tzinfo
from typing import Annotated, Any, TypeAlias
from zoneinfo import ZoneInfo

from tipeline.actions.datetime.fields import Day, moment_help, within_calendar
from tipeline.sdk import DataError, Effect, Field, Value, action, describe, to_text
from tipeline.sdk.shared_help import with_help


def _to_zone(value: Value) -> tzinfo | None:
    try:
        return ZoneInfo(name) if (name := to_text(value).strip()) else None
    except (LookupError, ValueError, OSError) as error:
        raise DataError(f"There is no zone {describe(value)}.", fix="Give one such as Europe/Paris or UTC.") from error


_Zone: TypeAlias = Annotated[tzinfo | None, Field(editor="text", convert=_to_zone, advanced=True)]

_pattern_help = with_help(
    format="A pattern such as dd/MM/yyyy, d MMMM yyyy or yyyy-MM-dd HH:mm. Put other words in 'single quotes'.",
    locale="The language of the names of months and days, such as de-DE.",
    time_zone="The zone that the text's time is in, such as Europe/Paris. When empty, this computer's.",
)


@action(Effect.PURE, title="Format a date", sentence="Write {dateTime} as {format}", result="text",
        keywords="date time text pattern month name")  # fmt: skip
@_pattern_help
@moment_help
def format_(date_time: Day, format: str, locale: str = "en-US", time_zone: _Zone = None) -> str:
    """Writes a date the way you want it, such as 31 March 2026."""
    from tipeline.actions.datetime.patterns import write_date

    with within_calendar():
        # A date without a time is the same day in every zone.
        moment = date_time if isinstance(date_time, datetime) else datetime.combine(date_time, time(), time_zone)
        return write_date(moment.astimezone(time_zone), format, locale)


def _parsing_effect(arguments: Mapping[str, Any]) -> Effect:
    """A text without a year takes it from the clock."""
    return Effect.PURE if "yy" in str(arguments.get("format")) else Effect.READS


@action(_parsing_effect, title="Read a date", sentence="Read {dateString} as a date written {format}", result="date",
        keywords="parse convert text")  # fmt: skip
@_pattern_help
def parse_date(
    date_string: Annotated[str, Field(label="Text")], format: str, locale: str = "en-US", time_zone: _Zone = None
) -> date:
    """Turns text into a date, with a time if the pattern has one. Text that does not fit the pattern fails the step.

    Args:
        date_string: The text, such as 31.03.2026. A year of two digits is one from 1969 to 2068.
    """
    from tipeline.actions.datetime.patterns import read_date

    moment = read_date(date_string, format, locale)
    if not isinstance(moment, datetime):
        return moment
    with within_calendar():
        return (moment if moment.tzinfo else moment.replace(tzinfo=time_zone)).astimezone()
