"""Sending and reading mail."""

from tipeline.actions.email.reading import mark_read, move, save_attachments, search
from tipeline.actions.email.sending import send

__all__ = ["mark_read", "move", "save_attachments", "search", "send"]
