"""What templates read from outside the workflow, and the globals that steps write. A replay sees the same."""

import os
import socket
import sys
from collections.abc import Callable
from datetime import date, datetime
from pathlib import Path

from tipeline import __version__
from tipeline.engine.basics.control_flow import DependsOn
from tipeline.engine.basics.frames import Execution
from tipeline.engine.basics.scope import Scope
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.shared import SharedState
from tipeline.engine.variables.globals import Globals
from tipeline.sdk import DataError, Row, StepError, Value, is_empty
from tipeline.sdk.parameters import to_path
from tipeline.sdk.values import as_decimal
from tipeline.workflow.data_flow import names_set
from tipeline.workflow.model import GLOBAL
from tipeline.workflow.secrets import is_secret_in_environment
from tipeline.workflow.templates import Lazy
from tipeline.workflow.variables import Variable

PLATFORM = {"win32": "windows", "darwin": "macos"}.get(sys.platform, "linux")


class BuiltinVariables:
    def __init__(self, shared: SharedState, lane: Lane, globals_: Globals) -> None:
        self._shared = shared
        self._lane = lane
        self._globals = globals_
        self._config = shared.config
        self._host = shared.host
        self._seen: dict[str, Row] = {}
        self._seen_by = ""
        self.has_read_clock = False

    def give_first_values(self, scope: Scope, inputs: Row) -> None:
        for name, variable in scope.workflow.variables.items():
            scope.start(name, inputs[name] if name in inputs else self._first_value(scope, variable))
            if variable.required and is_empty(scope[name]) and (variable.has_outside_source or name not in inputs):
                raise _unset(scope, variable)

    def built_in(self, scope: Scope, name: str) -> Value:
        match name:
            case "_previous" if self._lane.current:
                return _known(self._lane.current.block.previous)
            case "_global":
                return Lazy(self._global, self._host.memory.global_names)
            case "_env":
                return Lazy(lambda key: self._env(scope, key), lambda: ())
            case "_run":
                return self._shared.facts()
            case "_core":
                host = socket.gethostname()
                return {"id": self._config.worker, "host": host, "platform": PLATFORM, "version": __version__}
            case "_error":
                return self._lane.error
            case "_trigger":
                return self._config.trigger_data
            case "now" | "_now":
                return self._now()
            case "today" | "_today":
                return self._read("today", lambda: (self._config.today or date.today(), False))
        raise KeyError(name)

    def write_global(self, execution: Execution, name: str, value: Value) -> None:
        self._seen_by = ""
        self._globals.write(execution, name, value)

    def _first_value(self, scope: Scope, variable: Variable) -> Value:
        try:
            if variable.value_from_global:
                return self._global(variable.value_from_global)
            if variable.has_outside_source:
                return self._env(scope, variable.value_from_env or variable.name, variable.value_from_env_file)
        except KeyError:
            if variable.value is None and (variable.required or not self._is_set_by_run(variable)):
                raise _unset(scope, variable) from None
        if template := scope.workflow.first_values.get(variable.name):
            try:
                value = template.evaluate(scope)
            except StepError as error:
                error.about(variable.name, f"The first value of “{variable.title}”")
                raise
            return variable.accept(value)
        return variable.empty_value(self._now) if variable.value is None else variable.value

    def _is_set_by_run(self, variable: Variable) -> bool:
        """Such a global, like a counter, is not there yet at the first run."""
        steps = (step for workflow in self._config.workflows for step in workflow.steps())
        return any(f"{GLOBAL}{variable.value_from_global}" in names_set(step) for step in steps)

    def _now(self) -> datetime:
        self.has_read_clock = True
        moment: datetime = self._read("now", lambda: (datetime.now().astimezone(), False))
        return moment

    def _global(self, name: str) -> Value:
        def read(part: str) -> Row:
            found = self._globals.read(name, part)
            if found.get("secret"):
                self._shared.guard.require("secret", name)
            return found

        value, execution = self._once_a_step(f"{GLOBAL}{name}", read), self._lane.current
        return self._lane.as_sent(execution, f"{GLOBAL}{name}", value) if execution else value

    def _env(self, scope: Scope, key: str, file: str | None = None) -> Value:
        def fetch() -> tuple[Value, bool]:
            if file:
                self._shared.guard.path("read", to_path(file, scope.workflow.folder).resolve())
            value = os.environ.get(key, self._host.environment(scope.workflow, file).get(key))
            if value is None and key != "HOME":
                raise KeyError(key)
            return str(Path.home()) if value is None else value, is_secret_in_environment(key)

        return as_decimal(self._read(f"_env.{key}", fetch))

    def _read(self, name: str, fetch: Callable[[], tuple[Value, bool]]) -> Value:
        def read() -> Row:
            try:
                value, secret = fetch()
            except KeyError:
                return {}
            if secret:
                self._shared.guard.require("secret", name)
            return {"value": value, "secret": secret}

        return self._once_a_step(name, lambda part: self._lane.entries.recall(self._lane.current, part, read))

    def _once_a_step(self, name: str, read: Callable[[str], Row]) -> Value:
        """One step sees one value under a name, however often it asks."""
        execution = self._lane.current
        asker = f"{execution.tick}?{execution.retries}.{execution.round}" if execution else "?"
        if asker != self._seen_by:
            self._seen, self._seen_by = {}, asker
        if name not in self._seen:
            part = f"?{asker.partition('?')[2]}{name}"
            self._seen[name] = found = read(part)
            (self._host.secrets.remember if found.get("secret") else self._host.secrets.notice)(found.get("value"))
        if not self._seen[name]:
            raise KeyError(name)
        return self._seen[name]["value"]


def _unset(scope: Scope, variable: Variable) -> DataError:
    if variable.value_from_global:
        source = f"set the global variable “{variable.value_from_global}”"
    elif variable.has_outside_source:
        source = f"set {variable.value_from_env or variable.name} in the environment"
    else:
        source = "give the variable a default"
    return DataError(f"“{scope.workflow.name}” needs a value for “{variable.title}”.", fix=f"Give it one, or {source}.")


def _known(value: Value) -> Value:
    if isinstance(value, DependsOn):
        raise DependsOn(value.step)
    return value
