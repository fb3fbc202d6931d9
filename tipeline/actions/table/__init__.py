"""Tables: lists of rows with named columns."""

from tipeline.actions.table.combining import combine
from tipeline.actions.table.matching import join
from tipeline.actions.table.reading import read, read_folder
from tipeline.actions.table.reconciling import compare
from tipeline.actions.table.shaping import add_column, dedupe, filter_, select, sort
from tipeline.actions.table.sql import query
from tipeline.actions.table.tidying import tidy
from tipeline.actions.table.totals import group, pivot, summarize
from tipeline.actions.table.writing import update, write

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
    "read_folder",
    "select",
    "sort",
    "summarize",
    "tidy",
    "update",
    "write",
]
