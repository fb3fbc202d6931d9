"""The user name that is recorded with an action."""

import getpass


def user_name(actor: str | None) -> str:
    """`actor` is the name of a caller's token, or None for the person who is logged in to this computer."""
    try:
        return actor or getpass.getuser()
    except (KeyError, OSError):  # A container may run under an id that has no name.
        return "unknown"
