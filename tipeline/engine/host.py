"""All that the engine needs from outside. It knows no database."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol, TypeAlias

from tipeline.engine.basics.control_flow import ErrorInfo
from tipeline.engine.basics.frames import Block, Execution, ItemTally
from tipeline.engine.basics.remembered import (
    Claim,
    Fields,
    Force,
    HalfDone,
    Identity,
    ItemProgress,
    Remembered,
    StoppedRun,
)
from tipeline.engine.basics.scope import SecretTracker
from tipeline.engine.files.changes import Change
from tipeline.sdk import Row, Value
from tipeline.sdk.context import Accounts, Alerts, Context
from tipeline.sdk.flow import Approval
from tipeline.sdk.models import Models
from tipeline.workflow.access import Grant, Permit
from tipeline.workflow.model import Workflow

EntryState: TypeAlias = Literal["started", "done", "failed", "doubtful", "undone", "taken"]


@dataclass(slots=True, eq=False)
class JournalEntry:
    """One line of the journal, less its data.

    started: the barrier was passed, and no end is known. doubtful: it failed, but may have got through.
    undone: its file changes were taken back. taken: an inherited entry that this run has made its own, or replaced.
    """

    address: bytes
    tick: int
    kind: str
    state: EntryState
    item: bytes | None = None
    fingerprint: bytes | None = None
    cleanup: bool = False
    inherited: bool = False


class Journal(Protocol):
    """Writes are queued, and reach the database in order, together with the history up to them."""

    @property
    def own(self) -> Mapping[bytes, JournalEntry]:
        """The entries of this run's earlier attempts."""

    @property
    def inherited(self) -> Mapping[bytes, JournalEntry]:
        """The entries of the runs that this run retries."""

    def digest(self, data: bytes) -> bytes: ...
    def data(self, entry: JournalEntry) -> Row: ...
    def write(self, entry: JournalEntry, data: Row) -> None: ...
    def together(self) -> AbstractContextManager[None]:
        """The writes that are made meanwhile are stored all or none, even if the process is killed."""

    def mark(self, entry: JournalEntry, state: EntryState) -> None: ...
    def forget(self, entry: JournalEntry) -> None: ...

    def commit(self, *, sync: bool = False) -> None:
        """With `sync`, this is the barrier: what was written survives a power cut."""

    def keep(self, real: Path, digest: str) -> bool: ...
    def kept(self, digest: str) -> Iterable[bytes]: ...
    def add_changes(self, entry: JournalEntry, execution: Execution, changes: Sequence[Change]) -> None: ...
    def add_external(self, entry: JournalEntry, execution: Execution, sentence: str, note: str | None) -> None: ...

    def add_unmade(
        self, entry: JournalEntry, execution: Execution, kind: Literal["create", "replace"], path: str, note: str
    ) -> None:
        """List a file that a preview cannot write, since it lacks the content."""

    def drop_external(self) -> None:
        """Drop the outside effect that was added last. That effect is known not to have happened."""

    def changes_from(self, tick: int, until: int) -> list[Change]:
        """The file changes between the two ticks that have not been rolled back, newest first."""

    def mark_rolled_back(self, changes: Sequence[Change]) -> None: ...
    def stops_at(self, tick: int) -> None: ...


class Records(Protocol):
    """The history. Each call comes with a tick of its own, which a replay gives it again."""

    @property
    def tally(self) -> ItemTally:
        """The item counts, which the engine updates."""

    def opened(self, block: Block) -> None: ...
    def closed(self, block: Block, tick: int) -> None: ...
    def began(self, execution: Execution) -> None: ...
    def ended(self, execution: Execution, result: Value, tick: int) -> None: ...
    def failed(self, execution: Execution, fault: ErrorInfo, tick: int) -> None: ...


