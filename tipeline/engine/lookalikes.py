"""Remembered items that a new one resembles. They are loaded when a run meets its first new item."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tipeline.engine.remembered import Identity, Remembered

if TYPE_CHECKING:
    from tipeline.engine.run import Run


class Lookalikes:
    def __init__(self, run: "Run") -> None:
        self._run = run
        self._by_spelling: dict[str, list[Remembered]] = defaultdict(list)
        self._unfinished: list[Remembered] = []
        self._by_naming: dict[str, dict[tuple[str, str], list[Remembered]]] | None = None
        """For each way of naming, by each field with its value."""

    def of(self, identity: Identity, *, with_done: bool) -> Iterator[tuple[Remembered, str]]:
        """Newest first, each with the reason why it was not recognised."""
        yield from (pair for pair in self._all(identity) if with_done or not pair[0].finished)

    def _all(self, identity: Identity) -> Iterator[tuple[Remembered, str]]:
        marks, fields = identity.marks, identity.fields or {}
        assert marks
        by_naming = self._load(marks.workflow)
        for found in reversed(self._by_spelling.get(marks.spelling, ())):
            if found.is_elsewhere:
                yield found, "by another copy of this workflow"
            else:
                yield found, "but the names differ only in letter case, separators or leading zeros"
        for naming, by_field in by_naming.items():
            if naming != marks.naming:
                sharing = [by_field[field] for field in fields.items() if field in by_field]
                for found in reversed(min(sharing, key=len, default=[])):
                    then = found.identity.fields or {}
                    if all(fields.get(name, value) == value for name, value in then.items()):
                        yield found, "when the loop named its items in another way"
        for found in self._unfinished:
            then = found.identity.fields or {}
            differing = [name for name in then.keys() | fields.keys() if then.get(name) != fields.get(name)]
            if marks.content and marks.content == found.identity.content:
                yield found, "which had the same content"
            elif len(differing) == 1 and len(fields) > 2:
                yield found, "which had the same values but for its name"

    def _load(self, workflow: str) -> dict[str, dict[tuple[str, str], list[Remembered]]]:
        if self._by_naming is None:
            self._by_naming = defaultdict(lambda: defaultdict(list))
            for found in self._run.host.memory.remembered_by(workflow, self._run.says_once):
                if marks := found.identity.marks:
                    self._unfinished += [found] * (not found.finished and not found.is_elsewhere)
                    self._by_spelling[marks.spelling].append(found)
                    for field in (found.identity.fields or {}).items():
                        self._by_naming[marks.naming][field].append(found)
        return self._by_naming
