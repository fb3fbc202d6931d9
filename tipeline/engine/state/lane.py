"""What one line of execution owns. A run has one lane."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Protocol

from tipeline.engine.basics.frames import Execution, ItemTally
from tipeline.engine.basics.scope import Scope
from tipeline.engine.state.derivations import Derivations
from tipeline.engine.state.entries import Entries
from tipeline.engine.state.open_item import OpenItem
from tipeline.engine.state.origins import Origins
from tipeline.engine.state.questions import Questions
from tipeline.engine.state.sessions import Sessions
from tipeline.engine.state.shared import SharedState
from tipeline.engine.state.timeline import Timeline
from tipeline.sdk import Handle, Row, Value


class Checkpoint:
    """The variables, handles and item counts at the start of a step that has steps inside and may be tried again."""

    def __init__(self, scope: Scope, tally: ItemTally) -> None:
        self._scope = scope
        self._variables = dict(scope)
        self._derivations = dict(scope.derivations)
        self._left_over = dict(scope.left_over)
        scope.share(*self._variables)
        self._handles: dict[int, tuple[Handle, Any, Mapping[str, str]]] = {}
        self._serial = next(Handle.serials)
        self._tally = tally
        self._counts = replace(tally)

    def keep_handles(self, arguments: Row) -> None:
        """Save the handles' states before a step can change them. A caller's workbook may come in a list, not a
        variable.
        """
        for value in arguments.values():
            is_older = isinstance(value, Handle) and not value.live and value.serial < self._serial
            if is_older and value.serial not in self._handles:
                self._handles[value.serial] = (value, value.state(), value.opened_from)

    def restore(self) -> None:
        self._scope.clear()
        self._scope.update(self._variables)
        self._scope.derivations = dict(self._derivations)
        self._scope.left_over = dict(self._left_over)
        for handle, state, opened_from in self._handles.values():
            handle.restore(state)
            handle.note_files(opened_from)
        for name in self._counts.__slots__:
            setattr(self._tally, name, getattr(self._counts, name))


class CarriedCheck(Protocol):
    """Checks, at each effect of an open item, the values that the item took over from the items before."""

    def before_effect(self, execution: Execution, *, is_new: bool) -> None: ...
    def confirm_recalculating(self, execution: Execution, earlier: Row) -> None: ...


class SendCheck(Protocol):
    """Keeps the rest of an open item in line with what the item has sent."""

    def as_sent(self, execution: Execution, name: str, value: Value) -> Value: ...
    def about_send(self) -> tuple[str, Row, Row]: ...


class Lane:
    """One line of execution: its ticks and deadlines, its current step, and all that is open around that step.

    `correct` is called with the variables that the user has corrected, at the tick of the correction.
    """

    def __init__(self, shared: SharedState, correct: Callable[[Row], None]) -> None:
        self._is_preview = shared.config.preview
        self.timeline = Timeline(shared.host, shared.config.live_from, correct)
        self.entries = Entries(shared.config, shared.host.journal, self.timeline)
        self.questions = Questions(shared.config, shared.host.journal, shared.answers, self.timeline)
        self.sessions = Sessions(self.entries, self.questions)
        self.derivations = Derivations(shared.config.workflows)
        self.current: Execution | None = None
        self.error: Value = None
        """What templates see as `_error`."""
        self.checkpoints: list[Checkpoint] = []
        """One for each open step that may be tried again, outermost first."""
        self.open_items: list[OpenItem] = []
        """The open items of loops that remember their items, outermost first."""
        self.carried: list[CarriedCheck] = []
        """One for each open item, outermost first."""
        self.sending_items: list[SendCheck] = []
        """One for each open item that may send, outermost first."""
        self.effect_count = 0
        """The steps so far that change files, write a global or send something, replayed steps too."""
        self.global_writes: Counter[str] = Counter()
        """This counts the writes to each global so far, replayed writes too."""
        self.without_result: dict[str, Execution] = {}
        """The steps that the user chose to skip, by the variable that each would have set."""
        self.origins: Origins | None = None
        """Only in a run that has a correction or a watcher."""

    def item_keys(self) -> list[str]:
        return [item.key.hex() for item in self.open_items]

    def as_sent(self, execution: Execution, name: str, value: Value) -> Value:
        """The value that the step is to give a variable, or to see for a global."""
        for item in self.sending_items:
            value = item.as_sent(execution, name, value)
        return value

    def sleep(self, seconds: float) -> None:
        self.timeline.sleep(0 if self._is_preview else seconds)

    def open_scopes(self) -> list[Scope]:
        """The scopes of the open workflows, the main workflow's first."""
        places = self.current.lineage() if self.current else ()
        return list({id(place.block.scope): place.block.scope for place in places}.values())[::-1]

    def note_no_result(self, execution: Execution, name: str) -> None:
        """Note a skipped step, so that no later step takes an older value of the variable for this step's result."""
        self.without_result[name] = execution
        if name not in execution.block.scope.workflow.variables:
            execution.block.scope.pop(name, None)
