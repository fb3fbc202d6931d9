"""As much of SQL's spelling as it takes to find statements and placeholders, and to tell reading from writing."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import Literal, TypeAlias

Dialect: TypeAlias = Literal["sqlite", "postgres", "mysql", "sqlserver"]

_QUOTED = r"""'[^']*'|"[^"]*\""""
_COMMENTS: dict[Dialect, str] = {"mysql": r"(?:--(?=\s|$)|\#)[^\n]*|/\*(?!M?!).*?(?:\*/|$)"}
_LITERALS: dict[Dialect, str] = {
    "sqlite": rf"{_QUOTED}|`[^`]*`|\[[^\]]*\]",
    "postgres": rf"[eE]'(?:[^'\\]|\\.|'')*+'|{_QUOTED}|(?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?P=tag)",
    "mysql": r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|`[^`]*`""",
    "sqlserver": rf"{_QUOTED}|\[(?:[^\]]|\]\])*+\]",
}
_READING = {"SELECT", "WITH", "VALUES", "TABLE", "SHOW", "DESCRIBE", "DESC", "EXPLAIN"}
_WRITING = {"INSERT", "UPDATE", "DELETE", "MERGE", "INTO"}
# SQL Server starts a new statement without a semicolon.
_WRITING_IN_A_BATCH = {
    "ALTER", "BACKUP", "BEGIN", "BULK", "COMMIT", "CREATE", "DBCC", "DENY", "DISABLE", "DROP", "ENABLE", "EXEC",
    "EXECUTE", "GRANT", "KILL", "OPENDATASOURCE", "OPENQUERY", "OPENROWSET", "RECONFIGURE", "RESTORE", "REVOKE",
    "ROLLBACK", "SET", "SHUTDOWN", "TRUNCATE", "UPDATETEXT", "USE", "WRITETEXT",
}  # fmt: skip
_READING_PRAGMAS = {"TABLE_INFO", "TABLE_XINFO", "TABLE_LIST", "INDEX_LIST", "INDEX_INFO", "FOREIGN_KEY_LIST"}
_ON_ROWS = _READING | _WRITING | {"REPLACE"}
_AFTER_BEGIN = {"", "TRAN", "TRANSACTION", "WORK", "IMMEDIATE", "EXCLUSIVE", "DEFERRED", "ISOLATION"}
_BEYOND_A_SETTING = {"GLOBAL", "PERSIST", "PERSIST_ONLY", "PASSWORD", "DEFAULT", "STATEMENT", "SELECT", "LOCAL"}
_SESSION_FUNCTIONS = {"SET_CONFIG", "GET_LOCK", "PG_ADVISORY_LOCK", "PG_TRY_ADVISORY_LOCK"}
_WITH_BODY = {"TRIGGER", "PROCEDURE", "FUNCTION", "EVENT"}


@dataclass
class Statement:
    dialect: Dialect
    parts: list[str] = field(default_factory=lambda: [""])
    """The text before, between and after its placeholders."""
    words: list[str] = field(default_factory=list)
    """In capitals, and without those in quotes and comments."""

    @property
    def placeholders(self) -> int:
        return len(self.parts) - 1

    @property
    def only_reads(self) -> bool:
        """By its words. The database is the judge of the functions that it calls."""
        if self.words[0] == "PRAGMA":
            return not _READING_PRAGMAS.isdisjoint(self.words[1:3])
        writing = _WRITING | _WRITING_IN_A_BATCH if self.dialect == "sqlserver" else _WRITING
        return self.words[0] in _READING and writing.isdisjoint(self.words)

    @property
    def is_on_rows(self) -> bool:
        """Every database can take such a statement back. Some others cannot even be part of a transaction."""
        return self.words[0] in _ON_ROWS

    @property
    def is_setting(self) -> bool:
        """Whether it only sets something for its connection, so that it can be run again on a new one."""
        reaches_further = _WRITING | _BEYOND_A_SETTING | (_WRITING_IN_A_BATCH - {"SET", "USE"})
        return self.words[0] in ("SET", "USE") and reaches_further.isdisjoint(self.words) and "(" not in self.text(str)

    @property
    def leaves_state(self) -> bool:
        """Whether it may leave something that lasts only as long as the connection, such as a temporary table."""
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
        return first in ("COMMIT", "ROLLBACK", "END", "SAVEPOINT")

    def text(self, placeholder: Callable[[int], str], escaped: Callable[[str], str] = str) -> str:
        return "".join((placeholder(at) if at else "") + escaped(part) for at, part in enumerate(self.parts))

    def goes_on(self) -> bool:
        """Whether a semicolon belongs to it, as in the body of a trigger."""
        has_body = self.words[:1] == ["CREATE"] and not _WITH_BODY.isdisjoint(self.words[:6]) and "BEGIN" in self.words
        closed = self.words.count("END") >= self.words.count("BEGIN") + self.words.count("CASE")
        is_open = has_body and (self.dialect == "mysql" or not closed)
        return self.dialect == "sqlserver" or is_open


@lru_cache(maxsize=256)
def statements_of(sql: str, dialect: Dialect) -> list[Statement]:
    comment = _COMMENTS.get(dialect, r"--[^\n]*|/\*.*?(?:\*/|$)")
    tokens = rf"(?P<comment>{comment})|{_LITERALS[dialect]}|(?P<word>[^\W\d][\w$]*)|\\\?|\s+|."
    found = [Statement(dialect)]
    for token in re.finditer(tokens, sql, re.DOTALL):
        present, text = found[-1], token.group()
        if text == "?":
            present.parts.append("")
        elif text == ";" and not present.goes_on():
            found.append(Statement(dialect))
        else:
            present.parts[-1] += "?" if text == "\\?" else text
            present.words += [text.upper()] if token["word"] else []
    return [statement for statement in found if statement.words]


def may_commit(statements: list[Statement]) -> bool:
    """Whether a part of their work can stay although they fail."""
    first, *others = statements
    if first.dialect == "sqlserver":
        return not {"COMMIT", "EXEC", "EXECUTE"}.isdisjoint(first.words)
    if others:  # They run in a transaction, which MySQL commits at each CREATE or ALTER.
        return first.dialect == "mysql" and not all(statement.is_on_rows for statement in statements)
    return first.words[0] in ("CALL", "DO", "EXECUTE")
