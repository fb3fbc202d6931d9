"""The steps that an item of a loop with `once` has done, so that the next run goes on where this one fails."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec

from tipeline.engine.files.changes import Change
from tipeline.engine.host import Entry
from tipeline.engine.remembered import DoneStep, ItemProgress
from tipeline.engine.trace import Block, Execution
from tipeline.sdk import Row
from tipeline.workflow.exact import pack, unpack

if TYPE_CHECKING:
    from tipeline.engine.run import Run

_EFFECTS = ("external", "files", "global")


class Progress:
    def __init__(self, run: "Run", key: bytes, block: Block, stored: ItemProgress | None) -> None:
        self._run = run
        self._id = run.setting.facts["id"]
        self._start = len(block.place)
        self.key = key
        self.tick = block.tick
        self.first_run = stored.first_run if stored else self._id
        self._stored = {step.place: step for step in stored.steps} if stored else {}
        self._unmet = {place: step for place, step in self._stored.items() if step.handed_on}
        self._noted: dict[str, tuple[Entry, Row, bool]] = {}
        """Each with whether it is the work of a run before this one."""

    def place(self, execution: Execution, part: str = "") -> str:
        return f"{execution.place[self._start :]} {part}"

    def earlier(self, execution: Execution, part: str) -> tuple[DoneStep, Row] | None:
        step = self._unmet.get(self.place(execution, part))
        return (step, unpack(step.outcome)) if step else None

    def counterpart(self, execution: Execution, entry: Entry) -> tuple[DoneStep, Row] | None:
        """What an earlier run did in this step's stead: the same in content, else in place, else in kind."""
        place, action = self.place(execution), execution.site.step.action_name
        steps = [step for step in self._unmet.values() if step.kind == entry.kind]
        alike = sorted(
            (step for step in steps if step.fingerprint == entry.fingerprint), key=lambda s: s.place != place
        )
        placed = (step for step in steps if step.place == place)
        renamed = (step for step in steps if self._is_renamed(step, action))
        step = next(iter(alike), None) or (None if entry.kind == "reads" else next(placed, None) or next(renamed, None))
        if step is None:
            return None
        outcome = unpack(step.outcome)
        if self._is_worthless(step, outcome):
            return None
        return step, outcome

    def meet(self, execution: Execution, step: DoneStep) -> None:
        """The step has been taken as done, or is being done again at the user's word."""
        del self._unmet[step.place], self._stored[step.place]
        self._stored[self.place(execution)] = msgspec.structs.replace(step, place=self.place(execution))

    def note(self, execution: Execution, part: str, entry: Entry, outcome: Row) -> None:
        self._unmet.pop(self.place(execution, part), None)
        if entry.state in ("done", "doubtful") and not entry.cleanup:
            is_earlier = execution.note == "earlier" or bool(outcome.get("earlier"))
            self._noted[self.place(execution, part)] = (entry, outcome, is_earlier)

    def rewind(self, tick: int) -> None:
        """The file changes from that tick on have been taken back."""
        noted = self._noted.items()
        self._noted = {place: one for place, one in noted if one[0].tick < tick or one[0].kind != "files" or one[2]}

    def kept(self) -> ItemProgress | None:
        """None if the item can simply start anew."""
        steps = dict(self._stored)
        changed = {
            path for _, outcome, _ in self._noted.values() for change in _changes(outcome) for path in change.paths
        }
        for place, (entry, outcome, is_earlier) in self._noted.items():
            state: Literal["done", "doubtful"] = "done" if entry.state == "done" else "doubtful"
            if is_earlier and place in steps:
                steps[place] = msgspec.structs.replace(steps[place], fingerprint=entry.fingerprint, state=state)
            elif entry.kind in _EFFECTS or changed & outcome.get("inputs", {}).keys():
                # A file that the item has changed or moved away is not there to be read as it was.
                steps[place] = DoneStep(
                    place, entry.address, entry.kind, state, entry.fingerprint, pack(outcome), self._id
                )
        return ItemProgress(self.first_run, list(steps.values())) if steps else None

    def _is_renamed(self, step: DoneStep, action: str) -> bool:
        outcome = unpack(step.outcome)
        return outcome.get("action") == action and outcome.get("step") not in self._run.step_identifiers

    def _is_worthless(self, step: DoneStep, outcome: Row) -> bool:
        """Whether it only made files that have been cleared away since, and that later steps may need."""
        made = [change for change in _changes(outcome) if change.kind != "mkdir"]
        if step.kind != "files" or not made or any(change.kind != "create" for change in made):
            return False
        others = (change for other in self._stored.values() for change in _changes(unpack(other.outcome)))
        removed = {change.source or change.target for change in others if change.kind in ("move", "delete")}
        return not any(change.target in removed or self._run.volume.kind(Path(change.target)) for change in made)


def _changes(outcome: Row) -> list[Change]:
    return msgspec.convert(outcome.get("changes", ()), list[Change])
