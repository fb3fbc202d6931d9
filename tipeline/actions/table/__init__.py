"""Tables: lists of rows with named columns."""

from tipeline.actions.table.files import read, write
from tipeline.actions.table.totals import group

__all__ = ["group", "read", "write"]
