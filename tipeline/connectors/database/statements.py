"""Just enough SQL parsing to find statements and placeholders, and to tell reading from writing."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import Literal, TypeAlias

Dialect: TypeAlias = Literal["sqlite", "postgres", "mysql", "sqlserver"]

_QUOTED = r"""'[^']*'|"[^"]*\""""
_NESTING = r"--[^\r\n]*|(?P<nesting>/\*)"
_COMMENTS: dict[Dialect, str] = {
    "sqlite": r"--[^\n]*|/\*.*?(?:\*/|$)",
    "postgres": _NESTING,
    "mysql": r"(?:--(?=\s|$)|\#)[^\n]*|/\*M?!|/\*.*?(?:\*/|$)",  # The server runs what follows /*!.
    "sqlserver": _NESTING,
}
_COMMENT_MARK = re.compile(r"/\*|\*/")
_LITERALS: dict[Dialect, str] = {
    "sqlite": rf"{_QUOTED}|`[^`]*`|\[[^\]]*\]",
    "postgres": rf"[eE]'(?:[^'\\]|\\.|'')*+'|{_QUOTED}|(?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?P=tag)",
    "mysql": r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|`[^`]*`""",
    "sqlserver": rf"{_QUOTED}|\[(?:[^\]]|\]\])*+\]|[@#][\w$@#]*",
}
_READING = {"SELECT", "WITH", "VALUES", "TABLE", "SHOW", "DESCRIBE", "DESC", "EXPLAIN"}
_WRITING = {"INSERT", "UPDATE", "DELETE", "MERGE", "INTO"}
# SQL Server starts a new statement without a semicolon.
_WRITING_IN_A_BATCH = {
    "ALTER", "BACKUP", "BEGIN", "BULK", "COMMIT", "CREATE", "DBCC", "DENY", "DISABLE", "DROP", "ENABLE", "EXEC",
    "EXECUTE", "GRANT", "KILL", "OPENDATASOURCE", "OPENQUERY", "OPENROWSET", "RECONFIGURE", "RESTORE", "REVOKE",
    "ROLLBACK", "SET", "SHUTDOWN", "TRUNCATE", "UPDATETEXT", "USE", "WRITETEXT",
}  # fmt: skip
# A read-only transaction allows these words. They would act in a preview, or be rolled back silently.
_WRITING_IN_POSTGRES = {
    "CREATE", "DBLINK_EXEC", "EXECUTE", "LO_CREAT", "LO_CREATE", "LO_EXPORT", "LO_FROM_BYTEA", "LO_IMPORT", "LO_PUT",
    "LO_UNLINK", "PG_CANCEL_BACKEND", "PG_NOTIFY", "PG_RELOAD_CONF", "PG_STAT_RESET", "PG_TERMINATE_BACKEND",
}  # fmt: skip
_ALSO_WRITING: dict[Dialect, set[str]] = {"sqlserver": _WRITING_IN_A_BATCH, "postgres": _WRITING_IN_POSTGRES}
_SET_CONFIG = {"SELECT", "PG_CATALOG", "SET_CONFIG", "FALSE", "TEXT"}
_NEVER_IN_A_BATCH_TRANSACTION = re.compile(
    r"\b(?:BACKUP|RESTORE|RECONFIGURE|KILL|(?:CREATE|ALTER|DROP) (?:DATABASE|FULLTEXT))\b"
)
_READING_PRAGMAS = {"TABLE_INFO", "TABLE_XINFO", "TABLE_LIST", "INDEX_LIST", "INDEX_INFO", "FOREIGN_KEY_LIST"}
_ON_ROWS = _READING | _WRITING | {"REPLACE"}
_BATCH_OPENERS = _ON_ROWS | _WRITING_IN_A_BATCH | {"DECLARE", "IF", "PRINT", "WHILE"}
"""Any other first word of a batch may be the name of a procedure, which needs no EXEC in that position."""
_AFTER_BEGIN = {"", "TRAN", "TRANSACTION", "WORK", "IMMEDIATE", "EXCLUSIVE", "DEFERRED", "ISOLATION", "READ"}
_BEYOND_A_SETTING = {"GLOBAL", "PERSIST", "PERSIST_ONLY", "PASSWORD", "DEFAULT", "STATEMENT", "SELECT", "LOCAL"}
_SESSION_FUNCTIONS = {"SET_CONFIG", "GET_LOCK", "PG_ADVISORY_LOCK", "PG_TRY_ADVISORY_LOCK"}
_WITH_BODY = {"TRIGGER", "PROCEDURE", "FUNCTION", "EVENT"}


@dataclass
class Statement:
    dialect: Dialect
    parts: list[str] = field(default_factory=lambda: [""])
    """The text before, between and after its placeholders."""
    words: list[str] = field(default_factory=list)
    """The statement's words in capitals, without quoted text and comments."""

    @property
    def placeholders(self) -> int:
        return len(self.parts) - 1

    @property
    def only_reads(self) -> bool:
        """Whether the statement's words show no writing. The database itself checks the functions that it calls."""
        if self.words[0] == "PRAGMA":
            return not _READING_PRAGMAS.isdisjoint(self.words[1:3])
        if "SET_CONFIG" in self.words and "TRUE" not in self.words:
            return False  # The setting is meant to last, and a rollback would end it.
        writing = _WRITING | _ALSO_WRITING.get(self.dialect, set())
        return self.words[0] in _READING and writing.isdisjoint(self.words) and not self._draws_a_number

    @property
    def _draws_a_number(self) -> bool:
        """Whether the statement takes a number from a sequence, which no rollback undoes."""
        return " NEXT VALUE FOR " in f" {' '.join(self.words)} "

    @property
    def is_on_rows(self) -> bool:
        """Whether the statement only reads or changes rows, so that every database can roll it back.

        Some other statements cannot even be part of a transaction.
        """
        return self.words[0] in _ON_ROWS

    @property
    def is_setting(self) -> bool:
        """Whether the statement only sets a connection option, so that it can be repeated on a new connection."""
        if self.dialect == "sqlite":
            return self.words[:2] == ["PRAGMA", "FOREIGN_KEYS"] and "=" in self.text(str)
        if self.dialect == "postgres" and "SET_CONFIG" in self.words:
            without_name = self.words[:-2] if "AS" in self.words[-2:] else self.words
            return _SET_CONFIG.issuperset(without_name)
        reaches_further = _WRITING | _BEYOND_A_SETTING | (_WRITING_IN_A_BATCH - {"SET", "USE"})
        calculates = "(" in self.text(str) or self._draws_a_number
        return self.words[0] in ("SET", "USE") and reaches_further.isdisjoint(self.words) and not calculates

    @property
    def leaves_state(self) -> bool:
        """Whether the statement may leave state that ends with the connection, such as a temporary table."""
        if self.words[0] in ("SET", "USE", "LOCK", "PREPARE", "DECLARE") or not _SESSION_FUNCTIONS.isdisjoint(
            self.words
        ):
            return True
        if not self.only_reads and not {"TEMP", "TEMPORARY", "PG_TEMP"}.isdisjoint(self.words[:4] + self._after_into()):
            return True
        return re.search(r"(?:TABLE|INTO)\s+[#@]|@\w+\s*:=", self.text(str), re.IGNORECASE) is not None

    def _after_into(self) -> list[str]:
        return [word for before, word in pairwise(self.words) if before == "INTO"]

    @property
    def steers_transaction(self) -> bool:
        first, second = [*self.words, ""][:2]
        if first in ("BEGIN", "START"):
            return second in _AFTER_BEGIN
        return first in ("COMMIT", "ROLLBACK", "ABORT", "END", "SAVEPOINT")

    @property
    def turns_off_foreign_keys(self) -> bool:
        setting = r"foreign_keys\s*[=(]\s*['\"]?(?:0|off|no|false)"
        return self.words[0] == "PRAGMA" and re.search(setting, self.text(str), re.IGNORECASE) is not None

    def text(self, placeholder: Callable[[int], str], escaped: Callable[[str], str] = str) -> str:
        return "".join((placeholder(at) if at else "") + escaped(part) for at, part in enumerate(self.parts))

    def goes_on(self) -> bool:
        """Whether the statement continues past a semicolon, as the body of a trigger does."""
        has_body = self.words[:1] == ["CREATE"] and not _WITH_BODY.isdisjoint(self.words[:6]) and "BEGIN" in self.words
        closed = self.words.count("END") >= self.words.count("BEGIN") + self.words.count("CASE")
        is_open = has_body and (self.dialect == "mysql" or not closed)
        return self.dialect == "sqlserver" or is_open


@lru_cache(maxsize=256)
def statements_of(sql: str, dialect: Dialect) -> list[Statement]:
    """Splits SQL into statements. For SQL Server, the whole batch counts as one statement."""
    found = [Statement(dialect)]
    for text, is_word in _tokens(sql, dialect):
        present = found[-1]
        if text == "?":
            present.parts.append("")
        elif text == ";" and not present.goes_on():
            found.append(Statement(dialect))
        else:
            present.parts[-1] += "?" if text == "\\?" else text
            present.words += [text.upper()] if is_word else []
    return [statement for statement in found if statement.words]


def _tokens(sql: str, dialect: Dialect) -> Iterator[tuple[str, bool]]:
    pattern = re.compile(rf"{_COMMENTS[dialect]}|{_LITERALS[dialect]}|(?P<word>[^\W\d][\w$]*)|\\\?|\s+|.", re.DOTALL)
    at = 0
    while token := pattern.match(sql, at):
        at = _end_of_comment(sql, at) if token.lastgroup == "nesting" else token.end()
        yield sql[token.start() : at], token.lastgroup == "word"


def _end_of_comment(sql: str, start: int) -> int:
    depth = 0
    for mark in _COMMENT_MARK.finditer(sql, start):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    return len(sql)


def takes_transaction(statements: list[Statement]) -> bool:
    """Whether to run the statements in a transaction.

    Some, such as VACUUM, cannot run in a transaction. Alone, such a statement is done wholly or not at all.
    """
    first, *others = statements
    if first.dialect == "sqlserver":
        return not (first.is_setting or _NEVER_IN_A_BATCH_TRANSACTION.search(" ".join(first.words)))
    # PostgreSQL gives a procedure a transaction of its own, and lets it commit only there.
    return bool(others) or first.is_on_rows or (first.dialect == "mysql" and first.words[0] in ("CALL", "EXECUTE"))


def may_commit(statements: list[Statement]) -> bool:
    """Whether some of the statements' work can stay committed after a failure."""
    first, *others = statements
    if first.dialect == "sqlserver":
        calls = first.words[0] not in _BATCH_OPENERS or not {"EXEC", "EXECUTE"}.isdisjoint(first.words)
        ends_it = not {"COMMIT", "ROLLBACK"}.isdisjoint(first.words)
        return calls or ends_it or not (first.is_setting or takes_transaction(statements))
    if others:  # Several statements run in a transaction, which MySQL commits at each CREATE or ALTER.
        return first.dialect == "mysql" and not all(statement.is_on_rows for statement in statements)
    return first.words[0] in ("CALL", "DO", "EXECUTE")
