"""The messages on a link: JSON in which a date stays a date."""

from typing import Any, TypeAlias

import msgspec

from tipeline.rpc import Role
from tipeline.workflow.problems import InvalidWorkflow, Problem, UserError
from tipeline.workflow.serialization import pack_typed, typed, unpack

MOST_CALL_BYTES = 16_000_000
MOST_ANSWER_BYTES = 256_000_000
RESEND_SECONDS = 300
"""How long a call that changes something may be sent again. The server keeps its reply for twice as long."""


class AttachedFile(msgspec.Struct):
    """A file that travels in place of its path."""

    name: str
    content: bytes = b""


class OperationCall(msgspec.Struct, tag="call"):
    id: str
    """A random id. A call that changes something is carried out once, however often it is sent."""
    operation: str
    arguments: dict[str, Any] = {}
    attachment: AttachedFile | None = None


class Hello(msgspec.Struct, tag="hello"):
    version: str
    boot: str
    """An id that changes when the server restarts, and so forgets which calls it has carried out."""
    user: str
    role: Role
    topics: list[str]


class Reply(msgspec.Struct, tag="reply", omit_defaults=True):
    id: str
    result: Any = None
    attachment: AttachedFile | None = None
    refusal: str | None = None
    problems: list[Problem] | None = None

    def raise_refusal(self) -> None:
        if self.refusal is not None:
            raise InvalidWorkflow(self.problems) if self.problems else UserError(self.refusal)


class ChangeNotice(msgspec.Struct, tag="notice"):
    topics: list[str]


FromServer: TypeAlias = Hello | Reply | ChangeNotice


def encode(message: OperationCall | FromServer) -> bytes:
    return pack_typed(message, str)


def decode(data: str | bytes, kind: Any) -> Any:
    """Raises a ValueError for anything but a message of that kind."""
    try:
        return typed(unpack(data.encode() if isinstance(data, str) else data, handles=False), kind)
    except (KeyError, TypeError, RecursionError, msgspec.ValidationError) as error:
        raise ValueError("It is not a message.") from error
