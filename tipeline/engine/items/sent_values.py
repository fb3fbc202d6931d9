"""A half-done item whose row or inputs have changed since it sent something: the rest is to agree with the send."""

from tipeline.engine.basics.control_flow import Canceled, Paused
from tipeline.engine.basics.frames import Execution
from tipeline.engine.basics.remembered import ItemProgress
from tipeline.engine.effects.prior_effects import PriorEffects
from tipeline.engine.items.journal_items import JournalItem, JournalItems
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.shared import SharedState
from tipeline.sdk import Choice, Effect, Question, Row, Value, display
from tipeline.workflow.data_flow import (
    columns_updated,
    fields_tested,
    fields_used,
    names_read,
    names_set,
    with_conditions,
)
from tipeline.workflow.model import LOOPS, Step, descend
from tipeline.workflow.serialization import unpack

_CHOICES = [
    Choice("sent", "Finish it with the values that were sent"),
    Choice("new", "Use the new values, and ask whether to send again"),
]


class SentValues:
    def __init__(
        self, shared: SharedState, lane: Lane, prior: PriorEffects, journal_items: JournalItems, loop: Execution
    ) -> None:
        self._shared = shared
        self._lane = lane
        self._prior = prior
        self._journal_items = journal_items
        self._journal = shared.host.journal
        self._loop = loop

    def values_for(self, item: JournalItem, key: bytes | None, progress: ItemProgress | None) -> tuple[Value, Row]:
        """The item's value, and outer variables to replace. Asks before the item's first step, since any step may
        note what is sent.
        """
        is_replay = self._lane.timeline.replaying
        if not (item.is_retried or progress or is_replay):
            return item.value, {}
        entry = self._lane.entries.entry(self._loop, f"as sent{self._loop.retries}{item.key}", "reads")
        if own := self._journal.own.get(entry.address):
            kept = self._journal.data(own)
            return _with(item.value, kept["cells"]), kept["outer"]
        sends, then = ([], None) if is_replay else self._earlier_sends(item, progress)
        cells, outer = (self._cells_as_sent(item, sends, then), self._outer_as_sent(sends)) if sends else ({}, {})
        if not (cells or outer):
            return item.value, {}
        message = f"An earlier run has sent something for {item.label}, or may have, and its values have changed since."
        (row,), scope = item.as_rows(), self._loop.block.scope
        rows = [row | cells | outer, row | {name: scope[name] for name in outer}]
        try:
            question = Question("sent with other values", message, _CHOICES, rows)
            if self._lane.questions.choose(self._loop, question) == "new":
                return item.value, {}
        except (Paused, Canceled):  # A run that is canceled while it waits may never come back to the item.
            if key and progress:
                self._shared.host.memory.release(key, progress)
            raise
        self._lane.entries.write(entry, {"cells": cells, "outer": outer})
        return _with(item.value, cells), outer

    def _earlier_sends(self, item: JournalItem, progress: ItemProgress | None) -> tuple[list[Row], Value]:
        """The outcomes of the item's sends, and the item's value at that time."""
        if progress and progress.listing:
            sends = [unpack(step.outcome) for step in progress.steps if step.kind == "external"]
            return sends, unpack(progress.listing.value)
        sends = self._prior.sends_of(f"{self._loop.block.labels}/{item.key}")
        return sends, self._journal_items.earlier_value(self._loop, item.key) if sends else None

    def _cells_as_sent(self, item: JournalItem, sends: list[Row], then: Value) -> Row:
        """The changed cells that went into a send and that another step uses too, as they were."""
        if not (isinstance(then, dict) and isinstance(item.value, dict)):
            return {}
        variable = self._loop.site.step.fixed.get("current_item")
        behind = self._steps_behind(sends)
        uses = [fields_used(steps, variable) for steps in (behind, self._other_steps(sends))]
        deciding = fields_tested(self._loop.site.step.body, list(filter(_calculates, behind)), variable)
        marks = columns_updated(step for workflow in self._shared.config.workflows for step in workflow.steps())
        return {
            name: cell
            for name, cell in then.items()
            if name in item.value and display(cell) != display(item.value[name])
            if (column := name.strip().casefold()) not in marks
            if column in deciding or all(used is None or column in used for used in uses)
        }

    def _outer_as_sent(self, sends: list[Row]) -> Row:
        """The same for variables from outside the loop, such as a fee that is an input."""
        scope, loop = self._loop.block.scope, self._loop.site.step.identifier
        behind, conditions = self._steps_behind(sends), with_conditions(self._loop.site.step.body)
        uses = [set[str]().union(*map(names_read, steps)) for steps in (behind, self._other_steps(sends))]
        uses[0].update(*(names for step, names in conditions if step in behind and _calculates(step)))
        then = {name: value for sent in sends for name, value in sent.get("outer values", {}).get(loop, {}).items()}
        return {
            name: value
            for name, value in then.items()
            if name in scope and display(value) != display(scope.get(name)) and all(name in used for used in uses)
        }

    def _other_steps(self, sends: list[Row]) -> list[Step]:
        """The steps that have not sent. A loop around a send counts, since it hands its list on to other steps."""
        identifiers = {outcome.get("step") for outcome in sends}
        return [
            step
            for step in descend(self._loop.site.step.body)
            if step.action_name in LOOPS or all(one.identifier not in identifiers for one in descend([step]))
        ]

    def _steps_behind(self, sends: list[Row]) -> list[Step]:
        """The steps that have sent, and those before them whose results or files may have gone into that."""
        body = list(descend(self._loop.site.step.body))
        identifiers = {outcome.get("step") for outcome in sends}
        found = [step for step in body if step.identifier in identifiers]
        if len(found) < len(identifiers):  # It was sent by a sub-workflow, or by a step that has been renamed since.
            found += [step for step in body if step.action_name == "subtask.exec" or _has(step, Effect.EXTERNAL)]
        has_read_files = any(outcome.get("inputs") for outcome in sends)
        needed, conditions = set[str](), dict(with_conditions(self._loop.site.step.body))
        for step in reversed(body[: max(map(body.index, found), default=-1) + 1]):
            if step in found or names_set(step) & needed or (has_read_files and _has(step, Effect.FILES)):
                found.append(step)
                needed |= names_read(step) | (conditions.get(step, set()) if _calculates(step) else set())
        return found


def _has(step: Step, effect: Effect) -> bool:
    return step.action.effect_of(step.fixed) is effect


def _calculates(step: Step) -> bool:
    """Whether a test around the step decides a value. A test around a send only decides that it is sent."""
    return bool(names_set(step)) and not _has(step, Effect.EXTERNAL)


def _with(value: Value, cells: Row) -> Value:
    return value | cells if cells else value
