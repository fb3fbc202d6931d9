"""What a loop's items hand on to each other and act on: a running number, a limit, the rows of an open workbook.

A retry must give each done item the same of these as it had, and must not give that to a failed item too.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from tipeline.engine.basics.frames import Execution
from tipeline.engine.effects.prior_effects import PriorEffects
from tipeline.engine.effects.workbook_edits import WorkbookEdits
from tipeline.engine.items.collected import user_of_results
from tipeline.engine.items.journal_items import JournalItem
from tipeline.engine.items.old_numbers import had_number
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.shared import SharedState
from tipeline.sdk import Choice, Question, Row, Value, display
from tipeline.workflow.checks import may_have_effect
from tipeline.workflow.data_flow import influenced_by, names_read, with_conditions
from tipeline.workflow.item_inputs import globals_counted_on
from tipeline.workflow.numbering import written_back

_ENDING_AN_ITEM = ("flow.fail", "flow.next", "flow.stop")


class CarriedValues:
    def __init__(
        self, shared: SharedState, lane: Lane, prior: PriorEffects, edits: WorkbookEdits, loop: Execution
    ) -> None:
        self._shared = shared
        self._lane = lane
        self._edits = edits
        self._questions = lane.questions
        self._loop = loop
        self._scope = loop.block.scope
        step, workflow = loop.site.step, loop.site.workflow
        body = list(with_conditions(step.body))
        acting = [(one, conditions) for one, conditions in body if may_have_effect(one) or one.action.gives_handle]
        acting += [(one, conditions) for one, conditions in body if one.action_name in _ENDING_AN_ITEM]
        used = set[str]().union(*(names_read(one) | conditions for one, conditions in acting))
        self._names = sorted(name for name in step.carried if influenced_by([name], [workflow]) & used)
        self._reads_workbook = any(
            "workbook" in one.params and not (one.action.gives_handle or may_have_effect(one)) for one, _ in body
        )
        self._globals = globals_counted_on(step, workflow, shared.config.workflows)
        self._item: JournalItem | None = None
        self._states: list[Value] = []
        self._counted = [
            name for name in step.carried if any(written_back(name, reader, workflow) for reader in prior.read_anew)
        ]
        """The variables that a retry has read from a file which has the done items in it already."""

    @contextmanager
    def during(self, item: JournalItem) -> Iterator[None]:
        self._item, self._states = item, []
        self._note()
        before = {name: self._scope[name] for name in self._counted if item.already_done and name in self._scope}
        self._scope.share(*before)
        self._lane.carried.append(self)
        try:
            yield
        finally:
            self._lane.carried.pop()
            self._scope.update(before)

    def end(self) -> list[Value]:
        """The item's states, or none if the items do not depend on each other."""
        self._note()
        return self._states

    def lacks_number(self, item: JournalItem) -> bool:
        """Whether an item that failed in a run without states is to go behind the items that have counted on."""
        if not (self._names or self._reads_workbook or self._globals):
            return False
        journal = self._shared.host.journal
        return not had_number(journal, self._lane, self._loop, item, self._names, by_workbook=self._reads_workbook)

    def before_effect(self, execution: Execution, *, is_new: bool) -> None:
        state, earlier = self._note(), self._item.earlier_states if self._item else None
        if is_new and earlier and self._item and state[:-1] not in [then[:-1] for then in earlier]:
            now = ", ".join(f"“{name}” is {display(value)}" for name, value in zip(self._names, state, strict=False))
            message = (
                f"{now} for {self._item.label}, which it was not when that item failed. Later items have gone on "
                "from the old value, so two items may get the same."
            )
            question = Question("carried value", message, [Choice("go", "Go on all the same")], self._item.as_rows())
            self._questions.choose(self._loop, question)

    def confirm_recalculating(self, execution: Execution, earlier: Row) -> None:
        """Ask if a done item's send has other values in this retry, and a later step would show the new values."""
        if earlier.get("shown", execution.shown) == execution.shown or not (
            self._names or self._lane.entries.steps_changed
        ):
            return
        if step := user_of_results(self._shared, self._loop, with_finally=True):
            message = (
                f"Items that are done would now get other values in “{execution.site.step.name}” than they were sent "
                f"with. They are not sent again, but “{step.name}” may show the new values."
            )
            question = Question("recalculated", message, [Choice("go", "Go on all the same")])
            self._questions.choose(self._loop, question)

    def _note(self) -> list[Value]:
        if not (self._names or self._reads_workbook or self._globals):
            return []
        state = [_brief(self._scope.get(name)) for name in self._names]
        writes = sum(self._lane.global_writes[name] for name in self._globals)
        state.append(writes + (self._edits.count if self._reads_workbook else 0))
        if state not in self._states[-1:]:
            self._states.append(state)
        return state


def _brief(value: Value) -> Value:
    return len(value) if isinstance(value, list | dict) else display(value)
