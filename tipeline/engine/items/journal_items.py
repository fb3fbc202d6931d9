"""The items of a labelled loop in the journal, and how a retry matches them with freshly read ones."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from tipeline.engine.basics.frames import Block, Execution
from tipeline.engine.effects.prior_effects import PriorEffects
from tipeline.engine.host import JournalEntry
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.shared import SharedState
from tipeline.sdk import Choice, Question, Row, Value, display, is_empty
from tipeline.workflow.data_flow import columns_updated, fields_used
from tipeline.workflow.model import descend
from tipeline.workflow.serialization import pack

_MOST_LINES = 200


@dataclass(slots=True)
class JournalItem:
    label: str
    key: str
    value: Value
    already_done: bool = False
    saw: str | None = None
    """For a done item: the key of the `OuterValues` that the item was done with."""
    index: int | None = None
    """The item's number in the list of the run that first had it, if that differs from its place in this run."""
    earlier_states: list[Value] | None = None
    """For a failed item that later items have built on: the states that `CarriedValues.end` gave."""
    is_retried: bool = False
    """The run that is being retried had this item too."""
    is_gone: bool = False
    """The item is half done, and no longer in the list."""
    is_from_old_release: bool = False
    """For a gone item: release 0.1.0 has left it half done, and so nothing is remembered of it."""
    remembered_as: bytes | None = None
    """For a gone item in a loop with `once`: the key under which the item is remembered."""

    def as_rows(self) -> list[Row]:
        return [self.value if isinstance(self.value, dict) else {"Item": self.value}]


def item_key(label: str, occurrence: int) -> str:
    """An item's part of an address. No label can be mistaken for the rest of one."""
    return f"{occurrence}:{label.encode(errors='surrogatepass').hex()}"


def labelled(label: str, value: Value, seen: Counter[str]) -> JournalItem:
    seen[label] += 1
    return JournalItem(label, item_key(label, seen[label] - 1), value)


