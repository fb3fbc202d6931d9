"""Long lists are handed out a page at a time."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import msgspec

T = TypeVar("T")

PAGE_SIZE = 200


class Schema(msgspec.Struct, rename="camel"):
    """Base of the arguments and results of operations: plain data, with camelCase keys in JSON."""


class Page(Schema, Generic[T]):
    rows: list[T]
    total: int
    offset: int = 0


def page_of(query: Any, shape: Callable[[Any], T], offset: int, limit: int) -> Page[T]:
    return Page([shape(row) for row in query.offset(offset).limit(limit)], query.count(), offset)
