"""The builder's debugger inside a run: samples the run's values, and halts the run between steps."""

from typing import Any

from tipeline.engine.basics.control_flow import PreviewStop
from tipeline.engine.basics.frames import Execution
from tipeline.engine.files.seen import Seen, WatchedOverlay
from tipeline.engine.run import Run
from tipeline.features.runs.history.snapshot import RunSnapshot
from tipeline.features.runs.process.messages import BreakpointHit, Cancel
from tipeline.features.runs.process.parent import ParentLink
from tipeline.redaction.redactor import Redactor
from tipeline.sdk import Handle, Row, StepError, Value, plain
from tipeline.workflow.model import LOOPS
from tipeline.workflow.variables import type_of

SAMPLE_ROWS = 200
SAMPLE_TEXT = 5000
_CLOCKS = ("datetime.getCurrentDateTime", "datetime.nowISO")


class StepDebugger:
    """Implements `engine.host.Watcher`."""

    def __init__(self, run: Run, snapshot: RunSnapshot, redactor: Redactor, link: ParentLink) -> None:
        self._run = run
        self._redactor = redactor
        self._link = link
        self._until = snapshot.until
        self._breakpoints = set(snapshot.breakpoints or ())
        self._halt_next = snapshot.breakpoints == []
        self._stepping_over: Execution | None = None
        self._results: dict[str, Row] = {}
        self._firsts: dict[str, Row] = {}
        self._has_corrected = self._has_read_clock = False

    def samples(self) -> Row:
        variables = {name: self._sample(name, value) for name, value in (self._run.shared.main_scope or {}).items()}
        return {"variables": list((variables | self._firsts).values()), "results": self._results}

    def seen(self) -> Seen | None:
        """Returns what the preview read, or None if the preview no longer shows what the workflow does by itself."""
        volume = self._run.shared.volume
        if self._has_corrected or not isinstance(volume, WatchedOverlay):
            return None
        volume.seen.clock = self._has_read_clock or self._run.builtins.has_read_clock
        return volume.seen

    def before(self, execution: Execution) -> None:
        block = execution.block
        self._has_read_clock |= execution.site.step.action_name in _CLOCKS
        if block.iteration == 0 and execution.position == 0 and block.owner and not block.scope.depth:
            self._sample_loop_variables(block.owner)
        if self._run.lane.timeline.replaying:
            return
        if self._halt_next or execution.site.step.identifier in self._breakpoints:
            self._halt(execution)

    def after(self, execution: Execution, result: Value) -> None:
        step = execution.site.step
        if execution is self._stepping_over:
            self._halt_next = True
        if execution.block.scope.depth or not self._run.shared.config.preview:
            return
        if step.identifier not in self._results and not execution.skipped and not execution.fault:
            self._results[step.identifier] = self._sample(step.destination or step.name, result)
        if step.action_name in LOOPS:
            self._sample_loop_variables(execution)
        if step.identifier == self._until:
            raise PreviewStop

    def _sample_loop_variables(self, loop: Execution) -> None:
        scope = loop.block.scope
        for name in (loop.site.step.fixed.get(argument) for argument in ("current_item", "index_variable")):
            if name and name in scope and name not in self._firsts:
                self._firsts[name] = self._sample(name, scope[name])

    def _halt(self, execution: Execution) -> None:
        scope, step, refusal = execution.block.scope, execution.site.step, None
        while True:
            self._run.shared.host.journal.commit()
            halt = {
                "step": step.identifier,
                "name": step.name,
                "origin": scope.workflow.source.origin,
                "item": self._redactor.mask_secrets(execution.block.label),
                "variables": [self._sample(name, value) for name, value in scope.items()],
                "refusal": refusal,
            }
            with self._run.lane.timeline.deadlines_paused():
                self._link.send(BreakpointHit(halt))
                message = self._link.proceeds.get()
            if isinstance(message, Cancel):
                self._halt_next, self._stepping_over, self._breakpoints = False, None, set()
                return self._run.lane.timeline.check()
            self._has_corrected |= bool(message.variables)
            try:
                self._run.lane.timeline.correct_now(message.variables)
                break
            except StepError as error:
                refusal = self._redactor.mask_secrets(error.message)
        if message.breakpoints is not None:
            self._breakpoints = set(message.breakpoints)
        self._halt_next = message.how == "into"
        self._stepping_over = execution if message.how == "over" else None
        return None

    def _sample(self, name: str, value: Value) -> Row:
        masked = plain(_cut(self._redactor.mask_secrets({name: _short(value)})[name]))
        size = len(value) if isinstance(value, list) else None
        return {"name": name, "type": type_of(value), "value": masked, "size": size}


def _short(value: Value, rows: int = SAMPLE_ROWS) -> Any:
    if isinstance(value, list):
        return [_short(item, 20) for item in value[:rows]]
    if isinstance(value, dict):
        return {key: _short(item, rows) for key, item in list(value.items())[:SAMPLE_ROWS]}
    return str(value) if isinstance(value, Handle) else value


def _cut(value: Value) -> Any:
    """Shortens long texts. Mask secrets first, so that a cut cannot leave half of a secret visible."""
    if isinstance(value, list):
        return [_cut(item) for item in value]
    if isinstance(value, dict):
        return {key: _cut(item) for key, item in value.items()}
    if isinstance(value, str):
        return value[:SAMPLE_TEXT].encode(errors="replace").decode() + ("…" if len(value) > SAMPLE_TEXT else "")
    return value
