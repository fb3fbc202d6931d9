"""What a run has read and made, so that no step replaces or removes content that would be missed."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from tipeline.engine.basics.arguments import handles_among
from tipeline.engine.basics.frames import Block, Execution
from tipeline.engine.files.changes import Change, changes_in
from tipeline.engine.files.step_files import LISTING, StepFiles
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.shared import SharedState
from tipeline.sdk import Choice, DataError, Handle, Question, Row

_SETTING = "To allow it, tick “May replace files for good” in the step (overwrite: true)."


class _ReadContent(NamedTuple):
    """A file as it was read, with what the run has appended since."""

    digest: str
    earlier: "_ReadContent | None" = None
    append: Change | None = None

    def is_in(self, real: Path, digest: str | None) -> bool:
        appends, content = [], self
        while content.earlier and content.append:
            appends.append(content.append)
            content = content.earlier
        if not appends:
            return digest == self.digest
        parts = [(appends[-1].length, self.digest), *((change.added, change.after) for change in reversed(appends))]
        with real.open("rb") as file:
            return all(hashlib.sha256(file.read(size)).hexdigest() == part for size, part in parts) and not file.read(1)


class _Item(NamedTuple):
    loop: int
    tick: int
    name: str


class _FileAuthor(NamedTuple):
    items: list[_Item]
    """Outermost first."""
    digest: str | None


@dataclass(frozen=True)
class _FileState:
    read: Mapping[str, _ReadContent] = field(default_factory=dict)
    """The content, by the variable that it was read into. A second read renews only its own variable's entry."""
    read_at: int = 0
    authors: Mapping[str, _FileAuthor] = field(default_factory=dict)
    """The items that wrote the file, by sheet, or under "" for the whole file."""
    is_new: bool = False
    last: tuple[str, Change] | None = None
    """The run's last change to the file, after the name of its step."""


