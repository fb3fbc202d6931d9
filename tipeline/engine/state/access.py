"""Holds a workflow from a hub, and all that it calls, to the access that the user has accepted."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tipeline.engine.basics.frames import Execution
from tipeline.engine.basics.scope import Scope
from tipeline.engine.host import Host
from tipeline.sdk import Row, StepError, Value
from tipeline.sdk.context import Accounts
from tipeline.sdk.parameters import to_path
from tipeline.workflow.access import (
    OWN_FOLDER,
    PROGRAM_PARAMETERS,
    Grant,
    Kind,
    Permit,
    folder_of,
    host_name,
    hosts_in,
    path_parameters,
    step_permits,
)
from tipeline.workflow.model import GLOBAL, Step, Workflow


class NotAllowed(StepError):
    pass


class Guard:
    """Checks access by the scope of the running step. A scope has its own grant and the grants of its callers."""

    def __init__(self, host: Host, scratch: Path, current_step: Callable[[], Execution | None]) -> None:
        self._memory = host.memory
        self._scratch = scratch
        self._current_step = current_step
        self._limits = host.limits
        self._starting: Scope | None = None

    @property
    def grants(self) -> tuple[Grant, ...]:
        if self._starting is not None:
            return self._starting.grants
        current = self._current_step()
        return current.block.scope.grants if current else self._limits.inherited

    @contextmanager
    def entering(self, scope: Scope, inputs: Row) -> Iterator[None]:
        """Give a new scope its grants, which hold while the first values of its variables are found."""
        scope.grants = self.grants
        grant = self._limits.grant(scope.workflow)
        if grant and all(grant.owner != outer.owner for outer in scope.grants):
            scope.grants += (self._resolved(grant, scope.workflow, inputs),)
        self._starting = scope
        try:
            yield
        finally:
            self._starting = None

    def corrected(self, scopes: Sequence[Scope], inputs: Row) -> None:
        """A file that the user gives on resuming is allowed, like one that is given at the start."""
        if grant := self._limits.grant(scopes[0].workflow):
            more = self._resolved(grant, scopes[0].workflow, inputs).permits
            for scope in scopes:
                scope.grants = tuple(
                    Grant(one.owner, one.name, one.folder, [*one.permits, *more]) if one.owner == grant.owner else one
                    for one in scope.grants
                )

    def require(self, kind: Kind, target: str, ask_for: str = "") -> None:
        wanted = Permit(kind, target)
        for grant in self.grants:
            if not any(permit.covers(wanted) for permit in grant.permits):
                self._limits.refused(grant, asked := Permit(kind, ask_for or target))
                raise NotAllowed(
                    f"“{grant.name}” is not allowed to {asked.words}.",
                    cause=f"It came from a hub, and what was accepted for it does not include {target}.",
                    fix=f"If that is meant, allow it under Hub › Installed (or with: tipeline hub allow {grant.owner})"
                    ", then resume or retry the run.",
                )

    def path(self, kind: Kind, path: Path) -> None:
        """Check access to a path whose links are already resolved."""
        if self.grants and not path.is_relative_to(self._scratch.resolve()):
            is_file = not path.is_dir() and (path.suffix or path.exists())
            self.require(kind, str(path), str(folder_of(path) if is_file else path))

    def host(self, host: str) -> None:
        if self.grants:
            self.require("host", host_name(host))

    def step(self, step: Step, arguments: Row) -> None:
        """Check all that a step is going to do before the step begins, so that a preview refuses the step too."""
        if not self.grants and not self._limits.programs_locked:
            return
        shell = getattr(arguments.get("options"), "shell", False)
        program = step.action.parameters.get(PROGRAM_PARAMETERS.get(step.action_name, ""))
        for permit in step_permits(step, (program and arguments.get(program.argument)) or "", shell=shell):
            if permit.is_unlimited and self._limits.programs_locked:
                raise StepError(self._limits.programs_locked, fix="Ask your administrator.")
            self.require(permit.kind, permit.target)
        for parameter, kind in path_parameters(step):
            given = arguments.get(parameter.argument)
            for path in given if isinstance(given, list) else [given]:
                if isinstance(path, Path):
                    self.path(kind, path.resolve())

    def _resolved(self, grant: Grant, workflow: Workflow, inputs: Row) -> Grant:
        """The grant with real paths and hosts in place of relative paths and variables."""
        chosen = inputs if workflow.source.origin == grant.owner else {}
        resolved: list[Permit] = []
        for permit in (OWN_FOLDER, *grant.permits):
            value = self._value(grant, permit.variable, chosen) if permit.variable else permit.target
            if permit.kind in ("read", "change"):
                resolved += (Permit(permit.kind, str(path)) for path in _paths(value, Path(grant.folder)))
            else:
                resolved += [Permit("host", host) for host in hosts_in(value)] if permit.variable else [permit]
        return Grant(grant.owner, grant.name, grant.folder, resolved)

    def _value(self, grant: Grant, variable: str, inputs: Row) -> Value:
        name = variable.removeprefix(GLOBAL)
        if name == variable:
            return inputs.get(name)
        if Permit("variable", name) in grant.permits:
            return None  # It could point the variable anywhere.
        try:
            return self._memory.read_global(name)[0]
        except KeyError:
            return None


class GuardedAccounts:
    """Implements `sdk.context.Accounts`."""

    def __init__(self, accounts: Accounts, guard: Guard) -> None:
        self._accounts = accounts
        self._guard = guard

    def names(self) -> list[str]:
        """Only the accounts that are granted. A step looks through the names for the account that it was given."""
        names: Iterable[str] = self._accounts.names()
        for grant in self._guard.grants:
            names = [name for name in names if Permit("secret", name) in grant.permits]
        return list(names)

    def get(self, name: str) -> Row | None:
        self._guard.require("secret", name)
        return self._accounts.get(name)

    def renew(self, name: str, renewed: Callable[[Row], Row]) -> Row:
        self._guard.require("secret", name)
        return self._accounts.renew(name, renewed)


def _paths(value: Value, folder: Path) -> Iterator[Path]:
    if isinstance(value, str) and value.strip() and "\0" not in value:
        yield to_path(value, folder).resolve()
