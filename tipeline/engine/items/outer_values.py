"""The values that a loop's items take from outside it.

A retry goes through done items again. They get the values that they were done with, not corrected ones, so that totals
and files agree with what was approved and sent.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from tipeline.engine.basics.arguments import destination_of
from tipeline.engine.basics.frames import Execution
from tipeline.engine.host import JournalEntry
from tipeline.engine.items.journal_items import JournalItem
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.shared import SharedState
from tipeline.engine.variables.corrections import Corrections
from tipeline.sdk import Handle, Row, Value
from tipeline.workflow.data_flow import names_read, names_set
from tipeline.workflow.model import Step, descend
from tipeline.workflow.serialization import pack

_MOST_ENTRIES_IN_INNER_LOOPS = 200
"""A longer list is kept by itself, or it would be written out again for each item of the loop around."""
_SECRETS = "its secrets"
"""No variable can have this name. A retry may have other secrets, and must still hide these."""


class OuterValues:
    def __init__(self, shared: SharedState, lane: Lane, corrections: Corrections, loop: Execution) -> None:
        self._shared = shared
        self._corrections = corrections
        self._host = shared.host
        self._entries = lane.entries
        self._loop = loop
        self._scope = loop.block.scope
        self._kept: tuple[int, str | None] | None = None
        self._earlier: dict[str, Row] = {}

    def kept(self, item: JournalItem) -> str | None:
        """The keys, joined by spaces, under which the journal has the values that this item has had."""
        if item.already_done or self._shared.config.preview:
            return item.saw
        if self._kept is None or self._kept[0] != self._corrections.count:
            values = {name: self._scope[name] for name in self.names if self._can_keep(name)}
            keys = [self._keep_long(name, values.pop(name)) for name in list(values) if self._is_long(values[name])]
            keys += [self._keep(values)] if values else []
            self._kept = (self._corrections.count, " ".join(keys) or None)
        return self._kept[1]

    @contextmanager
    def as_seen_by(self, item: JournalItem) -> Iterator[None]:
        then = {name: value for key in (item.saw or "").split() for name, value in self._values(key).items()}
        now = {name: self._scope[name] for name in self.names if name in then and name in self._scope}
        if not now:
            yield
            return
        with self._corrections.deferred():
            self._scope.update({name: then[name] for name in now})
            try:
                yield
            finally:
                self._scope.update(now)

    @contextmanager
    def replaced(self, values: Row) -> Iterator[None]:
        """Gives one item these values. A correction of one of them counts from the next item on."""
        now = {name: self._scope[name] for name in values}
        with self._corrections.deferred(values):
            self._set(values)
            try:
                yield
            finally:
                self._set(now)

    def _set(self, values: Row) -> None:
        self._scope.update(values)
        self._kept = None

    @property
    def names(self) -> list[str]:
        return _outer_names(self._loop.site.step)

    def _values(self, key: str) -> Row:
        if key not in self._earlier:
            journal = self._host.journal
            entry = journal.inherited.get(self._entry(key).address)
            self._earlier[key] = journal.data(entry) if entry else {}
            self._host.secrets.remember(self._earlier[key].get(_SECRETS))
        return self._earlier[key]

    def _entry(self, key: str) -> JournalEntry:
        return self._entries.lasting_entry(f"outer values {key}")

    def _keep(self, values: Row) -> str:
        key = self._host.journal.digest(pack(values)).hex()
        self._entries.write(self._entry(key), values | {_SECRETS: self._host.secrets.secrets_in(values)})
        return key

    def _keep_long(self, name: str, value: Value) -> str:
        kept = self._shared.long_values
        if name not in kept or kept[name][0] is not value:
            self._scope.share(name)
            kept[name] = (value, self._keep({name: value}))
        return kept[name][1]

    def _is_long(self, value: Value) -> bool:
        is_long = isinstance(value, list | dict) and len(value) > _MOST_ENTRIES_IN_INNER_LOOPS
        return is_long and self._loop.block.loop is not None

    def _can_keep(self, name: str) -> bool:
        """Whether to journal a variable. A long list that the outer items collect is made again by those items."""
        if name not in self._scope:
            return False
        value = self._scope[name]
        if not self._is_long(value):
            return not _holds_handle(value)
        if (kept := self._shared.long_values.get(name)) and kept[0] is value:
            return True
        around = [place.block.steps for place in self._loop.lineage() if place.block.kind in ("item", "pass")]
        grows = any(name in {destination_of(step), *names_set(step)} & names_read(step) for step in descend(around[-1]))
        return not (grows or _holds_handle(value))


@lru_cache(maxsize=256)
def _outer_names(loop: Step) -> list[str]:
    inside = list(descend(loop.body))
    changed = set[str | None](map(destination_of, inside)).union(*map(names_set, [loop, *inside]))
    return sorted(set[str]().union(*map(names_read, inside)) - changed)


def _holds_handle(value: Value) -> bool:
    if isinstance(value, list | dict):
        return any(map(_holds_handle, value.values() if isinstance(value, dict) else value))
    return isinstance(value, Handle)
