"""The steps that an item of a loop with `once` has done, so that the next run goes on where this one fails."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from tipeline.engine.basics.frames import Block, Execution
from tipeline.engine.basics.remembered import DoneStep, ItemProgress, Listing
from tipeline.engine.files.changes import changes_in
from tipeline.engine.host import EntryState, JournalEntry
from tipeline.engine.state.shared import SharedState
from tipeline.sdk import Handle, Row
from tipeline.workflow.checks import may_have_effect
from tipeline.workflow.model import descend
from tipeline.workflow.serialization import pack, unpack

_EFFECTS = ("external", "files", "global", "edit")


class EarlierWork(NamedTuple):
    """Looks up, by an item's key, what earlier attempts and runs did for the item and this run has not come to."""

    cut_off: Callable[[bytes], Iterable[tuple[JournalEntry, Row]]]
    """The effects at the very end of an earlier attempt."""
    unreached: Callable[[bytes], set[bytes]]
    """The addresses of the effects of earlier runs."""
    unmet_edits: Callable[[bytes], set[bytes]]
    """The digests of saved changes to workbooks."""

    def goes_beyond(self, key: bytes, progress: ItemProgress | None) -> bool:
        """Whether this chain's journal has work for the item that the progress lacks, so that others would redo it."""
        steps = progress.steps if progress else []
        unreached = self.unreached(key).difference(*((step.address, step.later_address) for step in steps))
        return bool(unreached or self.unmet_edits(key) - {step.fingerprint for step in steps})


