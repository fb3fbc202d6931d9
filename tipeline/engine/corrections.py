"""Variables that the user changes when resuming a run, or while stepping through it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tipeline.engine.files.changes import changes_in
from tipeline.engine.frames import Execution
from tipeline.engine.origins import Origin
from tipeline.engine.recalculation import Recalculation
from tipeline.engine.scope import Scope
from tipeline.sdk import DataError, Row, Value
from tipeline.workflow.checks import known_names

if TYPE_CHECKING:
    from tipeline.engine.run import Run


class _Correction(NamedTuple):
    scope: Scope
    name: str
    before: Value
    tick: int


class Corrections:
    def __init__(self, run: "Run") -> None:
        self._run = run
        self._waiting: Row | None = None
        self._outdated: dict[str, str] = {}
        """The files that were written with a value from before a correction, each with the variable."""
        self.count = 0
        self.unsettled: list[_Correction] = []
        """While there are any, no step may run before `settle`."""

    def apply(self, variables: Row) -> None:
        """Each goes to the outermost open workflow that knows its name."""
        if self._waiting is not None:
            self._waiting |= variables
            return
        scopes = self._run.open_scopes()
        for name, value in variables.items():
            scope = next((scope for scope in scopes if name in known_names(scope.workflow)), scopes[0])
            before = scope.get(name)
            scope.assign(name, value)
            self.count += 1
            if before != scope[name]:
                self.unsettled.append(_Correction(scope, name, before, self._run.timeline.tick))
                self._run.approvals.note_correction(name, before, scope[name])

    def settle(self, execution: Execution) -> None:
        """Before the first step with corrected variables: renew the values and approvals that rest on the old ones."""
        if execution.block.cleanup and execution.tick != self.unsettled[-1].tick:
            # The run has ended before that, so On Error and Finally get the values that it has worked with.
            for scope, name, before, _ in reversed(self.unsettled):
                scope[name] = before
        else:
            self._recalculate(execution)
            self._run.approvals.renew(execution)
        self.unsettled.clear()

    def check_files(self, read: Iterable[str]) -> None:
        for path in self._outdated.keys() & read if self._outdated else ():
            raise DataError(
                f"{Path(path).name} was written with the old value of “{self._outdated[path]}”.",
                cause="A resume does not repeat the step that wrote it.",
                fix="Retry the run. A retry writes the file anew, with the corrected inputs.",
            )

    def note_effect(self, execution: Execution, outcome: Row) -> None:
        assert self._run.origins
        made = {change.target for change in changes_in(outcome) if change.kind in ("create", "replace")}
        anew = made.difference(outcome.get("inputs", ()))
        self._outdated = {path: name for path, name in self._outdated.items() if path not in anew}
        self._run.origins.acted(execution, anew)

    def _recalculate(self, execution: Execution) -> None:
        run, origins = self._run, self._run.origins
        assert origins
        first = {origins.of(scope, name): before for scope, name, before, _ in reversed(self.unsettled)}
        corrected: dict[Origin, Value] = {one: before for one, before in first.items() if before != one.scope[one.name]}
        origins.began(execution)
        own = run.host.journal.own.get(run.replay.entry(execution, "", "external").address)
        if own and own.kind == "external" and own.state == "started":  # It may have got through.
            origins.acted(execution)
        for origin, value in Recalculation(run, corrected).changes(execution).items():
            scope, name = origin.scope, origin.name
            self.unsettled.append(_Correction(scope, name, scope.get(name), self.unsettled[-1].tick))
            (scope.start if name in scope.workflow.variables else scope.assign)(name, value)
        for path, (_, sources) in origins.files.items():
            if used := sources & corrected.keys():
                self._outdated[path] = min(origin.name for origin in used)
        for origin in corrected:  # It is now what the user has said, whatever it was made from.
            origin.fix(set())

    @contextmanager
    def put_off(self) -> Iterator[None]:
        """While a retry goes through an item that is done."""
        outer, self._waiting = self._waiting, {}
        try:
            yield
        finally:
            waiting, self._waiting = self._waiting, outer
            if waiting:
                self.apply(waiting)
