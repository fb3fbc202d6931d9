"""What the items of a loop that remembers them add to a total or a list, for a step after the loop."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from tipeline.engine.basics.arguments import destination_of
from tipeline.engine.basics.frames import Block, Execution
from tipeline.engine.effects.workbook_edits import WorkbookEdits
from tipeline.engine.items.journal_items import JournalItem
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.shared import SharedState
from tipeline.engine.variables.approvals import ApprovalSteps
from tipeline.sdk import Choice, Question, Value
from tipeline.workflow.checks import has_effect, may_have_effect
from tipeline.workflow.data_flow import called_by, collected_by, influenced_by, names_read, names_set, with_conditions
from tipeline.workflow.model import Step, descend
from tipeline.workflow.sends import may_send

_CHOICES = [Choice("later", "It is not done: the next run looks at it again"), Choice("done", "It is done")]
_FAILED_CHOICES = [Choice("out", "Take it out of this run's total"), Choice("in", "Count it in both runs")]


class Total(NamedTuple):
    value: Value
    size: int
    """The length of a list, which may grow in place."""


class CollectedState(NamedTuple):
    """What an item can change without sending or writing anything."""

    edits: int
    rejections: int
    collected: dict[str, Value]


class CollectedValues:
    def __init__(
        self, shared: SharedState, lane: Lane, edits: WorkbookEdits, approvals: ApprovalSteps, loop: Execution
    ) -> None:
        self._shared = shared
        self._lane = lane
        self._edits = edits
        self._approvals = approvals
        self._loop = loop
        self._step = loop.site.step

    def state(self) -> CollectedState:
        values = {name: self._loop.block.scope.get(name) for name in self._names}
        sizes = {name: len(value) if isinstance(value, list | dict) else value for name, value in values.items()}
        return CollectedState(self._edits.made, self._approvals.rejections, sizes)

    def is_dealt_with(self, item: JournalItem, before: CollectedState, *, has_jumped: bool) -> bool:
        """Whether an item counts as done although nothing was sent or written. It may only have been on hold."""
        now = self.state()
        if (now.edits, now.rejections) != (before.edits, before.rejections):
            return True
        changed = [name for name in self._names if now.collected[name] != before.collected[name]]
        if not self._acts:
            return bool(changed) or not (has_jumped or self._only_collects_under_a_test)
        user = user_of_results(self._shared, self._loop, with_finally=True, names=changed) if changed else None
        if user is None:
            return False
        message = (
            f"Nothing was sent or written for {item.label}, but it has gone into “{', '.join(changed)}”, "
            f"which “{user.name}” uses. Is the item done with that?"
        )
        question = Question("only collected", message, _CHOICES, item.as_rows())
        return self._lane.questions.choose(self._loop, question) == "done"

    def put_back(self, before: CollectedState, update: Execution) -> None:
        """Take a half-done item out of a running balance. The file that the balance was read from has it already."""
        if str(update.arguments["path"].resolve()) in self._shared.first_tables.paths:
            scope, used = self._loop.block.scope, names_read(update.site.step)
            for name, value in before.collected.items():
                if (
                    isinstance(scope.get(name), int | float)
                    and influenced_by([name], self._shared.config.workflows) & used
                ):
                    scope[name] = value

    def totals(self) -> dict[str, Total]:
        """The totals and lists as they are before an item, for `settle_failed`."""
        scope = self._loop.block.scope
        scope.share(*(name for name, only_grows in self._totals.items() if not only_grows))
        return {name: Total(scope.get(name), _size(scope.get(name))) for name in self._totals}

    def settle_failed(self, item: JournalItem, before: dict[str, Total]) -> None:
        """Ask about an item that was added to a total and then failed without an effect. The next run adds it again."""
        scope = self._loop.block.scope
        changed = [name for name, then in before.items() if (scope.get(name), _size(scope.get(name))) != then]
        if not (changed and (user := user_of_results(self._shared, self._loop, with_finally=True, names=changed))):
            return
        message = (
            f"{item.label} has failed before anything was sent or written for it, but it has gone into "
            f"“{', '.join(changed)}”, which “{user.name}” uses. The run that does the item will count it too."
        )
        question = Question("failed but counted", message, _FAILED_CHOICES, item.as_rows())
        if self._lane.questions.choose(self._loop, question) == "out":
            for name in changed:
                value, size = before[name]
                scope[name] = value[:size] if isinstance(value, list) else value

    def counts_again(self, item: JournalItem, adding: Execution) -> bool:
        """An undone run has added the half-done item to a total. Ask if that total was sent, and so still stands."""
        users = _users_of_results(self._shared, self._loop, with_finally=True, names=[_target(adding.site.step)])
        if not (sender := next(filter(may_send, users), None)):
            return True
        message = (
            f"An earlier run has counted {item.label} in “{_target(adding.site.step)}”, for “{sender.name}”. That run "
            "has been undone, but what it sent could not be. Does the item count in this run's total too?"
        )
        choices = [Choice("out", "No: leave it out of this run's total"), Choice("in", "Yes: count it in both runs")]
        return self._lane.questions.choose(adding, Question("counted before", message, choices, item.as_rows())) == "in"

    @cached_property
    def _totals(self) -> dict[str, bool]:
        """What items are added to before its first effect, each with whether it only grows at its end."""
        first = takewhile(lambda step: not any(map(may_have_effect, descend([step]))), self._step.body)
        names = {_target(step) for step in descend(list(first)) if step in self.adding_steps}
        setters = [(_target(step), step) for step in descend(self._step.body) if _target(step) in names]
        about_failures = {name for name, step in setters if step not in self.adding_steps}
        in_place = {name for name, step in setters if step.action.updates and not _adds_at_end(step)}
        return {name: name not in in_place for name in sorted(names - about_failures)}

    @cached_property
    def adding_steps(self) -> set[Step]:
        """The steps that add an item to a total or list which no item acts on, unlike a running number."""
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
        workflows = {workflow.source.origin: workflow for workflow in self._shared.config.workflows}
        inside = list(descend(self._step.body))
        inside += [
            s for one in inside for to in called_by(one, self._loop.site.workflow, workflows) for s in to.steps()
        ]
        return any(has_effect(step) or step.action.gives_handle for step in inside if not step.disabled)

    @cached_property
    def _only_collects_under_a_test(self) -> bool:
        tests = [tests for step, tests in with_conditions(self._step.body) if step in self.adding_steps]
        return bool(tests) and all(tests)


def _target(step: Step) -> str:
    return destination_of(step) or min(names_set(step), default="")


def _adds_at_end(step: Step) -> bool:
    return step.action_name == "array.push" and "position" not in step.params


def _size(value: Value) -> int:
    return len(value) if isinstance(value, list) else 0


def user_of_results(
    shared: SharedState, loop: Execution, *, with_finally: bool, names: Iterable[str] = ()
) -> Step | None:
    """The first step after the loop that writes or sends what its items have collected, in these or any variables."""
    return next(_users_of_results(shared, loop, with_finally=with_finally, names=names), None)


def user_within(shared: SharedState, loop: Execution, item: Block) -> Step | None:
    """The same, among the steps of an item around the loop."""
    return next(_users_of_results(shared, loop, with_finally=False, names=(), end=item.owner), None)


def _users_of_results(
    shared: SharedState, loop: Execution, *, with_finally: bool, names: Iterable[str], end: Execution | None = None
) -> Iterator[Step]:
    places, workflows = list(takewhile(lambda place: place is not end, loop.lineage())), shared.config.workflows
    later = [step for place in places for step in place.block.steps[place.position + 1 :]]
    later += workflows[0].sections["finally"] if with_finally else []
    outputs = (names_set(place.site.step) for place in places if place.site.step.action_name == "subtask.exec")
    collected = influenced_by(set(names or collected_by(loop.site.step)).union(*outputs), workflows)
    return (step for step in descend(later) if may_have_effect(step) and names_read(step) & collected)