class JournalItems:
    def __init__(self, shared: SharedState, lane: Lane, prior: PriorEffects) -> None:
        self._shared = shared
        self._prior = prior
        self._entries = lane.entries
        self._questions = lane.questions
        self._journal = shared.host.journal

    def plan(
        self,
        loop: Execution,
        fresh: list[JournalItem],
        is_left: Callable[[JournalItem, list[JournalItem]], bool],
        lacks_number: Callable[[JournalItem], bool],
    ) -> list[JournalItem]:
        """The items to go through: in a retry, those of the earlier run, and then new ones."""
        entry = self._entries.entry(loop, f"plan{loop.retries}", "plan")
        own, earlier = self._journal.own.get(entry.address), self._journal.inherited.get(entry.address)
        items = fresh
        if earlier:
            items, doubts = self._merge(loop, self._journal.data(earlier)["items"], fresh, lacks_number)
            if doubts and not own:
                message = f"The items of “{loop.site.step.name}” are not the same as in the run that is being retried."
                more = [f"… and {len(doubts) - _MOST_LINES:,} more"] if len(doubts) > _MOST_LINES else []
                self._questions.ask("labels", entry.address, message, loop, doubts[:_MOST_LINES] + more)
            new = [item for item in items if not (item.is_retried or item.is_gone)]
            for item in items:  # Before any item takes back what the earlier run wrote.
                if item.is_gone and not own and is_left(item, new):
                    self._prior.leave(f"{loop.block.labels}/{item.key}")
                elif item.already_done:
                    self._prior.note_done(f"{loop.block.labels}/{item.key}")
        if not own:
            rows = [[item.label, item.key, *([] if item.index is None else [item.index])] for item in items]
            self._entries.write(entry, {"items": rows})
        return items

    def is_planned(self, loop: Execution) -> bool:
        """Whether an earlier attempt has planned the loop's items."""
        return self._entries.entry(loop, f"plan{loop.retries}", "plan").address in self._journal.own

    def recognise(self, loop: Execution, item: JournalItem) -> JournalItem:
        earlier = self._earlier(loop, item.key)
        if earlier and earlier.state == "done":
            item.already_done, item.saw = True, self._journal.data(earlier).get("saw")
        return item

    def began(self, loop: Execution, item: JournalItem, *, is_half_done: bool) -> None:
        """Journal the item, so that a retry can finish it even if the run stops in the item and the item leaves the
        list.
        """
        self._entries.write(self._beginning(loop, item.key), {"value": item.value, "is half done": is_half_done})

    def ended(self, loop: Execution, item: JournalItem, *, done: bool, saw: str | None, states: list[Value]) -> None:
        entry = self._entry(loop, item.key)
        entry.state = "done" if done or item.already_done else "failed"
        self._entries.write(entry, {"value": item.value, "saw": saw} | ({"states": states} if states else {}))

    def has_ended(self, loop: Execution, item: JournalItem) -> bool:
        return self._entry(loop, item.key).address in self._journal.own

    def address_of(self, item: Block) -> bytes:
        """Where the journal of any run says how this item has ended."""
        assert item.owner
        return self._entry(item.owner, item.key).address

    def _entry(self, loop: Execution, key: str) -> JournalEntry:
        return self._entries.entry(loop, f"item{loop.retries}{key}", "item")

    def _beginning(self, loop: Execution, key: str) -> JournalEntry:
        return self._entries.entry(loop, f"began{loop.retries}{key}", "plan")

    def _earlier(self, loop: Execution, key: str) -> JournalEntry | None:
        return self._journal.inherited.get(self._entry(loop, key).address) if self._journal.inherited else None

    def _half_done(self, loop: Execution, label: str, key: str) -> JournalItem | None:
        entry = self._journal.inherited.get(self._beginning(loop, key).address) or self._earlier(loop, key)
        data = self._journal.data(entry) if entry else {}
        is_begun = data.get("is half done") or self._prior.has_effects(f"{loop.block.labels}/{key}")
        is_old = _is_of_old_release(data)
        if is_old:  # That journal does not tie the effects of inner items to the item around them.
            inside = descend(loop.site.step.body)
            is_begun = is_begun or any(step.is_labelled_loop or step.action_name == "subtask.exec" for step in inside)
        return (
            JournalItem(label, key, data["value"], is_gone=True, is_from_old_release=is_old)
            if data and is_begun
            else None
        )

    def _confirm_leaving(self, loop: Execution, label: str, key: str) -> None:
        """Ask about an item that release 0.1.0 was killed in, and so kept no values of."""
        labels = f"{loop.block.labels}/{key}"
        if self._prior.has_effects(labels) and not self.is_planned(loop):
            message = (
                f"An earlier run stopped in the middle of {_named(label)}, which is no longer in the list. "
                "Its values were not kept. Put it back into the list and retry, or do the rest of it by hand."
            )
            self._questions.choose(
                loop, Question("gone without values", message, [Choice("leave", "Leave it half done")])
            )
            self._prior.leave(labels)

    def _merge(
        self,
        loop: Execution,
        old: list[list[Any]],
        fresh: list[JournalItem],
        lacks_number: Callable[[JournalItem], bool],
    ) -> tuple[list[JournalItem], list[str]]:
        matches, new, ambiguous = self._match(loop, [(label, key) for label, key, *_ in old], fresh)
        items, doubts = [], []
        for position, (label, key, *index) in enumerate(old):
            earlier, item = self._earlier(loop, key), matches.get(key)
            done = bool(earlier and earlier.state == "done")
            # An item that moved its own file away before it failed has not vanished.
            if earlier and (done or (not item and self._prior.moved_files(f"{loop.block.labels}/{key}"))):
                data = self._journal.data(earlier)
                item = JournalItem(label, key, data["value"], done, data.get("saw") if done else None)
            if item := item or self._half_done(loop, label, key):
                items.append(replace(item, key=key, is_retried=True, index=index[0] if index else position))
            else:
                self._confirm_leaving(loop, label, key)
                doubts.append(f"No longer there, so it is left out: {_named(label)}")
        doubts += ambiguous
        doubts += [f"New, so it will be done: {_named(item.label)}" for item in new if not item.is_gone]
        first = max((row[2] if len(row) > 2 else position for position, row in enumerate(old)), default=-1) + 1
        new = [replace(item, index=index) for index, item in enumerate(new, first)]
        return self._in_order(loop, items, lacks_number) + new, list(dict.fromkeys(doubts))

    def _match(
        self, loop: Execution, old: list[tuple[str, str]], fresh: list[JournalItem]
    ) -> tuple[dict[str, JournalItem], list[JournalItem], list[str]]:
        """The fresh item for each old key, the new items, and doubts. Items of one label go by their values first."""
        keys, by_label = defaultdict[str, list[str]](list), defaultdict[str, list[JournalItem]](list)
        for label, key in old:
            keys[label].append(key)
        for item in fresh:
            by_label[item.label].append(item)
        matches, doubts = dict[str, JournalItem](), []
        for label, open_keys in keys.items():
            candidates = by_label[label]
            if max(len(open_keys), len(candidates)) > 1:
                values = {key: self._value_then(loop, key) for key in open_keys}
                alike = defaultdict[bytes, deque[JournalItem]](deque)
                for item in candidates:
                    alike[pack(item.value)].append(item)
                matches |= {key: alike[then].popleft() for key, then in values.items() if alike.get(then)}
                taken = {matches[key].key for key in open_keys if key in matches}
                candidates = [item for item in candidates if item.key not in taken]
                open_keys = [key for key in open_keys if key not in matches]
                if candidates and max(len(open_keys), len(candidates)) > 1 and any(map(values.get, open_keys)):
                    doubts.append(f"Several items have this name, so they are matched by their order: {_named(label)}")
            matches |= zip(open_keys, candidates, strict=False)
        matches = {key: item for key, item in matches.items() if not self._is_another(loop, key, item)}
        matched, old_keys = {item.key for item in matches.values()}, {key for _, key in old}
        new, occurrences = [], defaultdict[str, Iterator[int]](count)
        for item in (item for item in fresh if item.key not in matched):
            free = (item_key(item.label, occurrence) for occurrence in occurrences[item.label])
            new.append(replace(item, key=next(key for key in free if key not in old_keys)))
        return matches, new, doubts

    def _is_another(self, loop: Execution, key: str, item: JournalItem) -> bool:
        """Whether this is a new item under the name of a done item, which may have left the list."""
        earlier = self._earlier(loop, key)
        if earlier is None or earlier.state != "done" or loop.block.already_done:
            return False
        then = self._journal.data(earlier)["value"]
        if isinstance(then, str):
            moved = self._prior.moved_away(f"{loop.block.labels}/{key}", Path(then).name)
            # A folder that only the earlier run has changed is listed as it was, with the files that it moved.
            return bool(moved) and bool(
                self._entries.recall(loop, f"another {key}", lambda: {"is": any(map(self._shared.volume.kind, moved))})[
                    "is"
                ]
            )
        if not (isinstance(then, dict) and isinstance(item.value, dict) and _differs(loop, then, item.value)):
            return False
        message = f"An item named {item.label} is done, with other values than this one has. Is this the same item?"
        choices = [Choice("same", "It is the same item: skip it"), Choice("another", "It is another item: do it")]
        question = Question("same name in a retry", message, choices, [then, item.value])
        return self._questions.choose(loop, question) == "another"

    def earlier_value(self, loop: Execution, key: str) -> Value:
        """The item's value in the earlier run. None if the item was never begun."""
        entry = self._last_seen(loop, key)
        return self._journal.data(entry)["value"] if entry else None

    def _value_then(self, loop: Execution, key: str) -> bytes:
        """The item's value in the earlier run, packed. Empty if the item was never begun."""
        entry = self._last_seen(loop, key)
        return pack(self._journal.data(entry)["value"]) if entry else b""

    def _last_seen(self, loop: Execution, key: str) -> JournalEntry | None:
        return self._earlier(loop, key) or self._journal.inherited.get(self._beginning(loop, key).address)

    def _in_order(
        self, loop: Execution, items: list[JournalItem], lacks_number: Callable[[JournalItem], bool]
    ) -> list[JournalItem]:
        """Where items count on from each other, a failed item without a number moves behind the items that have one."""
        states: dict[int, list[Value]] = {}
        without_number = set[int]()
        for place, item in enumerate(items):
            if item.already_done or self._value_then(loop, item.key):
                earlier = None if item.already_done else self._earlier(loop, item.key)
                data = self._journal.data(earlier) if earlier else {}
                states[place] = data.get("states", [])
                if len(states[place]) == 1 or (_is_of_old_release(data) and self._goes_last(loop, item, lacks_number)):
                    without_number.add(place)
        last = max(states.keys() - without_number, default=-1)
        for place in states.keys() - without_number - {last}:
            items[place].earlier_states = states[place] or None
        order = sorted(range(len(items)), key=lambda place: place > last or place in without_number)
        return [items[place] for place in order]

    def _goes_last(self, loop: Execution, item: JournalItem, lacks_number: Callable[[JournalItem], bool]) -> bool:
        """A retry that has begun keeps its order, whichever release has planned it."""
        entry = self._entries.entry(loop, f"last{loop.retries}{item.key}", "reads")
        if self.is_planned(loop):
            return entry.address in self._journal.own
        if goes_last := lacks_number(item):
            self._entries.write(entry, {})
        return goes_last


def _is_of_old_release(ending: Row) -> bool:
    """Release 0.1.0 kept only the value of an item that had ended."""
    return ending.keys() == {"value"}


def _differs(loop: Execution, then: Row, now: Row) -> bool:
    """Whether the item differs in a field that the steps use.

    Flags, marks and fields that were empty do not count, since doing an item changes those.
    """
    body, variable = loop.site.step.body, loop.site.step.fixed.get("current_item")
    used = fields_used(body, variable)
    marks = columns_updated(descend(body))
    return any(
        display(cell) != display(now.get(name))
        for name, cell in then.items()
        if not (is_empty(cell) or isinstance(cell, bool) or name.casefold() in marks)
        if used is None or name.strip().casefold() in used
    )


def _named(label: str) -> str:
    return label or "(an item without a name)"
