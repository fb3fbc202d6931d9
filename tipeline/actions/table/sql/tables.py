"""The tables of a query: how their values go into SQLite and come back, and where a value stands."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import date, datetime
from typing import TYPE_CHECKING

from tipeline.actions._shared.decoding import guessed
from tipeline.actions.table.sql.cells import folded
from tipeline.actions.table.sql.spelling import names_in, quoted
from tipeline.sdk import Row, Value, arithmetic, periods, to_json, to_text
from tipeline.sdk.currencies import without_unit
from tipeline.sdk.date_texts import settled_dates
from tipeline.sdk.number_parser import whole_if_possible
from tipeline.sdk.series import are_positions, is_blank, is_date, is_word, wall_clock, with_numerals
from tipeline.sdk.values import Numeral, as_decimal
from tipeline.tables.common.row_questions import origin_of

if TYPE_CHECKING:
    import sqlite3

# SQLite reports this type for the column itself, but not for a sum of it. "BLOB" keeps it from converting any value.
_YES_OR_NO = "TIPELINE_YES_OR_NO_BLOB"
_ON_WHOLE_ROWS = {"distinct", "union", "except", "intersect", "natural"}
DAY = re.compile(r"\d{4}-\d\d-\d\d")


class Tables:
    def __init__(self, tables: dict[str, list[Row]], sql: str, columns: dict[str, list[str]]) -> None:
        self._tables, self._sql = tables, sql
        # SQLite has no table without columns.
        self.columns = {name: names or [f"_{name}"] for name, names in columns.items()}
        self.keyed: set[str] = set()
        """The columns that are matched through `_key`, and need an index for that."""
        self.matched: set[str] = set()
        """The columns on either side of an =."""
        self._is_collated = False
        self._periods: dict[tuple[str, str], dict[str, str | None]] = {}
        self._originals: dict[Value, Value] = {}
        self._kinds: dict[str, set[type]] = {}
        self._numerals: dict[str, dict[str, str]] = {}

    def _named(self, names: Collection[str] | None) -> Iterator[tuple[str, str]]:
        """Tables and their columns. Here and below, names are in small letters, and stand for all tables."""
        for table, columns in self.columns.items():
            yield from ((table, column) for column in columns if names is None or column.lower() in names)

    def cells(self, name: str) -> list[Value]:
        return [row.get(column) for table, column in self._named({name}) for row in self._tables[table]]

    def kinds(self, name: str) -> set[type]:
        if name not in self._kinds:
            self._kinds[name] = set(map(type, self.cells(name)))
        return self._kinds[name]

    def has_dates(self, name: str) -> bool:
        return bool(self.kinds(name) & {str, date, datetime}) and any(map(is_date, self.cells(name)))

    def has_only_days(self, name: str) -> bool:
        """In one of the tables."""
        kinds = ({type(row.get(column)) for row in self._tables[table]} for table, column in self._named({name}))
        return any(found - {type(None)} == {date} for found in kinds)

    def is_empty(self, name: str) -> bool:
        """Whether it is a column, and has no value in any row."""
        return bool(kinds := self.kinds(name)) and kinds <= {str, type(None)} and all(map(is_blank, self.cells(name)))

    def in_its_column(self, text: str, names: Collection[str]) -> str:
        """A text such as 2.500 or 01/02/2026 with what its column says of it."""
        for name in names:
            if name not in self._numerals:
                cells = self.cells(name)
                self._numerals[name] = {cell: cell for cell in with_numerals(cells) if type(cell) is Numeral}
                self._numerals[name] |= {cell: str(day) for cell, day in settled_dates(cells).items()}
            if text in self._numerals[name]:
                return self._numerals[name][text]
        if text[-4:-3] == "." and f"'{text}'" in self._sql:
            text = as_decimal(text)
        return text

    def period_key(self, text: str, names: Collection[str]) -> str | None:
        """As its column has it: May is no month among names."""
        if not (alone := periods.period_key(text)):
            return None
        for place in [*self._named(names), *self._named(None)]:
            if place not in self._periods:
                texts = dict.fromkeys(cell for row in self._tables[place[0]] if type(cell := row.get(place[1])) is str)
                keys = periods.keys_of(texts) or periods.keys_of(text for text in texts if not is_word(text))
                self._periods[place] = texts | keys
            if text in self._periods[place]:
                return self._periods[place][text]
        return alone

    def has_positions(self, name: str) -> bool:
        return self.kinds(name) <= {str, type(None)} and are_positions(set(filter(None, self.cells(name))))

    def place_of(self, value: Value, names: Collection[str]) -> str:
        """Where a stored value stands in the named columns; a text also in any other. Empty if it was calculated."""
        is_from_a_cell = isinstance(value, str) and f"'{value}'" not in self._sql
        for table, column in [*self._named(names), *self._named(None if is_from_a_cell else ())]:
            rows = [at for at, row in enumerate(self._tables[table], 1) if self.stored(row.get(column)) == value]
            if rows:
                others = f" (also {', '.join(map(str, rows[1:6]))}{' and more' * (len(rows) > 6)})" * (len(rows) > 1)
                origin = origin_of(self._tables[table][rows[0] - 1])
                return f"Row {rows[0]}{others}{f' of {table}' * (len(self._tables) > 1)}{origin}, column “{column}”"
        return ""

    def column_of(self, text: str, names: Collection[str]) -> str:
        """This gives the column that holds a text. The named columns are searched first."""
        places = [*self._named(names), *self._named(None)]
        return next((name for table, name in places if any(row.get(name) == text for row in self._tables[table])), "")

    def create(self, database: "sqlite3.Connection") -> None:
        import sqlite3

        sqlite3.register_converter(_YES_OR_NO, _to_yes_or_no)
        texts = self._texts()
        # Where no two texts differ only in case or spaces, SQLite's quick = is right.
        self._is_collated = len(set(map(folded, texts))) < len(texts)
        collation = " COLLATE NOCASE" * self._is_collated
        for table, columns in self.columns.items():
            declared = (f"{quoted(name)} {_YES_OR_NO * self._is_yes_or_no(table, name)}{collation}" for name in columns)
            database.execute(f"CREATE TABLE {quoted(table)} ({', '.join(declared)})")

    def _texts(self) -> set[str]:
        """Those that the query may match."""
        names = names_in(self._sql)
        columns = self._named(None if names & _ON_WHOLE_ROWS else names)
        return {cell for table, name in columns for row in self._tables[table] if type(cell := row.get(name)) is str}

    def _is_yes_or_no(self, table: str, column: str) -> bool:
        rows = self._tables[table]
        first = next((cell for row in rows if (cell := row.get(column)) not in (None, "")), None)
        return type(first) is bool and not any(type(row.get(column)) in (int, float) for row in rows)

    def fill(self, database: "sqlite3.Connection") -> None:
        for table, columns in self.columns.items():
            records = (list(map(self.stored, map(row.get, columns))) for row in self._tables[table])
            database.executemany(f"INSERT INTO {quoted(table)} VALUES ({', '.join('?' * len(columns))})", records)
        for number, (table, column) in enumerate(self._named(self.keyed)):
            database.execute(f"CREATE INDEX _index{number} ON {quoted(table)} (_key({quoted(column)}))")

    def index(self, database: "sqlite3.Connection", sql: str) -> None:
        """The indexes that SQLite 3.40 makes by itself miss equal texts of different lengths, as 'Ann ' is."""
        if not self.matched or not (self._is_collated or "NOCASE" in sql):
            return
        if any(len(text.encode()) != len(folded(text).encode()) for text in self._texts()):
            database.execute("PRAGMA automatic_index = OFF")
            for number, (table, column) in enumerate(self._named(self.matched)):
                for kind in ("NOCASE", "BINARY"):
                    database.execute(
                        f"CREATE INDEX _{kind}{number} ON {quoted(table)} ({quoted(column)} COLLATE {kind})"
                    )

    def stored(self, value: Value) -> Value:
        """SQLite has no dates, lists or very large integers. They go in as text, and come back as what they were."""
        if value is None or (isinstance(value, int) and abs(value) < 2**63):
            return value
        if isinstance(value, str):
            if value[4:5] == "-":
                self._originals.setdefault(value, value)
            return value
        if isinstance(value, float):
            stored: Value = whole_if_possible(value)
        elif isinstance(value, date):
            stored = wall_clock(value).isoformat(" ") if isinstance(value, datetime) else value.isoformat()
        else:
            stored = to_json(value) if isinstance(value, list | dict) else to_text(value)
        self._originals[stored] = without_unit(value)  # It comes back for every equal number.
        return stored

    def restored(self, cell: Value) -> Value:
        if cell is None or isinstance(cell, int):
            return cell
        if cell in self._originals:
            return self._originals[cell]
        if isinstance(cell, float):  # To 15 digits, as a spreadsheet shows it.
            return arithmetic.from_exact(arithmetic.exact(float(f"{cell:.15g}")))
        if isinstance(cell, bytes):
            return cell.hex()
        if DAY.fullmatch(cell):
            with suppress(ValueError):
                return date.fromisoformat(cell)
        return cell


def _to_yes_or_no(stored: bytes) -> Value:
    return stored == b"1" if stored in (b"0", b"1") else guessed(stored.decode())
