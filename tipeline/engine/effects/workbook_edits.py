"""Changes to an open workbook. They only calculate, so every replay and retry makes them again.

That is right for a workbook as it was first read. A workbook that is read anew already has the changes that were saved.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from tipeline.engine.basics.arguments import handles_among
from tipeline.engine.basics.control_flow import ErrorInfo
from tipeline.engine.basics.frames import Execution
from tipeline.engine.effects.context import is_there
from tipeline.engine.effects.prior_effects import PriorEffects
from tipeline.engine.files.changes import Change
from tipeline.engine.host import JournalEntry
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.open_item import OpenItem
from tipeline.engine.state.questions import TAKEN_OUT
from tipeline.engine.state.shared import SharedState
from tipeline.sdk import Handle, Row, Value
from tipeline.workflow.serialization import pack_typed

_BUILDS_ON = (
    ". It builds on what the workbook holds, so doing it again counts the earlier run's part twice. Skip it. If items "
    "have been done since that it has yet to count, add them to the workbook by hand afterwards"
)


class _EditDigests(NamedTuple):
    """The keyed digests by which a change to a workbook is recognised."""

    place: str
    content: str
    """The digest of the item and the values."""
    items: list[str]
    """The keys of the items with `once` that the change is for."""


@dataclass(eq=False)
class _MadeEdit:
    edit: _EditDigests
    execution: Execution
    handle: int
    items: list[OpenItem]
    """The items of loops with `once` that the change was made for."""
    saved_at: int = 0


@dataclass
class _KeptEdits:
    """What the runs before this retry have saved into a file, and no run of the chain will take back."""

    edits: list[_EditDigests] = field(default_factory=list)
    saves: Row = field(default_factory=dict)
    """The result of each save, by the save's address."""
    unmet: Counter[str] = field(default_factory=Counter)
    by_place: dict[str, str] = field(default_factory=dict)

    def add(self, edits: Iterable[Sequence[Any]]) -> None:
        for place, content, items in edits:
            self.edits.append(_EditDigests(place, content, items))
            self.unmet[content] += 1
            self.by_place[place] = content


