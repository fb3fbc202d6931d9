"""Plus, minus, times and divided by, for numbers, durations such as 08:30, and dates."""

import re
from datetime import date, datetime, timedelta

from tipeline.sdk import arithmetic
from tipeline.sdk.amounts import check_same_currency
from tipeline.sdk.comparisons import local_day
from tipeline.sdk.currencies import unit_of
from tipeline.sdk.durations import TimeUnit, clock_seconds, clock_text, may_end_after_noon
from tipeline.sdk.errors import DataError
from tipeline.sdk.series import is_date, wall_clock
from tipeline.sdk.values import Number, Value, describe, display, to_date, to_integer, to_number

_NUMBERS = (int, float)
_HOUR, _DAY = 3600, 86_400


def plus(left: Value, right: Value, *, unit: TimeUnit | None = None) -> Value:
    if type(left) in _NUMBERS and type(right) in _NUMBERS:
        return arithmetic.add(left, right)
    if is_date(left) or is_date(right):
        day, days = (left, right) if is_date(left) else (right, left)
        return _later(to_date(day), to_integer(days))
    if seconds := _both_in_seconds(left, right := _in_hours(right, left, unit)):
        return _like(sum(seconds), left, right)
    _check_not_percent(left, right)
    return arithmetic.add(left, right)


def minus(left: Value, right: Value, *, unit: TimeUnit | None = None) -> Value:
    if type(left) in _NUMBERS and type(right) in _NUMBERS:
        return arithmetic.subtract(left, right)
    if is_date(left):
        if is_date(right):
            return _days_between(to_date(right), to_date(left))
        return _later(to_date(left), -to_integer(right))
    if not (seconds := _both_in_seconds(left, right := _in_hours(right, left, unit))):
        _check_not_percent(left, right)
        return arithmetic.subtract(left, right)
    are_times = None not in (clock_seconds(left), clock_seconds(right))
    # Less than that is usual for hours worked minus hours planned, and unusual for a shift.
    if are_times and seconds[0] >= 0 and seconds[0] + 12 * _HOUR <= seconds[1] < _DAY:
        negative = clock_text(seconds[0] - seconds[1])
        raise DataError(
            f"{left} minus {right} could be {until(right, left)} over midnight, or {negative}.",
            fix="For a shift, write start | until: end, or in SQL until(Start, End). For a negative result, "
            "turn both into numbers first, with the filter or SQL function hours.",
        )
    return _like(seconds[0] - seconds[1], left, right)


def at_least(value: Value, least: Value) -> Value:
    seconds = _both_in_seconds(value, least)
    check_same_currency(value, least)
    return _like(max(seconds), value, least) if seconds else max(to_number(value), to_number(least))


def at_most(value: Value, most: Value) -> Value:
    seconds = _both_in_seconds(value, most)
    check_same_currency(value, most)
    return _like(min(seconds), value, most) if seconds else min(to_number(value), to_number(most))


def times(left: Value, right: Value) -> Number:
    """A duration counts as its hours: 08:30 times 20 is 170."""
    for one, other in ((left, right), (right, left)):
        if isinstance(one, str) and (seconds := clock_seconds(one)) is not None:
            return arithmetic.divide(arithmetic.multiply(seconds, other), _HOUR)
    return arithmetic.multiply(left, right)


def times_24(left: Value, right: Value) -> Number:
    """Where the author has typed 24. Excel keeps a duration in days, so its users do that to get hours."""
    if any(isinstance(side, str) and clock_seconds(side) is not None for side in (left, right)):
        raise DataError(
            "A duration counts as its hours already, so multiplying it by 24 would give 24 times too much.",
            fix="Leave out the 24. If it is a rate, take the hours first: Time | hours, or in SQL hours(Time).",
        )
    return arithmetic.multiply(left, right)


def divided_by(left: Value, right: Value) -> Value:
    """A part of a duration is a duration. Dividing by one gives so much an hour, or how often it fits."""
    whole, part = clock_seconds(left), clock_seconds(right)
    if part is not None:
        return arithmetic.divide(arithmetic.multiply(left, _HOUR) if whole is None else whole, part)
    return arithmetic.divide(left, right) if whole is None else _like(arithmetic.divide(whole, right), left)


def hours(value: Value) -> Number:
    """08:30 is 8.5. A number is taken to be hours already."""
    seconds = clock_seconds(value)
    return to_number(value) if seconds is None else arithmetic.divide(seconds, _HOUR)


def duration(value: Value) -> str:
    """8.5 is 08:30."""
    return clock_text(arithmetic.multiply(hours(value), _HOUR))