class OpenItem:
    def __init__(
        self,
        shared: SharedState,
        key: bytes,
        block: Block,
        stored: ItemProgress | None,
        listing: Callable[[], Listing],
        earlier_work: EarlierWork,
        *,
        once: bool,
    ) -> None:
        self._shared = shared
        self._host = shared.host
        self._volume = shared.volume
        self._earlier_work = earlier_work
        self._id = shared.config.facts["id"]
        self._start = len(block.place)
        self._listing = listing
        self._once = once
        self._counted_before = dict(stored.counted) if stored else {}
        self._counted = dict(self._counted_before)
        self._undone_counts = stored.undone_counts if stored else []
        self.counts_again: Callable[[Execution], bool] = lambda _: True
        """Whether a step adds the item to a total, although an undone run has done that. It may ask the user."""
        self.key = key
        self.tick = block.tick
        self.is_done = False
        self.added: dict[str, list[Row]] = {}
        """The files that the item has added to, each with the rows. Text has none."""
        self.on_update_kept: Callable[[Execution], None] | None = None
        """Told of an update that stays as an earlier run made it, although the step has other values now."""
        self.first_run = stored.first_run if stored else self._id
        self._stored = {step.place: step for step in stored.steps} if stored else {}
        # Under another label, a retry's journal does not know the steps of its own chain.
        is_renamed = bool(stored and stored.listing and stored.listing.label != block.label)
        self._unmet = {place: step for place, step in self._stored.items() if step.handed_on or is_renamed}
        self._noted: dict[str, tuple[JournalEntry, Row, bool]] = {}
        """The item's steps by place, each with whether an earlier run did the step."""

    def place(self, execution: Execution, part: str = "") -> str:
        return f"{execution.place[self._start :]} {part}"

    def earlier(self, execution: Execution, part: str) -> tuple[DoneStep, Row] | None:
        step = self._unmet.get(self.place(execution, part))
        return (step, unpack(step.outcome)) if step else None

    def counterpart(self, execution: Execution, entry: JournalEntry) -> tuple[DoneStep, Row] | None:
        """The matching step of an earlier run: matched by content, else by place, else by kind."""
        place, action = self.place(execution), execution.site.step.action_name
        steps = [step for step in self._unmet.values() if step.kind == entry.kind]
        alike = sorted(
            (step for step in steps if step.fingerprint == entry.fingerprint), key=lambda s: s.place != place
        )
        placed = (step for step in steps if step.place == place)
        renamed = (step for step in steps if self._is_renamed(step, action))
        step = next(iter(alike), None) or (None if entry.kind == "reads" else next(placed, None) or next(renamed, None))
        return (step, unpack(step.outcome)) if step else None

    def gone_file(self, outcome: Row) -> str | None:
        """The name of a file that an earlier run made for the item, and that someone else has removed or picked up."""
        own = (change for step in self._stored.values() for change in changes_in(unpack(step.outcome)))
        removed = {change.source or change.target for change in own if change.kind in ("move", "delete")}
        made = (change.target for change in changes_in(outcome) if change.kind == "create")
        gone = (Path(path) for path in made if path not in removed and not self._volume.kind(Path(path)))
        return next((path.name for path in gone), None)

    def file_changed_since(self, outcome: Row) -> str | None:
        written = (change for change in changes_in(outcome) if change.kind in ("create", "replace"))
        changed = (change for change in written if self._volume.digest(Path(change.target)) != change.after)
        return next((Path(change.target).name for change in changed), None)

    def meet(self, execution: Execution, step: DoneStep) -> None:
        """Note that an earlier run's step has been taken as done, or is being done again by the user's choice."""
        del self._unmet[step.place], self._stored[step.place]
        self._stored[self.place(execution)] = msgspec.structs.replace(step, place=self.place(execution))

    def note(self, execution: Execution, part: str, entry: JournalEntry, outcome: Row) -> None:
        self._unmet.pop(self.place(execution, part), None)
        if entry.state in ("done", "doubtful") and not entry.cleanup:
            is_earlier = bool(outcome.get("earlier"))
            self._noted[self.place(execution, part)] = (entry, outcome, is_earlier)
            if entry.kind == "files":
                self._note_added(execution, outcome)
                is_other = "wrote then" in outcome and outcome.get("shown", execution.shown) != execution.shown
                if is_other and execution.update and self.on_update_kept:
                    self.on_update_kept(execution)
        elif entry.kind == "external":
            self._noted.pop(self.place(execution, part), None)

    def _note_added(self, execution: Execution, outcome: Row) -> None:
        given, action = execution.arguments, execution.site.step.action
        is_added = given.get("mode") == "append" if action.appends else action.is_there and not action.updates_row
        for path in (
            [
                *outcome.get("wrote then", ()),
                *(change.target for change in changes_in(outcome) if change.kind != "mkdir"),
            ]
            if is_added
            else ()
        ):
            self.added.setdefault(path, []).extend(given[action.appends] if action.appends else ())

    def note_edit(self, execution: Execution, save: JournalEntry, content: str, path: str) -> None:
        """Note that a change to an open workbook is in the workbook's file."""
        entry = JournalEntry(save.address, save.tick, "edit", "done", fingerprint=bytes.fromhex(content))
        self._noted[self.place(execution, "edit")] = (entry, {"path": path}, execution.note == "earlier")

    def forget_edit(self, execution: Execution) -> None:
        """Forget a saved change to a workbook, since the user wants the change made again."""
        self._unmet.pop(self.place(execution, "edit"), None)
        self._stored.pop(self.place(execution, "edit"), None)

    def rollback(self, tick: int, staying: set[bytes]) -> None:
        """Note that the file changes from that tick on were rolled back, except for the steps at the `staying`
        addresses.
        """
        noted = self._noted.items()
        self._noted = {
            place: (entry, outcome, is_earlier)
            for place, (entry, outcome, is_earlier) in noted
            if entry.tick < tick or entry.kind not in ("files", "edit") or is_earlier or entry.address in staying
        }

    def count(self, execution: Execution) -> bool:
        """The step is about to add the item to a total. Returns whether a run that came to its end has done that."""
        place = self.place(execution)
        if place in self._undone_counts and place in self._counted_before and self.counts_again(execution):
            del self._counted_before[place], self._counted[place]
        if self._once or self.has_effects() or _leads_to_effect(execution):
            self._counted.setdefault(place, self._id)
        return place in self._counted_before

    def has_effects(self) -> bool:
        return any(entry.kind in _EFFECTS for entry, _, _ in self._noted.values())

    def has_sent(self) -> bool:
        return any(entry.kind == "external" for entry, _, _ in self._noted.values())

    def updates(self) -> list[Row]:
        """The updates that the item's steps have made to rows of tables."""
        return [outcome["updated"] for _, outcome, _ in self._noted.values() if "updated" in outcome]

    def starts_anew(self) -> bool:
        """Whether the next run will know nothing of the item, if it fails now."""
        return not (self.has_effects() or self._stored or self._earlier_work.unreached(self.key))

    def is_passed_over(self) -> bool:
        """Whether the item has had no effect now, although an earlier run failed in it after some."""
        if self.has_effects():
            return False
        unmet = any(step.kind in _EFFECTS for step in self._unmet.values())
        return unmet or bool(self._earlier_work.unreached(self.key))

    def release(self, *, later: bool = False) -> None:
        """Let other runs go on with the item.

        It stays with this chain of retries if a run that was killed or paused in it got further than this one has.
        """
        for entry, outcome in self._earlier_work.cut_off(self.key):
            if any(noted.address == entry.address for noted, _, _ in self._noted.values()):
                continue
            if "saved" in outcome or entry.kind == "global":
                return
            state: EntryState = "done" if entry.state == "done" else "doubtful"
            self._noted[outcome["items"][self.key.hex()]] = (replace(entry, state=state), outcome, "earlier" in outcome)
        kept = self._kept()
        if not self._earlier_work.goes_beyond(self.key, kept):
            (self._host.memory.release_later if later else self._host.memory.release)(self.key, kept)

    def _kept(self) -> ItemProgress | None:
        """The progress to store for the next run. None if the item can simply start anew."""
        steps = dict(self._stored)
        last_changed = {
            path: entry.tick
            for entry, outcome, _ in sorted(self._noted.values(), key=lambda noted: noted[0].tick)
            for change in changes_in(outcome)
            for path in change.paths
        }
        only_saved = last_changed.keys() - {
            path
            for _, outcome, _ in self._noted.values()
            if "saved" not in outcome
            for change in changes_in(outcome)
            for path in change.paths
        }
        for place, (entry, outcome, is_earlier) in self._noted.items():
            if _workbook_files(outcome) & only_saved:
                continue  # The next run opens and saves it for itself, and leaves out the changes that are in it.
            state: Literal["done", "doubtful"] = "done" if entry.state == "done" else "doubtful"
            was = steps.get(place)
            # A resume replays its own steps, on which another run may have built meanwhile.
            if was and (is_earlier or (was.handed_on and was.fingerprint == entry.fingerprint and was.run == self._id)):
                packed = was.outcome if was.state == state else pack(outcome)  # A doubt has been settled.
                steps[place] = msgspec.structs.replace(
                    was, fingerprint=entry.fingerprint, state=state, outcome=packed, later_address=entry.address
                )
            elif entry.kind in _EFFECTS or any(
                last_changed.get(path, -1) > entry.tick for path in outcome.get("inputs", ())
            ):
                # A file that the item has since changed or moved away is not there to be read as it was.
                steps[place] = DoneStep(
                    place, entry.address, entry.kind, state, entry.fingerprint, pack(outcome), self._id
                )
        return ItemProgress(self.first_run, list(steps.values()), self._listing(), self._counted) if steps else None

    def _is_renamed(self, step: DoneStep, action: str) -> bool:
        outcome = unpack(step.outcome)
        return outcome.get("action") == action and outcome.get("step") not in self._shared.config.step_identifiers


def _workbook_files(outcome: Row) -> set[str]:
    """What a step has opened as a workbook, or has saved one back to."""
    if isinstance(outcome.get("result"), Handle):
        return set(outcome.get("inputs", ()))
    return {outcome["saved"]["path"]} if "saved" in outcome else set()


def _leads_to_effect(execution: Execution) -> bool:
    """Whether an item that comes to this step goes on to send or write, so that no done item comes to it."""
    later = execution.block.steps[execution.position + 1 :]
    between = list(takewhile(lambda step: not may_have_effect(step), later))
    may_jump = any(step.action_name in ("flow.next", "flow.break") for step in descend(between))
    return not may_jump and any(not step.when for step in later[len(between) :] if may_have_effect(step))
