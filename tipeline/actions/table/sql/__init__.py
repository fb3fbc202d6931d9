"""SQL over tables, in a database that exists only during the step.

SQLite has no dates or decimals, and takes any text for a number. So the query is rewritten (`rewriting`) to calculate
and compare through our own `functions`.
"""

from tipeline.actions.table.sql.step import query

__all__ = ["query"]
