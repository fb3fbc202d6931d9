"""Values that stand for something open, such as a workbook or an image."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from itertools import count
from types import MappingProxyType
from typing import Any, ClassVar, Self


class Handle(ABC):
    """Base of every result that is not plain data.

    A subclass names its variable type: `class Workbook(Handle, kind="workbook")`. The journal keeps `state()` as it
    was when a step returned the handle, and a resumed run gets it back through `from_state`. A step that takes a
    handle counts as changed when that state differs, so equal content must give an equal state.
    """

    kind: ClassVar[str]
    live: ClassVar[bool] = False
    """It stands for a connection, which no state can bring back."""
    stateful: ClassVar[bool] = False
    """A live handle whose steps build on each other, such as a browser. A resumed run goes through the steps again."""
    kinds: ClassVar[dict[str, type["Handle"]]] = {}
    opened_from: Mapping[str, str] = MappingProxyType({})
    """Kept by the engine: the digest that each file had when this was read from it, or last saved to it."""

    serials: ClassVar[Iterator[int]] = count()
    serial: int
    """Tells the handles that a step has made from those that were there before it."""

    def __new__(cls, *_: Any, **__: Any) -> Self:
        handle = super().__new__(cls)
        vars(handle)["serial"] = next(Handle.serials)  # A subclass may be frozen.
        return handle

    def __init_subclass__(cls, *, kind: str) -> None:
        cls.kind = kind
        Handle.kinds[kind] = cls

    @abstractmethod
    def state(self) -> Any:
        """Plain data (bytes allowed) that the handle can be rebuilt from."""

    @classmethod
    @abstractmethod
    def from_state(cls, state: Any) -> Self: ...

    def restore(self, state: Any) -> None:
        """Go back to a state in place, so that all who hold the handle still share it."""
        object.__setattr__(self, "__dict__", vars(self.from_state(state)) | {"serial": self.serial})

    def note_files(self, digests: Mapping[str, str]) -> None:
        """For the engine: sets `opened_from`."""
        vars(self)["opened_from"] = digests

    def picture(self) -> bytes | None:
        """What a stateful session shows, as PNG. It is kept with a failure."""
        return None

    def __str__(self) -> str:
        return f"[{self.kind}]"
