"""How a template, or a step that is given only a list, asks what the table steps ask.

A cell does not know its column. A run does, since it holds the tables. Outside a run's steps there are no checks.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol

from tipeline.sdk.values import Row, Value


class RowChecks(Protocol):
    @property
    def writes_mail(self) -> bool:
        """Whether the current step makes the text of a mail."""

    def note_column(self, rows: list[Row], name: str) -> None:
        """A list of that column's cells has been made, and may be added up."""

    def rows_to_add(self, rows: list[Row], name: str, *, is_sum: bool = True) -> list[Row]:
        """This gives the rows that count. It asks about pasted rows and, for a sum, about forgotten figures."""

    def cells_to_add(self, cells: list[Value], *, is_sum: bool = True) -> list[Value]:
        """As `rows_to_add`, for a list that may be a column of a table. It asks about mixed currencies too."""

    def meant_by(self, rows: list[Row], name: str, sought: str) -> set[int]:
        """This gives the places of the rows that spell the sought text in another way. It asks about each way."""

    def marked_answer(self, row: Row, name: str) -> Value:
        """This gives the row's text as what its column shows it to be. See `yes_no.marked_answers`."""

    def confirm_product(
        self, factors: Sequence[tuple[str, Value]], constants: Collection[float], rows: Sequence[Value]
    ) -> None:
        """Named values from these rows, and typed numbers, are multiplied. It asks about miles times a rate per km."""

    def confirm_percentages(self, factors: Sequence[tuple[str, Value]]) -> None:
        """These named values are divided by 100. It asks about one that had a % sign."""

    def confirm_hole(self, row: Row, name: str) -> None:
        """A mail prints this empty cell. It asks if the other rows have a value there."""


_current: ContextVar[Callable[[], RowChecks | None]] = ContextVar("row_checks", default=lambda: None)


def row_checks() -> RowChecks | None:
    return _current.get()()


@contextmanager
def checking_rows(checks: Callable[[], RowChecks | None]) -> Iterator[None]:
    token = _current.set(checks)
    try:
        yield
    finally:
        _current.reset(token)
