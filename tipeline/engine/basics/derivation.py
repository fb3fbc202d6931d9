"""Which reads a variable's value was worked out from."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from tipeline.sdk import Value


@dataclass(eq=False)
class Read:
    """What a step has read, or a variable that the run has since written to the same file."""

    tick: int
    step: str
    result: Value
    path: str | None = None
    sheet: str = ""
    digest: str = ""


class Use(NamedTuple):
    read: Read
    texts: frozenset[str] = frozenset()
    """The settings of the steps between the read and the value, in lower case."""
    is_summary: bool = False
    """The value comes from the table as a whole, as its last row or its size does."""

    def names(self, field: str) -> bool:
        """Whether one of those steps has taken this column or field."""
        name = re.escape(field.casefold())
        return any(re.search(rf"""^{name}$|[."']{name}(?!\w)""", text) for text in self.texts)


class Derivation(NamedTuple):
    uses: Mapping[object, Use]
    """By file and sheet or, for a read of something other than a file, by the reading step."""
    is_tally: bool = False
    """A loop's index, or a value that its passes hand on, has gone in. So the value may keep step with the file."""
    tick: int = 0
    """When the value was worked out."""
