"""Variables that the user changes when resuming a run, or while stepping through it."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tipeline.engine.basics.frames import Execution
from tipeline.engine.basics.scope import Scope
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.origins import Origin
from tipeline.engine.state.shared import SharedState
from tipeline.engine.variables.approvals import ApprovalSteps
from tipeline.engine.variables.builtin_variables import BuiltinVariables
from tipeline.engine.variables.recalculation import Recalculation
from tipeline.sdk import Choice, Question, Row, Value
from tipeline.workflow.checks import known_names
from tipeline.workflow.data_flow import names_needed
from tipeline.workflow.model import GLOBAL

_MOST_NAMED = 3


class _Correction(NamedTuple):
    scope: Scope
    name: str
    before: Value
    tick: int


class Corrections:
    def __init__(self, shared: SharedState, lane: Lane, approvals: ApprovalSteps, builtins: BuiltinVariables) -> None:
        self._shared = shared
        self._lane = lane
        self._approvals = approvals
        self._builtins = builtins
        self._deferred: list[tuple[Collection[str] | None, Row]] = []
        """For each open `deferred`, its names and the corrections that wait for it."""
        self.count = 0
        self.unsettled: list[_Correction] = []
        """While there are unsettled corrections, no step may run before `settle`."""

    def apply(self, variables: Row) -> None:
        """Assign each variable in the outermost open workflow that knows the variable's name."""
        scopes = self._lane.open_scopes()
        for name, value in variables.items():
            if held := [waiting for names, waiting in self._deferred if names is None or name in names]:
                held[-1][name] = value
                continue
            scope = next((scope for scope in scopes if name in known_names(scope.workflow)), scopes[0])
            before = scope.get(name)
            scope.assign(name, value)
            if scope is scopes[0]:
                self._shared.guard.corrected(scopes, {name: value})
            self.count += 1
            if before != scope[name]:
                self.unsettled.append(_Correction(scope, name, before, self._lane.timeline.tick))
                self._approvals.note_correction(name, before, scope[name])

    def settle(self, execution: Execution) -> None:
        """Before the first step with corrected variables: renew the values and approvals that rest on the old ones."""
        if execution.block.cleanup and execution.tick != self.unsettled[-1].tick:
            # The run has ended before that, so On Error and Finally get the values that it has worked with.
            for scope, name, before, _ in reversed(self.unsettled):
                scope[name] = before
        else:
            self._recalculate(execution)
            self._approvals.renew(execution)
        self.unsettled.clear()

    def _recalculate(self, execution: Execution) -> None:
        origins = self._lane.origins
        assert origins
        first = {origins.of(scope, name): before for scope, name, before, _ in reversed(self.unsettled)}
        corrected: dict[Origin, Value] = {one: before for one, before in first.items() if before != one.scope[one.name]}
        for scope in self._lane.open_scopes():  # A value that is calculated anew may hold another variable's list.
            scope.share(*scope)
        origins.began(execution)
        own = self._shared.host.journal.own.get(self._lane.entries.entry(execution, "", "external").address)
        if own and own.kind == "external" and own.state == "started":  # It may have got through.
            origins.acted(execution)
            origins.note_send(execution)
        changes = Recalculation(self._shared, self._lane, self._builtins, corrected).changes(execution)
        for origin, value in changes.items():
            scope, name = origin.scope, origin.name
            self.unsettled.append(_Correction(scope, name, scope.get(name), self.unsettled[-1].tick))
            (scope.start if name in scope.workflow.variables else scope.assign)(name, value)
        self._confirm_after_sending(execution, corrected, changes)
        self._confirm_keeping_files(execution, corrected)
        for _, path, sources in origins.written:
            if used := sources & corrected.keys():
                self._shared.outdated_files.add(path, min(origin.name for origin in used))
        for origin in corrected:  # It is now what the user has said, whatever it was made from.
            origin.fix(set())

    def _confirm_after_sending(
        self, execution: Execution, corrected: dict[Origin, Value], recalculated: Collection[Origin]
    ) -> None:
        """Ask before the rest of an item records a new value, where the item has sent the old one."""
        origins, secrets = self._lane.origins, self._shared.host.secrets
        if origins is None or self._shared.config.preview or self._lane.timeline.replaying:
            return
        rows: list[Row] = []
        for origin, before in corrected.items():
            ticks = [tick for tick, sources in origins.sent if origin in sources]
            if ticks and not (secrets.hides(origin.name) or secrets.knows(before)):
                names = {origin.name} | {one.name for one in recalculated if origin in one.sources}
                if names.intersection(_read_after_send(execution, origin.scope, min(ticks))):
                    rows.append({"Variable": origin.name, "Sent with": before, "Now": origin.scope[origin.name]})
        if rows:
            variables = "”, “".join(row["Variable"] for row in rows)
            message = (
                f"This run has sent something with the old value of “{variables}”, or may have. The next steps would "
                "use the new value, so they may record what was not sent. To avoid that, retry the run."
            )
            choices = [Choice("new", "Go on with the new value")]
            self._lane.questions.choose(execution, Question("sent with an old value", message, choices, rows))

    def _confirm_keeping_files(self, execution: Execution, corrected: dict[Origin, Value]) -> None:
        """Ask before the run goes on, since it would end as done with files that have the old values."""
        origins = self._lane.origins
        if origins is None or self._shared.config.preview or self._lane.timeline.replaying:
            return
        of_items = self._outdated(origins.written_by_items.items(), corrected)
        others = self._outdated(((path, sources) for _, path, sources in origins.written), corrected)
        if not (outdated := others | of_items):
            return
        names = [Path(path).name.removeprefix(GLOBAL) for path in outdated]
        more = f" and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)
        variables = "”, “".join(sorted(set[str]().union(*others.values(), *of_items.values())))
        message = (
            f"This run has written {', '.join(names[:_MOST_NAMED])}{more} with the old value of “{variables}”, "
            "and a resume does not write that anew."
        )
        message += (
            " A retry does, except for finished items." if others and of_items else " A retry does." * bool(others)
        )
        message += " To do the finished items again, cancel the run, undo it and start a new one." * bool(of_items)
        rows: list[Row] = [{"Written with the old value": path} for path in outdated]
        choices = [Choice("keep", "Keep what was written, and go on")]
        self._lane.questions.choose(execution, Question("written with an old value", message, choices, rows))

    def _outdated(
        self, written: Iterable[tuple[str, set[Origin]]], corrected: dict[Origin, Value]
    ) -> dict[str, set[str]]:
        """The files and globals that a corrected variable has gone into, each with the names of those variables."""
        found: dict[str, set[str]] = {}
        for path, sources in sorted(written, key=lambda pair: pair[0]):
            if (used := sources & corrected.keys()) and self._shared.volume.kind(Path(path)) != "folder":
                found.setdefault(path, set()).update(origin.name for origin in used)
        return found

    @contextmanager
    def deferred(self, names: Collection[str] | None = None) -> Iterator[None]:
        """Hold back the corrections of these variables, or of all, while an item has to keep its values."""
        self._deferred.append((names, {}))
        try:
            yield
        finally:
            if waiting := self._deferred.pop()[1]:
                self.apply(waiting)


def _read_after_send(execution: Execution, scope: Scope, tick: int) -> Iterator[str]:
    """The variables that steps have yet to read in the outermost item that made the send, or else in the whole run."""
    places = sorted(execution.lineage(), key=lambda place: place.tick)
    items = (at for at, place in enumerate(places) if place.block.kind in ("item", "pass") and place.block.tick <= tick)
    for place in places[next(items, 0) :]:
        if place.block.scope is scope:
            is_to_come = place is execution and place.tick != tick
            yield from names_needed(place.block.steps[place.position + (not is_to_come) :])
