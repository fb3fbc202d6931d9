"""The items that earlier runs have done or left half done. They are loaded when this run first needs them."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from tipeline.engine.basics.frames import Execution
from tipeline.engine.basics.old_labels import old_forms, words_of
from tipeline.engine.basics.remembered import HalfDone, Identity, ItemMarks, Remembered
from tipeline.engine.host import Host
from tipeline.engine.state.config import RunConfig
from tipeline.sdk import Row, Value
from tipeline.workflow.data_flow import influenced_by
from tipeline.workflow.model import Step
from tipeline.workflow.serialization import pack, unpack


class HalfDoneItems:
    """The items of loops with `once` that failed after an effect."""

    def __init__(self, config: RunConfig, host: Host) -> None:
        self._config = config
        self._host = host
        self._inputs: dict[Step, Row] = {}

    def list_digest(self, loop: Execution) -> str:
        step = loop.site.step
        if step not in self._inputs:
            self._inputs[step] = self._inputs_of(step)
        return self._host.journal.digest(pack([loop.block.labels, self._inputs[step], *_around(loop)])).hex()

    def of_list(self, loop: Execution) -> list[HalfDone]:
        """The list's half-done items that have changed a file or sent something, not merely drawn a number."""
        items = [item for item in self._items if item.identity.loop == loop.site.step.identifier]
        digest = self.list_digest(loop) if items else None
        return [
            item
            for item in items
            if item.progress.listing
            and item.progress.listing.list_digest == digest
            and any(step.kind != "global" for step in item.progress.steps)
        ]

    def holder(self, name: str, number: Value, open_keys: list[str]) -> str | None:
        """The label of another item that has drawn this number from the global variable."""
        item = self._numbers.get((name, number))
        if item is None or item.identity.key.hex() in open_keys:
            return None
        return item.progress.listing.label if item.progress.listing else None

    @cached_property
    def _items(self) -> list[HalfDone]:
        return self._host.memory.half_done() if self._config.remembers_items else []

    @cached_property
    def _numbers(self) -> dict[tuple[str, Value], HalfDone]:
        steps = ((item, step) for item in self._items for step in item.progress.steps if step.kind == "global")
        writes = ((item, unpack(step.outcome)) for item, step in steps)
        return {(data["name"], data["stored"]["value"]): item for item, data in writes if "counted from" in data}

    def _inputs_of(self, loop: Step) -> Row:
        """The workflow's inputs that decide what is in the loop's list, such as the file to read."""
        config = self._config
        first_values = {name: variable.value for name, variable in config.workflows[0].variables.items()}
        given = first_values | config.inputs | {"_trigger": config.trigger_data}
        listing = {str(reference[0]) for key, reference in loop.reads() if key == "iterable"}
        return {name: given[name] for name in sorted(given) if influenced_by([name], config.workflows) & listing}


def _around(loop: Execution) -> Iterator[Value]:
    """What tells one time through the loop from another, where no label does: a call, or an outer loop's value."""
    for place in loop.lineage():
        block = place.block
        if block.owner and block.kind == "pass":
            yield block.scope.get(block.owner.site.step.fixed.get("current_item") or "")
        elif block.owner and block.kind == "steps":
            yield block.owner.site.step.identifier


class Lookalikes:
    """Finds the remembered items that a new item resembles."""

    def __init__(self, config: RunConfig, host: Host) -> None:
        self._config = config
        self._host = host
        self._by_spelling: dict[str, list[Remembered]] = defaultdict(list)
        self._by_inner: dict[str, list[Remembered]] = defaultdict(list)
        self._loops_sharing_names: set[str | None] = set()
        """The inner loops in which one name has stood for several items, as an article does in several orders."""
        self._unfinished: list[Remembered] = []
        self._of_old_release: dict[tuple[str, ...], list[Remembered]] = defaultdict(list)
        self._by_naming: dict[str, dict[tuple[str, str], list[Remembered]]] | None = None
        """The items for each way of naming, by each field with its value."""

    def of(self, identity: Identity, *, with_done: bool) -> Iterator[tuple[Remembered, str]]:
        """The similar items, newest first, each with the reason why it was not recognised."""
        yield from (pair for pair in self._all(identity) if with_done or not pair[0].finished)

    def of_old_release(self, identity: Identity, label: str) -> Iterator[Remembered]:
        """The items that release 0.1.0 has done, and may have read in another way."""
        assert identity.marks
        self._load(identity.marks.workflow)
        for words in old_forms(label) if self._of_old_release else ():
            yield from self._of_old_release.get(words, ())

    def _all(self, identity: Identity) -> Iterator[tuple[Remembered, str]]:
        marks, fields = identity.marks, identity.fields or {}
        assert marks
        by_naming = self._load(marks.workflow)
        for found in reversed(self._by_spelling.get(marks.spelling, ())):
            if found.is_elsewhere:
                yield found, "by another copy of this workflow"
            else:
                yield found, "but the names differ only in letter case, separators or leading zeros"
        yield from self._under_other_items(identity)
        for naming, by_field in by_naming.items():
            if naming != marks.naming:
                sharing = [by_field[field] for field in fields.items() if field in by_field]
                for found in reversed(min(sharing, key=len, default=[])):
                    then = found.identity.fields or {}
                    if all(fields.get(name, value) == value for name, value in then.items()):
                        yield found, "when the loop named its items in another way"
        for found in self._unfinished:
            if marks.content and marks.content == found.identity.content:
                yield found, "which had the same content"
            elif _differ_in_one_field(found.identity, identity):
                yield found, "which had the same values but for its name"

    def _under_other_items(self, identity: Identity) -> Iterator[tuple[Remembered, str]]:
        """The item around a done item may have been renamed, or the row may have been moved to another."""
        assert identity.marks
        for found in reversed(self._by_inner.get(identity.marks.inner or "", ())):
            if found.identity.marks and found.identity.marks.outer == identity.marks.outer:
                yield found, "within an item whose name was spelled in another way"
            elif identity.loop not in self._loops_sharing_names and _differ_in_one_field(found.identity, identity):
                yield found, "within another item of the outer loop"

    def _load(self, workflow: str) -> dict[str, dict[tuple[str, str], list[Remembered]]]:
        if self._by_naming is None:
            self._by_naming = defaultdict(lambda: defaultdict(list))
            for found in self._host.memory.remembered_by(workflow, self._config.has_once):
                if marks := found.identity.marks:
                    self._unfinished += [found] * (not found.finished and not found.is_elsewhere)
                    self._by_spelling[marks.spelling].append(found)
                    if marks.inner and found.finished and not found.is_elsewhere:
                        self._note_inner(found, marks)
                    for field in (found.identity.fields or {}).items():
                        self._by_naming[marks.naming][field].append(found)
                elif found.finished:
                    self._of_old_release[words_of(found.label)].append(found)
        return self._by_naming

    def _note_inner(self, found: Remembered, marks: ItemMarks) -> None:
        namesakes = self._by_inner[marks.inner or ""]
        if namesakes and (last := namesakes[-1].identity.marks) and last.outer != marks.outer:
            self._loops_sharing_names.add(found.identity.loop)
        namesakes.append(found)


def _differ_in_one_field(earlier: Identity, present: Identity) -> bool:
    then, now = earlier.fields or {}, present.fields or {}
    return len(now) > 2 and sum(then.get(name) != now.get(name) for name in then.keys() | now.keys()) == 1
