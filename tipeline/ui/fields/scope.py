"""What a field can refer to: variables, their columns, and sample values. Nothing here imports Qt."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Final

from tipeline.features.workflows.actions import ComparisonKind
from tipeline.sdk import StepError
from tipeline.workflow.templates import Reference, compile_value
from tipeline.workflow.variables import type_of

UNKNOWN: Final = object()
"""Stands for a sample that is not known."""

_DEPTH = 3


@dataclass(frozen=True, slots=True)
class Name:
    path: Reference
    sample: Any = UNKNOWN
    type: str = ""
    """A variable type, where it is known without a sample."""
    size: int | None = None
    """The real length of a list whose sample is cut."""
    note: str = ""
    """Says where the value comes from. Shown if there is no sample."""
    among: Sequence[Any] = ()
    """For a loop's item or a table's row: all the sample items that the name takes in turn."""

    @property
    def kind(self) -> str:
        return self.type or ("" if self.sample is UNKNOWN or self.sample is None else type_of(self.sample))

    def texts_under(self, column: str | int) -> Counter[str]:
        """Counts the texts that the sample rows have in a column."""
        cells = (row.get(column) for row in self.among if isinstance(row, dict))
        return Counter(cell for cell in cells if cell and isinstance(cell, str))

    def parts(self) -> Iterator["Name"]:
        """Yields a name for each column of the sample, including nested columns."""
        if isinstance(self.sample, dict) and len(self.path) < _DEPTH:
            for key, value in self.sample.items():
                part = Name((*self.path, str(key)), value)
                yield part
                yield from part.parts()


@dataclass(frozen=True)
class FieldScope:
    names: Sequence[Name] = ()
    """The variables in scope, the most useful first."""
    _: KW_ONLY
    columns: Mapping[str, Any] = field(default_factory=dict)
    """The columns of the table that the field is about, each with a sample."""
    keys: Mapping[str, Any] = field(default_factory=dict)
    """The names that a mapping may have, where they are not columns."""
    words: Mapping[str, Any] = field(default_factory=dict)
    """The texts that a text field is likely to need."""
    folder: str = ""
    """Where relative paths start."""
    workflows: Mapping[str, str] = field(default_factory=dict)
    """The names of workflows, by identifier."""
    comparisons: Sequence[ComparisonKind] = ()
    page: str = ""
    """The web address that an earlier step has gone to."""
    accounts: Sequence[str] = ()
    """The names of the mail accounts."""

    def offers(self) -> Iterator[Name]:
        for name in self.names:
            yield from name.parts()
            yield name

    def texts_of(self, path: Reference | None) -> dict[str, str]:
        """Returns the texts in a column, the commonest first, to offer as values to compare with."""
        row = next((name for name in self.names if path and name.path == path[:-1]), None)
        return dict.fromkeys((text for text, _ in row.texts_under(path[-1]).most_common()), "") if row and path else {}

    def evaluate(self, value: Any) -> Any:
        """Evaluates a value's templates with the samples. Raises StepError."""
        samples: dict[str, Any] = {}
        for name in reversed(self.names):
            if name.sample is not UNKNOWN:
                root, *rest = map(str, name.path)
                samples[root] = samples.get(root, {}) | {rest[0]: name.sample} if rest else name.sample
        return compile_value(value).evaluate(samples)

    def sample(self, value: Any) -> Any:
        try:
            return self.evaluate(value)
        except StepError:
            return UNKNOWN


def item_of(name: str, items: Any, note: str = "") -> Name:
    return Name((name,), first_item(items), note=note, among=items if isinstance(items, list) else ())


def first_item(items: Any) -> Any:
    """Returns a list's first item. For a table, returns a row that has each column's first filled cell."""
    if not isinstance(items, list) or not items:
        return UNKNOWN
    if not isinstance(items[0], dict):
        return items[0]
    merged: dict[str, Any] = {}
    for row in items[:50]:
        if isinstance(row, dict):
            merged |= {key: cell for key, cell in row.items() if merged.get(key) is None}
    return merged
