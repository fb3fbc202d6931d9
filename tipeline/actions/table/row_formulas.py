"""Working out a condition or a value for each row."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from tipeline.actions.table.fields import in_row
from tipeline.sdk import Context, Row, StepError, Value, describe
from tipeline.sdk.number_parser import looks_like_number
from tipeline.sdk.series import is_date, with_numerals
from tipeline.sdk.strays import StrayDate, StrayFigure, among_dates, among_figures
from tipeline.sdk.values import Numeral
from tipeline.sdk.yes_no import Initial, ShortNo, StrayAnswer, is_answer, marked_answers
from tipeline.tables.common.remarks import note_use, remark_columns
from tipeline.tables.common.words import subject_of

_SAMPLE = 100


def for_each_row(run: Context, rows: list[Row], evaluate: Callable[[Mapping[str, Value]], Value]) -> Iterator[Value]:
    _note_used_remarks(run, rows, evaluate)
    numerals = _numerals(rows)
    for at, cells in _strays(rows).items():
        numerals[at] = numerals.get(at, {}) | cells
    for at, row in enumerate(rows):
        if at % 1000 == 999:
            run.check()
        if at in numerals:
            row = row | numerals[at]
        try:
            result = evaluate({"row": row})
        except StepError as error:
            in_row(error, at + 1, _column_at_fault(row, evaluate, error))
            raise
        yield _plain_text(result) if at in numerals else result


def _note_used_remarks(run: Context, rows: list[Row], evaluate: Callable[[Mapping[str, Value]], Value]) -> None:
    for name in remark_columns(rows):
        if remarked := next((row for row in rows if row.get(name)), None):
            with suppress(StepError):
                evaluate({"row": (watched := _WatchedRow(remarked))})
            if name in watched.read:
                note_use(run, name)


def _numerals(rows: list[Row]) -> dict[int, Row]:
    """For a row's place, its texts such as 2.500, which only their column can settle."""
    sample = rows[:: len(rows) // _SAMPLE + 1]
    names = {name for row in sample for name, cell in row.items() if isinstance(cell, str) and looks_like_number(cell)}
    found: dict[int, Row] = {}
    for name in names:
        for at, cell in enumerate(with_numerals([row.get(name) for row in rows])):
            if type(cell) is Numeral:
                found.setdefault(at, {})[name] = cell
    return found


def _strays(rows: list[Row]) -> dict[int, Row]:
    """For a row's place, its texts that stand among dates, figures, or yes and no."""
    sample = rows[:: len(rows) // _SAMPLE + 1]
    dated = {name for row in sample for name, cell in row.items() if is_date(cell)}
    figures = {name for name in (rows[0] if rows else ()) if subject_of(name) in ("money", "measure", "count")}
    found: dict[int, Row] = {}
    for name in dated | figures:
        cells = [row.get(name) for row in rows]
        if str not in set(map(type, cells)):
            continue
        strays, kind = (among_dates(cells), StrayDate) if name in dated else (among_figures(cells), StrayFigure)
        for at, cell in enumerate(cells if strays else ()):
            if type(cell) is str and cell in strays:
                found.setdefault(at, {})[name] = kind(cell)
    for name in {name for row in sample for name, cell in row.items() if is_answer(cell)} - dated:
        marked = marked_answers(row.get(name) for row in rows)
        for at, row in enumerate(rows if marked else ()):
            if type(cell := row.get(name)) is str and cell in marked:
                found.setdefault(at, {}).setdefault(name, marked[cell])
    return found


def _plain_text(value: Value) -> Value:
    if isinstance(value, dict):
        return {name: _plain_text(part) for name, part in value.items()}
    if isinstance(value, list):
        return [_plain_text(part) for part in value]
    return str(value) if type(value) in (Numeral, StrayDate, StrayFigure, StrayAnswer, ShortNo, Initial) else value


class _WatchedRow(dict[str, Value]):
    def __init__(self, row: Row) -> None:
        super().__init__(row)
        self.read: list[str] = []

    def __getitem__(self, name: str) -> Value:
        cell = super().__getitem__(name)
        self.read.append(name)
        return cell


def _column_at_fault(row: Row, evaluate: Callable[[Mapping[str, Value]], Value], error: StepError) -> str:
    """The last column that the formula reads whose value the error names."""
    watched, message = _WatchedRow(row), error.message.casefold()
    with suppress(StepError):
        evaluate({"row": watched})
    return next((name for name in reversed(watched.read) if describe(row[name]).casefold() in message), "")
