"""The items of a labelled loop in the journal, and how a retry matches them with freshly read ones."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tipeline.engine.host import Entry
from tipeline.engine.trace import Execution
from tipeline.sdk import Row, Value

if TYPE_CHECKING:
    from tipeline.engine.replay import Replay

_MOST_LINES = 200


@dataclass(slots=True)
class Item:
    label: str
    key: str
    value: Value
    trusted: bool = False
    saw: str | None = None
    """Of a done one: the key of the `OuterValues` that it was done with."""
    is_gone: bool = False
    """It is half done, and no longer in the list."""
    remembered_as: bytes | None = None
    """Of such an item in a loop with `once`: its key."""

    def as_rows(self) -> list[Row]:
        return [self.value if isinstance(self.value, dict) else {"Item": self.value}]


def item_key(label: str, occurrence: int) -> str:
    """An item's part of an address. No label can be mistaken for the rest of one."""
    return f"{occurrence}:{label.encode(errors='surrogatepass').hex()}"


def labelled(label: str, value: Value, seen: Counter[str]) -> Item:
    seen[label] += 1
    return Item(label, item_key(label, seen[label] - 1), value)


class Items:
    def __init__(self, replay: "Replay") -> None:
        self._replay = replay
        self._journal = replay.journal

    def plan(self, loop: Execution, fresh: list[Item], is_left: Callable[[Item], bool]) -> list[Item]:
        """The items to go through: in a retry, those of the earlier run in their order, and then new ones."""
        entry = self._replay.entry(loop, f"plan{loop.retries}", "plan")
        own, earlier = self._journal.own.get(entry.address), self._journal.inherited.get(entry.address)
        items = fresh
        if earlier:
            items, doubts = self._merge(loop, self._journal.data(earlier)["items"], fresh)
            if doubts and not own:
                message = f"The items of “{loop.site.step.name}” are not the same as in the run that is being retried."
                more = [f"… and {len(doubts) - _MOST_LINES:,} more"] if len(doubts) > _MOST_LINES else []
                self._replay.ask("labels", entry.address, message, loop, doubts[:_MOST_LINES] + more)
            for item in items:  # Before any item takes back what the earlier run wrote.
                if item.is_gone and not own and is_left(item):
                    self._replay.inheritance.leave(f"{loop.block.labels}/{item.key}")
        if not own:
            self._replay.write(entry, {"items": [[item.label, item.key] for item in items]})
        return items

    def is_planned(self, loop: Execution) -> bool:
        """By an earlier attempt."""
        return self._replay.entry(loop, f"plan{loop.retries}", "plan").address in self._journal.own

    def recognise(self, loop: Execution, item: Item) -> Item:
        earlier = self._earlier(loop, item.key)
        if earlier and earlier.state == "done":
            item.trusted, item.saw = True, self._journal.data(earlier).get("saw")
        return item

    def ended(self, loop: Execution, item: Item, *, done: bool, saw: str | None) -> None:
        entry = self._entry(loop, item.key)
        entry.state = "done" if done or item.trusted else "failed"
        self._replay.write(entry, {"value": item.value, "saw": saw})

    def has_ended(self, loop: Execution, item: Item) -> bool:
        return self._entry(loop, item.key).address in self._journal.own

    def _entry(self, loop: Execution, key: str) -> Entry:
        return self._replay.entry(loop, f"item{loop.retries}{key}", "item")

    def _earlier(self, loop: Execution, key: str) -> Entry | None:
        return self._journal.inherited.get(self._entry(loop, key).address) if self._journal.inherited else None

    def _merge(self, loop: Execution, old: list[list[str]], fresh: list[Item]) -> tuple[list[Item], list[str]]:
        unmatched = {item.key: item for item in fresh}
        then, now = Counter(label for label, _ in old), Counter(item.label for item in fresh)
        outer = loop.block.labels
        items, doubts = [], []
        for label, key in old:
            earlier, match = self._earlier(loop, key), unmatched.pop(key, None)
            done = bool(earlier and earlier.state == "done")
            has_effects = self._replay.inheritance.has_effects(f"{outer}/{key}")
            # An item that moved its own file away before it failed has not vanished.
            if earlier and (done or (not match and self._replay.inheritance.moved_files(f"{outer}/{key}"))):
                data = self._journal.data(earlier)
                items.append(Item(label, key, data["value"], done, data.get("saw") if done else None))
            elif match is None and earlier and has_effects:
                items.append(Item(label, key, self._journal.data(earlier)["value"], is_gone=True))
            elif match is None:
                begun = " Its earlier steps were done." * has_effects
                doubts.append(f"No longer there, so it is left out: {_named(label)}{begun and '.'}{begun}")
            else:
                items.append(match)
                if max(then[label], now[label]) > 1:
                    doubts.append(f"Several items have this name, so they are matched by their order: {_named(label)}")
        doubts += [f"New, so it will be done: {_named(item.label)}" for item in unmatched.values() if not item.is_gone]
        return items + list(unmatched.values()), list(dict.fromkeys(doubts))


def _named(label: str) -> str:
    return label or "(an item without a name)"
