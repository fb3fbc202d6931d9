"""Changes to an open workbook. They only calculate, so every replay and retry makes them again.

That is right for a workbook as it was first read. One that is read anew already has those that were saved.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from tipeline.engine.arguments import handles_among
from tipeline.engine.context import is_there
from tipeline.engine.control_flow import ErrorInfo
from tipeline.engine.files.changes import Change
from tipeline.engine.frames import Execution
from tipeline.engine.host import JournalEntry
from tipeline.engine.progress import OpenItem
from tipeline.engine.replay import TAKEN_OUT
from tipeline.sdk import Handle, Row, Value
from tipeline.workflow.serialization import pack_typed

if TYPE_CHECKING:
    from tipeline.engine.run import Run


class _Edit(NamedTuple):
    """Keyed digests."""

    place: str
    content: str
    """Of the item and the values."""
    items: list[str]
    """The keys of the items with `once` that it is for."""


@dataclass(eq=False)
class _Made:
    edit: _Edit
    execution: Execution
    handle: int
    items: list[OpenItem]
    """The items of loops with `once` that it was made for."""
    saved_at: int = 0


@dataclass
class _Kept:
    """What the runs before this retry have saved into a file, and no run of the chain will take back."""

    edits: list[_Edit] = field(default_factory=list)
    saves: Row = field(default_factory=dict)
    """The result of each, by its address."""
    unmet: Counter[str] = field(default_factory=Counter)
    by_place: dict[str, str] = field(default_factory=dict)

    def add(self, edits: Iterable[Sequence[Any]]) -> None:
        for place, content, items in edits:
            self.edits.append(_Edit(place, content, items))
            self.unmet[content] += 1
            self.by_place[place] = content


class Edits:
    def __init__(self, run: "Run") -> None:
        self._run = run
        self._journal = run.host.journal
        self.made = 0
        """As `count`, with the changes to workbooks that have no file yet."""
        self.count = 0
        """Of the changes so far, also those that were in their file already."""
        self._unsaved: list[_Made] = []
        self._saved: list[_Made] = []
        self._met: list[tuple[int, _Kept, str]] = []
        self._kept: dict[str, _Kept] = {}
        self._failed_items: dict[OpenItem, int] = {}
        """Those with unsaved changes, each with the tick of its end."""

    def make(self, execution: Execution, arguments: Row, work: Callable[[], Value]) -> Value:
        handle = next((handle for handle in handles_among(arguments) if handle.opened_from), None)
        self.made += 1
        if handle is None:
            return work()
        self.count += 1
        step, digest, loop = execution.site.step, self._journal.digest, execution.block.loop
        values = sorted(pair for pair in arguments.items() if pair[1] is not handle)
        content = pack_typed([step.action_name, values, loop.labels if loop else ""], str)
        replay = self._run.replay
        edit = _Edit(replay.inheritance.place_of(execution), digest(content).hex(), replay.open_items())
        if self._is_in_file(execution, edit, handle, arguments):
            return handle
        result = work()
        if result is handle:
            self._unsaved.append(_Made(edit, execution, handle.serial, list(replay.progress)))
        return result

    def about_save(self, execution: Execution, changes: Sequence[Change]) -> Row:
        """For the outcome of a step, if it has written a workbook back to the file that it came from."""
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
        self._saved += saved if self._run.checkpoints else ()
        self._release(self._failed_items.keys() - {item for made in self._unsaved for item in made.items})

    def has_more_to_save(self, execution: Execution, outcome: Row) -> bool:
        """Whether this retry has made changes that the earlier run's save knew nothing of."""
        known = {place for place, *_ in outcome["saved"]["edits"]} if "saved" in outcome else set()
        unsaved = self._unsaved_of(execution.handles)
        return any(not (made.edit.place in known or made.execution.block.trusted) for made in unsaved)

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
        replay = self._run.replay
        for path in paths:
            kept, saves = self._kept_in(path), replay.inheritance.saves_to(path)
            for save in saves:
                outcome = self._journal.data(save)
                kept.add(outcome["saved"]["edits"])
                kept.saves[save.address.hex()] = outcome["result"]
            with self._journal.together():
                if saves:
                    replay.write(self._entry_of(path), {"edits": kept.edits, "saves": kept.saves})
                for save in saves:
                    replay.inheritance.take(save)

    def unmet(self, item: bytes) -> set[bytes]:
        """The contents of a `once` item's saved changes that this run has not come to."""
        edits = (edit for kept in self._kept.values() for edit in kept.edits if kept.unmet[edit.content])
        return {bytes.fromhex(edit.content) for edit in edits if item.hex() in edit.items}

    def release_once_saved(self, item: OpenItem) -> bool:
        """Until a failed item's changes are saved, another run could not know whether to make them."""
        if any(item in made.items for made in self._unsaved[-1:]):
            self._failed_items[item] = self._run.timeline.tick
        return item in self._failed_items

    def owed(self) -> ErrorInfo | None:
        """For a run that is canceled. Later runs skip the items that it has done, and would not notice."""
        items = {item for made in self._unsaved for item in made.items if item.is_done}
        if not items:
            return None
        count = "1 done item" if len(items) == 1 else f"{len(items):,} done items"
        message = f"The run was stopped before it saved its workbook, which lacks the changes for {count}."
        return ErrorInfo(
            message, "A new run would skip those items.", "Resume or retry this run, so that it saves them."
        )

    def run_ended(self, tick: int) -> None:
        """At that tick. A resume would still save the changes of the items before it."""
        self._release([item for item, ended in self._failed_items.items() if ended >= tick])

    def rewind(self, tick: int) -> None:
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

    def _unsaved_of(self, handles: Sequence[Handle]) -> list[_Made]:
        return [made for handle in handles for made in self._unsaved if made.handle == handle.serial]

    def _is_in_file(self, execution: Execution, edit: _Edit, handle: Handle, arguments: Row) -> bool:
        run, replay = self._run, self._run.replay
        if not (self._journal.own or self._journal.inherited or replay.progress):
            return False
        entry = replay.entry(execution, "edit", "reads")
        own = self._journal.own.get(entry.address)
        if run.timeline.replaying and not own:
            return False
        path, content = self._saved_as(execution, edit, handle)
        if own:
            is_in = bool(self._journal.data(own)["is in"])
        elif execution.block.trusted and (earlier := self._journal.inherited.get(entry.address)):
            is_in = content is not None or self._journal.data(earlier)["is in"]
            replay.write(entry, {"is in": is_in})
        elif content is None:
            return False
        else:
            if execution.block.trusted or run.setting.preview:
                reason = None
            elif content != edit.content:
                reason = "was done and saved by an earlier run, with other values than it has now"
            else:
                reason = TAKEN_OUT if is_there(run, execution, arguments) is False else None
            is_in = not (reason and replay.ask_changed(execution, entry, reason))
            replay.write(entry, {"is in": is_in})
        if is_in:
            execution.note = "earlier"
            for item in replay.progress if content else ():
                item.note_edit(execution, entry, content or "", path)
        else:
            for item in replay.progress:
                item.forget_edit(execution)
        return is_in

    def _saved_as(self, execution: Execution, edit: _Edit, handle: Handle) -> tuple[str, str | None]:
        """The file and content of what an earlier run saved in its stead: the same in content, else in place."""
        for path in handle.opened_from:
            kept = self._kept_in(path)
            if kept.unmet[edit.content]:
                kept.unmet[edit.content] -= 1
                self._met.append((execution.tick, kept, edit.content))
                return path, edit.content
            for item in reversed(self._run.replay.progress):
                if (found := item.earlier(execution, "edit")) and found[1]["path"] == path:
                    return path, (found[0].fingerprint or b"").hex()
            if kept.by_place.get(edit.place, edit.content) != edit.content:
                return path, kept.by_place[edit.place]
        return "", None

    def _kept_in(self, path: str) -> _Kept:
        if path not in self._kept:
            kept, address = self._kept.setdefault(path, _Kept()), self._entry_of(path).address
            if stored := self._journal.own.get(address) or self._journal.inherited.get(address):
                data = self._journal.data(stored)
                kept.add(data["edits"])
                kept.saves = data["saves"]
        return self._kept[path]

    def _entry_of(self, path: str) -> JournalEntry:
        return self._run.replay.lasting_entry(f"kept in {path}")
