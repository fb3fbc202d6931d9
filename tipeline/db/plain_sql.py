"""SQL without models, for queries where an object for each row would cost more than the query."""

from typing import Any

from tipeline.db.models.base import current_database

_LONGEST_SEARCH = 5000


def rows_of(query: str, /, *values: Any, **named: Any) -> list[Any]:
    """Runs a query and returns its rows as tuples. Call it inside a transaction."""
    rows: list[Any] = current_database.get().connection().execute(query, values or named).fetchall()
    return rows


def in_any_case(text: str) -> str:
    """A pattern for `lower(column) GLOB ?`. SQLite's own LIKE, NOCASE and lower() know only the letters A to Z."""

    def spellings(letter: str) -> str:
        if letter.isascii() and letter not in "*?[":
            return letter.lower()
        return f"[{letter}{''.join(other for other in (letter.lower(), letter.upper()) if len(other) == 1)}]"

    return "".join(map(spellings, text[:_LONGEST_SEARCH]))
