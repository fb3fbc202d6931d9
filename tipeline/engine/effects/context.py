"""The Context that one step's action is given."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from functools import cached_property, partial
from pathlib import Path
from typing import Literal, TypeAlias
from uuid import UUID

from tipeline.connectors.programs import ProgramRunner
from tipeline.engine.basics.control_flow import Signal
from tipeline.engine.basics.frames import Execution
from tipeline.engine.files.seen import WatchedOverlay
from tipeline.engine.files.step_files import Ledger, StepFiles
from tipeline.engine.state.access import GuardedAccounts
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.questions import Asked
from tipeline.engine.state.shared import SharedState
from tipeline.sdk import DataError, Question, Row, StepError, Value
from tipeline.sdk.context import Accounts, Alerts, Network
from tipeline.sdk.models import Models
from tipeline.workflow.secrets import is_secret_in_environment
from tipeline.workflow.serialization import pack
from tipeline.workflow.templates import render

Work: TypeAlias = Callable[["StepContext"], Value]
"""An action with its arguments, ready to be called."""

_WHERE_THE_ROWS_ARE = ("sheet", "header_row", "locale", "delimiter", "encoding", "password", "answers")
_LOOK = "\t"
"""A look is kept among the amounts, so that a resumed run has it too. In its key, this follows the column's name."""


def _folded(column: str) -> str:
    return " ".join(column.replace("_", " ").casefold().split())


class StepContext:
    """Implements `sdk.Context`."""

    def __init__(
        self,
        shared: SharedState,
        lane: Lane,
        execution: Execution,
        ledger: Ledger | None = None,
        *,
        external: bool = False,
    ) -> None:
        self._shared = shared
        self._lane = lane
        self._host = shared.host
        self._volume = shared.volume
        self._timeline = lane.timeline
        self._execution = execution
        self._ledger = ledger
        self._external = external
        self._unanswered: Signal | None = None
        self.hidden: list[Value] = []
        self.amounts: dict[str, list[float]] = {}
        self.has_asked = False
        self.fingerprint: bytes | None = None

    def carry_out(self, work: Work) -> Value:
        try:
            return work(self)
        finally:
            if self._unanswered:  # Even if the action has caught it and gone on.
                raise self._unanswered

    @cached_property
    def files(self) -> StepFiles:
        files = StepFiles(self._volume, self._shared.scratch, self._ledger, self._timeline.sleep, self.warn)
        files.region = self._host.region
        files.check_access = self._check_access
        return files

    def _check_access(self, kind: Literal["read", "change"], path: Path) -> None:
        self._shared.guard.path(kind, path)
        if self._external:
            self._shared.outdated_files.check([str(path)])

    @property
    def network(self) -> Network:
        return self._shared.network

    @property
    def programs(self) -> ProgramRunner:
        return ProgramRunner(self.folder, self.check, self._variable)

    @property
    def secrets(self) -> "StepContext":
        return self

    @property
    def accounts(self) -> Accounts:
        return GuardedAccounts(self._host.accounts, self._shared.guard)

    @property
    def alerts(self) -> Alerts:
        return self._host.alerts

    @property
    def ai(self) -> Models:
        return self._host.models(self, partial(self._shared.guard.require, "secret"))

    @property
    def folder(self) -> Path:
        return self._execution.site.workflow.folder

    @property
    def seconds_left(self) -> float | None:
        return self._timeline.seconds_left

    @property
    def idempotency_key(self) -> str:
        execution = self._execution
        if items := self._lane.open_items:
            place = [items[-1].first_run, items[-1].key, items[-1].place(execution)]
        else:
            place = [self._shared.config.first_run, execution.place]
        return str(UUID(bytes=self._host.journal.digest(pack([*place, self.fingerprint]))[:16], version=4))

    def check(self) -> None:
        if self._timeline.needs_check:
            self._timeline.check()

    def sleep(self, seconds: float) -> None:
        self._lane.sleep(seconds)

    def note_amounts(self, sign: str, values: Iterable[Value]) -> None:
        self.amounts.setdefault(sign, []).extend({abs(value) for value in values if type(value) in (int, float)} - {0})

    def signs_of(self, amount: float) -> list[str]:
        noted = self._shared.amounts.items()
        return [sign for sign, amounts in noted if _LOOK not in sign and abs(amount) in amounts]

    def note_look(self, column: str, look: str, values: Iterable[Value]) -> None:
        numbers = {value for value in values if type(value) in (int, float)}
        self.amounts.setdefault(f"{_folded(column)}{_LOOK}{look}", []).extend(numbers)

    def look_of(self, column: str, number: float) -> str:
        start, noted = _folded(column) + _LOOK, self._shared.amounts.items()
        looks = [key.removeprefix(start) for key, numbers in noted if key.startswith(start) and number in numbers]
        return looks[0] if len(looks) == 1 else ""

    def table_of(self, row: Row) -> list[Row]:
        lists = (value for scope in self._lane.open_scopes() for value in scope.values() if isinstance(value, list))
        table: list[Value] = max((each for each in lists if id(row) in map(id, each)), key=len, default=[])
        return [each for each in table if isinstance(each, dict)]

    def on_close(self, close: Callable[[], object]) -> None:
        self._shared.on_close(close)

    def warn(self, message: str) -> None:
        self._execution.warn(message)

    def ask(self, question: Question) -> str:
        if self._external:
            raise DataError(
                question.message,
                cause="The step acts on the outside world, so it cannot wait for an answer and then start anew.",
                fix="Correct the data, or change the step so that it is not in doubt.",
            )
        self.has_asked = True
        if self._unanswered:
            raise self._unanswered
        try:
            return self._lane.questions.choose(self._execution, question, has_read_files=bool(self.files.inputs))
        except Signal as unanswered:
            self._unanswered = unanswered
            raise

    def say(self, message: str) -> None:
        if not self._timeline.replaying and not self._execution.block.already_done:
            self._host.say(message)

    def render(self, template: str, data: Mapping[str, Value], *, html: bool | None = False) -> str:
        return render(template, data, html=html)

    def hide(self, value: Value) -> None:
        self.hidden.append(value)
        self._host.secrets.remember(value)

    def knows(self, text: str) -> bool:
        return self._host.secrets.knows(text)

    def _variable(self, name: str) -> str | None:
        value = os.environ.get(name, self._host.environment(self._execution.site.workflow).get(name))
        if is_secret_in_environment(name):
            self._shared.guard.require("secret", f"_env.{name}")
            self.hide(value)
        return value

    def close(self) -> None:
        if "files" in vars(self):
            self.files.close()
            if isinstance(self._volume, WatchedOverlay):
                self._volume.note_read(self.files.inputs)


