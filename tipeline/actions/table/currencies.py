"""The currency of the amounts in a table: as they were read, or in another column."""

from collections.abc import Sequence
from typing import Annotated, Literal, TypeAlias, cast

from tipeline.sdk import Choice, Context, Field, Question, Row, Value, currency_columns, display
from tipeline.sdk.currencies import UNITS, Unit, currency_of, with_unit, without_unit
from tipeline.sdk.currency_columns import currencies_in, is_in_own_currency
from tipeline.sdk.shared_help import with_help
from tipeline.tables.common.grid import listed
from tipeline.tables.common.names import columns_named, find_column, match_keys
from tipeline.tables.common.unit_columns import unit_column, units_in
from tipeline.tables.layout.groups import GROUP

Currencies: TypeAlias = Annotated[Literal["ask", "separate", "ignore"], Field(advanced=True)]

currencies_help = with_help(
    currencies="Where a column shows that a total would mix currencies or units: keep them separate, or ignore that."
)


class _KeepingCurrencies:
    def __init__(self, run: Context) -> None:
        self._run = run

    def __getattr__(self, name: str) -> Value:
        return getattr(self._run, name)

    def note_amounts(self, sign: str, column: list[Value]) -> None:
        self._run.note_amounts(sign, column)
        column[:] = with_unit(column, Unit(sign))


def keeping_currencies(run: Context) -> Context:
    """For the reader, which tells it of each column in one currency before it makes the rows."""
    return cast(Context, _KeepingCurrencies(run))


def with_currency_column(rows: list[Row]) -> list[Row]:
    """Where one column has amounts in several currencies. No file that they are written to would show that."""
    if not UNITS.entries or not rows or currency_column(rows) or find_column("Currency", rows[0]):
        return rows
    for name in rows[0]:
        found = [unit.currency if (unit := UNITS.get(row[name])) and unit.factor == 1 else None for row in rows]
        if len(set(found) - {None}) > 1:
            return [row | {"Currency": currency} for row, currency in zip(rows, found, strict=True)]
    return rows


def grouping(
    run: Context, rows: list[Row], by: list[str], amounts: Sequence[str], currencies: str
) -> tuple[list[Row], list[str]]:
    """The rows, and the columns to group by: `by`, and the currency if the totals would otherwise mix several."""
    by = by + _unit_to_group_by(run, rows, by, amounts, currencies)
    amount = next(filter(is_in_own_currency, columns_named(amounts, rows)), None)
    column = currency_column(rows) if amount and currencies != "ignore" else None
    if column in columns_named(by, rows):
        return rows, by
    if column and currencies == "ask" and (mixed := _mixed_group(rows, by, currencies_in(rows, column))):
        message = f"The total of “{amount}” would add up {listed(list(mixed))}, as the column “{column}” shows."
        labels = {"separate": "Give each currency its own total", "ignore": "Add them up all the same"}
        choices = [Choice(key, label, {"currencies": key}) for key, label in labels.items()]
        currencies = run.ask(Question("currencies", message, choices, list(mixed.values())[:10]))
    if currencies == "ignore" and UNITS.entries:
        rows = [{name: without_unit(cell) for name, cell in row.items()} for row in rows]
    return rows, [*by, column] if column and currencies == "separate" else by


def _unit_to_group_by(run: Context, rows: list[Row], by: list[str], amounts: Sequence[str], rule: str) -> list[str]:
    """A column such as Unit, if a total of quantities would otherwise add miles to kilometres."""
    found = ((name, column) for name in columns_named(amounts, rows) if (column := unit_column(rows, name)))
    quantity, column = next(found, ("", ""))
    if not column or rule == "ignore" or column in columns_named(by, rows):
        return []
    if not (mixed := _mixed_group(rows, by, units_in(rows, column))):
        return []
    if rule == "ask":
        names = listed([display(row[column]) for row in mixed.values()])
        labels = {"separate": "Give each unit its own total", "ignore": "Add them up all the same"}
        choices = [Choice(key, label, {"currencies": key}) for key, label in labels.items()]
        message = f"The total of “{quantity}” would add up {names}, as the column “{column}” shows."
        rule = run.ask(Question("units", message, choices, list(mixed.values())[:10]))
    return [column] if rule == "separate" else []


def _mixed_group(rows: list[Row], by: Sequence[str], currencies: Sequence[str]) -> dict[str, Row] | None:
    """Of the first group that has several currencies or units, the first row in each."""
    firsts: dict[object, dict[str, Row]] = {}
    keys = match_keys(rows, columns_named(by, rows))
    for key, currency, row in zip(keys, currencies, rows, strict=True):
        if currency:
            firsts.setdefault(key, {}).setdefault(currency, row)
    return next((group for group in firsts.values() if len(group) > 1), None)


def currency_column(rows: list[Row]) -> str | None:
    """Also the one for sections such as "EUR account"."""
    titles = (name for row in rows[:1] for name in row if name.rstrip(" 0123456789") == GROUP)
    named = (name for name in titles if any(map(currency_of, {display(row.get(name)) for row in rows})))
    return currency_columns.currency_column(rows) or next(named, None)