class WorkbookEdits:
    def __init__(self, shared: SharedState, lane: Lane, prior: PriorEffects) -> None:
        self._shared = shared
        self._lane = lane
        self._prior = prior
        self._timeline = lane.timeline
        self._entries = lane.entries
        self._journal = shared.host.journal
        self.made = 0
        """Like `count`, but also counts the changes to workbooks that have no file yet."""
        self.count = 0
        """The number of changes so far, including changes that were in their file already."""
        self._unsaved: list[_MadeEdit] = []
        self._saved: list[_MadeEdit] = []
        self._met: list[tuple[int, _KeptEdits, str]] = []
        self._kept: dict[str, _KeptEdits] = {}
        self._failed_items: dict[OpenItem, int] = {}
        """The failed items with unsaved changes, each with the tick of its end."""

    def make(self, execution: Execution, arguments: Row, work: Callable[[], Value]) -> Value:
        handle = next((handle for handle in handles_among(arguments) if handle.opened_from), None)
        self.made += 1
        if handle is None:
            return work()
        self.count += 1
        step, digest, loop = execution.site.step, self._journal.digest, execution.block.loop
        values = sorted(pair for pair in arguments.items() if pair[1] is not handle)
        content = pack_typed([step.action_name, values, loop.labels if loop else ""], str)
        edit = _EditDigests(self._prior.place_of(execution), digest(content).hex(), self._lane.item_keys())
        if self._is_in_file(execution, edit, handle, arguments):
            return handle
        result = work()
        if result is handle:
            self._unsaved.append(_MadeEdit(edit, execution, handle.serial, list(self._lane.open_items)))
        return result

    def about_save(self, execution: Execution, changes: Sequence[Change]) -> Row:
        """The `saved` part of a step's outcome, if the step has written a workbook back to its file."""
        for handle in execution.handles:
            if path := next((change.target for change in changes if change.target in handle.opened_from), None):
                return {"saved": {"path": path, "edits": [list(made.edit) for made in self._unsaved_of([handle])]}}
        return {}

    def note_save(self, execution: Execution, entry: JournalEntry, outcome: Row) -> None:
        places = {place for place, *_ in outcome["saved"]["edits"]}
        saved = [made for made in self._unsaved_of(execution.handles) if made.edit.place in places]
        for made in saved:
            made.saved_at = execution.tick
            for item in made.items:
                item.note_edit(made.execution, entry, made.edit.content, outcome["saved"]["path"])
        self._unsaved = [made for made in self._unsaved if not made.saved_at]
        self._saved += saved if self._lane.checkpoints else ()
        self._release(self._failed_items.keys() - {item for made in self._unsaved for item in made.items})

    def has_more_to_save(self, execution: Execution, outcome: Row) -> bool:
        """Whether this retry has made changes that the earlier run's save knew nothing of."""
        known = {place for place, *_ in outcome["saved"]["edits"]} if "saved" in outcome else set()
        unsaved = self._unsaved_of(execution.handles)
        return any(not (made.edit.place in known or made.execution.block.already_done) for made in unsaved)

    def is_kept(self, path: str) -> bool:
        return bool(self._kept_in(path).saves)

    def earlier_save(self, execution: Execution, entry: JournalEntry) -> Row | None:
        """The outcome of a done item's save, if what it saved is kept."""
        for path in (path for handle in execution.handles for path in handle.opened_from):
            if (address := entry.address.hex()) in (saves := self._kept_in(path).saves):
                return {"result": saves[address]}
        return None

    def note_opened(self, paths: Iterable[str]) -> None:
        """A retry has read these files anew, so it builds on what the runs before it have saved there."""
        for path in paths:
            kept, saves = self._kept_in(path), self._prior.saves_to(path)
            for save in saves:
                outcome = self._journal.data(save)
                kept.add(outcome["saved"]["edits"])
                kept.saves[save.address.hex()] = outcome["result"]
            with self._journal.together():
                if saves:
                    self._entries.write(self._entry_of(path), {"edits": kept.edits, "saves": kept.saves})
                for save in saves:
                    self._prior.take(save)

    def unmet(self, item: bytes) -> set[bytes]:
        """The contents of a `once` item's saved changes that this run has not come to."""
        edits = (edit for kept in self._kept.values() for edit in kept.edits if kept.unmet[edit.content])
        return {bytes.fromhex(edit.content) for edit in edits if item.hex() in edit.items}

    def release_once_saved(self, item: OpenItem) -> bool:
        """Hold a failed item until its changes are saved, and return whether it is held.

        Until then, another run could not know whether to make those changes.
        """
        if any(item in made.items for made in self._unsaved[-1:]):
            self._failed_items[item] = self._timeline.tick
        return item in self._failed_items

    def unsaved_error(self) -> ErrorInfo | None:
        """The error of a canceled run whose done items have unsaved changes. Later runs would skip those items."""
        items = {item for made in self._unsaved for item in made.items if item.is_done}
        if not items:
            return None
        count = "1 done item" if len(items) == 1 else f"{len(items):,} done items"
        message = f"The run was stopped before it saved its workbook, which lacks the changes for {count}."
        return ErrorInfo(
            message, "A new run would skip those items.", "Resume or retry this run, so that it saves them."
        )

    def run_ended(self, tick: int) -> None:
        """Release the failed items that ended at or after that tick. A resume would still save the earlier items'
        changes.
        """
        self._release([item for item, ended in self._failed_items.items() if ended >= tick])

    def rollback(self, tick: int) -> None:
        self._unsaved += [made for made in self._saved if made.saved_at >= tick]
        self._saved = [made for made in self._saved if made.saved_at < tick]
        self._unsaved = [made for made in self._unsaved if made.execution.tick < tick]
        for made in self._unsaved:
            made.saved_at = 0
        while self._met and self._met[-1][0] >= tick:
            _, kept, content = self._met.pop()
            kept.unmet[content] += 1
        self._failed_items = {item: ended for item, ended in self._failed_items.items() if item.tick < tick}

    def _release(self, items: Iterable[OpenItem]) -> None:
        for item in list(items):
            del self._failed_items[item]
            item.release(later=True)

    def _unsaved_of(self, handles: Sequence[Handle]) -> list[_MadeEdit]:
        return [made for handle in handles for made in self._unsaved if made.handle == handle.serial]

    def _is_in_file(self, execution: Execution, edit: _EditDigests, handle: Handle, arguments: Row) -> bool:
        if not (self._journal.own or self._journal.inherited or self._lane.open_items):
            return False
        entry = self._entries.entry(execution, "edit", "reads")
        own = self._journal.own.get(entry.address)
        if self._timeline.replaying and not own:
            return False
        path, content = self._saved_as(execution, edit, handle)
        if own:
            is_in = bool(self._journal.data(own)["is in"])
        elif execution.block.already_done and (earlier := self._journal.inherited.get(entry.address)):
            is_in = content is not None or self._journal.data(earlier)["is in"]
            self._entries.write(entry, {"is in": is_in})
        elif content is None:
            return False
        else:
            if execution.block.already_done or self._shared.config.preview:
                reason = None
            elif content != edit.content:
                reason = f"was done and saved to {Path(path).name} by an earlier run, with other values than it has now"
                reason += _BUILDS_ON * (execution.site.step.identifier in self._shared.config.writing_back)
            elif self._shared.volume.digest(Path(path)) != handle.opened_from[path]:
                reason = None  # The other run may have saved it since this run opened the file. The save will ask.
            else:
                reason = TAKEN_OUT if is_there(self._shared, self._lane, execution, arguments) is False else None
            is_in = not (reason and self._lane.questions.ask_changed(execution, entry, reason))
            self._entries.write(entry, {"is in": is_in})
        if is_in:
            execution.note = "earlier"
            for item in self._lane.open_items if content else ():
                item.note_edit(execution, entry, content or "", path)
        else:
            for item in self._lane.open_items:
                item.forget_edit(execution)
        return is_in

    def _saved_as(self, execution: Execution, edit: _EditDigests, handle: Handle) -> tuple[str, str | None]:
        """The file and content of the matching change that an earlier run saved: matched by content, else by place."""
        for path in handle.opened_from:
            kept = self._kept_in(path)
            if kept.unmet[edit.content]:
                kept.unmet[edit.content] -= 1
                self._met.append((execution.tick, kept, edit.content))
                return path, edit.content
            for item in reversed(self._lane.open_items):
                if (found := item.earlier(execution, "edit")) and found[1]["path"] == path:
                    return path, (found[0].fingerprint or b"").hex()
            if kept.by_place.get(edit.place, edit.content) != edit.content:
                return path, kept.by_place[edit.place]
        return "", None

    def _kept_in(self, path: str) -> _KeptEdits:
        if path not in self._kept:
            kept, address = self._kept.setdefault(path, _KeptEdits()), self._entry_of(path).address
            if stored := self._journal.own.get(address) or self._journal.inherited.get(address):
                data = self._journal.data(stored)
                kept.add(data["edits"])
                kept.saves = data["saves"]
        return self._kept[path]

    def _entry_of(self, path: str) -> JournalEntry:
        return self._entries.lasting_entry(f"kept in {path}")
