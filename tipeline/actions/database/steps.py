"""Connecting, asking and adding rows."""

from collections.abc import Mapping
from contextlib import closing
from typing import Annotated, Any

from tipeline.connectors.database.connection import DatabaseConnection, rows_of
from tipeline.connectors.database.statements import Statement, may_commit, statements_of, takes_transaction
from tipeline.connectors.database.target import Configuration
from tipeline.sdk import (
    Context,
    DataError,
    Effect,
    Field,
    Handle,
    Row,
    Sql,
    StepError,
    Table,
    Value,
    action,
    choices_hint,
)
from tipeline.sdk.shared_help import with_help

_BATCH = 1000

_connection_help = with_help(connection="The result of “Connect to a database”.")


@action(
    Effect.SESSION,
    title="Connect to a database",
    sentence="Connect to a database",
    result="database",
    keywords="sql sqlite postgres postgresql mysql mariadb mssql server open",
)
def connect(run: Context, configuration: Annotated[Configuration, Field(label="Database")]) -> DatabaseConnection:
    """Connects to SQLite, PostgreSQL, MySQL, MariaDB or SQL Server, until the run ends.

    Args:
        configuration: Its kind, and a file, the server and login, or an address such as postgres://user:pw@server/db.
    """
    target = configuration.target(run.folder)
    run.secrets.hide(target.password)
    connection = DatabaseConnection(configuration.dialect, target)
    run.on_close(connection.close)
    if target.host:  # A file is opened by the first step that uses it, and made only by one that writes.
        connection.driver(run)
    return connection


def _effect(arguments: Mapping[str, Any]) -> Effect:
    dialect = arguments["connection"].dialect if "connection" in arguments else "postgres"
    statements = statements_of(arguments.get("sql", ""), dialect)
    if statements and all(statement.is_setting for statement in statements):
        return Effect.SESSION  # A resumed run has a new connection, which needs the settings too.
    reads = all(statement.only_reads for statement in statements)
    return Effect.READS if reads and not arguments.get("writes") else Effect.EXTERNAL


def _check_query(_: Context, arguments: Mapping[str, Any]) -> None:
    statements = statements_of(arguments["sql"], arguments["connection"].dialect)
    _check(statements, arguments.get("bindings") or [], transaction=arguments.get("transaction", True))


@action(
    _effect,
    title="Run SQL",
    sentence="Run {sql}",
    result="rows",
    keywords="database select insert update delete",
    check=_check_query,
)
@_connection_help
def query(
    run: Context,
    connection: DatabaseConnection,
    sql: Annotated[Sql, Field(label="SQL")],
    bindings: Annotated[list[Value] | None, Field(label="Values")] = None,
    writes: Annotated[bool, Field(label="It changes data", literal=True, advanced=True)] = False,
    transaction: Annotated[bool, Field(label="All or nothing", literal=True, advanced=True)] = True,
) -> list[Row]:
    """Runs SQL, and gives the rows of its last statement. Several statements succeed or fail together.

    Args:
        sql: With a ? for each value. A SELECT can only read; anything else is left out of a preview.
        bindings: One for each ?, in order. They are never read as SQL.
        writes: For a SELECT that calls a function which changes something.
        transaction: Turn it off only for SQL that the database refuses in a transaction, such as a backup procedure.
    """
    statements, values = statements_of(sql, connection.dialect), list(bindings or ())
    _check(statements, values, transaction=transaction)
    effect = _effect({"connection": connection, "sql": sql, "writes": writes})
    if effect is Effect.SESSION and connection.is_unused_file:  # It can wait, so that a preview makes no file.
        for statement in statements:
            connection.remember(statement, ())
        return []
    reading = effect is Effect.READS
    revocable = transaction and not may_commit(statements)
    changing = connection.writing(run, transaction=transaction and takes_transaction(statements), revocable=revocable)
    done = []
    with connection.reading(run) if reading else changing as driver:
        for statement in statements:
            own, values = values[: statement.placeholders], values[statement.placeholders :]
            rows: list[Row] = []
            with closing(driver.results(statement, own, reading=reading)) as results:
                for result in results:
                    rows = rows_of(run, result)
            done.append((statement, own))
    for statement, own in done:
        connection.remember(statement, own)
    return rows


def _check(statements: list[Statement], values: list[Value], *, transaction: bool) -> None:
    if not statements:
        raise DataError("The SQL is empty.", fix="Write a statement.")
    if any(statement.steers_transaction for statement in statements):
        raise StepError(
            "The SQL begins or ends a transaction, which each step does by itself.",
            cause="A transaction across steps would be lost in a crash, while its steps counted as done.",
            fix="Leave out BEGIN and COMMIT, and put the statements that belong together into one step.",
        )
    if transaction and len(statements) > 1 and any(statement.turns_off_foreign_keys for statement in statements):
        raise StepError(
            "The SQL turns foreign keys off beside other statements, where SQLite would leave them on.",
            cause="The statements of a step are one transaction, in which that PRAGMA does nothing.",
            fix="Put the PRAGMA into a step of its own, before this one.",
        )
    if (wanted := sum(statement.placeholders for statement in statements)) != len(values):
        fix = "Give one value for each ?. Write the ? without quotes around it."
        raise DataError(f"The SQL has {wanted} ? but the step gives {len(values)} values.", fix=fix)
    if handle := next((value for value in values if isinstance(value, Handle)), None):
        raise DataError(f"An open {handle.kind} cannot be stored in a database.")


@action(
    Effect.EXTERNAL,
    title="Add rows to a database",
    sentence="Add {rows} to the table {table}",
    result="count",
    keywords="sql insert bulk import load",
)
@_connection_help
def insert_rows(run: Context, connection: DatabaseConnection, table: str, rows: Table) -> int:
    """Adds all of the rows to a table, or none of them, and gives their number.

    Args:
        table: Its name, or schema.name.
        rows: Their columns are matched to the table's, in any letter case. One that a row lacks is NULL.
    """
    if not rows:
        return 0
    columns = list(dict.fromkeys(column for row in rows for column in row))
    with connection.writing(run) as driver:
        name = ".".join(map(driver.name, table.strip().split(".")))
        no_rows = Statement(connection.dialect, [f"SELECT * FROM {name} WHERE 1 = 0"])
        (known,) = (names for names, _ in driver.results(no_rows, (), reading=False))
        listed = ", ".join(driver.name(column) for column in _matched(columns, known, table))
        insert = Statement(
            connection.dialect, [f"INSERT INTO {name} ({listed}) VALUES (", *[", "] * (len(columns) - 1), ")"]
        )
        for start in range(0, len(rows), _BATCH):
            run.check()
            driver.for_each(insert, [[row.get(column) for column in columns] for row in rows[start : start + _BATCH]])
    return len(rows)


def _matched(columns: list[str], known: list[str], table: str) -> list[str]:
    folded = {name.casefold(): name for name in known}
    found = [column if column in known else folded.get(column.strip().casefold(), "") for column in columns]
    if "" in found:
        missing = columns[found.index("")]
        fix = "Rename the column, or leave it out with “Choose columns”."
        raise DataError(f"The table {table} has no column “{missing}”. {choices_hint(missing, known)}", fix=fix)
    if not found or len(set(found)) < len(found):
        raise DataError("The rows have no columns, or two that mean the same one.", fix="Check the rows' headings.")
    return found


@action(Effect.SESSION, title="Close a database", sentence="Close {connection}", keywords="sql disconnect")
@_connection_help
def close(connection: DatabaseConnection) -> None:
    """Closes the connection before the run ends, which would close it anyway."""
    connection.close()
