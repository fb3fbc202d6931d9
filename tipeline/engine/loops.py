"""Loops, and the items that a labelled loop counts and remembers."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from typing import TYPE_CHECKING

from tipeline.engine.carried_values import CarriedValues
from tipeline.engine.claims import Claims
from tipeline.engine.collected import Collected, Standing
from tipeline.engine.control_flow import LoopJump, StepFailed, Stopped
from tipeline.engine.frames import Block, Execution, Iteration
from tipeline.engine.gone_items import GoneItems
from tipeline.engine.items import JournalItem, labelled
from tipeline.engine.once import Recognising
from tipeline.engine.outer_values import OuterValues
from tipeline.engine.progress import OpenItem
from tipeline.engine.remembered import Claim
from tipeline.engine.scope import Scope
from tipeline.sdk import DataError, Row, StepError, Value, display, flow
from tipeline.sdk.tags import TagRegion
from tipeline.workflow.checks import may_have_effect
from tipeline.workflow.model import Step, descend

if TYPE_CHECKING:
    from tipeline.engine.run import Run


class _ItemVariables:
    """What is set only inside a loop starts each pass unset. Afterwards it has the last value that a pass set."""

    def __init__(self, run: "Run", loop: Step, scope: Scope) -> None:
        self._run = run
        self._scope = scope
        unset = {name for name in loop.set_before if name not in scope and name not in scope.pending}
        self._names = loop.item_variables - (loop.set_before - unset)
        self._empty = {name: scope[name] for name in loop.only_declared if name in scope and not scope[name]}
        scope.share(*self._empty)
        self._values: Row = {}
        self._pending: dict[str, str] = {}
        self._first_error = self._last_error = run.error

    def unset(self) -> None:
        run, scope = self._run, self._scope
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
        if run.error is not self._first_error:
            self._last_error, run.error = run.error, self._first_error

    def last_values(self) -> list[Value]:
        return list(self._values.values())

    def end(self) -> None:
        self.unset()
        self._scope.update(self._values)
        self._scope.pending.update(self._pending)
        self._run.error = self._last_error


class Looping:
    def __init__(self, run: "Run", execution: Execution, loop: flow.Loop) -> None:
        self._run = run
        self._execution = execution
        self._loop = loop
        self._step = execution.site.step
        self._scope = execution.block.scope
        self._scope.settle(loop.values)
        self._tags = TagRegion()
        self._of = None if loop.values is None else len(loop.values)
        self._streak = 0
        self._counts = {"done": 0, "failed": 0, "skipped": 0}
        self._remembers = loop.once or (loop.item_label is not None and self._step in run.marking)
        self._recognising = Recognising(run, execution, loop)
        self._gone = GoneItems(run, execution, self._recognising, once=self._remembers)
        self._may_have_effects = loop.item_label is not None and any(map(may_have_effect, descend(self._step.body)))
        self._carried = CarriedValues(run, execution) if loop.item_label else None
        self._claims = Claims(run, execution, self._recognising, self._gone, once=loop.once)
        self._collected = Collected(run, execution)
        self._has_jumped = False
        if self._remembers:
            run.adding_steps |= self._collected.adding_steps
        self._outer = OuterValues(run, execution)
        self._variables = _ItemVariables(run, self._step, self._scope)

    def go(self) -> Value:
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
        if not self._run.tally.counted:
            self._run.replay.note_steps()
        self._run.tally.counted = True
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
            loop = self._run.steps.instruction(self._execution)

    def _items(self) -> Iterator[JournalItem]:
        """All labels are made first where that is possible, so that a retry can ask before it does anything."""
        seen: Counter[str] = Counter()
        fresh = (labelled(self._label(index, value), value, seen) for index, value in enumerate(self._values()))
        replay, tally = self._run.replay, self._run.tally
        if self._of is None:
            for item in fresh:
                tally.total += 1
                yield replay.items.recognise(self._execution, item)
            return
        listed = list(fresh)
        self._claims.before_items()
        self._recognising.expect(listed if self._remembers else ())
        items = replay.items.plan(self._execution, listed + self._gone.find(listed, seen), self._gone.is_left)
        self._recognising.expect(item for item in items if self._remembers and not item.is_gone)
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
        run, outer = self._run, self._execution.block.loop
        label = item.label or f"(item {index})"
        labels = f"{outer.labels if outer else ''}/{item.key}"
        trusted = item.trusted or self._execution.block.trusted
        here = Iteration(index, self._of, label, labels, item.value, self._loop.variable, trusted)
        if self._remembers and item.label and not trusted:
            key, claim = self._claims.take(item)
        else:
            key, claim = None, Claim(self._gone.reason_to_leave(item) if item.is_gone and not trusted else None)
        block = self._block("item", item.key, here, item.value, item.index)
        if claim.refused:
            block.status, block.reason = "skipped", claim.refused
            run.steps.block(block, ())
            if claim.is_held:
                self._execution.warn(f"{label} was skipped. {claim.refused}")
            run.tally.total -= 1
            self._counts["skipped"] += 1
            return True
        listing = partial(self._gone.listing, item)
        progress = OpenItem(run, key, block, claim.progress, listing, once=self._loop.once) if key else None
        if self._may_have_effects and not trusted and not run.timeline.replaying:
            run.replay.items.began(self._execution, item, is_half_done=item.is_gone or claim.progress is not None)
        if progress:
            run.replay.note_claim(progress)
            run.replay.progress.append(progress)
        assert self._carried
        try:
            with self._outer.as_seen_by(item), self._carried.during(item):
                before = self._collected.standing() if progress and self._loop.once else None
                return self._pass(block, lambda: self._settle(item, block, progress, before))
        finally:
            here.value = None
            if progress:
                run.replay.progress.pop()

    def _settle(self, item: JournalItem, block: Block, progress: OpenItem | None, before: Standing | None) -> None:
        run = self._run
        is_remembered = bool(progress and block.status == "done" and self._is_remembered(item, progress, before))
        run.sessions.item_ended(block)
        if block.status == "done":
            run.tally.done += 1
            run.tally.inherited += block.trusted
        elif block.status == "failed":
            run.tally.failed += 1
        if block.status in self._counts:
            self._counts[block.status] += 1
        is_done = block.status == "done"
        if progress:
            progress.is_done = is_done
        waits = progress and not is_done and run.edits.release_once_saved(progress)
        if not run.timeline.replaying or not run.replay.items.has_ended(self._execution, item):
            saw, states = self._outer.kept(item), run.carried[-1].end() if not is_done else []
            content = self._recognising.content_of(item.value) if progress and is_done else None
            with run.host.journal.together():
                run.replay.items.ended(self._execution, item, done=is_done, saw=saw, states=states)
                if progress and is_done and is_remembered:
                    run.host.memory.finish(progress.key, content)
                elif progress and is_done:
                    run.host.memory.release(progress.key, None)
                elif progress and not waits:
                    progress.release()

    def _is_remembered(self, item: JournalItem, progress: OpenItem, before: Standing | None) -> bool:
        """Of an item that has not failed. `before` is given with `once`."""
        run = self._run
        if progress.has_effects():
            return True
        if run.setting.preview or run.replay.items.has_ended(self._execution, item):
            return self._loop.once
        if progress.is_passed_over():
            self._confirm_passing_over(item)
            return self._loop.once
        return before is not None and self._collected.is_dealt_with(item, before, has_jumped=self._has_jumped)

    def _confirm_passing_over(self, item: JournalItem) -> None:
        """A test at its start may have met a mark that the item itself has left."""
        replay, loop, part = self._run.replay, self._execution, f"passed over {item.key}"
        message = (
            f"An earlier run failed in the middle of {item.label}, and this run has passed over its steps. "
            "Do the rest of it by hand. Going on counts it as done."
        )
        replay.ask("stale", replay.entry(loop, part, "reads").address, message, loop)

    def _block(self, kind: str, key: str, here: Iteration, value: Value, index: int | None = None) -> Block:
        loop = self._loop
        self._variables.unset()
        self._tags.sweep(self._values_in_use)
        if loop.variable:
            self._scope.assign(loop.variable, value)
        if loop.index_variable:
            self._scope.assign(loop.index_variable, here.index - 1 if index is None else index)
        block = self._run.steps.new_block(kind, key, self._execution, self._scope)
        block.iteration = here.index - 1
        if kind == "item" or not (block.loop and block.loop.label):
            block.loop = here
        return block

    def _values_in_use(self) -> list[Value]:
        """Between two passes, these are all that can hold a value which an earlier pass has made."""
        scopes = [place.block.scope for place in self._execution.lineage()]
        return [*scopes, *self._variables.last_values()]

    def _pass(self, block: Block, settle: Callable[[], None] | None = None) -> bool:
        """Whether the loop goes on."""
        run, goes_on, self._has_jumped = self._run, True, False
        if run.origins:
            run.origins.pass_began(block)
        try:
            with self._tags.active():
                run.steps.block(block, self._step.body)
        except LoopJump as jump:
            goes_on, self._has_jumped = not jump.leaves_loop, True
        except StepFailed as failed:
            if failed.owner or block.kind != "item" or self._step.on_error != "nextItem":
                raise
            if run.numbering.stops_loop(block):
                self._execution.warn(
                    f"The loop has stopped, since the next item would get the number of {block.label}."
                )
                raise
            run.error = failed.error
            run.tally.unmended += 1
        finally:
            if run.origins:
                run.origins.pass_ended(block)
            run.approvals.pass_ended(block)
            run.globals.pass_ended(block)
            run.numbering.pass_ended(block)
            if settle and block.status != "running":
                settle()
        self._streak = self._streak + 1 if block.status == "failed" else 0
        if self._streak == self._loop.stop_after_failures:
            if not run.timeline.resumes_next():
                raise StepError(
                    f"The loop was stopped because {self._streak} items in a row failed.",
                    cause="So many failures in a row usually have one cause.",
                    fix="Mend the cause, then retry the run.",
                )
            self._streak = 0
        return goes_on
