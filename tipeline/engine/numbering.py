"""From reading a file's last number to writing the next, a run has that file to itself, as it has a global."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tipeline.engine.files.changes import changes_in
from tipeline.engine.trace import Block, Execution
from tipeline.sdk import DataError, Row
from tipeline.workflow.model import Step
from tipeline.workflow.numbering import numbering_reads

if TYPE_CHECKING:
    from tipeline.engine.run import Run


@dataclass
class _Draw:
    tick: int
    is_locked: bool = False
    version: object = None
    """Of the file, if this attempt has read it."""
    has_sent: bool = False


class Numbering:
    def __init__(self, run: "Run") -> None:
        self._run = run
        self._draws: dict[Path, _Draw] = {}

    def before_reading(self, execution: Execution, arguments: Row) -> None:
        if execution.site.step in self._reads and not self._run.setting.preview:
            path = (arguments.get("path") or arguments["src"]).resolve()
            draw = self._draws.setdefault(path, _Draw(execution.tick))
            if not (self._run.timeline.replaying or execution.block.trusted):
                if not draw.is_locked:
                    self._run.globals.wait_for(f"/{path}", path.name)
                draw.is_locked, draw.version = True, self._run.volume.version(path)

    def check(self, execution: Execution) -> None:
        """Before a step changes a file or sends. Other programs take no lock.

        A number that is read before a loop is counted on for as long as that takes, so only others' runs are held off.
        """
        for path, draw in self._draws.items():
            is_of_item = not execution.block.labels or any(
                place.block.kind == "item" and place.block.tick < draw.tick for place in execution.lineage()
            )
            if is_of_item and draw.version not in (None, self._run.volume.version(path)):
                raise DataError(
                    f"{path.name} has been changed since the last number was read from it.",
                    cause="Someone else may have taken the same number.",
                    fix="Retry the run, which reads the file afresh.",
                )

    def note(self, kind: str, state: str, outcome: Row) -> None:
        if self._draws and kind == "external" and state != "failed":
            for draw in self._draws.values():
                draw.has_sent = True
        for path in outcome.get("wrote then", ()) if self._draws else ():
            self._end(Path(path))
        for change in changes_in(outcome) if self._draws else ():
            self._end(Path(change.target))

    def note_taken_back(self, path: Path) -> None:
        if (draw := self._draws.get(path)) and draw.version is not None:
            draw.version = self._run.volume.version(path)

    def stops_loop(self, item: Block) -> bool:
        """Whether a failed item has sent a number that is not in its file, so that the next would take it too."""
        replay = self._run.replay
        if not any(draw.has_sent and draw.tick > item.tick for draw in self._draws.values()):
            return False
        entry = replay.entry(item.owner, f"stops at {item.address}", "reads")
        if self._run.timeline.replaying and entry.address not in replay.journal.own:
            return False
        replay.write(entry, {})
        return True

    def pass_ended(self, block: Block) -> None:
        for path in [path for path, draw in self._draws.items() if draw.tick > block.tick]:
            self._end(path)

    def _end(self, path: Path) -> None:
        if (draw := self._draws.pop(path, None)) and draw.is_locked:
            self._run.host.memory.unlock_global(f"/{path}")

    @cached_property
    def _reads(self) -> set[Step]:
        return numbering_reads(self._run.setting.workflows)
