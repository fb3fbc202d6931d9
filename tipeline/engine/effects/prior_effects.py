"""What a retry knows of the effects of the runs before it."""

import hashlib
from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise, starmap, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

from tipeline.engine.basics.control_flow import ErrorInfo
from tipeline.engine.basics.frames import Execution
from tipeline.engine.effects.file_rollback import FileRollback
from tipeline.engine.files.changes import Change, changes_in, is_as_left, rollback_changes
from tipeline.engine.files.filesystem import Overlay
from tipeline.engine.files.step_files import LISTING, listing_digest
from tipeline.engine.host import JournalEntry
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.shared import SharedState
from tipeline.sdk import Handle, Row
from tipeline.workflow.data_flow import outside_loops
from tipeline.workflow.model import Step

VOID = "void"
"""Marks an outcome that holds for only one try of a step: it was rolled back, or it repeats an earlier try's."""

_OPEN = ("done", "started", "doubtful", "failed")


class PriorEffects:
    def __init__(self, shared: SharedState, lane: Lane, file_rollback: FileRollback) -> None:
        self._shared = shared
        self._file_rollback = file_rollback
        self._config = shared.config
        self._volume = shared.volume
        self._entries = lane.entries
        self._journal = shared.host.journal
        self._written_from: set[bytes | str] = set()
        self._stored_after: dict[bytes, Row] = {}
        self._by_fingerprint: dict[tuple[bytes | None, bytes | None], list[JournalEntry]] = defaultdict(list)
        self._by_place: dict[str | None, list[JournalEntry]] = defaultdict(list)
        self._globals: dict[str, tuple[bytes | None, Row]] = {}
        self._by_item: dict[str, list[JournalEntry]] = defaultdict(list)
        self._void: set[JournalEntry] = set()
        self._orphans: dict[tuple[bytes | None, str], list[JournalEntry]] = defaultdict(list)
        self._changes: dict[JournalEntry, list[Change]] = {}
        self._by_path: dict[str, list[JournalEntry]] = defaultdict(list)
        self._begun: dict[bytes | None, list[JournalEntry]] = defaultdict(list)
        self._movers: set[bytes | None] = set()
        self._cleared: set[str] = set()
        self._done_items: set[bytes] = set()
        self._no_item = self._journal.digest(b"")
        self.read_anew: set[Step] = set()
        """The steps outside any item that have read a file with the earlier runs' changes in it."""
        self.saves: set[JournalEntry] = set()
        """The entries of the steps that wrote an open workbook back to its file."""
        for entry in self._journal.inherited.values():
            if entry.kind == "global":
                written = self._journal.data(entry)
                self._written_from.update(written.get("reads", [written["name"]]))
                for read in written.get("reads", ()):
                    self._stored_after.setdefault(read, written.get("stored") or {})
                if "place" in written:
                    self._globals.setdefault(written["place"], (entry.fingerprint, written))
                    for place, found in written["found"].items():
                        self._globals.setdefault(place, (None, found))
                for key in () if written.get("earlier") else written.get("items", ()):
                    self._by_item[key].append(entry)
            elif entry.kind in ("files", "external") and entry.state != "failed":
                self._index(entry, self._journal.data(entry))

    def _index(self, entry: JournalEntry, outcome: Row) -> None:
        if VOID in outcome:
            self._void.add(entry)
            return
        self._by_fingerprint[entry.item, entry.fingerprint].append(entry)
        for item in (entry.item, *outcome.get("within", ())):
            self._begun[item].append(entry)
        self._by_place[outcome.get("place")].append(entry)
        for key in outcome.get("items", ()):
            self._by_item[key].append(entry)
        if "step" in outcome and outcome["step"] not in self._config.step_identifiers:
            self._orphans[entry.item, outcome["action"]].append(entry)
        if "saved" in outcome:
            self.saves.add(entry)
        changes = changes_in(outcome)
        if changes := [change for change in changes if change.kind not in ("mkdir", "rmdir")]:
            self._changes[entry] = changes
            for path in dict.fromkeys(path for change in changes for path in change.paths):
                self._by_path[path].append(entry)
            if any(change.kind in ("move", "delete") for change in changes):
                self._movers.add(entry.item)

    def counterpart(self, execution: Execution, entry: JournalEntry) -> JournalEntry | None:
        """The earlier effect that this step would repeat: the same in content, else in place, else in kind.

        Content comes first because rows shift when one is added. Kind catches a step that was renamed and corrected.
        """
        placed = self._journal.inherited.get(entry.address)
        if placed in self._void and not execution.block.already_done:
            placed = None
        candidates = [placed] if placed and placed.kind == entry.kind else []
        if entry.kind != "reads":
            alike = self._by_fingerprint.get((entry.item, entry.fingerprint), [])
            while alike and alike[0].state not in _OPEN:
                del alike[0]
            if not (execution.block.already_done or (placed and placed.fingerprint == entry.fingerprint)):
                candidates = alike[:1] + candidates
            if not execution.block.already_done:  # In another try. One that got through counts before one that failed.
                candidates += self._by_place.get(self.place_of(execution), [])
                candidates.sort(key=lambda found: found.state == "failed")
            candidates += alike[:1] + self._orphans.get((entry.item, execution.site.step.action_name), [])
        usable = (found for found in candidates if execution.block.already_done or not found.cleanup)
        return next((found for found in usable if found.state in _OPEN), None)

    def note_read(self, execution: Execution, outcome: Row) -> None:
        is_anew = "earlier" not in outcome and not execution.block.labels
        if is_anew and any(path in self._by_path for path, _ in _inputs(outcome)):
            self.read_anew.add(execution.site.step)

    def unreached(self, item: bytes) -> set[bytes]:
        """The addresses of a `once` item's effects that this run has not come to."""
        return {entry.address for entry in self._by_item.get(item.hex(), ()) if entry.state in _OPEN}

    def place_of(self, execution: Execution) -> str:
        return self._journal.digest(execution.place.encode(errors="surrogatepass")).hex()

    def global_in_any_try(self, execution: Execution, part: str) -> tuple[bytes | None, Row] | None:
        """A write of a global at this place, or a read that led to one."""
        return self._globals.get(f"{self.place_of(execution)} {part}") if self._globals else None

    def wrote_from(self, read: bytes, name: str) -> bool:
        """Whether an earlier run wrote the global after this read. The read is then replayed, so that nothing counts
        twice.
        """
        return read in self._written_from or name in self._written_from

    def stored_after(self, read: bytes) -> Row | None:
        """What an earlier run wrote to the global after this read."""
        return self._stored_after.get(read)

    def take(self, earlier: JournalEntry) -> None:
        if earlier.state != "undone":
            self._journal.mark(earlier, "taken")

    def was_rolled_back(self, entry: JournalEntry) -> bool:
        placed = self._journal.inherited.get(entry.address)
        return bool(placed and placed.state == "undone")

    def repeats_rolled_back(self, outcome: Row) -> bool:
        is_repeat = outcome.get(VOID) == "repeated" and "place" in outcome
        return is_repeat and any(entry.state == "undone" for entry in self._by_place.get(outcome["place"], ()))

    def note_done(self, labels: str) -> None:
        self._done_items.add(self._journal.digest(labels.encode()))

    def unwritten_error(self) -> ErrorInfo | None:
        """The error of a canceled retry that has rolled back what done items wrote, and not yet written it anew."""
        entries = (entry for item in self._done_items for entry in self._begun.get(item, ()))
        lost = (entry for entry in entries if entry.state == "undone" and entry.address not in self._journal.own)
        if not (names := sorted({Path(change.target).name for entry in lost for change in self._changes[entry]})):
            return None
        return ErrorInfo(
            f"The run was stopped while it was writing {names[0]} anew. The file lacks what some done items wrote.",
            "A retry writes a file anew from the first item that it has to do.",
            "Resume or retry this run, so that it writes the rest.",
        )

    def has_effects(self, labels: str) -> bool:
        return self._journal.digest(labels.encode()) in self._begun

    def outcomes_of(self, labels: str, kind: str) -> list[Row]:
        """The outcomes of the item's effects of that kind. A send counts even if it may not have got through."""
        entries = self._begun.get(self._journal.digest(labels.encode()), ())
        return [self._journal.data(entry) for entry in entries if entry.kind == kind and not entry.cleanup]

    def leave(self, labels: str) -> None:
        """Keep an item's file changes from being rolled back, since this run will not go through the item."""
        for entry in self._begun.get(self._journal.digest(labels.encode()), ()):
            if entry.kind == "files" and entry.state == "done" and entry not in self.saves:
                self.take(entry)

    def moved_away(self, labels: str, name: str) -> list[Path]:
        """The files of that name which the item has moved or deleted."""
        entries = self._begun.get(self._journal.digest(labels.encode()), ())
        changes = (change for entry in entries for change in self._changes.get(entry, ()))
        paths = (Path(change.source or change.target) for change in changes if change.kind in ("move", "delete"))
        return [path for path in paths if path.name == name]

    def moved_files(self, labels: str) -> bool:
        return self._journal.digest(labels.encode()) in self._movers

    def inputs_unchanged(self, outcome: Row) -> bool:
        """Whether each file that the step read is unchanged since, but for what the earlier run itself did to it."""
        return all(self._digest(path, then) == then or self._as_left(path) for path, then in _inputs(outcome))

    def changed_only_by_earlier_run(self, execution: Execution, outcome: Row) -> bool:
        """Whether only the earlier run has changed the step's input files.

        Reading such a file afresh would read that run's own results, or find the file gone.
        """
        changed = [(path, then) for path, then in _inputs(outcome) if path in self._by_path]
        if execution.block.labels:  # What other items have made of a shared file counts, unless this one was first.
            own = [entry for entry in self._of_item(execution) if entry.state == "done"]
            if any(self._is_shared(path) and not set(own) & set(self._by_path[path]) for path, _ in changed):
                return False
        return bool(changed) and self.inputs_unchanged(outcome) and not any(starmap(self._changed_between, changed))

    def others_have_changed(self, earlier: JournalEntry) -> bool:
        """Whether a file that the step changed is not as the earlier runs left it."""
        return not all(self._as_left(change.target) for change in self._changes.get(earlier, ()))

    def gone_file(self, earlier: JournalEntry) -> str | None:
        """The name of a file that the step made, and that someone else has removed or picked up."""
        made = (Path(change.target) for change in self._changes.get(earlier, ()) if change.kind == "create")
        missing = (path for path in made if self._by_path[str(path)] == [earlier] and not self._volume.kind(path))
        return next((path.name for path in missing), None)

    def saves_to(self, path: str) -> list[JournalEntry]:
        return [entry for entry in self._by_path.get(path, ()) if entry in self.saves and entry.state == "done"]

    def must_reopen(self, execution: Execution, outcome: Row, is_kept: Callable[[str], bool]) -> bool:
        """Whether saving a workbook as the earlier run opened it could drop what has to stay in its file."""
        for path, _ in _inputs(outcome) if isinstance(outcome.get("result"), Handle) else ():
            saves = [entry for entry in self._by_path.get(path, ()) if entry in self.saves]
            if any(entry.state == "undone" for entry in saves):
                return True
            # With `once`, another run may have built on a save without changing the file.
            is_built_on = saves and self._config.remembers_items and not self._needs_original(execution)
            if not execution.block.already_done and (is_kept(path) or is_built_on):
                return True
        return False

    def _needs_original(self, opening: Execution) -> bool:
        """Whether a step outside the loops adds to a figure in the workbook, which no other run can have built on."""
        steps = outside_loops(opening.site.workflow.sections["steps"])
        adds = any(step.identifier in self._config.writing_back and "workbook" in step.params for step in steps)
        return adds and opening.site.step in steps and not self._shared.host.memory.has_other_runs()

    def rollback_later_writes(self, execution: Execution, path: Path) -> None:
        """Before a step touches a file, take back what the earlier run did to it from here on.

        Those steps then run again when they are reached, so the file comes out as after one whole run.
        """
        if str(path) in self._by_path and str(path) not in self._cleared:
            ahead = [entry for entry in self._by_path[str(path)] if entry.state == "done"]
            if execution.block.labels and self._must_stay(str(path)):
                ahead = list(takewhile(lambda entry: entry.item == self._no_item, reversed(ahead)))[::-1]
            if ahead:
                self.rollback_effect(
                    execution, ahead[0]
                )  # If the user has changed the file since, it is built on as it is.
            self._cleared.add(str(path))

    def rollback_effect(self, execution: Execution, first: JournalEntry) -> str | None:
        """Roll back an effect and the effects that build on it, all or none. Returns the obstacle, if there is one."""
        entries = self._built_on(first)
        changes = [change for entry in reversed(entries) for change in reversed(self._changes[entry])]
        paths = {path for change in changes for path in change.paths}
        others = {entry for entry in entries if entry.item != self._no_item}.difference(self._of_item(execution))
        if execution.block.labels and others and (path := next(filter(self._must_stay, sorted(paths)), None)):
            return f"{Path(path).name}: Other items have built on it."
        with self._volume.locked(paths), TemporaryDirectory(dir=self._shared.scratch) as folder:
            wanted = Overlay(Path(folder))
            for change, obstacle in rollback_changes(wanted, changes, self._journal.kept, Path(folder)):
                if obstacle:
                    return f"{Path(change.target).name}: {obstacle}"
            self._file_rollback.restore(execution, wanted, entries)
        return None

    def _must_stay(self, path: str) -> bool:
        """Whether other items, made to write to the file again, might not write the same."""
        return self._entries.steps_changed or self._is_shared(path)

    def _is_shared(self, path: str) -> bool:
        return self._entries.lasting_entry(f"shared {path}").address in self._journal.inherited

    def _of_item(self, execution: Execution) -> list[JournalEntry]:
        return self._begun.get(self._journal.digest(execution.block.labels.encode()), [])

    def _built_on(self, first: JournalEntry) -> list[JournalEntry]:
        found, paths = [], set[str]()
        for entry, changes in self._changes.items():
            touched = {path for change in changes for path in change.paths}
            if entry is first or (entry.state == "done" and touched & paths):
                found.append(entry)
                paths |= touched
        return found

    def _as_left(self, path: str) -> bool:
        standing = [entry for entry in self._by_path.get(path, ()) if entry.state != "undone"]
        last = [change for entry in standing[-1:] for change in self._changes[entry] if path in change.paths]
        return bool(last) and is_as_left(self._volume, path, last[-1])

    def _changed_between(self, path: str, then: str) -> bool:
        """Whether someone else changed the file after it was read, and the earlier run went on to change it too."""
        standing = (entry for entry in self._by_path[path] if entry.state != "undone")
        changes = [change for entry in standing for change in self._changes[entry] if path in change.paths]
        if any(change.kind != "append" for change in changes) or not changes:
            return any(change.kind == "replace" and not change.seen for change in changes)
        changes.sort(key=lambda change: change.length)
        if any(one.length + one.added != following.length for one, following in pairwise(changes)):
            return True
        content = hashlib.sha256()
        with self._volume.real(Path(path)).open("rb") as file:
            for size in (changes[0].length, *(change.added for change in changes)):
                content.update(file.read(size))
                if content.hexdigest() == then:
                    return False
        return True

    def _digest(self, path: str, then: str) -> str | None:
        volume = self._volume
        if then.startswith(LISTING) and volume.kind(Path(path)) == "folder":
            return listing_digest(volume.entries(Path(path)))
        return volume.digest(Path(path))


def _inputs(outcome: Row) -> list[tuple[str, str]]:
    return list(outcome.get("inputs", {}).items())
