"""SQL databases."""

from tipeline.actions.database.steps import close, connect, insert_rows, query

__all__ = ["close", "connect", "insert_rows", "query"]
