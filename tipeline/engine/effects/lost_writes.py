"""Notices when the rows and cells that a run has written are gone, as after someone has saved an older copy."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from tipeline.engine.basics.frames import Execution
from tipeline.engine.effects.context import rows_in_file
from tipeline.engine.effects.prior_effects import VOID
from tipeline.engine.effects.source_tables import SourceTables
from tipeline.engine.files.changes import Change, changes_in, is_as_left
from tipeline.engine.host import JournalEntry
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.shared import SharedState
from tipeline.sdk import Choice, Question, Row, Value, display
from tipeline.sdk.same_text import text_key

_MOST_SHOWN = 100
_FILLED = object()
"""This stands for a date or the like, which a file may give back in another spelling."""
_Cells: TypeAlias = dict[str, Hashable]


@dataclass(eq=False)
class _Write:
    execution: Execution
    rows: list[Row]
    """These are the appended rows, or the one row of values that an update has set."""
    key: Row | None
    replaced: set[str] | None = None
    """For an update by an earlier run: the digests of the cells that it has replaced. What this run has read tells
    nothing about those, since it may have the later updates of that run in it."""

    @property
    def sheet(self) -> str:
        return str(self.execution.arguments.get("sheet", "")).casefold()


@dataclass
class _File:
    writes: list[_Write] = field(default_factory=list)
    last: Change | None = None
    version: object = None
    """The file had this version when it was last known to hold the writes."""
    is_built_on: bool = False
    """This run has written to the file, and has not only taken over an earlier run's writes."""
    tables: dict[str, tuple[object, "_Table"]] = field(default_factory=dict)
    """Each sheet has the file's version when the sheet was last looked at, and its rows then."""


class _Table:
    """Finds rows by their cells, in any order of rows and columns."""

    def __init__(self, rows: list[Row]) -> None:
        self._size = len(rows)
        self._rows: dict[tuple[str, Hashable], list[_Cells]] = defaultdict(list)
        self._different: dict[str, int] = defaultdict(int)
        self._kinds: dict[str, set[object]] = defaultdict(set)
        for cells in map(_cells, rows):
            for cell in cells.items():
                self._kinds[cell[0]].add(_kind(cell[1]))
                self._different[cell[0]] += cell not in self._rows
                self._rows[cell].append(cells)

    def find(self, cells: _Cells) -> _Cells | None:
        candidates = min((self._rows.get(cell, []) for cell in cells.items()), key=len, default=[])
        return next((row for row in candidates if cells.items() <= row.items()), None)

    def as_read(self, cells: _Cells) -> _Cells:
        """Leave out cells that the file gives back as another kind of value, as it may a time written as text."""
        kinds = self._kinds
        return {name: cell for name, cell in cells.items() if not kinds[name] or _kind(cell) in kinds[name]} or cells

    def has(self, cells: _Cells) -> bool:
        """A corrected row still counts, if it has kept most of its cells and a first cell that names it."""
        if not cells or self.find(cells := self.as_read(cells)):
            return True
        first = next(iter(cells.items()))
        named = self._rows.get(first, []) if self._different[first[0]] == self._size else []
        return any(2 * len(cells.items() & row.items()) > len(cells) for row in named)


