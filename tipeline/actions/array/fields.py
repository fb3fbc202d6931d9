"""What the list actions have in common."""

from typing import Annotated, TypeAlias

from tipeline.actions._shared.property_paths import ABSENT, lookup
from tipeline.sdk import DataError, Field, Value, choices_hint
from tipeline.sdk.shared_help import with_help

Items: TypeAlias = Annotated[list[Value], Field(label="List")]
Key: TypeAlias = Annotated[str, Field(label="Column or property")]

list_help = with_help(array="The list.")


def values_at(items: list[Value], key: str) -> list[Value]:
    """Each item's value at `key`, or None. A key that no item has is an error."""
    found = [lookup(item, key) for item in items]
    if items and all(value is ABSENT for value in found):
        hint = f" {choices_hint(key, items[0])}" if isinstance(items[0], dict) else ""
        raise DataError(f"No item of the list has “{key}”.{hint}", fix="Correct the name.")
    return [None if value is ABSENT else value for value in found]
