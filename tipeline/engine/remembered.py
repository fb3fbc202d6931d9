"""What is kept of the items of a loop with `once`, from one run to the next."""

from datetime import datetime
from typing import Literal, TypeAlias

import msgspec

Fields: TypeAlias = dict[str, str]
"""For each of an item's fields that has a value: a keyed digest of its name, and one of its value."""


class Identity(msgspec.Struct):
    key: bytes
    name: bytes
    """A keyed digest of its label, which other items may share."""
    loop: str | None = None
    fields: Fields | None = None


class Remembered(msgspec.Struct):
    identity: Identity
    finished: bool
    at: datetime


class DoneStep(msgspec.Struct):
    place: str
    """Its address from the item on."""
    address: bytes
    kind: str
    state: Literal["done", "doubtful"]
    fingerprint: bytes | None
    outcome: bytes
    """Packed."""
    run: str
    handed_on: bool = False
    """A run other than that one and its retries has built on it, so their journal no longer speaks for it."""


class ItemProgress(msgspec.Struct):
    """What an item that is not finished has done."""

    first_run: str
    steps: list[DoneStep] = []


class Claim(msgspec.Struct):
    refused: str | None = None
    """Why the item must be skipped."""
    progress: ItemProgress | None = None
