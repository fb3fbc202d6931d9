"""The operations that every front end calls."""

from tipeline.core.core import Core

__all__ = ["Core"]
