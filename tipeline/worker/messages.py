"""What a worker and its parent tell each other, one JSON line at a time."""

from typing import Any, Literal, TypeAlias

import msgspec


class Message(msgspec.Struct, tag=True):
    def line(self) -> bytes:
        return msgspec.json.encode(self) + b"\n"


class Order(Message):
    """The first line: which run to work on."""

    home: str
    key: bytes
    pipeline_id: int
    resuming: bool = False
    """The user resumes a stopped run. Otherwise it starts, or goes on from exactly where its record ends."""
    question_kind: str | None = None
    question_key: str | None = None
    answer: str | None = None
    for_all: bool = False


class Cancel(Message):
    pass


class Proceed(Message):
    how: Literal["into", "over", "continue"]
    variables: dict[str, Any]
    breakpoints: list[str] | None


class Said(Message):
    text: str


class Deadline(Message):
    owner: int | None
    seconds: float


class Canceling(Message):
    pass


class Halted(Message):
    halt: dict[str, Any]


class Started(Message):
    """A sub-workflow that runs on its own is on record, and is to be launched."""

    run: str


class GaveUp(Message):
    """The worker could not even record its ending."""

    reason: str


ToWorker: TypeAlias = Order | Cancel | Proceed
ToParent: TypeAlias = Said | Deadline | Canceling | Halted | Started | GaveUp
