"""Running numbers that are counted on from a file or a global.

From reading the last number to writing the next, no other run may take a number. Nor may another item, once the number
has been sent.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from tipeline.engine.basics.frames import Block, Execution
from tipeline.engine.effects.global_locks import GlobalLocks
from tipeline.engine.files.changes import changes_in
from tipeline.engine.host import JournalEntry
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.shared import SharedState
from tipeline.sdk import Choice, DataError, Question, Row, Value
from tipeline.workflow.numbering import Counters, counters_in, uses_any
from tipeline.workflow.serialization import pack


@dataclass
class _Draw:
    tick: int
    numbers: set[str]
    """The variables that may hold the number."""
    last: Value = None
    """The value that was read, if the source is a global."""
    is_locked: bool = False
    version: object = None
    """The file's version, if this attempt has read the file."""
    digest: str | None = None
    """The file's digest at the time, if an earlier attempt has read the file."""
    has_sent: bool = False
    is_entered: bool = False
    """The number was read before a loop, and the loop's present item has written its number back."""
    entered_in: int | None = None
    """The tick of the last item that has written its number back."""


class Numbering:
    def __init__(self, shared: SharedState, lane: Lane, locks: GlobalLocks) -> None:
        self._locks = locks
        self._config = shared.config
        self._host = shared.host
        self._volume = shared.volume
        self._timeline = lane.timeline
        self._entries = lane.entries
        self._questions = lane.questions
        self._draws: dict[Path | str, _Draw] = {}
        """By file, or by the name of the global."""
        self._noted: list[JournalEntry] = []
        """The journal entries of the numbers that the present step is about to send."""

    def before_reading(self, execution: Execution, arguments: Row) -> None:
        if (numbers := self._counters.files.get(execution.site.step)) and not self._config.preview:
            path = (arguments.get("path") or arguments["src"]).resolve()
            draw = self._draws.setdefault(path, _Draw(execution.tick, numbers))
            if not (self._timeline.replaying or execution.block.already_done):
                if not draw.is_locked:
                    self._locks.lock_file(path)
                draw.is_locked, draw.version = True, self._volume.version(path)

    def global_read(self, execution: Execution, name: str, value: Value) -> None:
        """Note a read of a global that the run goes on to write. `Globals` keeps other runs waiting meanwhile."""
        if numbers := self._counters.globals.get(name):
            self._draws.setdefault(name, _Draw(execution.tick, numbers, value))

    def global_written(self, name: str) -> None:
        self._draws.pop(name, None)

    def check(self, execution: Execution) -> None:
        """Fail if the number may be taken. Other programs take no lock, and a stopped run holds none."""
        for source, draw in list(self._draws.items()):
            if draw.entered_in and not _pass_since(draw, execution):
                self._end(source)
            elif isinstance(source, Path) and draw.version not in (None, self._volume.version(source)):
                raise DataError(
                    f"{source.name} has been changed since the last number was read from it.",
                    cause="Someone else may have taken the same number.",
                    fix="Retry the run, which reads the file afresh.",
                )
        for source, draw in self._open_draws(execution):
            entry = self._entry(execution, source, draw)
            if run := self._host.memory.other_sender(entry.address, entry.item):
                name = source.name if isinstance(source, Path) else f"the global variable “{source}”"
                raise DataError(
                    f"The run {run} has sent the next number of {name}, and stopped before it entered that number.",
                    cause="This item would get the same number.",
                    fix="Resume or retry that run, or finish its item by hand. Then retry this one.",
                )

    def confirm_resuming(self, execution: Execution) -> None:
        """Ask before a step uses a number from before the run stopped, if the file has been changed meanwhile."""
        for source, draw in self._open_draws(execution):
            if isinstance(source, Path) and not draw.entered_in and draw.digest:
                if draw.digest != self._volume.digest(source):
                    message = (
                        f"{source.name} has been changed since this run took its next number from it, so someone else "
                        "may have taken the same number. Look at the file before you go on."
                    )
                    question = Question("number taken", message, [Choice("go", "The number is still free: use it")])
                    self._questions.choose(execution, question)
                draw.digest = None

    def confirm(self, execution: Execution) -> None:
        """Ask before a number is given out again. An undo puts a register back, but not the numbers that were sent."""
        for source, _ in self._open_draws(execution):
            if not (isinstance(source, Path) and (last := self._volume.digest(source))):
                continue
            if run := self._host.memory.undone_sender(str(source), last, source.stat().st_size):
                message = (
                    f"The run {run} may have sent numbers that its undo has taken out of {source.name}. "
                    "To keep them from being given out again, cancel this run and enter them by hand."
                )
                question = Question("undone numbers", message, [Choice("again", "Give them out again")])
                self._questions.choose(execution, question)

    def before_sending(self, execution: Execution) -> None:
        """Record for other runs that the number is sent. The record holds while the file or global is unchanged."""
        first = [(source, draw) for source, draw in self._open_draws(execution) if not draw.has_sent]
        self._noted = [self._entry(execution, source, draw) for source, draw in first]
        for entry in self._noted:
            self._entries.write(entry, {})

    def note(self, execution: Execution, entry: JournalEntry, outcome: Row) -> None:
        if not self._draws:
            return
        is_own_read = entry.kind == "reads" and "earlier" not in outcome and not self._host.journal.inherited
        for name, digest in outcome.get("inputs", {}).items() if is_own_read else ():
            if (read := self._draws.get(Path(name))) and read.version is None:
                read.digest = digest
        if entry.kind == "external" and entry.state == "failed":
            for noted in self._noted:
                self._host.journal.forget(noted)
        elif entry.kind == "external":
            for _, used in self._open_draws(execution):
                used.has_sent = True
        self._noted = []
        if not self._draws:
            return
        changed = (path for change in changes_in(outcome) for path in change.paths)
        for path in map(Path, [*outcome.get("wrote then", ()), *changed]):
            draw = self._draws.get(path)
            if draw and (item := _pass_since(draw, execution)):  # The next item counts on from this one.
                draw.has_sent, draw.is_entered, draw.entered_in = False, True, item.tick
                self.note_own_change(path)
            else:
                self._end(path)

    def note_own_change(self, path: Path) -> None:
        if (draw := self._draws.get(path)) and draw.version is not None:
            draw.version = self._volume.version(path)

    def stops_loop(self, item: Block) -> bool:
        """Whether a failed item has sent a number that it has not entered, so that the next would take it too."""
        if not any(draw.has_sent and draw.tick > item.tick for draw in self._draws.values()):
            return False
        entry = self._entries.entry(item.owner, f"stops at {item.address}", "reads")
        if self._timeline.replaying and entry.address not in self._host.journal.own:
            return False
        self._entries.write(entry, {})
        return True

    def pass_ended(self, block: Block) -> None:
        for source, draw in list(self._draws.items()):
            if draw.tick > block.tick:
                self._end(source)
            elif draw.entered_in == block.tick:
                draw.is_entered = False

    def _open_draws(self, execution: Execution) -> list[tuple[Path | str, _Draw]]:
        """The draws whose number the step uses, and that have yet to be written back."""
        step = execution.site.step
        return [
            (key, draw) for key, draw in self._draws.items() if not draw.is_entered and uses_any(step, draw.numbers)
        ]

    def _entry(self, execution: Execution, source: Path | str, draw: _Draw) -> JournalEntry:
        last = self._volume.digest(source) if isinstance(source, Path) else pack(draw.last).decode()
        entry = self._entries.lasting_entry(f"number sent {source} {last}")
        return replace(entry, item=self._host.journal.digest(execution.block.labels.encode()))

    def _end(self, source: Path | str) -> None:
        if (draw := self._draws.pop(source, None)) and draw.is_locked:
            self._locks.unlock_file(Path(source))

    @cached_property
    def _counters(self) -> Counters:
        return counters_in(self._config.workflows)


def _pass_since(draw: _Draw, execution: Execution) -> Block | None:
    """The innermost pass around the step, if that pass has begun since the last number was read."""
    passes = (place.block for place in execution.lineage() if place.block.kind in ("item", "pass"))
    return block if (block := next(passes, None)) and block.tick > draw.tick else None
