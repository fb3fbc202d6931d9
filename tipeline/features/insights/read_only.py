"""A database connection on which users' SQL can only read the history, with a time limit."""

import re
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from tipeline.db.database import BUSY_SECONDS
from tipeline.db.home import Home
from tipeline.features.insights.dictionary import ViewInfo
from tipeline.sdk.text import NotUnicode, decode_unicode
from tipeline.workflow.problems import UserError

MOST_VALUE_BYTES = 32_000_000

_OPEN_TABLES = {
    *("pipeline", "pipeline_step", "pipeline_block", "pipeline_action", "pipeline_variable", "failures"),
    *("worker", "schema_migration", "task", "project", "tag", "task_tag"),
    *("sqlite_master", "sqlite_temp_master", "json_each", "json_tree"),
}
"""All other tables are closed to queries, so a new table stays private until it is listed here."""
_OPEN_TASK_COLUMNS = {"", "id", "identifier", "name", "description", "author", "version", "platform", "project_id"}
_OPEN_TASK_COLUMNS |= {"created_at", "updated_at", "trashed_at"}
_CLOSED_RUN_COLUMNS = {"source", "outputs", "metadata", "question"}
_CLOSED_FUNCTIONS = {"load_extension", "fts3_tokenizer"}
_COMMENTS = r"(?:\s|--[^\n]*+|/\*.*?\*/)*+"
_NAME = r"""(?:"[^"]*"|'[^']*'|`[^`]*`|\[[^\]]*\]|[^\s("'`\[])+"""
_CREATE_VIEW = re.compile(
    rf"{_COMMENTS}(?:drop\s+view[^;]*;{_COMMENTS})?create\s+(?:temp\w*\s+)?view\s+(?:if\s+not\s+exists\s+)?{_NAME}",
    re.IGNORECASE | re.DOTALL,
)
_READS = re.compile(rf"{_COMMENTS}(select|with|values)\b", re.IGNORECASE | re.DOTALL)
_ONLY_READING = "A query can only read: it starts with SELECT or WITH."


class Reader:
    """Runs users' SQL, and denies writes and private data. Get a reader from `read_only`."""

    def __init__(self, connection: sqlite3.Connection, folder: Path) -> None:
        self._connection = connection
        self._denial = _ONLY_READING
        self.withheld: set[str] = set()
        """The private columns that were asked for. They read as empty."""
        files = (path for path in folder.glob("*") if re.fullmatch(r"(?i)custom_.*\.sql", path.name))
        self.custom = {path.stem.lower(): self._define(path) for path in sorted(files)}
        every = "SELECT name FROM sqlite_master WHERE type = 'table'"
        self._closed_tables = {name for (name,) in connection.execute(every)} - _OPEN_TABLES
        # The first use of these functions counts as a write, so it must come before `query_only`.
        connection.execute("SELECT 1 FROM json_each('1'), json_tree('1')").fetchall()
        connection.execute("PRAGMA query_only = 1")
        connection.set_authorizer(self._authorize)

    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> sqlite3.Cursor:
        return self._connection.execute(sql, parameters)

    def columns(self, source: str) -> list[str]:
        return [column[0] for column in self.execute(f"SELECT * FROM {source} LIMIT 0").description]

    def explain(self, error: sqlite3.Error) -> str:
        text = str(error)
        if "not authorized" in text or "prohibited" in text or "cannot modify" in text:
            return self._denial
        missing = re.match(r"no such table: (?:\w+\.)?(\S+)", text)
        if missing and (view := self.custom.get(missing[1].lower())) and view.problem:
            return view.problem
        return f"The query cannot be run: {text}."

    def _define(self, path: Path) -> ViewInfo:
        view = ViewInfo(path.stem, f"Your own view, from {path.name}.", {})
        try:
            text = decode_unicode(path.read_bytes())
            if comment := re.match(r"\s*-- *(.+)", text):
                view.description = comment[1].strip()
            created = _CREATE_VIEW.match(text)
            body = text[created.end() :] if created else f"AS {text}"
            self._connection.execute(f"CREATE TEMP VIEW {quoted(path.stem)} {body}")
        except NotUnicode as error:
            view.problem = f"{path}: {error}"
        except (OSError, ValueError, sqlite3.Error) as error:
            view.problem = f"{path} must hold one SELECT: {error}"
        return view

    def _authorize(self, operation: int, table: str | None, detail: str | None, *_: str | None) -> int:
        if operation == sqlite3.SQLITE_READ:
            table, column = str(table).lower(), str(detail).lower()
            if table in self._closed_tables or table in ("dbstat", "sqlite_dbpage"):
                self._denial = f"“{table}” is not part of the run history, so a query cannot read it."
                return sqlite3.SQLITE_DENY
            if (table == "task" and column not in _OPEN_TASK_COLUMNS) or (
                table == "pipeline" and column in _CLOSED_RUN_COLUMNS
            ):
                self.withheld.add(f"{table}.{column}")
                return sqlite3.SQLITE_IGNORE
            return sqlite3.SQLITE_OK
        if operation == sqlite3.SQLITE_FUNCTION:
            return sqlite3.SQLITE_DENY if str(detail).lower() in _CLOSED_FUNCTIONS else sqlite3.SQLITE_OK
        allowed = operation in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_RECURSIVE)
        return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


@contextmanager
def read_only(home: Home, seconds: float) -> Iterator[Reader]:
    """Yields a reader that is stopped after `seconds`. SQLite's errors are raised as UserErrors."""
    with closing(sqlite3.connect(f"{home.database.as_uri()}?mode=ro", BUSY_SECONDS, uri=True)) as connection:
        connection.text_factory = lambda data: data.decode(errors="replace")
        connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MOST_VALUE_BYTES)
        reader = Reader(connection, home.views)
        deadline = time.monotonic() + seconds
        connection.set_progress_handler(lambda: time.monotonic() > deadline, 2000)
        try:
            yield reader
        except sqlite3.Error as error:
            if str(error) != "interrupted":
                raise UserError(reader.explain(error)) from error
            if time.monotonic() <= deadline:  # SQLite reports Ctrl+C in the progress handler as "interrupted" too.
                raise KeyboardInterrupt from error
            raise UserError(
                f"The query was stopped after {seconds:g} seconds. Narrow it, say to a few days."
            ) from error


def one_select(sql: str) -> str:
    """Checks that the SQL is one SELECT, and returns it without its semicolon, for use as a subquery."""
    if not _READS.match(sql):
        raise UserError(_ONLY_READING)
    for semicolon in re.finditer(";", sql):
        if sqlite3.complete_statement(sql[: semicolon.end()]):
            if not re.fullmatch(rf"(?:{_COMMENTS};?)*+", sql[semicolon.end() :], re.DOTALL):
                raise UserError("Ask one question at a time: there is more after the first semicolon.")
            return sql[: semicolon.start()] + "\n"
    return sql + "\n"


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
