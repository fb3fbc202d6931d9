"""The base class of the database drivers. A connection auto-commits, except from `begin` to a commit or rollback."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from datetime import datetime
from decimal import Decimal
from types import ModuleType
from typing import Any, ClassVar

from tipeline.connectors.database.statements import Statement
from tipeline.connectors.database.target import Target
from tipeline.connectors.optional_dependencies import optional_package
from tipeline.connectors.servers import reason
from tipeline.sdk import Context, Value, to_json
from tipeline.sdk.currencies import without_unit

Result = tuple[list[str], Iterable[Sequence[Any]]]
"""The names of the columns, and the rows."""


class Driver(ABC):
    module_name: ClassVar[str]
    extra = ""
    quotes = '""'
    begin_reading = "START TRANSACTION READ ONLY"
    begin_writing = "START TRANSACTION"

    def __init__(self, run: Context, target: Target, *, create: bool = False) -> None:
        self.target = target
        self.native = self._connect(run, self.module(), create)

    @classmethod
    def module(cls) -> ModuleType:
        return optional_package(cls.module_name, extra=cls.extra)

    @abstractmethod
    def _connect(self, run: Context, module: Any, create: bool) -> Any: ...

    @abstractmethod
    def limit_time(self, seconds: float) -> None: ...

    @abstractmethod
    def is_lost(self, error: Exception) -> bool: ...

    def command(self, sql: str) -> None:
        with closing(self.native.cursor()) as cursor:
            cursor.execute(sql)

    def begin(self, *, reading: bool) -> None:
        self.command(self.begin_reading if reading else self.begin_writing)

    def commit(self) -> None:
        self.command("COMMIT")

    def roll_back(self) -> bool:
        """Returns False if some changes could not be rolled back."""
        self.command("ROLLBACK")
        return True

    def results(self, statement: Statement, values: Sequence[Value], *, reading: bool) -> Generator[Result]:
        """Runs the statement and yields its result sets, of which a procedure or a batch can have several.

        The statement has succeeded only once the last result set has been read.
        """
        with closing(self.native.cursor()) as cursor:
            self.execute(cursor, statement, values)
            while True:
                if cursor.description:
                    yield [column[0] for column in cursor.description], self.rows(cursor)
                if not self.next_result(cursor):
                    return

    def carry_out(self, statement: Statement, values: Sequence[Value]) -> None:
        """Runs SQL and discards its result sets. All are fetched, since the SQL can still fail after the first."""
        for _ in self.results(statement, values, reading=False):
            pass

    def next_result(self, cursor: Any) -> bool:
        return bool(cursor.nextset())

    def rows(self, cursor: Iterable[Sequence[Any]]) -> Iterable[Sequence[Any]]:
        return cursor

    def execute(self, cursor: Any, statement: Statement, values: Sequence[Value]) -> None:
        cursor.execute(self.text(statement), tuple(map(self.bound, values)))

    def for_each(self, statement: Statement, rows: Sequence[Sequence[Value]]) -> None:
        with closing(self.native.cursor()) as cursor:
            cursor.executemany(self.text(statement), [tuple(map(self.bound, row)) for row in rows])

    def text(self, statement: Statement) -> str:
        return statement.text(lambda _: "%s", lambda part: part.replace("%", "%%"))

    def bound(self, value: Value) -> Any:
        if isinstance(value, datetime) and value.tzinfo:
            return value.astimezone().replace(tzinfo=None)  # The driver would drop the zone, and keep its hours.
        if isinstance(value, float) and 1e-21 < abs(value) < 1e21:
            return Decimal(repr(without_unit(value)))  # A float would make the database's calculation inexact.
        return to_json(value) if isinstance(value, dict | list) else value

    def name(self, name: str) -> str:
        return self.quotes[0] + name.replace(self.quotes[1], self.quotes[1] * 2) + self.quotes[1]

    def is_about_data(self, error: Exception) -> bool:
        return isinstance(error, self.module().IntegrityError | self.module().DataError)

    @classmethod
    def said(cls, error: Exception) -> str:
        words = error.args[-1] if error.args else error
        return reason(Exception(words.decode(errors="replace") if isinstance(words, bytes) else words))
