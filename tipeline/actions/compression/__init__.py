"""Zip and tar archives."""

from tipeline.actions.compression.packing import archive
from tipeline.actions.compression.unpacking import unarchive

__all__ = ["archive", "unarchive"]
