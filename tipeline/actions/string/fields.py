"""What the text actions have in common."""

import re
from typing import Annotated, TypeAlias

from tipeline.sdk import Field
from tipeline.sdk.shared_help import with_help

Text: TypeAlias = Annotated[str, Field(label="Text")]

text_help = with_help(string="The text.")

_BEYOND_16_BITS = re.compile("[\U00010000-\U0010ffff]")


def to_units(text: str) -> str:
    """The text with one element for each position as JavaScript counts them: an emoji takes two."""
    return text if text.isascii() else _BEYOND_16_BITS.sub(_surrogates, text)


def _surrogates(character: re.Match[str]) -> str:
    high, low = divmod(ord(character[0]) - 0x10000, 0x400)
    return chr(0xD800 + high) + chr(0xDC00 + low)


def from_units(units: str) -> str:
    """Half an emoji could not be saved anywhere, so it becomes the replacement character."""
    return units.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
