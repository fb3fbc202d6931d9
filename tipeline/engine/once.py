"""Which remembered item an item of a loop with `once` is, if any. A label alone does not always tell."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from tipeline.engine.asking import answer_to
from tipeline.engine.items import Item, item_key
from tipeline.engine.remembered import Fields, Identity, Remembered
from tipeline.engine.trace import Execution
from tipeline.sdk import Choice, DataError, Question, Value, display, flow, is_empty
from tipeline.workflow.data_flow import fields_used
from tipeline.workflow.exact import pack

if TYPE_CHECKING:
    from tipeline.engine.run import Run

_CHOICES = [
    Choice("skip", "It is the same item: skip it", {"ifChanged": "skip"}),
    Choice("do", "It is another item: do it", {"ifChanged": "do"}),
]


class Recognising:
    def __init__(self, run: "Run", execution: Execution, loop: flow.Loop) -> None:
        self._run = run
        self._execution = execution
        self._loop = loop
        self._step = execution.site.step
        self._digest = run.host.journal.digest
        self._values: dict[str, list[Value]] = defaultdict(list)
        self._fields: dict[str, list[Fields]] = {}

    def expect(self, items: Iterable[Item]) -> None:
        for item in items:
            self._values[item.label].append(item.value)

    def described(self, item: Item, outer_labels: str, key: bytes | None = None) -> Identity:
        """Without a `key`, as a new item."""
        known_by = self._once_key(item) if self._loop.once_key else item.label
        name = self._digest(f"{outer_labels}/{item_key(known_by, 0)}".encode())
        fields = {} if self._loop.once_key else self._fields_of(item.value)
        used = sorted((field, value) for field, value in fields.items() if self._is_used(field))
        loop = self._step.identifier
        return Identity(key or self._digest(pack([name, loop, used])), name, loop, fields)

    def identity(self, item: Item, outer_labels: str) -> Identity:
        """Asks where it may be an item that was done, or a new one."""
        identity, steps = self.described(item, outer_labels), self._run.step_identifiers
        remembered = self._run.host.memory.remembered(identity.name)
        # Another loop of the workflow does other work. One that is gone may be this one, renamed.
        known = [
            found for found in remembered if found.identity.loop == identity.loop or found.identity.loop not in steps
        ]
        if known and (same := self._same(item, identity.fields or {}, known)):
            identity.key = same.identity.key
        elif any(found.identity.key == identity.key for found in remembered):  # That item has changed since.
            identity.key = self._digest(pack([identity.key, len(remembered)]))
        return identity

    def _same(self, item: Item, fields: Fields, known: list[Remembered]) -> Remembered | None:
        if self._loop.once_key:
            return known[0]
        if item.label not in self._fields:
            self._fields[item.label] = [self._fields_of(value) for value in self._values[item.label]]
        present = self._fields[item.label] or [fields]
        is_alone = all(self._are_equal(fields, other) for other in present)
        for found in known:
            then = found.identity.fields
            if is_alone if then is None else self._are_equal(then, fields):
                return found
        gone = [found for found in known if not any(self._are_equal(found.identity.fields, now) for now in present)]
        for found in gone:  # A column such as Sent has been filled in since.
            if is_alone and (then := found.identity.fields) and self._are_equal(then, fields, but_for_new=True):
                return found
        if not gone:
            return None
        if unfinished := [found for found in gone if not found.finished]:
            return unfinished[0]  # It has been corrected. Each step that it did with other values asks for itself.
        return gone[-1] if self._rule(item, gone[-1]) == "skip" else None

    def _rule(self, item: Item, done: Remembered) -> str:
        if self._loop.if_changed != "ask":
            return self._loop.if_changed
        message = (
            f"An item named {item.label} was done on {done.at.astimezone():%Y-%m-%d}, with other values than this one "
            "has. Is this the same item?"
        )
        rows = [item.value if isinstance(item.value, dict) else {"Item": item.value}]
        return answer_to(
            self._run, self._execution, Question("same name", message, _CHOICES, rows), has_read_files=False
        )

    def _once_key(self, item: Item) -> str:
        assert self._loop.once_key
        key = display(self._loop.once_key({self._loop.variable: item.value} if self._loop.variable else {})).strip()
        if not key:
            raise DataError(
                f"The item {item.label} has nothing to be recognised by, so every run would do it again.",
                fix="Fill in that value, or recognise the items by another.",
            )
        return key

    def _are_equal(self, then: Fields | None, now: Fields, *, but_for_new: bool = False) -> bool:
        if then is None:
            return False
        names = then.keys() if but_for_new else then.keys() | now.keys()
        return all(then.get(name) == now.get(name) for name in names if self._is_used(name))

    def _is_used(self, field: str) -> bool:
        return self._used is None or field in self._used

    @cached_property
    def _used(self) -> set[str] | None:
        """Fields that no step inside takes cannot make it another item. None stands for all."""
        names = fields_used(self._step.body, self._loop.variable)
        return None if names is None else {self._short(name) for name in ("", *names)}

    def _fields_of(self, value: Value) -> Fields:
        """Without flags such as “read”, which is what doing an item changes."""
        fields = value if isinstance(value, dict) else {"": value}
        return {
            self._short(name.strip().casefold()): self._short(display(field).strip())
            for name, field in fields.items()
            if not (is_empty(field) or isinstance(field, bool))
        }

    def _short(self, text: str) -> str:
        return self._digest(text.encode(errors="surrogatepass")).hex()[:16]
