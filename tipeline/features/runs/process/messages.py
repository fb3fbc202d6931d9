"""What a run's process and its parent tell each other, one JSON line at a time.

On another machine, `tipeline worker` is the parent, and passes the lines on to the server and back.
"""

from typing import Any, Literal, TypeAlias

import msgspec


class Message(msgspec.Struct, tag=True):
    def line(self) -> bytes:
        return msgspec.json.encode(self) + b"\n"


class Continuation(msgspec.Struct, frozen=True):
    """How an attempt takes up its run. By default it starts, or goes on from exactly where its record ends.

    A run that waits for a remote worker has this on record, in `Assignment.work`.
    """

    resuming: bool = False
    """The user resumes a stopped run, so its files are checked and the changes of its cleanup steps are rolled back."""
    approved: bool = False
    """It goes on after an approval, which may have been a long time coming. Its files are checked."""
    question_kind: str | None = None
    question_key: str | None = None
    answer: str | None = None
    for_all: bool = False


class Job(Message):
    """The first line to a run's process: which run to work on."""

    home: str
    key: bytes | None
    run: int | str
    """Its primary key in this home or, with no key, the identifier of a run that a server keeps."""
    title: str = ""
    """What a machine says that it is busy with."""


class StartRun(Job):
    how: Continuation = Continuation()


class RollBackFiles(Job):
    """Nothing is run: the server wants the run's files put back."""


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
    """A sub-workflow that runs on its own is on record, and is to be launched."""

    run: str


class FatalError(Message):
    """The process could not even record its ending."""

    reason: str
    cause: str = "The run could not be recorded."


class StorageCall(Message):
    """Of the run's storage, from another machine."""

    operation: str
    arguments: bytes


class StorageReply(Message):
    result: bytes = b""
    error: tuple[str, list[str]] | None = None
    """The name of its class, and its texts."""


class TicketClaim(Message):
    """The first line to the server: Temporal has given this ticket to this machine."""

    ticket: str
    turn: float
    """When Temporal offered it. The machine with the latest turn has it."""
    site: str
    """Stands for the machine's files."""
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
