"""What a run's process and its parent tell each other, one JSON line at a time.

On another machine, `tipeline worker` is the parent, and passes the lines on to the server and back.
"""

from typing import Any, Literal, TypeAlias

import msgspec


class Message(msgspec.Struct, tag=True):
    def line(self) -> bytes:
        return msgspec.json.encode(self) + b"\n"


class Continuation(msgspec.Struct, frozen=True):
    """How an attempt starts. By default, the run starts from the beginning or from exactly where its record ends.

    For a run that waits for a remote worker, this is stored in `Assignment.work`.
    """

    resuming: bool = False
    """The user resumes a stopped run, so its files are checked and the changes of its cleanup steps are rolled back."""
    approved: bool = False
    """The run continues after an approval. Its files are checked, because the wait may have been long."""
    question_kind: str | None = None
    question_key: str | None = None
    answer: str | None = None
    for_all: bool = False


class Job(Message):
    """The first line to a run's process: which run to work on."""

    home: str
    key: bytes | None
    run: int | str
    """The run's primary key in this home or, if `key` is None, the identifier of a run that a server stores."""
    title: str = ""
    """The text that a worker reports as its current task."""


class StartRun(Job):
    how: Continuation = Continuation()


class RollBackFiles(Job):
    """A job that only restores the run's files, at the server's request."""


class Cancel(Message):
    pass


class Continue(Message):
    how: Literal["into", "over", "continue"]
    variables: dict[str, Any]
    breakpoints: list[str] | None


class LogLine(Message):
    text: str


class Deadline(Message):
    owner: int | None
    seconds: float


class Canceling(Message):
    pass


class BreakpointHit(Message):
    halt: dict[str, Any]


class Started(Message):
    """Asks the parent to launch a sub-workflow that has been recorded as a separate run."""

    run: str


class FatalError(Message):
    """The process could not even record its ending."""

    reason: str
    cause: str = "The run could not be recorded."


class StorageCall(Message):
    """A call from a remote worker to the run's storage."""

    operation: str
    arguments: bytes


class StorageReply(Message):
    result: bytes = b""
    error: tuple[str, list[str]] | None = None
    """The exception's class name and its texts."""


class TicketClaim(Message):
    """The first line to the server: Temporal has given this ticket to this machine."""

    ticket: str
    turn: float
    """When Temporal offered the ticket. The worker with the latest turn owns the ticket."""
    site: str
    """The worker's id, made from its name and home. It tells which worker has a run's files."""
    name: str
    version: str


class Kill(Message):
    """End the run's process, if it still lives."""


class Ended(Message):
    """The run's process has ended."""


class Done(Message):
    """The last line from the server."""

    elsewhere: str | None = None
    """The queue to which the ticket has to go instead."""


ToProcess: TypeAlias = StartRun | RollBackFiles | Cancel | Continue | StorageReply
ToParent: TypeAlias = LogLine | Deadline | Canceling | BreakpointHit | Started | FatalError | StorageCall
ToServer: TypeAlias = ToParent | TicketClaim | Ended
FromServer: TypeAlias = ToProcess | Kill | Done
