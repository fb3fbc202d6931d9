"""What all lanes of a run share."""

import logging
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from tipeline.engine.basics.frames import Execution
from tipeline.engine.basics.scope import Scope
from tipeline.engine.files.filesystem import Disk, Volume
from tipeline.engine.files.seen import WatchedOverlay
from tipeline.engine.files.write_locks import WriteLocks
from tipeline.engine.host import Host, Watcher
from tipeline.engine.state.access import Guard
from tipeline.engine.state.config import Answers, RunConfig
from tipeline.engine.state.earlier_items import HalfDoneItems, Lookalikes
from tipeline.engine.state.first_tables import FirstTables
from tipeline.sdk import Action, DataError, Row, Value
from tipeline.sdk.context import Network
from tipeline.workflow.model import Step

logger = logging.getLogger(__name__)


class OutdatedFiles:
    """The files and globals that were written with a value from before a correction."""

    def __init__(self) -> None:
        self._variables: dict[str, str] = {}

    def add(self, path: str, variable: str) -> None:
        self._variables[path] = variable

    def discard(self, paths: Iterable[str]) -> None:
        for path in paths:
            self._variables.pop(path, None)

    def check(self, read: Iterable[str]) -> None:
        for path in self._variables.keys() & read if self._variables else ():
            raise DataError(
                f"{Path(path).name} was written with the old value of “{self._variables[path]}”.",
                cause="A resume does not repeat the step that wrote it.",
                fix="Retry the run. A retry writes it anew, with the corrected inputs.",
            )


class SharedState:
    """The run's configuration, its ways to the outside, and what it remembers from step to step.

    `current_step` and `check` reach the running lane: the guard needs that lane's grants, and a wait for a file's lock
    ends when that lane is canceled or out of time.
    """

    def __init__(
        self,
        config: RunConfig,
        host: Host,
        scratch: Path,
        answers: Answers,
        *,
        current_step: Callable[[], Execution | None],
        check: Callable[[], None],
    ) -> None:
        self.config = config
        self.host = host
        self.scratch = scratch
        self.answers = answers
        self.volume: Volume = WatchedOverlay(scratch) if config.preview else Disk(WriteLocks(config.locks, check))
        self.guard = Guard(host, scratch, current_step)
        self.watcher: Watcher | None = None
        self.closing = ExitStack()
        """What is closed when the steps are over."""

        self.status = "running"
        self.main_scope: Scope | None = None
        self.tally = host.records.tally
        self.failures: deque[Value] = deque(maxlen=1000)
        self.amounts: dict[str, set[float]] = {}
        """The amounts that were read with a currency's sign, by that sign."""
        self.listed_folders: dict[str, None] = {}
        """The folders that the run has looked into, in that order."""
        self.outdated_files = OutdatedFiles()

        self.half_done = HalfDoneItems(config, host)
        self.lookalikes = Lookalikes(config, host)
        self.first_tables = FirstTables()
        self.table_watchers: dict[object, Callable[[Execution, str], None]] = {}
        """Each is told of a step that has just written or updated a table, and of the table's path."""
        self.claimed_at: dict[bytes, str] = {}
        """For each item of a loop that marks its items: the place where the run first met the item."""
        self.adding_steps: set[Step] = set()
        """The steps that add to a total, in loops that remember their items."""
        self.long_values: dict[str, tuple[Value, str]] = {}
        """The long lists that the journal keeps for the items of inner loops, each with its key."""

        self.left_out: set[Action] = set()
        """In a preview: the actions with an effect that were not run."""
        self.pending_globals: dict[str, str] = {}
        """In a preview: the globals that a step which was not run would have written, each with that step."""

    @cached_property
    def network(self) -> Network:
        from tipeline.connectors.network import GuardedNetwork

        return self.closing.enter_context(GuardedNetwork(self.guard.host))

    def on_close(self, close: Callable[[], object]) -> None:
        @self.closing.callback
        def without_failing() -> None:
            try:
                close()
            except Exception as error:  # noqa: BLE001  The steps are over, and their outcome must stand.
                logger.warning("Something that a step opened could not be closed: %s", type(error).__name__)

    def facts(self) -> Row:
        tally = self.tally
        items = {"total": tally.total, "done": tally.done, "failed": tally.failed}
        return self.config.facts | {"status": self.status, "items": items, "failures": list(self.failures)}

    def note_amounts(self, amounts: dict[str, list[float]]) -> None:
        for sign, numbers in amounts.items():
            self.amounts.setdefault(sign, set()).update(numbers)
