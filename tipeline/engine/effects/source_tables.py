"""The tables that a run has read, so that it neither acts on a row that has changed since nor writes over it."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

from tipeline.engine.basics.frames import CallSite, Execution, Iteration
from tipeline.engine.basics.remembered import short_digest
from tipeline.engine.effects.context import Work, read_quietly
from tipeline.engine.effects.overwrites import OverwriteCheck
from tipeline.engine.files.changes import Change
from tipeline.engine.files.step_files import LISTING
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.shared import SharedState
from tipeline.sdk import DataError, Row, Value, display
from tipeline.sdk.comparisons import is_item

_RETRY = "Retry the run, which reads the rows afresh."
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_Key: TypeAlias = tuple[tuple[str, str], ...]


@dataclass(eq=False)
class _SourceTable:
    execution: Execution
    read: Work
    rows: list[Row]
    versions: dict[str, object]
    """The files' versions, when the files were last known to hold no change by someone else."""
    has_other_changes: bool
    """Someone else has changed the files since the table was read, or may have."""
    is_of_item: bool
    is_replayed: bool
    """The rows come from the journal, and have not yet been compared with the files."""
    changed: list[Row] = field(default_factory=list)
    """The rows that were read, and that the files no longer have."""
    now: list[Row] = field(default_factory=list)
    added: set[str] = field(default_factory=set)
    """The cells of the rows that have been added."""
    updated: dict[str, str] = field(default_factory=dict)
    """The digests of the cells that the run has set since it read the table, as in `Change.cells`."""

    @cached_property
    def keys(self) -> list[str]:
        """The columns of texts or whole numbers that tell all its rows apart."""
        columns = {name: [row.get(name) for row in self.rows] for name in self.rows[0]}
        return [
            name
            for name, cells in columns.items()
            if all(type(cell) in (str, int) for cell in cells) and len(set(map(_plain, cells))) == len(cells)
        ]

    def gave(self, row: Row, item: Row, label: str) -> bool:
        """Whether the item has come from the row or has looked it up. Steps may have changed its other values."""
        shared = row.keys() & item.keys()
        if (shared == row.keys() or shared == item.keys()) and all(row[name] == item[name] for name in shared):
            return True
        naming = (name for name in self.keys if isinstance(row[name], str) or _plain(row[name]) == _plain(label))
        return any(_plain(row[name]) == _plain(item.get(name, label)) for name in naming)