class OverwriteCheck:
    def __init__(self, shared: SharedState, lane: Lane) -> None:
        self._shared = shared
        self._lane = lane
        self._entries = lane.entries
        self.files: dict[str, _FileState] = {}
        self._read_by_items: set[str] = set()
        self._changed_by_items: set[str] = set()

    def note(self, execution: Execution, given: Row, outcome: Row) -> None:
        """Take in what a step has read and changed, now or according to the journal."""
        changes = changes_in(outcome)
        changed = {path for change in changes for path in change.paths}
        inputs = {
            path: digest
            for path, digest in outcome.get("inputs", {}).items()
            if path not in changed and not digest.startswith(LISTING)
        }
        read = outcome.get("inputs", {}).items()
        self._shared.listed_folders.update((path, None) for path, digest in read if digest.startswith(LISTING))
        reader = execution.site.step.destination or execution.site.step.identifier
        for path, digest in inputs.items():
            file = self.files.get(path, _FileState())
            self.files[path] = replace(file, read={**file.read, reader: _ReadContent(digest)}, read_at=execution.tick)
        for change in changes:
            self.note_change(execution, change)
        if execution.block.labels:
            self._note_use(inputs, changes)
        written = {change.target: change.after or "" for change in changes if change.kind in ("create", "replace")}
        if isinstance(opened := outcome.get("result"), Handle):
            opened.note_files(inputs | written)
        for handle in handles_among(given):
            handle.note_files({path: written.get(path, digest) for path, digest in handle.opened_from.items()})

    def note_change(self, execution: Execution | None, change: Change) -> None:
        file = self.files.get(change.target, _FileState())
        if change.kind in ("delete", "move"):
            self.files.pop(change.source or change.target, None)
        if change.kind == "append":
            file = replace(file, read={name: _ReadContent(was.digest, was, change) for name, was in file.read.items()})
        elif change.kind in ("create", "replace", "move"):
            seen = change.seen and not (execution and execution.note == "earlier")
            read = {
                name: _ReadContent(change.after or "") if seen or was.digest == change.before else was
                for name, was in file.read.items()
            }
            file = replace(file, read=read, is_new=file.is_new or change.kind == "create")
        else:
            return
        if execution:
            file = replace(file, last=(execution.site.step.name, change))
        if execution and execution.block.loop:
            file = replace(file, authors={**file.authors, change.sheet: _FileAuthor(_items(execution), change.after)})
        self.files[change.target] = file

    def has_mixed_changes(self, path: str) -> bool:
        """Whether both the run and someone else have changed the file since the run read it."""
        file, volume = self.files.get(path, _FileState()), self._shared.volume
        if not file.last or volume.kind(Path(path)) != "file":
            return False
        real, digest = volume.real(Path(path)), volume.digest(Path(path))
        return not all(content.is_in(real, digest) for content in file.read.values())

    def check(
        self, execution: Execution, given: Row, files: StepFiles, ask: Callable[[Question], str], plan: Sequence[Change]
    ) -> None:
        """Ask or fail if a planned change would lose content. Called before the changes are recorded or made."""
        moved_in = {change.target: change.after for change in plan if change.kind == "move"}
        own = {path for change in files.changes for path in change.paths}
        opened = {path: digest for handle in handles_among(given) for path, digest in handle.opened_from.items()}
        for change in plan:
            path, before = (change.source, change.after) if change.source else (change.target, change.before)
            after = moved_in.get(path, change.after) if change.kind != "move" else None
            if before is None or path in own:
                continue
            file, real = self.files.get(path, _FileState()), self._shared.volume.real(Path(path))
            change.seen = all(content.is_in(real, before) for content in file.read.values())
            if after == before:
                continue
            is_update = change.kind == "replace" and files.builds_on(path)
            if not is_update and (opened[path] != before if path in opened else not change.seen):
                self._ask_about_change(execution, change, Path(path), before)
                change.seen = True
            if change.kind == "move" or execution.site.step.overwrite:
                continue
            if after and not (is_update or path in opened or files.may_replace(path)):
                _refuse_other_items(execution, file, Path(path), change.sheet, after)
            if not (change.kept or file.is_new):
                ask(_about_size(Path(path), real, "replace" if after else "delete"))

    def _ask_about_change(self, execution: Execution, change: Change, path: Path, digest: str) -> None:
        does = {"move": "move it away", "delete": "remove it"}.get(change.kind, "replace it, and that change is lost")
        message = (
            f"{path.name} has been changed{self._by_step(path, digest)} since this run read it. Going on would {does}."
        )
        if self._shared.config.preview:
            raise DataError(message, fix="If an earlier step changes the file, read the file after that step.")
        part = f"overwrite {path} {digest}"
        modified = datetime.fromtimestamp(path.lstat().st_mtime)

        def ask() -> Row:
            line = f"{path}, changed on {modified:%Y-%m-%d at %H:%M}"
            self._lane.questions.ask(
                "stale", self._entries.entry(execution, part, "reads").address, message, execution, [line]
            )
            return {}

        self._entries.recall(execution, part, ask)

    def _by_step(self, path: Path, digest: str) -> str:
        if not (last := self.files.get(str(path), _FileState()).last):
            return ""
        step, change = last
        size = self._shared.volume.real(path).lstat().st_size
        is_own = size == change.length + change.added if change.kind == "append" else change.after == digest
        return f" by the step “{step}”" if is_own else ""

    def _note_use(self, read: Iterable[str], changes: Sequence[Change]) -> None:
        """Note what an item's step has used. A file that items both read and change holds a shared count or balance."""
        written = {change.target for change in changes if change.kind in ("create", "replace", "append")}
        read, written = set(read) - self._read_by_items, written - self._changed_by_items
        self._read_by_items |= read
        self._changed_by_items |= written
        for path in (read & self._changed_by_items) | (written & self._read_by_items):
            self._entries.write(self._entries.lasting_entry(f"shared {path}"), {})


def _is_item(block: Block) -> bool:
    """The passes of a loop that only counts or waits are not items."""
    return block.kind == "item" or bool(
        block.kind == "pass" and block.owner and block.owner.site.step.action_name == "flow.forEachLoop"
    )


def _items(execution: Execution) -> list[_Item]:
    return [
        _Item(block.owner.tick, block.tick, block.label if block.kind == "item" and block.label else block.key)
        for block in reversed([place.block for place in execution.lineage()])
        if block.owner and _is_item(block)
    ]


def _refuse_other_items(execution: Execution, file: _FileState, path: Path, sheet: str, digest: str) -> None:
    """Fail if the item would replace another item's file.

    An item that has read the file builds on the file. In a later loop, an item of the same name is the same item.
    """
    for made, author in file.authors.items():
        if author.digest == digest or (sheet and made != sheet):
            continue
        for other, item in zip(author.items, _items(execution), strict=False):
            is_another = other.tick != item.tick if other.loop == item.loop else other.name != item.name
            if is_another and file.read_at < item.tick:
                what = f"The sheet “{sheet}” of {path.name}" if sheet else path.name
                raise DataError(
                    f"{what} was made by another item of this run ({other.name}), and would be replaced.",
                    cause=f"Both items write to {path}.",
                    fix=f"Put something into the name that tells the items apart, such as a number. {_SETTING}",
                )


def _about_size(path: Path, real: Path, verb: str) -> Question:
    message = (
        f"{path} would be {verb}d for good: at {real.stat().st_size / 1e6:,.0f} MB, it is too large to keep a copy "
        f"for undo. {_SETTING}"
    )
    return Question("too large to undo", message, [Choice(verb, f"{verb.capitalize()} it")])
