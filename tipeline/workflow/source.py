"""A workflow document as plain data, with where it came from."""

from typing import Any, TypeAlias, TypeVar, cast

import msgspec

Document: TypeAlias = dict[str, Any]
T = TypeVar("T")

MAX_BYTES = 5_000_000


class Source(msgspec.Struct):
    document: Document
    origin: str
    """The file's path, or the identifier of an installed workflow."""
    folder: str
    """Where relative paths start."""
    lines: dict[str, int] = {}
    """The line of each place in the document."""
    installed: bool = False
    links: dict[str, str] = {}
    """The origin of each sub-workflow, under the `path` or `identifier` that calls it."""
    server_folder: str | None = None
    """Set on a worker: the value of `folder` on the server, which is the same for every worker."""

    @property
    def title(self) -> str:
        """The name by which messages refer to this source."""
        return str(self.document.get("name") or "Workflow") if self.installed else self.origin

    def line_of(self, place: str) -> int | None:
        while place and place not in self.lines:
            place = place.rpartition("/")[0]
        return self.lines.get(place)


class Bundle(msgspec.Struct):
    """A workflow with the sub-workflows that it names, by origin: all that a run needs."""

    main: str
    sources: dict[str, Source]


def copied(value: T) -> T:
    """A deep copy of plain data in which no two places share a list or a mapping."""
    if isinstance(value, dict):
        return cast(T, {key: copied(item) for key, item in value.items()})
    return cast(T, [copied(item) for item in value]) if isinstance(value, list) else value