class SourceTables:
    def __init__(self, shared: SharedState, lane: Lane, overwrites: OverwriteCheck) -> None:
        self._overwrites = overwrites
        self._shared = shared
        self._lane = lane
        self._config = shared.config
        self._volume = shared.volume
        self._sources: dict[CallSite, _SourceTable] = {}
        self._written: dict[tuple[str, _Key, str], Value] = {}
        """By file, key and column: what the run, or an earlier one for the same item, has put into a cell."""
        self._labels: set[str] = set()
        """The labels of the items so far. The run itself may have added rows with these."""
        self._checked: Iteration | None = None

    def note(self, execution: Execution, read: Work, outcome: Row, *, is_live: bool) -> None:
        rows, volume = outcome.get("result"), self._volume
        inputs = outcome.get("inputs") or outcome.get("read then", {})
        paths = [path for path, digest in inputs.items() if not digest.startswith(LISTING)]
        if (
            isinstance(rows, list)
            and rows
            and all(isinstance(row, dict) for row in rows)
            and paths
            and not self._config.preview
        ):
            versions: dict[str, object] = {path: volume.version(Path(path)) for path in paths}
            is_of_item = _outermost_item(execution) is not None
            self._sources.pop(execution.site, None)  # The newest comes last.
            self._sources[execution.site] = _SourceTable(
                execution, read, rows, versions, not is_live, is_of_item, not is_live
            )

    def note_update(self, outcome: Row) -> None:
        if update := outcome.get("updated"):
            for column, value in update["values"].items():
                self._written[update["path"], _key_of(update["key"]), column.casefold()] = value

    def check_update(self, execution: Execution, update: Row) -> Row:
        """Fail if an update would overwrite someone else's change. The new values may come from the old, as a balance
        does. Returns what is known of the row before the update: `cells` as in `Change`, and `columns` if it lacks one.
        """
        path, key = update["path"], update["key"]
        for source in () if execution.block.already_done else reversed(self._sources.values()):
            if path not in source.versions or (then := row_with(source.rows, key)) is None:
                continue
            now = None
            if source.has_other_changes or source.versions != self._versions(source):
                rows = read_quietly(self._shared, self._lane, source.execution, source.read)
                now = row_with(rows, key) if isinstance(rows, list) else None
                for column in map(str.casefold, update["values"] if now else ()):
                    was, cell = then.get(column), now and now.get(column)
                    written = self._written.get((path, _key_of(key), column), was)
                    if not (is_same(cell, was) or is_same(cell, written)):
                        raise _overwritten(update, column, written, cell)
            cells = []
            for name, value in update["values"].items():
                place, old = self.place_digest(execution, name), self.cell_digest((now or then).get(name.casefold()))
                cells.append((place, old if now else source.updated.get(place, old), self.cell_digest(value)))
            is_new_column = any(name.casefold() not in then for name in update["values"])
            return {"cells": cells} | ({"columns": list(then)} if is_new_column else {})
        return {}

    def place_digest(self, execution: Execution, column: str) -> str:
        """Stands for a cell that an update sets, within its file."""
        given = execution.arguments
        place = [str(given.get("sheet", "")).casefold(), _key_of(given["key"]), column.casefold()]
        return short_digest(self._shared.host.journal.digest, repr(place))

    def cell_digest(self, cell: Value) -> str:
        number = plain_number(cell)
        return short_digest(self._shared.host.journal.digest, _plain(cell if number is None else number))

    def check(self, execution: Execution, *, sends: bool) -> None:
        """Fail if the item's row has changed. Checked before the item's first effect, each send, and its mark.

        Other file changes after the first go ahead, since those files are to say what the item did send.
        """
        item = _outermost_item(execution) if self._sources else None
        if item is None or item.already_done or not isinstance(item.value, dict):
            return
        for source in self._sources.values():
            is_mark = execution.update is not None and execution.update["path"] in source.versions
            is_due = sends or is_mark or item is not self._checked
            if is_due and not source.is_of_item:
                self._refresh(source)
                self._check_rows(source, item, item.value)
        self.note_effect(execution)

    def note_effect(self, execution: Execution) -> None:
        """Note that the item has begun to act, now or according to the journal."""
        if self._sources and (item := _outermost_item(execution)):
            self._labels.add(_plain(item.label))
            self._checked = item

    def _check_rows(self, source: _SourceTable, item: Iteration, value: Row) -> None:
        label, names = item.label or "", ", ".join(Path(path).name for path in source.versions)
        if any(source.gave(row, value, label) and not self._is_own_work(source, row) for row in source.changed):
            message = f"The row of {label} has been changed or removed since this run read {names}."
            raise DataError(message, cause="The item has the old values.", fix=_RETRY)
        if _plain(label) in source.added and _plain(label) not in self._labels and self._config.marking:
            message = f"{label} has been entered in {names} since this run read it."
            raise DataError(message, cause="Someone else may have done this item.", fix=_RETRY)

    def _is_own_work(self, source: _SourceTable, row: Row) -> bool:
        """Whether the row differs only in cells that the run has written."""
        cells = {name.casefold(): display(cell).casefold() for name, cell in row.items()}
        own = {
            column
            for path, key, column in self._written
            if path in source.versions and all(cells.get(name) == value for name, value in key)
        }
        others = [name for name in self._columns(source) if name.casefold() not in own]
        return bool(own) and any(_cells(now, others) == _cells(row, others) for now in source.now)

    def _columns(self, source: _SourceTable) -> list[str]:
        return [name for name in source.rows[0] if name.casefold() in self._text] or list(source.rows[0])

    def unchanged(self) -> list[_SourceTable]:
        return [source for source in self._sources.values() if source.versions == self._versions(source)]

    def note_own_changes(self, unchanged: list[_SourceTable], changes: Sequence[Change]) -> None:
        """Take in a step's own changes. `unchanged` is what `unchanged()` gave before the step."""
        for source in unchanged:
            for path in source.versions.keys() & {path for change in changes for path in change.paths}:
                source.versions[path] = self._volume.version(Path(path))
                source.updated |= {place: new for change in changes for place, _, new in change.cells}

    def _versions(self, source: _SourceTable) -> dict[str, object]:
        return {path: self._volume.version(Path(path)) for path in source.versions}

    def _refresh(self, source: _SourceTable) -> None:
        if source.is_replayed:  # A resume has already asked about the files that the run has only read.
            source.is_replayed = False
            source.versions |= dict.fromkeys(filter(self._overwrites.has_mixed_changes, source.versions), ())
        if (versions := self._versions(source)) == source.versions:
            return
        if not isinstance(rows := read_quietly(self._shared, self._lane, source.execution, source.read), list):
            return  # The next item looks again.
        columns, source.now = self._columns(source), [row for row in rows if isinstance(row, dict)]
        now = {_cells(row, columns) for row in source.now}
        source.changed = [row for row in source.rows if isinstance(row, dict) and _cells(row, columns) not in now]
        then = {_plain(cell) for row in source.rows if isinstance(row, dict) for cell in row.values()}
        source.added = {_plain(cell) for row in source.now for cell in row.values()} - then
        source.versions, source.has_other_changes = versions, True

    @cached_property
    def _text(self) -> str:
        """The workflows as one text. A column that no workflow names, such as one for remarks, may change."""
        documents = [workflow.source.document for workflow in self._config.workflows]
        return json.dumps(documents, ensure_ascii=False, default=str).casefold()


