"""A half-done item whose values have changed since it sent something: the rest is to agree with the send."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property

from tipeline.engine.basics.control_flow import Canceled, Paused
from tipeline.engine.basics.frames import Execution
from tipeline.engine.basics.remembered import ItemProgress
from tipeline.engine.effects.prior_effects import PriorEffects
from tipeline.engine.host import JournalEntry
from tipeline.engine.items.journal_items import JournalItem, JournalItems
from tipeline.engine.items.outer_values import OuterValues
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.open_item import EarlierWork
from tipeline.engine.state.shared import SharedState
from tipeline.sdk import Choice, Handle, Question, Row, Value, display
from tipeline.workflow.data_flow import (
    columns_updated,
    fields_tested,
    fields_used,
    influenced_by,
    names_read,
    names_set,
)
from tipeline.workflow.model import GLOBAL
from tipeline.workflow.numbering import counters_in
from tipeline.workflow.sends import Sends, calculates, possible_sends, written_back_by
from tipeline.workflow.serialization import unpack
from tipeline.workflow.templates import Reference

_CHOICES = [
    Choice("sent", "Finish it with the values that were sent"),
    Choice("new", "Use the new values, and ask whether to send again"),
]
_MOST_PARTS = 200
"""Each send keeps its own copy of the values, so a larger list or object is not kept."""


class SentValues:
    """What the items of one loop share."""

    def __init__(
        self,
        shared: SharedState,
        lane: Lane,
        prior: PriorEffects,
        journal_items: JournalItems,
        outer: OuterValues,
        loop: Execution,
    ) -> None:
        self.shared = shared
        self.lane = lane
        self.outer = outer
        self.loop = loop
        self.possible = possible_sends(loop.site.step)
        self._prior = prior
        self._journal_items = journal_items

    def earlier_sends(self, item: JournalItem, progress: ItemProgress | None) -> tuple[list[Row], Value]:
        """The outcomes of the item's sends, and the item's value at that time."""
        sends = self._earlier_outcomes(item, progress, "external")
        if progress and progress.listing:
            return sends, unpack(progress.listing.value)
        return sends, self._journal_items.earlier_value(self.loop, item.key) if sends else None

    def is_kept(self, name: str, value: Value) -> bool:
        """Whether a send keeps this value. Of a table that only serves to calculate with, the results are enough."""
        is_needed = not isinstance(value, list | dict) or name in self._used_directly or name.startswith(GLOBAL)
        return is_needed and _is_small(value)

    def may_go_back(self, name: str, value: Value, item: JournalItem, progress: ItemProgress | None) -> bool:
        """Whether an item may get this variable's old value again.

        An old balance would be written over a newer one. A running number is safe once the item has entered it.
        """
        if not (writers := self._written_back.get(name)):
            return True
        if isinstance(value, list | dict) or name not in self._numbers:
            return False
        return writers <= {outcome.get("step") for outcome in self._earlier_outcomes(item, progress, "files")}

    @cached_property
    def followed(self) -> set[str]:
        """The variables and globals that may go into a send. What items hand on to each other has its own rules."""
        references = (reference for one in self.possible.behind for _, reference in one.reads())
        globals_ = {".".join(map(str, reference[:2])) for reference in references if f"{reference[0]}." == GLOBAL}
        return (self.possible.names | globals_) - influenced_by(self.loop.site.step.carried, [self.loop.site.workflow])

    def _earlier_outcomes(self, item: JournalItem, progress: ItemProgress | None, kind: str) -> list[Row]:
        if progress and progress.listing:
            return [unpack(step.outcome) for step in progress.steps if step.kind == kind]
        return self._prior.outcomes_of(f"{self.loop.block.labels}/{item.key}", kind)

    @cached_property
    def _written_back(self) -> dict[str, set[str]]:
        return written_back_by(self.shared.config.workflows, but=names_set(self.loop.site.step))

    @cached_property
    def _numbers(self) -> set[str]:
        return set[str]().union(*counters_in(self.shared.config.workflows).files.values())

    @cached_property
    def _used_directly(self) -> set[str]:
        """The variables that a send may depend on, and that more than a calculation for a send reads."""
        sends = self.possible
        steps = (step for step in sends.others if step not in sends.behind or not calculates(step))
        return set[str]().union(*map(names_read, [*sends.senders, *steps])) & sends.names


class SendingItem:
    """Notes the values that go into an item's sends, and compares them with those of an earlier run.

    The row and the outer variables are compared before the item's first step, since any step may note what is sent.
    What the item looks up or calculates is compared as soon as it is known. The user is asked once for the item.
    """

    def __init__(self, values: SentValues, item: JournalItem, progress: ItemProgress | None) -> None:
        self._values = values
        self._item = item
        self._progress = progress
        self._lane = values.lane
        self._loop = values.loop
        self._scope = values.loop.block.scope
        self._journal = values.shared.host.journal
        self._is_again = item.is_retried or progress is not None
        self._choice: str | None = None
        self._outer: Row = {}
        self._results: Row = {}
        self._open = ExitStack()

    def start(self, key: bytes | None, earlier_work: EarlierWork) -> None:
        """Gives the item the cells that it has sent, if the user wants that."""
        if not (self._is_again or self._lane.timeline.replaying):
            return
        item = self._item
        if own := self._journal.own.get(self._choice_entry().address):
            kept = self._journal.data(own)
            self._choice, cells, self._outer = kept.get("choice", "sent"), kept["cells"], kept["outer"]
        elif self._lane.timeline.replaying or not self._earlier[0]:
            return
        else:
            cells, outer = self._cells_as_sent(), self._outer_as_sent(is_chosen=False)
            if not (cells or outer):
                return
            (row,) = item.as_rows()
            try:
                self._ask(self._loop, row | cells | outer, row | {name: self._scope[name] for name in outer})
            except (Paused, Canceled):  # A run that is canceled while it waits may never come back to the item.
                is_ahead = key and (earlier_work.goes_beyond(key, self._progress) or any(earlier_work.cut_off(key)))
                if key and self._progress and not is_ahead:
                    self._values.shared.host.memory.release(key, self._progress)
                raise
            cells, self._outer = (cells, self._outer_as_sent(is_chosen=True)) if self._choice == "sent" else ({}, {})
            self._note_choice(cells, self._outer)
        item.value = item.value | cells if cells else item.value

    @contextmanager
    def during(self) -> Iterator[None]:
        with self._open:
            self._replace_outer(self._outer)
            self._lane.sending_items.append(self)
            self._open.callback(self._lane.sending_items.pop)
            yield

    def as_sent(self, execution: Execution, name: str, value: Value) -> Value:
        """The value to go on with, for a variable that a step is about to set or a global that it has read."""
        step, is_global = execution.site.step, name.startswith(GLOBAL)
        if name not in self._values.followed or execution.block.scope is not self._scope or step.action.updates:
            return value
        if not (is_global or self._is_once_an_item(execution)) or not self._values.is_kept(name, value):
            return value
        key = name if is_global else f"{step.identifier} {name}"
        if self._is_again or self._lane.timeline.replaying or execution.block.already_done:
            value = self._compared(execution, key, name, value)
        self._results[key] = value
        return value

    def about_send(self) -> tuple[str, Row, Row]:
        """The loop's identifier, and the outer values and the results that a send keeps for a later run."""
        secrets, values = self._values.shared.host.secrets, self._values
        outer = {name: self._scope.get(name) for name in values.outer.names if name in self._scope}
        outer = {name: value for name, value in outer.items() if values.is_kept(name, value)}
        outer, results = (
            {
                key: value
                for key, value in found.items()
                if not (secrets.hides(key.rpartition(" ")[2]) or secrets.knows(value) or secrets.secrets_in(value))
            }
            for found in (outer, self._results)
        )
        return self._loop.site.step.identifier, outer, results

    def _compared(self, execution: Execution, key: str, name: str, value: Value) -> Value:
        entry = self._lane.entries.entry(execution, f"as sent {name}", "reads")
        is_done = execution.block.already_done
        if known := self._journal.own.get(entry.address) or (is_done and self._journal.inherited.get(entry.address)):
            kept = self._journal.data(known)
        elif is_done or self._lane.timeline.replaying or self._choice == "new" or key not in self._then("results"):
            return value
        else:
            then = _with_parts(value, self._then("results")[key], self._sends.shared_parts(name))
            if display(then) == display(value) or not self._values.may_go_back(name, then, self._item, self._progress):
                return value
            kept = {"value": then, "outer": {}}
            if self._choice is None:
                self._ask(execution, *(one if isinstance(one, dict) else {name: one} for one in (then, value)))
                self._note_choice({}, {})
                if self._choice == "new":
                    return value
                kept["outer"] = self._outer_as_sent(is_chosen=True)
        self._lane.entries.write(entry, kept)
        self._replace_outer(kept["outer"])
        return kept["value"]

    def _ask(self, execution: Execution, then: Row, now: Row) -> None:
        label = self._item.label
        message = f"An earlier run has sent something for {label}, or may have, and its values have changed since."
        message += " The first row is from then, the second from now."
        question = Question("sent with other values", message, _CHOICES, [then, now])
        self._choice = self._lane.questions.choose(execution, question)

    def _note_choice(self, cells: Row, outer: Row) -> None:
        self._lane.entries.write(self._choice_entry(), {"choice": self._choice, "cells": cells, "outer": outer})

    def _choice_entry(self) -> JournalEntry:
        return self._lane.entries.entry(self._loop, f"as sent{self._loop.retries}{self._item.key}", "reads")

    def _replace_outer(self, values: Row) -> None:
        if values:
            self._open.enter_context(self._values.outer.replaced(values))

    def _is_once_an_item(self, execution: Execution) -> bool:
        """Whether no inner loop repeats the step."""
        blocks = (place.block for place in execution.lineage())
        return next(block for block in blocks if block.kind in ("item", "pass")).owner is self._loop

    @cached_property
    def _earlier(self) -> tuple[list[Row], Value]:
        return self._values.earlier_sends(self._item, self._progress)

    @cached_property
    def _sends(self) -> Sends:
        outcomes = self._earlier[0]
        identifiers = {str(outcome.get("step")) for outcome in outcomes}
        has_read_files = any(outcome.get("inputs") for outcome in outcomes)
        return Sends(self._loop.site.step, identifiers, has_read_files=has_read_files)

    def _then(self, kind: str) -> Row:
        loop = self._loop.site.step.identifier
        return {name: value for sent in self._earlier[0] for name, value in sent.get(kind, {}).get(loop, {}).items()}

    def _cells_as_sent(self) -> Row:
        """The changed cells that went into a send and that another step uses too, as they were."""
        then, now, loop, sends = self._earlier[1], self._item.value, self._loop.site.step, self._sends
        if not (isinstance(then, dict) and isinstance(now, dict)):
            return {}
        variable = loop.fixed.get("current_item")
        uses = [fields_used(steps, variable) for steps in (sends.behind, sends.others)]
        deciding = fields_tested(loop.body, list(filter(calculates, sends.behind)), variable)
        workflows = self._values.shared.config.workflows
        marks = columns_updated(step for workflow in workflows for step in workflow.steps())
        return {
            name: cell
            for name, cell in then.items()
            if name in now and display(cell) != display(now[name])
            if (column := name.strip().casefold()) not in marks
            if column in deciding or all(used is None or column in used for used in uses)
        }

    def _outer_as_sent(self, *, is_chosen: bool) -> Row:
        """The same for variables from outside the loop, such as a fee that is an input.

        A changed list or object is a reason to ask only if a send reads it, since the item may have taken another entry
        from it. Once the user has chosen, the unchanged variables are given too, so that a correction passes them by.
        """
        found, sends = {}, self._sends
        for name, then in self._then("outer values").items():
            is_asked_at_a_result = isinstance(then, list | dict) and not is_chosen
            parts = sends.shared_parts(name, sends.senders if is_asked_at_a_result else None)
            if parts and name in self._scope and self._values.may_go_back(name, then, self._item, self._progress):
                self._scope.share(name)
                value = _with_parts(self._scope[name], then, parts)
                if is_chosen or display(value) != display(self._scope[name]):
                    found[name] = value
        return found


def _with_parts(now: Value, then: Value, parts: set[Reference]) -> Value:
    """The present value, with these parts as they were."""
    if not parts:
        return now
    if () in parts or not (isinstance(now, dict) and isinstance(then, dict)):
        return then
    return now | {
        key: _with_parts(now[key], value, {part[1:] for part in parts if part[0] == key.strip().casefold()})
        for key, value in then.items()
        if key in now
    }


def _is_small(value: Value) -> bool:
    """Whether the value is plain data of at most `_MOST_PARTS` parts."""
    waiting, left = [value], _MOST_PARTS
    while waiting:
        part = waiting.pop()
        if isinstance(part, list | dict):
            if (left := left - len(part)) < 0:
                return False
            waiting += part.values() if isinstance(part, dict) else part
        elif isinstance(part, Handle) or (isinstance(part, str | bytes) and len(part) > 50 * _MOST_PARTS):
            return False
    return True