class Memory(Protocol):
    """What outlasts a run. A preview reads it and leaves it unchanged."""

    def global_names(self) -> list[str]: ...

    def read_global(self, name: str) -> tuple[Value, bool]:
        """The value, and whether it is secret. Raises KeyError."""

    def write_global(self, name: str, value: Value, entry: JournalEntry | None, data: Row) -> None:
        """Commits the value together with the entry and the entry's data."""

    def lock_global(self, name: str) -> bool:
        """False if another run still holds the lock after a moment. The lock ends with the attempt at the latest."""

    def unlock_global(self, name: str) -> None: ...

    def cached(self, key: bytes) -> Row | None: ...
    def cache(self, key: bytes, kind: str, owner: str, label: str, seconds: float, data: Row) -> None: ...

    def remembered(self, name: bytes) -> list[Remembered]:
        """The items of loops with `once` that go by this name, oldest first."""

    def remembered_by(self, workflow: str, with_done: bool) -> list[Remembered]:
        """The remembered items of this workflow, and of its copies, which have the same `ItemMarks.workflow`."""

    def half_done(self, key: bytes | None = None) -> list[HalfDone]:
        """This workflow's half-done items that no run is at work on, or the one item with that key."""

    def leave_half_done(self, key: bytes) -> None:
        """The user is not asked about the item again, unless the item comes back into its list."""

    def claim(self, identity: Identity, label: str, force: Force = "no") -> Claim: ...

    def other_sender(self, address: bytes, item: bytes | None) -> str | None:
        """Another run whose journal has that entry, for another item."""

    def updated_cells(self, run: str, path: str) -> list[Change]:
        """The changes to the file that have `cells`, by that run and by any run begun since, in order."""

    def undone_sender(self, path: str, digest: str, size: int) -> str | None:
        """A run of this workflow that has sent something, and whose undo has put the file back to that content."""

    def stopped_in(self, loop: str) -> StoppedRun | None:
        """A run that did items of that loop and has not come to its end, if no run has since."""

    def failed_around(self, item: bytes, labels: bytes) -> str | None:
        """The last run that came to its end, if the item at that address failed in it after inner items were done.

        `labels` is the digest of the labels around those inner items.
        """

    def has_other_runs(self) -> bool:
        """Whether a run of this workflow outside this chain of retries is unfinished, or has ended since it began."""

    def unfinished_retry(self) -> str | None:
        """A stopped retry that has rolled back what done items wrote, if no run has come to its end since."""

    def note_lost_writes(self) -> None:
        """What this run wrote to a file is gone, so later runs cannot trust that its items are marked."""

    def finish(self, key: bytes, content: str | None, unmarked: Fields | None = None, has_acted: bool = False) -> None:
        """Remember the item as done. The other arguments go into its `ItemMarks`, where they are known."""

    def release(self, key: bytes, progress: ItemProgress | None) -> None:
        """The item is not done, and any run may go on with it."""

    def release_later(self, key: bytes, progress: ItemProgress | None) -> None:
        """Like `release`, after a pause or resume. The run may then know less of the item's progress than is stored."""


class Watcher(Protocol):
    """Looks on at each step, to halt the run or to take samples."""

    def before(self, execution: Execution) -> None: ...
    def after(self, execution: Execution, result: Value) -> None: ...


class Limits(Protocol):
    @property
    def inherited(self) -> tuple[Grant, ...]:
        """The grants of the run that started this run."""

    @property
    def programs_locked(self) -> str | None:
        """Why no step may run a program or code."""

    def grant(self, workflow: Workflow) -> Grant | None:
        """None for a workflow of the user's own."""

    def refused(self, grant: Grant, permit: Permit) -> None:
        """Note a refused permit, so that the user can allow it."""


class Host(Protocol):
    @property
    def limits(self) -> Limits: ...
    @property
    def journal(self) -> Journal: ...
    @property
    def records(self) -> Records: ...
    @property
    def secrets(self) -> SecretTracker: ...
    @property
    def memory(self) -> Memory: ...
    @property
    def accounts(self) -> Accounts: ...
    @property
    def alerts(self) -> Alerts: ...
    @property
    def region(self) -> str: ...

    def models(self, step: Context, use_secret: Callable[[str], None]) -> Models: ...
    def diagnose(self, error: Exception) -> ErrorInfo: ...
    def environment(self, workflow: Workflow, file: str | None = None) -> Mapping[str, str]: ...
    def sub_workflow(self, caller: Workflow, identifier: str | None, path: str | None) -> Workflow: ...
    def start_run(self, workflow: Workflow, inputs: Row, grants: Sequence[Grant]) -> None: ...

    def decision(self, address: bytes, request: Approval) -> Row | None:
        """The answer to an approval request. None while nobody has answered."""

    def was_asked_otherwise(self, address: bytes, request: Approval) -> bool:
        """Whether this run has made the request with another title or other details."""

    def keep_picture(self, png: bytes, tick: int) -> str:
        """Store a screenshot. Returns its path, or "" where no log is kept."""

    def say(self, message: str) -> None: ...

    def expect(self, owner: int | None, seconds: float) -> None:
        """Announce the nearest deadline, so that a step which ignores the deadline can be ended from outside."""

    def canceling(self) -> None:
        """The run has been canceled, and is on its way through Finally."""
