"""SQL over tables, in a database that exists only during the step."""

import re
from contextlib import closing
from datetime import date, datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated

from tipeline.actions._tabular.limits import MAX_CELLS
from tipeline.actions._tabular.names import columns_of
from tipeline.sdk import (
    Context,
    DataError,
    Effect,
    Field,
    Row,
    Sql,
    Table,
    Value,
    action,
    arithmetic,
    choices_hint,
    is_empty,
    to_json,
    to_text,
)

if TYPE_CHECKING:
    import sqlite3

_MOST_TEXT_BYTES = 10_000_000
_QUOTED = re.compile(r"""'[^']*'|--.*|/\*[\s\S]*?\*/|\[[^\]]*\]|`[^`]*`|"((?:[^"]|"")*)\"""")


# READS, since SQL can ask for the time and for random numbers.
@action(Effect.READS, title="Query tables with SQL", sentence="Query tables with {sql}", result="rows",
        keywords="select sqlite join where group")  # fmt: skip
def query(
    run: Context,
    sql: Annotated[Sql, Field(label="SQL")],
    rows: Table | None = None,
    tables: dict[str, Table] | None = None,
    bindings: list[Value] | None = None,
) -> list[Row]:
    """Gives the result of a SELECT in SQLite's dialect. Dates are compared as text such as '2026-03-31'.

    Args:
        sql: Such as SELECT Region, SUM(Amount) AS Total FROM rows GROUP BY Region.
        rows: A table, which the query calls `rows`.
        tables: More tables, each under the name that the query calls it.
        bindings: The values for the question marks in the query.
    """
    import sqlite3

    tables = ({} if rows is None else {"rows": rows}) | (tables or {})
    allowed = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
    values = _Values()
    with closing(sqlite3.connect(":memory:")) as database:
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MOST_TEXT_BYTES)
        database.create_window_function("sum", 1, _Sum)
        database.create_window_function("avg", 1, _Average)
        try:
            for name, table in tables.items():
                _load(database, name, table, values, sql)
            database.set_authorizer(lambda what, *_: sqlite3.SQLITE_OK if what in allowed else sqlite3.SQLITE_DENY)
            database.set_progress_handler(run.check, 100_000)  # What it raises interrupts the query.
            cursor = database.execute(_strictly_quoted(sql), list(map(values.stored, bindings or ())))
            names = [column[0] for column in cursor.description or ()]
            records = cursor.fetchmany(MAX_CELLS // 10 + 1)
        except sqlite3.Error as error:
            run.check()
            raise _failure(str(error), tables) from error
    if len(records) > MAX_CELLS // 10:
        raise DataError(f"The query gives more than {MAX_CELLS // 10:,} rows.", fix="Check its joins, or add a LIMIT.")
    if repeated := [name for name in set(names) if names.count(name) > 1]:
        raise DataError(f"The query gives two columns named “{repeated[0]}”.", fix="Name one of them with AS.")
    switches = _switches(tables)
    return [
        {
            name: bool(cell) if name in switches and cell in (0, 1) else values.restored(cell)
            for name, cell in zip(names, record, strict=True)
        }
        for record in records
    ]


class _Values:
    """SQLite has no dates, lists or very large integers. They go in as text, and come back as what they were."""

    def __init__(self) -> None:
        self._originals: dict[Value, Value] = {}

    def stored(self, value: Value) -> Value:
        if value is None or isinstance(value, str) or (isinstance(value, int) and abs(value) < 2**63):
            return value
        if isinstance(value, float):
            stored: Value = value
        elif isinstance(value, date):
            stored = value.isoformat(" ") if isinstance(value, datetime) else value.isoformat()
        else:
            stored = to_json(value) if isinstance(value, list | dict) else to_text(value)
        self._originals[stored] = value
        return stored

    def restored(self, cell: Value) -> Value:
        if type(cell) is not int and cell in self._originals:
            return self._originals[cell]
        if isinstance(cell, float):  # To 15 digits, as a spreadsheet shows it: 0.1 + 0.2 is 0.3.
            return arithmetic.from_exact(arithmetic.exact(f"{cell:.15g}"))
        return cell.hex() if isinstance(cell, bytes) else cell


class _Sum:
    """SQLite's own SUM counts the text "n/a" as 0 and "12,50" as 12, and adds up the errors of binary fractions."""

    def __init__(self) -> None:
        self._total, self._count = Decimal(0), 0

    def step(self, cell: Value, sign: int = 1) -> None:
        if not is_empty(cell):
            self._total += sign * arithmetic.exact(cell)
            self._count += sign

    def inverse(self, cell: Value) -> None:
        self.step(cell, -1)

    def value(self) -> Value:
        return float(self._total) if self._count else None

    def finalize(self) -> Value:
        return self.value()


class _Average(_Sum):
    def value(self) -> Value:
        return float(self._total / self._count) if self._count else None


def _load(database: "sqlite3.Connection", name: str, rows: list[Row], values: _Values, sql: str) -> None:
    # A table without rows has no columns either, so it is given every name that the query mentions.
    names = columns_of(rows) or list({word.casefold(): word for word in _names_in(sql)}.values())
    database.execute(f"CREATE TABLE {_quoted(name)} ({', '.join(map(_quoted, names))})")
    records = (list(map(values.stored, map(row.get, names))) for row in rows)
    database.executemany(f"INSERT INTO {_quoted(name)} VALUES ({', '.join('?' * len(names))})", records)


def _names_in(sql: str) -> list[str]:
    return ["".join(parts) for parts in re.findall(r'"([^"]+)"|\[([^\]]+)\]|`([^`]+)`|(\w+)', sql)]


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def _strictly_quoted(sql: str) -> str:
    """SQLite takes a misspelt "name" in double quotes for a text, but not one in backticks."""
    return _QUOTED.sub(lambda found: found[0] if found[1] is None else _quoted(found[1].replace('""', '"')), sql)


def _switches(tables: dict[str, list[Row]]) -> set[str]:
    return {name for rows in tables.values() for row in rows[:100] for name, cell in row.items() if type(cell) is bool}


def _failure(message: str, tables: dict[str, list[Row]]) -> DataError:
    problem, _, name = message.partition(": ")
    if problem == "no such column":
        hint = choices_hint(name, columns_of([row for rows in tables.values() for row in rows]))
        return DataError(f"There is no column “{name}”. {hint}", fix="Correct the name. Text goes in 'single quotes'.")
    if problem == "no such table":
        return DataError(f"There is no table “{name}”. {choices_hint(name, tables)}", fix="Correct the name.")
    if message.startswith("user-defined aggregate"):
        return DataError("SUM or AVG met a value that is not a number.", fix="Correct it, or leave it out with WHERE.")
    if "authoriz" in message:
        return DataError("The query may only read the tables.", fix="Use a single SELECT.")
    return DataError(f"The query failed: {message}.", fix="Correct the SQL.")
