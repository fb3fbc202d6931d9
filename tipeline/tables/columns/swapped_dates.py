"""A few dates that were typed month first in a list that has the day first, or the other way round."""

from collections.abc import Sequence
from datetime import date

from tipeline.sdk import Value
from tipeline.tables.columns.date_columns import spelled
from tipeline.tables.columns.text_column import TextColumn
from tipeline.tables.common import dates
from tipeline.tables.common.questions import Asker

_NEAR_DAYS, _FAR_DAYS, _LONGEST_PERIOD = 7, 21, 92
_FEWEST_OTHERS = 3


class SwappedDates:
    """For the columns of one table, from left to right."""

    def __init__(self, ask: Asker) -> None:
        self._ask = ask
        self._rows: set[int] = set()
        """Where one date was the other way round, the row's other dates may be too."""

    def settled(self, column: TextColumn, days: Sequence[Value]) -> Sequence[Value]:
        """`days` has what each of the column's texts means in the file's order."""
        read = {text: day for text, day in zip(column.texts, days, strict=True) if isinstance(day, date)}
        others = {text: other for text, day in read.items() if (other := _other_reading(text, day))}
        if not others:
            return days
        cells = zip(column.body, column.cells, strict=True)
        beside = {column.spellings[cell] for at, cell in cells if at in self._rows and type(cell) is str}
        for text in dict.fromkeys([*_far_off(column, read, others), *sorted(beside & others.keys())]):
            message = f"{column.where(text)} may have its day and month the other way round. Which day is meant?"
            choices = {"swap": spelled(others[text]), "keep": spelled(read[text])}
            if self._ask(f"day of {text}", message, choices, rows := column.rows_with(text)) == "swap":
                read[text] = others[text]
                self._rows.update(rows)
        return [read.get(text, day) for text, day in zip(column.texts, days, strict=True)]


def _other_reading(text: str, day: date) -> date | None:
    if day.day > 12 or day.day == day.month or dates.uses_points(text):
        return None
    readings = (dates.parse(text, order, expected=True) for order in dates.ORDERS)
    is_either_way = len({(each.day, each.month) for each in readings if each}) > 1
    return day.replace(month=day.day, day=day.month) if is_either_way else None


def _far_off(column: TextColumn, read: dict[str, date], others: dict[str, date]) -> list[str]:
    """The texts that lie far outside the short period of all other dates, and inside it when they are swapped."""
    real = [cell.toordinal() for cell in column.cells if isinstance(cell, date)]
    sure = real + [day.toordinal() for text, day in read.items() if text not in others]
    if not sure:
        return []

    def distance(day: date, period: tuple[int, int]) -> int:
        return max(period[0] - day.toordinal(), day.toordinal() - period[1])

    period = min(sure), max(sure)
    suspects = {
        text
        for text, other in others.items()
        if distance(read[text], period) >= _FAR_DAYS and distance(other, period) < distance(read[text], period)
    }
    rest = real + [day.toordinal() for text, day in read.items() if text not in suspects]
    period = min(rest), max(rest)
    if period[1] - period[0] > _LONGEST_PERIOD or len(set(rest)) < max(_FEWEST_OTHERS, 2 * len(suspects)):
        return []
    if any(distance(others[text], period) > _NEAR_DAYS for text in suspects):
        return []  # The list does reach that far.
    return sorted(text for text in suspects if distance(read[text], period) >= _FAR_DAYS)
