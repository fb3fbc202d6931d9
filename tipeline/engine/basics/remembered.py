"""What is kept of the items of a loop with `once`, from one run to the next."""

from datetime import datetime
from typing import Literal, TypeAlias

import msgspec

Fields: TypeAlias = dict[str, str]
"""For each of an item's fields that has a value: a keyed digest of its name, and one of its value."""


class ItemMarks(msgspec.Struct):
    """Keyed digests that show an item which may be a done one, although it goes by another name."""

    workflow: str
    """Of the workflow's name, which an installed or renamed copy shares."""
    naming: str
    """Of the way in which the loop names its items."""
    spelling: str
    """Of its name, less letter case, separators and leading zeros."""
    content: str | None = None
    """Of the file that the item is."""
    inputs: Fields | None = None
    """Of the workflow's inputs that go into what the loop sends or writes, such as a month."""


class Identity(msgspec.Struct):
    key: bytes
    name: bytes
    """A keyed digest of its label, which other items may share."""
    loop: str | None = None
    fields: Fields | None = None
    marks: ItemMarks | None = None
    is_adopted: bool = False
    """Its key is that of an item of another copy of the workflow."""

    @property
    def content(self) -> str | None:
        return self.marks.content if self.marks else None


class Remembered(msgspec.Struct):
    identity: Identity
    finished: bool
    at: datetime
    label: str
    is_elsewhere: bool = False
    """Another copy of the workflow remembers it."""
    done_by: "DoneBy | None" = None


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


class Listing(msgspec.Struct):
    """An item as its loop had it, so that it can be finished after it has left the list."""

    label: str
    value: bytes
    """Packed."""
    list_digest: str
    """Of the items around it, and the inputs that its list comes from. Where they differ, the list is another one."""


class ItemProgress(msgspec.Struct):
    """What an item that is not finished has done."""

    first_run: str
    steps: list[DoneStep] = []
    listing: Listing | None = None
    """None once the user has said that the item is to stay as it is."""
    counted: dict[str, str] = {}
    """The places of the steps that have added it to a total or a list, each with the run that did."""


class HalfDone(msgspec.Struct):
    """An item that has failed after an effect."""

    identity: Identity
    progress: ItemProgress


class StoppedRun(msgspec.Struct):
    run_id: str
    is_interrupted: bool


Force: TypeAlias = Literal["no", "go on", "anew"]
"""Whether to take an item that is refused, and whether with the steps that it has done."""


class DoneBy(msgspec.Struct):
    """The run that has done an item."""

    run_id: str
    is_own: bool = False
    """This run, or one that it retries."""
    is_since: bool = False
    """It did the item after this run began."""
    is_undone: bool = False
    has_ended_well: bool = True
    """It or its last retry."""
    stopped: StoppedRun | None = None
    """It or its last retry, if that has not come to its end, and no run has since."""

    def has_lost_mark(self, marking: str | None) -> bool:
        """Whether the item may be in the list again although nobody wants it done again."""
        return self.is_undone or (marking == "after" and not self.has_ended_well)


class Claim(msgspec.Struct):
    refused: str | None = None
    """Why the item must be skipped."""
    progress: ItemProgress | None = None
    is_held: bool = False
    """It is refused although it is not done."""
    is_done: bool = False
    done_by: DoneBy | None = None
    """Unless that run has been removed from the history."""
