"""Tables: lists of rows with named columns."""

from tipeline.actions.table.files import read, update, write
from tipeline.actions.table.matching import join
from tipeline.actions.table.reconciling import compare
from tipeline.actions.table.shaping import add_column, combine, dedupe, filter_, select, sort
from tipeline.actions.table.sql import query
from tipeline.actions.table.totals import group, pivot, summarize

__all__ = [
    "add_column",
    "combine",
    "compare",
    "dedupe",
    "filter_",
    "group",
    "join",
    "pivot",
    "query",
    "read",
    "select",
    "sort",
    "summarize",
    "update",
    "write",
]
