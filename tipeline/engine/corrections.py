"""Variables that the user changes when resuming a run, or while stepping through it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from tipeline.sdk import Row
from tipeline.workflow.checks import known_names

if TYPE_CHECKING:
    from tipeline.engine.run import Run


class Corrections:
    def __init__(self, run: "Run") -> None:
        self._run = run
        self._waiting: Row | None = None
        self.count = 0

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
            self._run.approvals.note_correction(scope, name, before)
            self.count += 1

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
