"""The values that a loop's items take from outside it.

A retry goes through done items again. They get the values that they were done with, not corrected ones, so that totals
and files agree with what was approved and sent.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from tipeline.engine.host import Entry
from tipeline.engine.items import Item
from tipeline.engine.trace import Execution
from tipeline.sdk import Handle, Row, Value
from tipeline.workflow.data_flow import names_read, names_set
from tipeline.workflow.exact import pack
from tipeline.workflow.model import descend

if TYPE_CHECKING:
    from tipeline.engine.run import Run

_MOST_ENTRIES_IN_INNER_LOOPS = 200
"""A longer list would be written out again for each item of the loop around."""


class OuterValues:
    def __init__(self, run: "Run", loop: Execution) -> None:
        self._run = run
        self._loop = loop
        self._scope = loop.block.scope
        self._kept: tuple[int, str | None] | None = None
        self._earlier: dict[str, Row] = {}

    def kept(self, item: Item) -> str | None:
        """The key under which the journal has the values that this item has had."""
        run = self._run
        if item.trusted or run.setting.preview:
            return item.saw
        if self._kept is None or self._kept[0] != run.corrections.count:
            values = {name: self._scope[name] for name in self._names if self._can_keep(name)}
            key = run.host.journal.digest(pack(values)).hex() if values else None
            if key:
                run.replay.write(self._entry(key), values)
            self._kept = (run.corrections.count, key)
        return self._kept[1]

    @contextmanager
    def as_seen_by(self, item: Item) -> Iterator[None]:
        then = self._values(item.saw) if item.saw else {}
        now = {name: self._scope[name] for name in self._names if name in then and name in self._scope}
        if not now:
            yield
            return
        with self._run.corrections.put_off():
            self._scope.update({name: then[name] for name in now})
            try:
                yield
            finally:
                self._scope.update(now)

    @cached_property
    def _names(self) -> list[str]:
        loop = self._loop.site.step
        inside = list(descend(loop.body))
        return sorted(set[str]().union(*map(names_read, inside)).difference(*map(names_set, [loop, *inside])))

    def _values(self, key: str) -> Row:
        if key not in self._earlier:
            journal = self._run.host.journal
            entry = journal.inherited.get(self._entry(key).address)
            self._earlier[key] = journal.data(entry) if entry else {}
        return self._earlier[key]

    def _entry(self, key: str) -> Entry:
        entry = self._run.replay.entry(None, f"outer values {key}", "plan")
        entry.tick = 0  # It outlasts a resume from any point.
        return entry

    def _can_keep(self, name: str) -> bool:
        if name not in self._scope:
            return False
        value = self._scope[name]
        is_long = isinstance(value, list | dict) and len(value) > _MOST_ENTRIES_IN_INNER_LOOPS
        return not ((is_long and self._loop.block.loop) or _holds_handle(value))


def _holds_handle(value: Value) -> bool:
    if isinstance(value, list | dict):
        return any(map(_holds_handle, value.values() if isinstance(value, dict) else value))
    return isinstance(value, Handle)