def until(start: Value, end: Value) -> str:
    """From one time of day to the next, also over midnight; or from one date with a time to another."""
    if is_date(start) and is_date(end):
        return clock_text((wall_clock(end).astimezone() - wall_clock(start).astimezone()).total_seconds())
    are_digits = any(re.fullmatch(r"\d{3,4}", display(each)) for each in (start, end))
    first, last = (each if are_digits else _with_colon(each) for each in (start, end))
    span = -_time_of_day(first, _DAY) + _time_of_day(last, 2 * _DAY)
    if may_end_after_noon(first, last):
        raise DataError(
            f"From {first} until {last} could be {clock_text(span + _DAY / 2)} or {clock_text(span + _DAY)}.",
            fix=f"Write the end as {last} PM or {last} AM.",
        )
    return _like(span + _DAY * (span < 0), start, end)


def _with_colon(value: Value) -> Value:
    """9 and 8.30 are times. 8.50 and 8.25 may be decimals, and 0.3 a part of a day."""
    found = re.fullmatch(r"(0?[1-9]|1\d|2[0-4]|0$)(?:[.,]([0-4]0?|[0134]5|55))?", display(value).strip())
    return f"{found[1]}:{found[2] or '':0<2}" if found else value


def _time_of_day(value: Value, latest: int) -> int:
    """Also 0830. A sheet may hold the next morning as 30:00."""
    digits = re.fullmatch(r"(\d\d?)(\d\d)", "0000" if value == 0 else display(value))
    seconds = clock_seconds(f"{digits[1]}:{digits[2]}" if digits else value)
    if seconds is None or not 0 <= seconds <= (_DAY if digits else latest):
        raise DataError(f"A time of day is needed, but {describe(value)} is not one.", fix="Write it like 22:00.")
    return seconds


def _both_in_seconds(left: Value, right: Value) -> tuple[Number, Number] | None:
    """Where at least one is a duration. A number beside it is hours."""
    one, other = clock_seconds(left), clock_seconds(right)
    if (one is None and other is None) or unit_of(left) or unit_of(right):
        return None
    return (
        arithmetic.multiply(left, _HOUR) if one is None else one,
        arithmetic.multiply(right, _HOUR) if other is None else other,
    )


def _in_hours(value: Value, beside: Value, unit: TimeUnit | None) -> Value:
    """A day's work minus 10 is as likely to be a break as 10 hours. Minutes are whole, and typed in fives."""
    if clock_seconds(beside) is None or clock_seconds(value) is not None:
        return value
    if unit == "minutes":
        return arithmetic.divide(value, 60)
    size = abs(to_number(value))
    is_a_day = 0 < hours(beside) < 24
    if size % 1 or size <= 1 or (unit and not is_a_day):
        return value
    if (unit == "hours" and size <= 24) or (unit == "typed" and size <= 12 and size % 5):
        return value
    raise DataError(
        f"Beside {beside}, {describe(value)} could be hours or minutes.",
        fix="Write it like 10:00 or 00:10, or put a number of hours through the filter or SQL function duration. "
        "Divide minutes by 60 first.",
    )


def is_percent(value: Value) -> bool:
    return isinstance(value, str) and value.rstrip().endswith("%")


def _check_not_percent(left: Value, right: Value) -> None:
    """1 minus 10% is 0.9, but 200 minus 10% is hardly meant to be 199.9."""
    if is_percent(right) and not is_percent(left) and abs(to_number(left)) > 1:
        raise DataError(
            f"Beside {describe(left)}, {describe(right)} could be a share of it, or the number {to_number(right)}.",
            fix='For a share, multiply: amount | times: (1 | plus: "19%").',
        )


def _like(seconds: Number, *given: Value) -> str:
    return clock_text(seconds, with_seconds=any(str(each).count(":") == 2 for each in given))


def _later(day: date, days: int) -> date:
    try:
        if isinstance(day, datetime):
            return (wall_clock(day) + timedelta(days=days)).astimezone()
        return day + timedelta(days=days)
    except (OverflowError, ValueError, OSError) as error:
        raise DataError("The date is too far in the past or the future.", fix="Check the numbers.") from error


def _days_between(first: date, last: date) -> int:
    if isinstance(first, datetime) and isinstance(last, datetime):
        raise DataError(
            f"{describe(last)} and {describe(first)} both have a time, so their difference could be days or hours.",
            fix="For days, put each through the filter or SQL function date first. For hours, use until.",
        )
    return (local_day(last) - local_day(first)).days
