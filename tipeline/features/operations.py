"""Base of the groups of operations."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tipeline.services import Services


class Operations:
    """Each public method is an operation. It takes and gives plain data that JSON can carry (`Shape`s, never rows or
    callbacks), may be called from any thread, and raises a Refusal with a message for the user.
    """

    def __init__(self, services: "Services") -> None:
        self._services = services
        self._store = services.store
