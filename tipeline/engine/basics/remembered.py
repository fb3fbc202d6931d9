"""What is kept of the items of a loop with `once`, from one run to the next."""

from collections.abc import Callable
from datetime import datetime
from typing import Literal, TypeAlias

import msgspec

from tipeline.sdk import Row, display
from tipeline.sdk.same_text import text_key

Fields: TypeAlias = dict[str, str]
"""For each field of an item that has a value: a keyed digest of the name, and a keyed digest of the value."""


def short_digest(digest: Callable[[bytes], bytes], text: str) -> str:
    return digest(text.encode(errors="surrogatepass")).hex()[:16]


def input_digests(digest: Callable[[bytes], bytes], values: Row) -> Fields:
    return {short_digest(digest, name): short_digest(digest, text_key(display(one))) for name, one in values.items()}


class ItemMarks(msgspec.Struct):
    """Keyed digests by which a done item can be recognised under another name."""

    workflow: str
    """The digest of the workflow's name, which an installed or renamed copy shares."""
    naming: str
    """The digest of the way in which the loop names its items."""
    spelling: str
    """The digest of the item's name, less letter case, separators and leading zeros."""
    content: str | None = None
    """The digest of the file's content, if the item is a file."""
    inputs: Fields | None = None
    """The digests of the workflow's inputs that go into what the loop sends or writes, such as a month."""
    unmarked: Fields | None = None
    """Without `once`: the digests of the cells that the item has updated in its own row, as they were before.
    For an item that is entered in a register instead, one cell stands for the missing entry."""
    has_acted: bool = False
    """Besides its mark, the item has sent something or added to a file."""
    inner: str | None = None
    """Within another item: the digest of the loop and of the item's own spelling."""
    outer: str | None = None
    """Within another item: the digest of the spelling of the items around it."""


class Identity(msgspec.Struct):
    key: bytes
    name: bytes
    """A keyed digest of the item's label, which other items may share."""
    loop: str | None = None
    fields: Fields | None = None
    marks: ItemMarks | None = None
    is_adopted: bool = False
    """The key was taken over from an item of another copy of the workflow."""

    @property
    def content(self) -> str | None:
        return self.marks.content if self.marks else None


class Remembered(msgspec.Struct):
    identity: Identity
    finished: bool
    at: datetime
    label: str
    is_elsewhere: bool = False
    """Another copy of the workflow remembers the item."""
    done_by: "DoneBy | None" = None
    old_inputs: Fields | None = None
    """Release 0.1.0 stored no inputs with a done item. For such an item, this has the values that are still known."""


class DoneStep(msgspec.Struct):
    place: str
    """The step's address, counted from the item."""
    address: bytes
    kind: str
    state: Literal["done", "doubtful"]
    fingerprint: bytes | None
    outcome: bytes
    """The step's outcome, packed."""
    run: str
    handed_on: bool = False
    """A run outside the retry chain of `run` has built on the step, so that chain's journal is out of date."""
    later_address: bytes | None = None
    """Where a retry's journal has the step, which differs if the retry came to it in another try of a block."""


class Listing(msgspec.Struct):
    """An item as its loop had it, so that it can be finished after it has left the list."""

    label: str
    value: bytes
    """The item's value, packed."""
    list_digest: str
    """The digest of the outer items, and of the inputs that the list comes from. Another digest means another list."""


class ItemProgress(msgspec.Struct):
    """What an item that is not finished has done."""

    first_run: str
    steps: list[DoneStep] = []
    listing: Listing | None = None
    """None once the user has said that the item is to stay as it is."""
    counted: dict[str, str] = {}
    """The places of the steps that have added the item to a total or a list, each with the run that did so."""
    undone_counts: list[str] = []
    """Those places whose run has been undone since. A total that it wrote is gone, but not one that it sent."""


class HalfDone(msgspec.Struct):
    """An item that has failed after an effect."""

    identity: Identity
    progress: ItemProgress


class StoppedRun(msgspec.Struct):
    run_id: str
    is_interrupted: bool


Force: TypeAlias = Literal["no", "go on", "anew"]
"""Whether to claim an item that is refused: no, yes with the steps that it has done, or yes from its start."""


class DoneBy(msgspec.Struct):
    """The run that has done an item."""

    run_id: str
    is_own: bool = False
    """The run is the present run, or a run that the present run retries."""
    is_since: bool = False
    """The run did the item after the present run began."""
    is_undone: bool = False
    has_ended_well: bool = True
    """The run, or its last retry, has ended well."""
    stopped: StoppedRun | None = None
    """The run or its last retry, if that has not come to its end and no other run has since."""
    has_lost_writes: bool = False
    """The run, or a retry of it, has found that what it wrote to a file was gone."""

    def has_lost_mark(self, marking: str | None) -> bool:
        """Whether the item may be in the list again although nobody wants it done again."""
        return self.is_undone or self.has_lost_writes or (marking == "after" and not self.has_ended_well)


class Claim(msgspec.Struct):
    refused: str | None = None
    """Why the item must be skipped."""
    progress: ItemProgress | None = None
    is_held: bool = False
    """The item is refused although it is not done."""
    is_done: bool = False
    done_by: DoneBy | None = None
    """None if that run has been removed from the history."""
