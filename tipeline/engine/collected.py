"""What the items of a loop that remembers them add to a total or a list, for a step after the loop."""

from functools import cached_property
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

from tipeline.engine.arguments import destination_of
from tipeline.engine.asking import answer_to
from tipeline.engine.frames import Execution
from tipeline.engine.items import JournalItem
from tipeline.engine.stopped_runs import user_of_results
from tipeline.sdk import Choice, Question, Value
from tipeline.workflow.checks import has_effect, may_have_effect
from tipeline.workflow.data_flow import called_by, collected_by, influenced_by, names_read, names_set, with_conditions
from tipeline.workflow.model import Step, descend

if TYPE_CHECKING:
    from tipeline.engine.run import Run

_CHOICES = [Choice("later", "It is not done: the next run looks at it again"), Choice("done", "It is done")]


class Standing(NamedTuple):
    """What an item can change without sending or writing anything."""

    edits: int
    rejections: int
    collected: dict[str, Value]


class Collected:
    def __init__(self, run: "Run", loop: Execution) -> None:
        self._run = run
        self._loop = loop
        self._step = loop.site.step

    def standing(self) -> Standing:
        values = {name: self._loop.block.scope.get(name) for name in self._names}
        sizes = {name: len(value) if isinstance(value, list | dict) else value for name, value in values.items()}
        return Standing(self._run.edits.made, self._run.approvals.rejections, sizes)

    def is_dealt_with(self, item: JournalItem, before: Standing, *, has_jumped: bool) -> bool:
        """Of an item for which nothing was sent or written. It may only have been passed over, as when on hold."""
        now = self.standing()
        if (now.edits, now.rejections) != (before.edits, before.rejections):
            return True
        changed = [name for name in self._names if now.collected[name] != before.collected[name]]
        if not self._acts:
            return bool(changed) or not (has_jumped or self._only_collects_under_a_test)
        user = user_of_results(self._run, self._loop, with_finally=True, names=changed) if changed else None
        if user is None:
            return False
        message = (
            f"Nothing was sent or written for {item.label}, but it has gone into “{', '.join(changed)}”, "
            f"which “{user.name}” uses. Is the item done with that?"
        )
        question = Question("only collected", message, _CHOICES, item.as_rows())
        return answer_to(self._run, self._loop, question, has_read_files=False) == "done"

    @cached_property
    def adding_steps(self) -> set[Step]:
        """Those that add an item to a total or list which no item acts on, unlike a running number."""
        body = list(with_conditions(self._step.body))
        acting = (names_read(step) | tests for step, tests in body if may_have_effect(step) or step.action.gives_handle)
        used, workflows = set[str]().union(*acting), [self._loop.site.workflow]
        totals = {name for name in self._names if not influenced_by([name], workflows) & used}
        for_failures = {step for one, _ in body for step in descend(one.fallback)}
        for_failures.update(*(one.body for one, _ in body if any(s.action_name == "flow.fail" for s in one.body)))
        return {
            step
            for step, _ in body
            if totals & names_read(step) & {destination_of(step), *names_set(step)} and step not in for_failures
            if not (step.body or may_have_effect(step))
        }

    @cached_property
    def _names(self) -> list[str]:
        step = self._step
        return sorted(collected_by(step) - (step.item_variables - step.set_before) - step.only_declared)

    @cached_property
    def _acts(self) -> bool:
        workflows = {workflow.source.origin: workflow for workflow in self._run.setting.workflows}
        inside = list(descend(self._step.body))
        inside += [
            s for one in inside for to in called_by(one, self._loop.site.workflow, workflows) for s in to.steps()
        ]
        return any(has_effect(step) or step.action.gives_handle for step in inside if not step.disabled)

    @cached_property
    def _only_collects_under_a_test(self) -> bool:
        tests = [tests for step, tests in with_conditions(self._step.body) if step in self.adding_steps]
        return bool(tests) and all(tests)


def leads_to_effect(execution: Execution) -> bool:
    """Whether an item that comes to this step goes on to send or write, so that no done item comes to it."""
    later = execution.block.steps[execution.position + 1 :]
    between = list(takewhile(lambda step: not may_have_effect(step), later))
    may_jump = any(step.action_name in ("flow.next", "flow.break") for step in descend(between))
    return not may_jump and any(not step.when for step in later[len(between) :] if may_have_effect(step))
