"""Loops, and the items that a labelled loop counts and remembers."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import count

from tipeline.engine.basics.control_flow import LoopJump, StepFailed, Stopped
from tipeline.engine.basics.frames import Block, Execution, Iteration
from tipeline.engine.basics.remembered import Claim, Fields
from tipeline.engine.basics.scope import LeftOver
from tipeline.engine.effects.numbering import Numbering
from tipeline.engine.effects.prior_effects import PriorEffects
from tipeline.engine.effects.replay import Replay
from tipeline.engine.effects.workbook_edits import WorkbookEdits
from tipeline.engine.interpreter.steps import Steps
from tipeline.engine.items.carried_values import CarriedValues
from tipeline.engine.items.claims import Claims
from tipeline.engine.items.collected import CollectedState, CollectedValues
from tipeline.engine.items.gone_items import GoneItems
from tipeline.engine.items.journal_items import JournalItem, JournalItems, labelled
from tipeline.engine.items.once import ItemRecognizer
from tipeline.engine.items.outer_values import OuterValues
from tipeline.engine.items.sent_values import SendingItem, SentValues
from tipeline.engine.items.waiting_rows import WaitingRows
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.open_item import EarlierWork, OpenItem
from tipeline.engine.state.shared import SharedState
from tipeline.engine.variables.approvals import ApprovalSteps
from tipeline.engine.variables.corrections import Corrections
from tipeline.engine.variables.globals import Globals
from tipeline.sdk import Choice, DataError, Question, Row, StepError, Value, display, flow
from tipeline.sdk.tags import TagRegion
from tipeline.workflow.checks import may_have_effect
from tipeline.workflow.model import descend


class _ItemVariables:
    """Each pass starts with the variables as they were before the loop. After the loop they have their last values."""

    def __init__(self, lane: Lane, execution: Execution) -> None:
        loop, scope = execution.site.step, execution.block.scope
        self._lane = lane
        self._execution = execution
        self._scope = scope
        unset = {name for name in loop.set_before if name not in scope and name not in scope.pending}
        self._names = loop.item_variables - (loop.set_before - unset)
        self._empty = {name: scope[name] for name in loop.only_declared if name in scope and not scope[name]}
        self._outer = {name: left for name, left in scope.left_over.items() if name in loop.per_item}
        with_value = (name for name in loop.per_item if name in scope and name not in self._empty)
        self._first = {name: self._outer[name].first if name in self._outer else scope[name] for name in with_value}
        scope.share(*self._empty, *self._first)
        self._values: Row = {}
        self._pending: dict[str, str] = {}
        self._first_error = self._last_error = lane.error

    def unset(self) -> None:
        scope = self._scope
        for name in self._names:
            if name in scope:
                self._values[name] = scope.pop(name)
                scope.pending.pop(name, None)
            elif name in scope.pending:
                self._pending[name] = scope.pending.pop(name)
                self._values.pop(name, None)
        for name, empty in self._empty.items():
            if name in scope and scope[name] is not empty:
                self._values[name], scope[name] = scope[name], empty
        for name, first in self._first.items():
            if name in scope.left_over:
                scope[name] = scope.left_over[name].last
            elif name in scope and scope[name] != first:
                scope.share(name)
                scope.left_over[name] = LeftOver(first, scope[name], self._carries)
        if self._lane.error is not self._first_error:
            self._last_error, self._lane.error = self._lane.error, self._first_error

    def last_values(self) -> list[Value]:
        return [*self._values.values(), *(left.last for left in self._scope.left_over.values())]

    def end(self) -> None:
        self.unset()
        self._scope.update(self._values)
        self._scope.pending.update(self._pending)
        for name in self._first:
            if self._scope.left_over.get(name) is not self._outer.get(name):
                self._scope.left_over.pop(name, None)
        self._lane.error = self._last_error

    def _carries(self, name: str) -> bool:
        if name not in self._execution.site.step.may_carry:
            return False
        message = (
            f"An earlier item has set “{name}”, and a later item uses it without setting it. Which value is meant? "
            "To settle this for good, set the variable for every item."
        )
        choices = [Choice("first", "The value from before the loop"), Choice("carry", "The earlier item's value")]
        return self._lane.questions.choose(self._execution, Question(f"left over {name}", message, choices)) == "carry"


@dataclass(frozen=True)
class Loops:
    """Runs loops, and holds the collaborators that each loop needs."""

    shared: SharedState
    lane: Lane
    steps: Steps
    journal_items: JournalItems
    replay: Replay
    prior: PriorEffects
    edits: WorkbookEdits
    numbering: Numbering
    globals: Globals
    approvals: ApprovalSteps
    corrections: Corrections

    def run(self, execution: Execution, loop: flow.Loop) -> Value:
        return _LoopRun(self, execution, loop).run()


class _LoopRun:
    def __init__(self, loops: Loops, execution: Execution, loop: flow.Loop) -> None:
        shared, lane = loops.shared, loops.lane
        self._shared = shared
        self._lane = lane
        self._numbering = loops.numbering
        self._edits = loops.edits
        self._replay = loops.replay
        self._approvals = loops.approvals
        self._globals = loops.globals
        self._journal_items = loops.journal_items
        self._steps = loops.steps
        self._host = shared.host
        self._timeline = lane.timeline
        self._entries = lane.entries
        self._execution = execution
        self._loop = loop
        self._step = execution.site.step
        self._scope = execution.block.scope
        self._scope.settle(loop.values)
        self._tags = TagRegion()
        self._of = None if loop.values is None else len(loop.values)
        self._streak = 0
        self._counts = {"done": 0, "failed": 0, "skipped": 0}
        self._remembers = loop.once or (loop.item_label is not None and self._step in shared.config.marking)
        self._recognizer = ItemRecognizer(shared, lane, execution, loop)
        self._gone = GoneItems(shared, lane, loops.journal_items, execution, self._recognizer, once=self._remembers)
        self._may_have_effects = loop.item_label is not None and any(map(may_have_effect, descend(self._step.body)))
        self._carried = CarriedValues(shared, lane, loops.prior, loops.edits, execution) if loop.item_label else None
        self._claims = Claims(shared, lane, loops.journal_items, execution, self._recognizer, self._gone, loop)
        self._collected = CollectedValues(shared, lane, loops.edits, loops.approvals, execution)
        self._earlier_work = EarlierWork(loops.replay.cut_off, loops.prior.unreached, loops.edits.unmet)
        self._waiting_rows = WaitingRows(lane, execution)
        self._has_jumped = False
        if self._remembers:
            shared.adding_steps |= self._collected.adding_steps
        self._outer = OuterValues(shared, lane, loops.corrections, execution)
        self._sent = SentValues(shared, lane, loops.prior, loops.journal_items, self._outer, execution)
        self._variables = _ItemVariables(lane, execution)

    def run(self) -> Value:
        try:
            result = self._passes()
        except Stopped:
            self._variables.end()
            raise
        finally:
            self._tags.close()
        self._variables.end()  # Not after a failure, whose handlers must not see the item before.
        return result

    def _passes(self) -> Value:
        loop = self._loop
        if loop.item_label is None:
            passes = 0
            for passes, value in enumerate(self._values(), 1):
                if not self._pass(self._block("pass", str(passes), Iteration(passes, self._of), value)):
                    break
            return passes
        if not self._shared.tally.counted:
            self._entries.note_steps()
        self._shared.tally.counted = True
        for index, item in enumerate(self._items(), 1):
            if not self._item(index, item):
                break
        return self._counts

    def _values(self) -> Iterator[Value]:
        if self._loop.values is not None:
            yield from self._loop.values
            return
        loop = self._loop
        for index in count():
            if not loop.holds:
                return
            if index >= loop.max_passes:
                raise StepError(
                    f"The loop was still going after its limit of {loop.max_passes:,} passes.",
                    cause="The steps inside never made its test false.",
                    fix="Check the test, or raise “Most passes”.",
                )
            yield None
            self._execution.round += 1
            loop = self._steps.instruction(self._execution)

    def _items(self) -> Iterator[JournalItem]:
        """All labels are made first where that is possible, so that a retry can ask before it does anything."""
        seen: Counter[str] = Counter()
        fresh = (labelled(self._label(index, value), value, seen) for index, value in enumerate(self._values()))
        tally = self._shared.tally
        if self._of is None:
            for item in fresh:
                tally.total += 1
                yield self._journal_items.recognise(self._execution, item)
            return
        listed = list(fresh)
        self._claims.before_items()
        self._recognizer.expect(listed if self._remembers else ())
        if not (self._journal_items.is_planned(self._execution) or self._execution.block.already_done):
            self._recognizer.ask_about_twins()
        if self._remembers and not (self._loop.once or self._execution.block.already_done):
            self._claims.ask_about_unmarked(listed)
        assert self._carried
        found = listed + self._gone.find(listed, seen)
        items = self._journal_items.plan(self._execution, found, self._gone.is_left, self._carried.lacks_number)
        self._recognizer.expect(item for item in items if self._remembers and not item.is_gone)
        self._of = len(items)
        tally.total += len(items)
        yield from items

    def _label(self, index: int, value: Value) -> str:
        assert self._loop.item_label
        names = {self._loop.variable: value, self._loop.index_variable: index}
        try:
            label = self._loop.item_label({name: value for name, value in names.items() if name})
        except StepError as error:
            error.about("itemLabel", f"The name of item {index + 1}")
            if self._loop.once or not isinstance(error, DataError):
                raise
            self._execution.warn(error.message)  # One bad cell does not stop the batch.
            return ""
        name = display(label).strip()
        if self._loop.once and not name:
            raise DataError(
                f"Item {index + 1} has no name, so it cannot be remembered, and every run would do it again.",
                fix="Fill in the value that names it, leave the item out, or name the items by another value.",
            )
        return name

    def _item(self, index: int, item: JournalItem) -> bool:
        outer = self._execution.block.loop
        label = item.label or f"(item {index})"
        labels = f"{outer.labels if outer else ''}/{item.key}"
        already_done = item.already_done or self._execution.block.already_done
        here = Iteration(index, self._of, label, labels, item.value, self._loop.variable, already_done)
        if self._remembers and item.label and not already_done:
            key, claim = self._claims.take(item)
        else:
            key, claim = None, Claim(self._gone.reason_to_leave(item) if item.is_gone and not already_done else None)
        sending = SendingItem(self._sent, item, claim.progress) if self._sent.possible.senders else None
        if sending and not (claim.refused or already_done):
            sending.start(key, self._earlier_work)
            here.value = item.value
        block = self._block("item", item.key, here, item.value, item.index)
        if claim.refused:
            block.status, block.reason = "skipped", claim.refused
            self._steps.block(block, ())
            if claim.is_held:
                self._execution.warn(f"{label} was skipped. {claim.refused}")
                self._waiting_rows.note_unfinished(block)
            self._shared.tally.total -= 1
            self._counts["skipped"] += 1
            return True
        listing = partial(self._gone.listing, item)
        progress = (
            OpenItem(self._shared, key, block, claim.progress, listing, self._earlier_work, once=self._loop.once)
            if key
            else None
        )
        if self._may_have_effects and not already_done and not self._timeline.replaying:
            self._journal_items.began(self._execution, item, is_half_done=item.is_gone or claim.progress is not None)
        if progress:
            self._replay.note_claim(progress)
            self._lane.open_items.append(progress)
        assert self._carried
        try:
            with (
                self._outer.as_seen_by(item),
                sending.during() if sending else nullcontext(),
                self._carried.during(item),
                self._waiting_rows.during(block),
            ):
                before = self._collected.state() if progress and self._loop.once else None
                if progress:
                    progress.on_update_kept = partial(self._collected.put_back, self._collected.state())
                    progress.counts_again = partial(self._collected.counts_again, item)
                totals = self._collected.totals() if progress and not claim.progress else {}
                goes_on = self._pass(block, lambda: self._settle(item, block, progress, before))
                if progress and block.status == "failed" and totals and progress.starts_anew():
                    self._collected.settle_failed(item, totals)
                return goes_on
        finally:
            here.value = None
            if progress:
                self._lane.open_items.pop()

    def _settle(
        self, item: JournalItem, block: Block, progress: OpenItem | None, before: CollectedState | None
    ) -> None:
        is_remembered = bool(progress and block.status == "done" and self._is_remembered(item, progress, before))
        self._lane.sessions.item_ended(block)
        if block.status == "done":
            self._shared.tally.done += 1
            self._shared.tally.inherited += block.already_done
        elif block.status == "failed":
            self._shared.tally.failed += 1
        if block.status in self._counts:
            self._counts[block.status] += 1
        is_done = block.status == "done"
        if progress:
            progress.is_done = is_done
        waits = progress and not is_done and self._edits.release_once_saved(progress)
        marks = self._marks_of(item, progress) if progress and is_remembered and not self._loop.once else (None, False)
        if not self._timeline.replaying or not self._journal_items.has_ended(self._execution, item):
            saw, states = self._outer.kept(item), self._carried.end() if self._carried and not is_done else []
            content = self._recognizer.content_of(item.value) if progress and is_done else None
            with self._host.journal.together():
                self._journal_items.ended(self._execution, item, done=is_done, saw=saw, states=states)
                if progress and is_done and is_remembered:
                    self._host.memory.finish(progress.key, content, *marks)
                elif progress and is_done:
                    self._host.memory.release(progress.key, None)
                elif progress and not waits:
                    progress.release()

    def _marks_of(self, item: JournalItem, progress: OpenItem) -> tuple[Fields, bool]:
        row_marks = self._recognizer.row_marks
        unmarked, has_acted = row_marks.left_by(item.value, item.label, progress)
        if has_acted and not unmarked and self._shared.config.marking.get(self._step) == "after":
            row_marks.await_mark(progress.key, item.value, item.label)
        return unmarked, has_acted

    def _is_remembered(self, item: JournalItem, progress: OpenItem, before: CollectedState | None) -> bool:
        """Whether to remember an item that has not failed as done. `before` is given in a loop with `once`."""
        if progress.has_effects():
            return True
        if self._shared.config.preview or self._journal_items.has_ended(self._execution, item):
            return self._loop.once
        if progress.is_passed_over():
            self._confirm_passing_over(item)
            return self._loop.once
        return before is not None and self._collected.is_dealt_with(item, before, has_jumped=self._has_jumped)

    def _confirm_passing_over(self, item: JournalItem) -> None:
        """Ask before a half-done item counts as done. A test at the item's start may have met the item's own mark."""
        loop, part = self._execution, f"passed over {item.key}"
        message = (
            f"An earlier run failed in the middle of {item.label}, and this run has passed over its steps. "
            "Do the rest of it by hand. Going on counts it as done."
        )
        self._lane.questions.ask("stale", self._entries.entry(loop, part, "reads").address, message, loop)

    def _block(self, kind: str, key: str, here: Iteration, value: Value, index: int | None = None) -> Block:
        loop = self._loop
        self._variables.unset()
        self._tags.sweep(self._values_in_use)
        if loop.variable:
            self._scope.assign(loop.variable, value)
            if self._lane.derivations.is_needed:
                self._lane.derivations.note_item(self._execution, loop.variable)
        if loop.index_variable:
            self._scope.assign(loop.index_variable, here.index - 1 if index is None else index)
        block = self._steps.new_block(kind, key, self._execution, self._scope)
        block.iteration = here.index - 1
        if kind == "item" or not (block.loop and block.loop.label):
            block.loop = here
        return block

    def _values_in_use(self) -> list[Value]:
        """The only places that, between two passes, can hold a value which an earlier pass has made."""
        scopes = [place.block.scope for place in self._execution.lineage()]
        return [*scopes, *self._variables.last_values()]

    def _pass(self, block: Block, settle: Callable[[], None] | None = None) -> bool:
        """Run one pass. Returns whether the loop goes on."""
        goes_on, self._has_jumped = True, False
        if self._lane.origins:
            self._lane.origins.pass_began(block)
        try:
            with self._tags.active():
                self._steps.block(block, self._step.body)
        except LoopJump as jump:
            goes_on, self._has_jumped = not jump.leaves_loop, True
        except StepFailed as failed:
            if failed.owner or block.kind != "item" or self._step.on_error != "nextItem":
                raise
            if self._numbering.stops_loop(block):
                self._execution.warn(
                    f"The loop has stopped, since the next item would get the number of {block.label}."
                )
                raise
            self._lane.error = failed.error
            self._shared.tally.unhandled_failures += 1
        finally:
            if self._lane.origins:
                self._lane.origins.pass_ended(block)
            self._approvals.pass_ended(block)
            self._globals.pass_ended(block)
            self._numbering.pass_ended(block)
            if settle and block.status != "running":
                settle()
        self._streak = self._streak + 1 if block.status == "failed" else 0
        if self._streak == self._loop.stop_after_failures:
            if not self._timeline.resumes_next():
                raise StepError(
                    f"The loop was stopped because {self._streak} items in a row failed.",
                    cause="So many failures in a row usually have one cause.",
                    fix="Mend the cause, then retry the run.",
                )
            self._streak = 0
        return goes_on