class LostWrites:
    def __init__(self, shared: SharedState, lane: Lane, sources: SourceTables) -> None:
        self._shared = shared
        self._sources = sources
        self._lane = lane
        self._files: dict[str, _File] = {}
        self._first_read: dict[tuple[str, str], list[Row] | _Table] = {}
        """By file and sheet, these are the rows as the run first read them. They are indexed when needed."""

    def note_read(self, execution: Execution, outcome: Row) -> None:
        rows, sheet = outcome.get("result"), str(execution.arguments.get("sheet", "")).casefold()
        if isinstance(rows, list) and all(isinstance(row, dict) for row in rows):
            for path in outcome.get("inputs", ()):
                self._first_read.setdefault((path, sheet), rows)
                self._shared.first_tables.note(path, sheet, rows)

    def note(self, execution: Execution, outcome: Row, *, is_live: bool) -> None:
        """Take in a step's file changes, whether they were made now or come from the journal."""
        if self._shared.config.preview or outcome.get(VOID) == "taken back":
            return
        for change in changes_in(outcome):
            write = _write_of(execution) if change.kind in ("create", "replace", "append") else None
            if write is None:
                for path in change.paths:
                    self._files.pop(path, None)
                continue
            if "earlier" in outcome:
                write.replaced = {old for _, old, _ in outcome.get("updated", {}).get("cells", ())}
            file = self._files.setdefault(change.target, _File())
            journal, accepted = self._shared.host.journal, self._accepted(write).address
            file.last, file.version = change, self._shared.volume.version(Path(change.target)) if is_live else ()
            file.is_built_on = file.is_built_on or "earlier" not in outcome
            # A step that an earlier run did with other values has left those values in the file.
            is_as_given = outcome.get("shown", execution.shown) == execution.shown
            if is_as_given and accepted not in journal.own and accepted not in journal.inherited:
                file.writes.append(write)
                if file.is_built_on and "earlier" in outcome:  # A retry comes to its later items only now.
                    self._ask(execution, change.target, [write])

    def rollback(self, tick: int) -> None:
        for file in self._files.values():
            while file.writes and file.writes[-1].execution.tick >= tick:
                file.writes.pop()

    def confirm(self, execution: Execution) -> None:
        """Ask before a step uses a file from which the run's own work has gone."""
        for value in execution.arguments.values() if self._files else ():
            if isinstance(value, Path) and (file := self._files.get(path := str(value.resolve()))):
                volume = self._shared.volume
                version = volume.version(Path(path))
                is_untouched = file.version == () and file.last and is_as_left(volume, path, file.last)
                if version != file.version and not is_untouched:
                    self._ask(execution, path, file.writes)
                file.version = version

    def _ask(self, execution: Execution, path: str, writes: list[_Write]) -> None:
        if missing := list(self._missing(path, writes)):
            message = (
                f"{Path(path).name} no longer has what this run wrote to it: {missing[0][1]}"
                f"{f' and {len(missing) - 1:,} more' * (len(missing) > 1)}. Someone may have saved an older copy over "
                "it. Put back what is missing before you go on, or a later run may do that work again."
            )
            rows = [{"Step": write.execution.site.step.name, "Missing": what} for write, what in missing[:_MOST_SHOWN]]
            choices = [Choice("go", "Go on with the file as it is")]
            self._shared.host.memory.note_lost_writes()
            self._lane.questions.choose(execution, Question("written and gone", message, choices, rows))
            lost = {write for write, _ in missing}
            for write in lost:
                self._lane.entries.write(self._accepted(write), {})
            self._files[path].writes = [write for write in self._files[path].writes if write not in lost]

    def _accepted(self, write: _Write) -> JournalEntry:
        return self._lane.entries.lasting_entry(f"lost {write.execution.address}")

    def _missing(self, path: str, writes: list[_Write]) -> Iterator[tuple[_Write, str]]:
        by_sheet: dict[str, list[_Write]] = defaultdict(list)
        for write in writes:
            if write.rows:
                by_sheet[write.sheet].append(write)
            elif write.execution.is_there() is False:
                yield write, f"“{display(write.execution.arguments['data']).strip()}”"
        for sheet, of_sheet in by_sheet.items():
            tables, version = self._files[path].tables, self._shared.volume.version(Path(path))
            if sheet not in tables or tables[sheet][0] != version:
                if (rows := rows_in_file(self._shared, self._lane, of_sheet[-1].execution) if version else []) is None:
                    continue
                tables[sheet] = version, _Table(rows)
            if isinstance(before := self._first_read.get((path, sheet), []), list):
                before = self._first_read[path, sheet] = _Table(before)
            yield from _not_in(tables[sheet][1], before, of_sheet, self._sources.cell_digest)


def _write_of(execution: Execution) -> _Write | None:
    """Return None if the step does anything other than add to a file or set cells in it."""
    name, given = execution.site.step.action_name, execution.arguments
    if name == "table.update":
        return _Write(execution, [dict(given["values"])], dict(given["key"])) if given["values"] else None
    if name == "table.write" and given.get("mode") == "append" and given["rows"]:
        columns = given.get("columns")
        rows = [{name: cell for name, cell in row.items() if not columns or name in columns} for row in given["rows"]]
        return _Write(execution, rows, None)
    return _Write(execution, [], None) if name == "file.append" else None


def _not_in(
    now: _Table, before: _Table, writes: list[_Write], digest: Callable[[Value], str]
) -> Iterator[tuple[_Write, str]]:
    """A cell counts as lost if it is empty or has an older value again. Any other value is someone's own edit."""
    updated = {text_key(name) for write in writes if write.key for name in write.rows[0]}
    history: dict[tuple[frozenset[object], str], list[tuple[_Write, Hashable]]] = defaultdict(list)
    for write in writes:
        for row in write.rows:
            cells = _cells(row)
            if write.key:
                for name in row:
                    history[frozenset(_cells(write.key).items()), name].append((write, cells.get(text_key(name))))
            elif not now.has({name: cell for name, cell in cells.items() if name not in updated}):
                yield write, f"the row “{', '.join(map(display, row.values()))}”"
    for (_, name), values in history.items():
        (write, written), column = values[-1], text_key(name)
        key = write.key or {}
        found, then = now.find(_cells(key)), before.find(_cells(key))
        if found is None or written is None or now.find(_cells(key) | {column: written}):
            continue
        if (cell := found.get(column)) is _FILLED:  # The file may give the written text back as a date.
            continue
        if (replaced := values[0][0].replaced) is None:
            is_as_before = then is None or cell == then.get(column)
        else:
            is_as_before = digest(cell) in replaced
        if is_as_before or cell in (None, *(value for _, value in values)):
            yield write, f"{name} “{display(write.rows[0][name])}” for {', '.join(map(display, key.values()))}"


def _kind(cell: Hashable) -> type:
    return float if isinstance(cell, int) else type(cell)


def _cells(row: Row) -> _Cells:
    cells: _Cells = {}
    for name, cell in row.items():
        if isinstance(cell, int | float) and not isinstance(cell, bool):
            cells[text_key(name)] = round(cell, 2)
        elif isinstance(cell, str) and cell.strip().isdecimal():
            cells[text_key(name)] = int(cell)
        elif isinstance(cell, str) and any(map(str.isalpha, cell)):
            cells[text_key(name)] = text_key(cell).lstrip("'")
        elif display(cell).strip():
            cells[text_key(name)] = _FILLED
    return cells
