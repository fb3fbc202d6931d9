"""What differs between the databases."""

import sqlite3
import time
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from tipeline.connectors.database.driver import Driver, Result
from tipeline.connectors.database.statements import Dialect, Statement
from tipeline.connectors.database.tls import postgres_tls
from tipeline.sdk import Context, Row, Value
from tipeline.sdk.currencies import without_unit

CONNECT_SECONDS = 20
_MYSQL_BINARY_FLAG = 128
_SQL_SERVER_DATA_ERRORS = (515, 547, 2601, 2627)
"""The error numbers for a NULL, a broken constraint, and a repeated key in an index or a constraint."""


class Sqlite(Driver):
    module_name = "sqlite3"
    begin_reading, begin_writing = "BEGIN", "BEGIN IMMEDIATE"

    def _connect(self, run: Context, module: Any, create: bool) -> Any:
        path = Path(self.target.filename)
        if self.target.filename != ":memory:" and not create:
            run.files.info(path)  # Raises a clear error if the file is missing.
        native = sqlite3.connect(path, timeout=CONNECT_SECONDS, isolation_level=None)
        native.execute("PRAGMA foreign_keys = ON")

        def authorize(operation: int, file: str | None, *_: object) -> int:
            """Declares the other files that ATTACH and VACUUM INTO open.

            SQLite does not report a calculated file name, so such a name counts as any file.
            """
            if operation == sqlite3.SQLITE_ATTACH and file not in ("", ":memory:"):
                run.files.in_place(Path(file or "/"))
            return sqlite3.SQLITE_OK

        native.set_authorizer(authorize)
        return native

    def limit_time(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        self.native.set_progress_handler(lambda: time.monotonic() > end, 100_000)

    def is_lost(self, error: Exception) -> bool:
        return False

    def begin(self, *, reading: bool) -> None:
        self.command(f"PRAGMA query_only = {reading:d}")
        super().begin(reading=reading)

    def roll_back(self) -> bool:
        self.native.rollback()
        self.command("PRAGMA query_only = 0")
        return True

    def next_result(self, cursor: Any) -> bool:
        return False

    def text(self, statement: Statement) -> str:
        return statement.text(lambda _: "?")

    def bound(self, value: Value) -> Any:
        if isinstance(value, int) and not -(2**63) <= value < 2**63:
            return str(value)
        if isinstance(value, float):
            return without_unit(value)  # €100 is 100, not 100.0.
        return value.isoformat() if isinstance(value, date) else super().bound(value)


class Postgres(Driver):
    module_name, extra = "psycopg", "postgres"

    def _connect(self, run: Context, module: Any, create: bool) -> Any:
        from psycopg.types.json import JsonDumper
        from psycopg.types.string import TextLoader

        target = self.target
        native = module.connect(
            host=target.host, port=target.port, user=target.user or None, password=target.password or None,
            dbname=target.database or None, connect_timeout=CONNECT_SECONDS, client_encoding="utf8", autocommit=True,
            cursor_factory=module.RawCursor, prepare_threshold=None, keepalives_idle=60, **postgres_tls(run, target),
        )  # fmt: skip
        native.adapters.register_dumper(dict, JsonDumper)
        native.adapters.register_loader("interval", TextLoader)  # Python's timedelta has no months.
        return native

    def limit_time(self, seconds: float) -> None:
        self.command(f"SET statement_timeout = {min(int(seconds * 1000) + 1, 2**31 - 1)}")

    def is_lost(self, error: Exception) -> bool:
        return bool(self.native.closed)

    def results(self, statement: Statement, values: Sequence[Value], *, reading: bool) -> Generator[Result]:
        if not reading:
            yield from super().results(statement, values, reading=reading)
            return
        # A stream takes one statement only, and lets a result that is too large be refused before it has all come.
        with self.native.cursor() as cursor:
            size = 1000 if self.module().capabilities.has_stream_chunked() else 1
            with closing(cursor.stream(self.text(statement), tuple(map(self.bound, values)), size=size)) as rows:
                first = next(rows, None)
                names = [column.name for column in cursor.description or ()]
                yield names, () if first is None else (row for part in ([first], rows) for row in part)

    def text(self, statement: Statement) -> str:
        return statement.text(lambda number: f"${number}")

    def bound(self, value: Value) -> Any:
        is_array = isinstance(value, list) and not any(isinstance(item, dict) for item in value)
        if is_array and any(isinstance(item, float) for item in value):
            return [Decimal(repr(item)) if type(item) in (int, float) else item for item in value]
        return value if is_array or isinstance(value, datetime) else super().bound(value)


class MySql(Driver):
    module_name, extra = "pymysql", "mysql"
    quotes = "``"

    def _connect(self, run: Context, module: Any, create: bool) -> Any:
        target = self.target
        security: Row = {"ssl": run.network.tls()} if target.ssl else {"ssl_disabled": target.ssl is False}
        return module.connect(
            host=target.host, port=target.port, user=target.user or None, password=target.password.encode(),
            database=target.database or None, connect_timeout=CONNECT_SECONDS, read_timeout=CONNECT_SECONDS,
            charset="utf8mb4", autocommit=True, cursorclass=module.cursors.SSCursor, **security,
        )  # fmt: skip

    def rows(self, cursor: Any) -> Iterable[Sequence[Any]]:
        """Converts BIT columns, which the driver gives as bytes: one bit to a boolean, and several bits to a number."""
        bit = self.module().FIELD_TYPE.BIT
        # Only the cursor's private result has the fields' flags.
        fields = {at: field for at, field in enumerate(cursor._result.fields) if field.type_code == bit}
        if not fields:
            return super().rows(cursor)
        return ([_from_bits(cell, fields.get(at)) for at, cell in enumerate(row)] for row in cursor)

    def limit_time(self, seconds: float) -> None:
        # PyMySQL has no public way to change these time-outs.
        self.native._read_timeout = self.native._write_timeout = seconds + 1
        if "MariaDB" in self.native.get_server_info():
            limit = f"max_statement_time = {seconds:.3f}"
        else:
            limit = f"max_execution_time = {min(int(seconds * 1000) + 1, 2**31 - 1)}"
        self.command(f"SET autocommit = 1, {limit}")  # An earlier step may have turned autocommit off.

    def is_lost(self, error: Exception) -> bool:
        return not self.native.open

    def roll_back(self) -> bool:
        with closing(self.native.cursor()) as cursor:
            cursor.execute("ROLLBACK")
            return not cursor.warning_count  # A warning means a table without transactions, such as MyISAM.


def _from_bits(cell: Any, field: Any) -> Value:
    if field is None or not isinstance(cell, bytes):
        return cell
    # MariaDB sends a calculated BIT value, such as MAX(paid), in digits.
    number = int(cell) if field.flags & _MYSQL_BINARY_FLAG and cell.isdigit() else int.from_bytes(cell)
    return bool(number) if field.length == 1 else number


class SqlServer(Driver):
    module_name, extra = "pymssql", "sqlserver"
    quotes = "[]"
    begin_reading = begin_writing = "BEGIN TRANSACTION"

    def _connect(self, run: Context, module: Any, create: bool) -> Any:
        target = self.target
        if target.ssl:
            run.warn("The connection to SQL Server is encrypted, but its certificate is not checked.")
        return module.connect(
            server=target.host, user=target.user or None, password=target.password or None, database=target.database,
            login_timeout=CONNECT_SECONDS, autocommit=True, **({"port": str(target.port)} if target.port else {}),
            encryption={True: "require", False: "off", None: "request"}[target.ssl],
        )  # fmt: skip

    def limit_time(self, seconds: float) -> None:
        self.native._conn.query_timeout = int(seconds) + 1
        self.command("SET XACT_ABORT ON; SET IMPLICIT_TRANSACTIONS OFF")

    def is_lost(self, error: Exception) -> bool:
        try:
            self.command("SELECT 1")
        except self.module().Error:
            return True
        return False

    def is_about_data(self, error: Exception) -> bool:
        """Goes by the error number, since the driver classifies only errors that come before the first result."""
        return bool(error.args) and error.args[0] in _SQL_SERVER_DATA_ERRORS

    @classmethod
    def said(cls, error: Exception) -> str:
        """Returns the server's message without the remark that the driver appends."""
        return super().said(error).partition("DB-Lib error message 20018")[0].rstrip(". ") or super().said(error)

    def commit(self) -> None:
        """Commits, but fails if the user's SQL has left its own transaction open: COMMIT would then save nothing."""
        unpaired = "The SQL has left a transaction open, or has committed or rolled back one that it did not begin"
        self.command(f"IF @@TRANCOUNT = 1 COMMIT ELSE RAISERROR('{unpaired}', 16, 1)")

    def roll_back(self) -> bool:
        self.command("IF @@TRANCOUNT > 0 ROLLBACK")
        return True

    def execute(self, cursor: Any, statement: Statement, values: Sequence[Value]) -> None:
        """Writes the quoted values into the SQL.

        If it is passed values, the driver takes every %s and %d for a placeholder, as in LIKE '%smith', and has no
        escape.
        """
        quoted = [self.module()._mssql.substitute_params("%s", (self.bound(value),)).decode() for value in values]
        cursor.execute(statement.text(lambda number: f" {quoted[number - 1]} "))

    def for_each(self, statement: Statement, rows: Sequence[Sequence[Value]]) -> None:
        for row in rows:
            self.carry_out(statement, row)


DRIVERS: dict[Dialect, type[Driver]] = {"sqlite": Sqlite, "postgres": Postgres, "mysql": MySql, "sqlserver": SqlServer}
