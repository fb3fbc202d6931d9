"""The everyday kinds of cron expression, which can be picked from lists and said in a few words."""

import re
from dataclasses import dataclass
from datetime import time
from typing import Self

from tipeline.workflow.problems import UserError

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip
LAST = -1

_NUMBERS = r"\d+(?:,\d+)*"
_ROUTINE = re.compile(
    rf"({_NUMBERS}) ({_NUMBERS}) (\*|L|{_NUMBERS}) (\*|{_NUMBERS}) (\*|L[0-7]|[0-7]#[1-5]|[0-7,-]+)", re.IGNORECASE
)


@dataclass(frozen=True)
class Routine:
    """The times and days of a simple cron expression. An empty tuple means any day or month."""

    times: tuple[time, ...]
    weekdays: tuple[int, ...] = ()
    """Monday is 0."""
    days: tuple[int, ...] = ()
    """Days of the month, or `(LAST,)` for the last day."""
    months: tuple[int, ...] = ()
    week: int | None = None
    """Only the Nth, or LAST, such weekday of the month."""

    @classmethod
    def of(cls, cron: str) -> Self | None:
        if not (match := _ROUTINE.fullmatch(cron)):
            return None
        minutes, hours, days, months, weekdays = (field.strip("*").upper() for field in match.groups())
        if days and weekdays:
            return None
        week = LAST if weekdays.startswith("L") else int(weekdays[-1]) if "#" in weekdays else None
        numbers: set[int] = set()
        for part in filter(None, weekdays.removeprefix("L").partition("#")[0].split(",")):
            first, _, last = part.partition("-")
            if last and int(first) >= int(last):
                return None
            numbers.update(range(int(first), int(last or first) + 1))
        return cls(
            tuple(time(hour, minute) for hour in _numbers(hours) for minute in _numbers(minutes)),
            tuple(sorted({(number - 1) % 7 for number in numbers})),
            (LAST,) if days == "L" else _numbers(days),
            _numbers(months),
            week,
        )

    @property
    def cron(self) -> str:
        minutes, hours = {at.minute for at in self.times}, {at.hour for at in self.times}
        if len(minutes) * len(hours) != len(set(self.times)):
            raise UserError("The times of one schedule need the same minutes. Add a second schedule for the others.")
        return f"{_field(minutes)} {_field(hours)} {self.day_fields}"

    @property
    def day_fields(self) -> str:
        weekdays = "1-5" if self.weekdays == (0, 1, 2, 3, 4) else _field({(day + 1) % 7 for day in self.weekdays})
        if self.week:
            weekdays = f"L{weekdays}" if self.week == LAST else f"{weekdays}#{self.week}"
        return f"{'L' if self.days == (LAST,) else _field(set(self.days))} {_field(set(self.months))} {weekdays}"


def _numbers(field: str) -> tuple[int, ...]:
    return tuple(sorted({int(number) for number in field.split(",") if number}))


def _field(numbers: set[int]) -> str:
    return ",".join(map(str, sorted(numbers))) or "*"