def _outermost_item(execution: Execution) -> Iteration | None:
    items = [place.block.loop for place in execution.lineage() if place.block.kind == "item"]
    return items[-1] if items else None


def _cells(row: Row, columns: Sequence[str]) -> tuple[str, ...]:
    return tuple(display(row.get(name)) for name in columns)


def _plain(cell: Value) -> str:
    return display(cell).strip().casefold()


def _key_of(key: Row) -> _Key:
    return tuple(sorted((name.casefold(), display(value).casefold()) for name, value in key.items()))


def plain_number(cell: Value) -> float | None:
    """The number in a cell, to the cent, even if it is given as text."""
    return round(float(text), 2) if _NUMBER.fullmatch(text := display(cell).strip()) else None


def is_same(one: Value, other: Value) -> bool:
    return is_item(display(one).strip(), display(other).strip())


def row_with(rows: list[Row], key: Row) -> Row | None:
    """The row that has the key, with its columns' names in lower case."""
    names = {name.casefold(): name for name in rows[0]} if rows and isinstance(rows[0], dict) else {}
    wanted = [(names.get(name.casefold(), ""), value) for name, value in key.items()]
    found = (row for row in rows if all(name and is_same(row.get(name), value) for name, value in wanted))
    return next(({name.casefold(): cell for name, cell in row.items()} for row in found), None)


def _overwritten(update: Row, column: str, then: Value, now: Value) -> DataError:
    name = next(name for name in update["values"] if name.casefold() == column)
    row = ", ".join(map(display, update["key"].values()))
    return DataError(
        f"“{name}” of {row} in {Path(update['path']).name} has been changed since it was read, "
        f"from {display(then) or 'empty'} to {display(now) or 'empty'}.",
        cause=f"Writing {display(update['values'][name]) or 'nothing'} would lose that change.",
        fix="Retry the run, which reads the table afresh. If an earlier run did this step, correct the cell by hand.",
    )
