"""Items of loops with `once` that earlier runs have left half done. They are loaded when a run first needs them."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from tipeline.engine.frames import Execution
from tipeline.engine.remembered import HalfDone
from tipeline.sdk import Row, Value
from tipeline.workflow.data_flow import influenced_by
from tipeline.workflow.model import Step
from tipeline.workflow.serialization import pack, unpack

if TYPE_CHECKING:
    from tipeline.engine.run import Run


class HalfDoneItems:
    def __init__(self, run: "Run") -> None:
        self._run = run
        self._inputs: dict[Step, Row] = {}

    def list_digest(self, loop: Execution) -> str:
        step = loop.site.step
        if step not in self._inputs:
            self._inputs[step] = self._inputs_of(step)
        return self._run.host.journal.digest(pack([loop.block.labels, self._inputs[step], *_around(loop)])).hex()

    def of_list(self, loop: Execution) -> list[HalfDone]:
        """Those that have changed a file or sent something. A number that was drawn is no reason to ask."""
        items = [item for item in self._items if item.identity.loop == loop.site.step.identifier]
        digest = self.list_digest(loop) if items else None
        return [
            item
            for item in items
            if item.progress.listing
            and item.progress.listing.list_digest == digest
            and any(step.kind != "global" for step in item.progress.steps)
        ]

    def holder(self, name: str, number: Value) -> str | None:
        """The label of another item that has drawn this number from the global variable."""
        item = self._numbers.get((name, number))
        if item is None or item.identity.key.hex() in self._run.replay.open_items():
            return None
        return item.progress.listing.label if item.progress.listing else None

    @cached_property
    def _items(self) -> list[HalfDone]:
        return self._run.host.memory.half_done() if self._run.remembers_items else []

    @cached_property
    def _numbers(self) -> dict[tuple[str, Value], HalfDone]:
        steps = ((item, step) for item in self._items for step in item.progress.steps if step.kind == "global")
        writes = ((item, unpack(step.outcome)) for item, step in steps)
        return {(data["name"], data["stored"]["value"]): item for item, data in writes if "counted from" in data}

    def _inputs_of(self, loop: Step) -> Row:
        """Those that decide what is in its list, such as the file to read."""
        setting = self._run.setting
        first_values = {name: variable.value for name, variable in setting.workflows[0].variables.items()}
        given = first_values | setting.inputs | {"_trigger": setting.trigger_data}
        listing = {str(reference[0]) for key, reference in loop.reads() if key == "iterable"}
        return {name: given[name] for name in sorted(given) if influenced_by([name], setting.workflows) & listing}


def _around(loop: Execution) -> Iterator[Value]:
    """What tells one time through the loop from another, where no label does: a call, or an outer loop's value."""
    for place in loop.lineage():
        block = place.block
        if block.owner and block.kind == "pass":
            yield block.scope.get(block.owner.site.step.fixed.get("current_item") or "")
        elif block.owner and block.kind == "steps":
            yield block.owner.site.step.identifier
