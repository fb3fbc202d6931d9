"""Text that knows which of its parts the author typed, and which a template filled in."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

from tipeline.sdk.values import Value

Language: TypeAlias = Literal["html", "url", "json"]

SLOT = "\0"
"""Stands for a value in `Filled.outline`."""


@dataclass(frozen=True, slots=True)
class Part:
    text: str
    typed: bool = False
    """The author typed it, or vouched for it with `| safe`. Any other part is a value."""
    value: Value = ""
    """What was printed as `text`, where that was a number, a list or the like."""
    encoded: Language | Literal["script", "csv"] | None = None
    """What it has been encoded for already, as by `| url_encode`."""
    html: str | None = None
    """How it reads in HTML, where some of it is markup, as after `| newline_to_br`."""
    pieces: tuple["Part", ...] = ()
    """What `append` and `prepend` made it of. In an address, a text in quotes among them counts as typed."""


class Filled(str):
    """As a string, it is the parts side by side with nothing quoted. That is what the journal knows a step by."""

    parts: tuple[Part, ...]

    def __new__(cls, parts: Iterable[Part]) -> Self:
        kept = tuple(parts)
        filled = super().__new__(cls, "".join([part.text for part in kept]))
        filled.parts = kept
        return filled

    @classmethod
    def of(cls, text: str) -> "Filled":
        """Text that no template made counts as typed."""
        return text if isinstance(text, Filled) else cls([Part(text, typed=True)])

    @property
    def values(self) -> list[Part]:
        return [part for part in self.parts if not part.typed]

    @property
    def outline(self) -> str:
        """What the author typed, with a SLOT for each value."""
        return "".join([part.text.replace(SLOT, "\ufffd") if part.typed else SLOT for part in self.parts])

    @property
    def is_one_value(self) -> bool:
        """Then the value is the whole command or document, and is not put into one."""
        return self.outline.strip() == SLOT


def side_by_side(values: Iterable[str], typed: str) -> Filled:
    """With a typed text between each two."""
    return Filled([part for value in values for part in (Part(typed, typed=True), Part(value))][1:])
