"""The Context that one step's action is given."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias
from uuid import UUID

from tipeline.connectors.programs import ProgramRunner
from tipeline.engine.access import GuardedAccounts
from tipeline.engine.asking import answer_to
from tipeline.engine.control_flow import Asked, Signal
from tipeline.engine.files.seen import WatchedOverlay
from tipeline.engine.files.step_files import Ledger, StepFiles
from tipeline.engine.frames import Execution
from tipeline.sdk import DataError, Question, Row, StepError, Value
from tipeline.sdk.context import Accounts, Alerts, Network
from tipeline.sdk.models import Models
from tipeline.workflow.secrets import is_secret_in_environment
from tipeline.workflow.serialization import pack
from tipeline.workflow.templates import render

if TYPE_CHECKING:
    from tipeline.engine.run import Run

Work: TypeAlias = Callable[["StepContext"], Value]
"""An action with its arguments, ready to be called."""


class StepContext:
    """Implements `sdk.Context`."""

    def __init__(
        self, run: "Run", execution: Execution, ledger: Ledger | None = None, *, external: bool = False
    ) -> None:
        self._run = run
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
        files = StepFiles(self._run.volume, self._run.scratch, self._ledger, self._run.timeline.sleep, self.warn)
        files.region = self._run.host.region
        files.admit = self._admit
        return files

    def _admit(self, kind: Literal["read", "change"], path: Path) -> None:
        self._run.guard.path(kind, path)
        if self._external:
            self._run.corrections.check_files([str(path)])

    @property
    def network(self) -> Network:
        return self._run.network

    @property
    def programs(self) -> ProgramRunner:
        return ProgramRunner(self.folder, self.check, self._variable)

    @property
    def secrets(self) -> "StepContext":
        return self

    @property
    def accounts(self) -> Accounts:
        return GuardedAccounts(self._run.host.accounts, self._run.guard)

    @property
    def alerts(self) -> Alerts:
        return self._run.host.alerts

    @property
    def ai(self) -> Models:
        return self._run.host.models(self, partial(self._run.guard.require, "secret"))

    @property
    def folder(self) -> Path:
        return self._execution.site.workflow.folder

    @property
    def seconds_left(self) -> float | None:
        return self._run.timeline.seconds_left

    @property
    def idempotency_key(self) -> str:
        run, execution = self._run, self._execution
        if items := run.replay.progress:
            place = [items[-1].first_run, items[-1].key, items[-1].place(execution)]
        else:
            place = [run.setting.first_run, execution.place]
        return str(UUID(bytes=run.host.journal.digest(pack([*place, self.fingerprint]))[:16], version=4))

    def check(self) -> None:
        if self._run.timeline.eventful:
            self._run.timeline.check()

    def sleep(self, seconds: float) -> None:
        self._run.sleep(seconds)

    def note_amounts(self, sign: str, values: Iterable[Value]) -> None:
        self.amounts.setdefault(sign, []).extend({abs(value) for value in values if type(value) in (int, float)} - {0})

    def signs_of(self, amount: float) -> list[str]:
        return [sign for sign, amounts in self._run.amounts.items() if abs(amount) in amounts]

    def on_close(self, close: Callable[[], object]) -> None:
        self._run.on_close(close)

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
            return answer_to(self._run, self._execution, question, has_read_files=bool(self.files.inputs))
        except Signal as unanswered:
            self._unanswered = unanswered
            raise

    def say(self, message: str) -> None:
        if not self._run.timeline.replaying and not self._execution.block.trusted:
            self._run.host.say(message)

    def render(self, template: str, data: Mapping[str, Value], *, html: bool | None = False) -> str:
        return render(template, data, html=html)

    def hide(self, value: Value) -> None:
        self.hidden.append(value)
        self._run.host.secrets.remember(value)

    def knows(self, text: str) -> bool:
        return self._run.host.secrets.knows(text)

    def _variable(self, name: str) -> str | None:
        value = os.environ.get(name, self._run.host.environment(self._execution.site.workflow).get(name))
        if is_secret_in_environment(name):
            self._run.guard.require("secret", f"_env.{name}")
            self.hide(value)
        return value

    def close(self) -> None:
        if "files" in vars(self):
            self.files.close()
            if isinstance(self._run.volume, WatchedOverlay):
                self._run.volume.note_read(self.files.inputs)


def look(run: "Run", execution: Execution, work: Work) -> Value:
    """Read on a step's behalf, outside its record. None if that fails or would ask, as when a file is being saved."""
    context, warnings = StepContext(run, execution), execution.warnings
    try:
        return context.carry_out(work)
    except (StepError, OSError, Asked):
        return None
    finally:
        execution.warnings = warnings
        context.close()


def is_there(run: "Run", execution: Execution, arguments: Row) -> bool | None:
    """What the action says of its earlier work. None if it cannot tell."""
    check = execution.site.step.action.is_there
    found = look(run, execution, lambda context: check(context, arguments)) if check else None
    return None if found is None else bool(found)
