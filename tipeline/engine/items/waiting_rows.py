"""An item must not go by a cell that an unfinished item before it has yet to set, such as a meter's last reading."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from tipeline.engine.basics.control_flow import DependsOn
from tipeline.engine.basics.frames import Block, Execution
from tipeline.engine.state.lane import Lane
from tipeline.sdk import DataError, Row, StepError, display
from tipeline.sdk.same_text import text_key
from tipeline.workflow.item_order import bookings_against_limits, updates_in_order
from tipeline.workflow.model import Step
from tipeline.workflow.sends import may_send


class WaitingRows:
    def __init__(self, lane: Lane, loop: Execution) -> None:
        self._lane = lane
        self._scope = loop.block.scope
        self._in_order = updates_in_order(loop.site.step, loop.site.workflow)
        self._updates = [*self._in_order, *bookings_against_limits(loop.site.step, loop.site.workflow)]
        self._waiting: dict[tuple[Step, str], str] = {}
        """For each update and row, the label of the unfinished item that has yet to set it."""
        self._effects: dict[Step, Execution] = {}
        """Those of the present item."""

    @contextmanager
    def during(self, item: Block) -> Iterator[None]:
        if not self._updates:
            yield
            return
        self._lane.carried.append(self)
        try:
            yield
        finally:
            self._lane.carried.pop()
        if item.status == "failed":
            self.note_unfinished(item)
        self._effects.clear()

    def note_unfinished(self, item: Block) -> None:
        """An item that has sent nothing has used up nothing of a limit. Of a skipped one, that is not known."""
        may_have_sent = item.status == "skipped" or any(map(may_send, self._effects))
        for update, row in self._rows():
            is_done = update in self._effects and self._effects[update].status == "completed"
            if not is_done and (may_have_sent or update in self._in_order):
                self._waiting.setdefault((update, text_key(row)), item.label or "")

    def before_effect(self, execution: Execution, *, is_new: bool) -> None:
        for update, row in self._rows() if is_new and self._waiting else ():
            if label := self._waiting.get((update, text_key(row))):
                raise DataError(
                    f"{label} comes before this item and is not finished, so “{update.name}” has yet to set {row}.",
                    cause="This item would go by the old value, and the late item would then write over this one's.",
                    fix=f"Mend what has stopped {label}. Then retry the run, which does the two in order.",
                )
        self._effects[execution.site.step] = execution

    def confirm_recalculating(self, execution: Execution, earlier: Row) -> None:
        """Done items are not held back."""

    def _rows(self) -> Iterator[tuple[Step, str]]:
        """Each update with the key of the present item's row, if the item has got far enough to know that."""
        for update in self._updates:
            if not update.action.updates_row:
                yield update, "its row"
                continue
            with suppress(StepError, DependsOn):
                key = update.dynamic["key"].evaluate(self._scope) if "key" in update.dynamic else update.params["key"]
                yield update, ", ".join(map(display, key.values())) if isinstance(key, dict) else display(key)
