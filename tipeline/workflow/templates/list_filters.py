"""The filters on lists and rows. They compare by value, as conditions do. Liquid's own skip values of other types."""

from collections.abc import Callable, Hashable, Iterator
from typing import Any

from tipeline.sdk import DataError, Row, Value, display, no_such_column, to_list, to_table
from tipeline.sdk.by_meaning import equals_wanted, is_true
from tipeline.sdk.comparisons import item_keys
from tipeline.sdk.currency_columns import check_one_currency
from tipeline.sdk.likeness import strictness
from tipeline.sdk.row_checks import row_checks
from tipeline.sdk.same_text import only_alike
from tipeline.sdk.series import figures, in_order, natural, place_in, sort_keys, with_numerals
from tipeline.sdk.yes_no import marked_answers

_ANY: Any = object()


def _named(rows: Value, name: Value) -> tuple[list[Row], str]:
    table, column = to_table(rows), display(name)
    if table and not any(column in row for row in table):
        if (alike := only_alike(column, table[0])) is None:
            raise no_such_column(column, table[0])
        column = alike
    return table, column


def column_of(rows: Value, name: Value) -> list[Value]:
    table, column = _named(rows, name)
    return [row.get(column) for row in table]


def _map(rows: Value, name: Value) -> list[Value]:
    if checks := row_checks():
        checks.note_column(*_named(rows, name))
    return column_of(rows, name)


def _items(items: Value) -> list[Value]:
    return [] if items is None else [items] if isinstance(items, dict) else to_list(items)


def _cells(items: Value, column: Value) -> list[Value]:
    return to_list(items) if column is None else column_of(items, column)


def _sum(items: Value, column: Value = None) -> Value:
    if column is not None:
        check_one_currency(to_table(items), display(column))
    cells = _cells(items, column)
    total = figures(cells, place_in(display(column))).calculate("sum")  # What fails needs no question.
    if not (checks := row_checks()):
        return total
    counted = checks.cells_to_add(cells) if column is None else checks.rows_to_add(*_named(items, column))
    if len(counted) == len(cells):
        return total
    return figures(_cells(counted, column), place_in(display(column))).calculate("sum")


def _sort(items: Value, column: Value = None) -> list[Value]:
    items = _items(items)
    keys = sort_keys(_cells(items, column), place_in(display(column)), natural)
    return [items[at] for at in in_order(range(len(items)), keys)]


def _uniq(items: Value, column: Value = None) -> list[Value]:
    items = _items(items)
    firsts: dict[Hashable, Value] = {}
    for item, key in zip(items, *item_keys(_cells(items, column)), strict=True):
        firsts.setdefault(key, item)
    return list(firsts.values())


def _tested(rows: Value, column: Value, wanted: Value) -> Iterator[tuple[Value, bool]]:
    """Yields each row, and whether its cell equals `wanted` or, if no value is wanted, whether the cell is true."""
    rows = _items(rows)
    cells = column_of(rows, column)
    if wanted is _ANY:
        marked = marked_answers(cells)
        cells = [marked.get(cell, cell) if type(cell) is str else cell for cell in cells]
    for at, cell in enumerate(with_numerals(cells) if type(wanted) in (int, float) else cells):
        try:
            found = is_true(cell) if wanted is _ANY else equals_wanted(cell, wanted)
        except DataError as error:
            raise DataError(f"{place_in(display(column))(at)}: {error.message}", fix=error.fix) from error
        yield rows[at], found


def _all_tested(rows: Value, column: Value, wanted: Value) -> list[tuple[Value, bool]]:
    with strictness() as strict:
        tested = list(_tested(rows, column, wanted))
    if rivals := strict.rivals():
        raise DataError(
            f"The column “{display(column)}” has both {rivals[0]} and {rivals[-1]}, which may or may not be the same.",
            fix="Use the step “Filter rows”, which asks.",
        )
    if isinstance(wanted, str) and tested and (checks := row_checks()):
        meant = checks.meant_by(*_named(_items(rows), column), str(wanted))
        return [(row, found or at in meant) for at, (row, found) in enumerate(tested)]
    return tested


def _where(rows: Value, column: Value, wanted: Value = _ANY) -> list[Value]:
    return [row for row, found in _all_tested(rows, column, wanted) if found]


def _reject(rows: Value, column: Value, wanted: Value = _ANY) -> list[Value]:
    return [row for row, found in _all_tested(rows, column, wanted) if not found]


def _find(rows: Value, column: Value, wanted: Value = _ANY) -> Value:
    at = _find_index(rows, column, wanted)
    return None if at is None else _items(rows)[at]


def _find_index(rows: Value, column: Value, wanted: Value = _ANY) -> int | None:
    """Returns the first matching row's index. An exact match wins, since the keys 101 and 0101 may both exist."""
    if type(wanted) in (str, int) and wanted in (cells := column_of(_items(rows), column)):
        return cells.index(wanted)
    return next((at for at, (_, found) in enumerate(_tested(rows, column, wanted)) if found), None)


def _has(rows: Value, column: Value, wanted: Value = _ANY) -> bool:
    return _find_index(rows, column, wanted) is not None


LIST_FILTERS: dict[str, Callable[..., Any]] = {
    "map": _map,
    "sum": _sum,
    "sort": _sort,
    "sort_natural": _sort,
    "uniq": _uniq,
    "where": _where,
    "reject": _reject,
    "find": _find,
    "find_index": _find_index,
    "has": _has,
}