def read_quietly(shared: SharedState, lane: Lane, execution: Execution, work: Work) -> Value:
    """Read on a step's behalf, without a record. None if the read fails or would ask, as when a file is being saved."""
    context, warnings = StepContext(shared, lane, execution), execution.warnings
    try:
        return context.carry_out(work)
    except (StepError, OSError, Asked):
        return None
    finally:
        execution.warnings = warnings
        context.close()


def rows_in_file(shared: SharedState, lane: Lane, execution: Execution) -> list[Row] | None:
    """The rows of the table that a step writes to. None if they cannot be read."""
    from tipeline.tables.common.options import ReadOptions
    from tipeline.tables.reading.reader import read_table

    def read(context: StepContext) -> Value:
        given = execution.arguments
        options = ReadOptions(**{name: given[name] for name in _WHERE_THE_ROWS_ARE if given.get(name)})
        return list(read_table(context, given["path"], options))

    rows = read_quietly(shared, lane, execution, read)
    return rows if isinstance(rows, list) else None


def is_there(shared: SharedState, lane: Lane, execution: Execution, arguments: Row) -> bool | None:
    """Ask the action whether its earlier work is still in the file. None if the action cannot tell."""
    check = execution.site.step.action.is_there
    found = read_quietly(shared, lane, execution, lambda context: check(context, arguments)) if check else None
    return None if found is None else bool(found)


def repeat_step(shared: SharedState, lane: Lane, work: Work, execution: Execution) -> None:
    """Do an earlier step's work again on behalf of `execution`, to bring a new session into the old state."""
    with closing(StepContext(shared, lane, execution)) as context:
        work(context)
