"""What a run has written to files that it had read, so that it does not go on from the old content unasked."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Literal, TypeAlias
from weakref import WeakKeyDictionary

from tipeline.engine.basics.derivation import Derivation, Read, Use
from tipeline.engine.basics.frames import Execution
from tipeline.engine.state.lane import Lane
from tipeline.sdk import Choice, Question, Row, Value, display
from tipeline.workflow.numbering import WRITERS

_COUNTS_ROWS = re.compile(r"\b(size|count|length)\b")
_Cells: TypeAlias = dict[str, str]
"""A row as texts, by its columns' names in lower case."""


@dataclass
class _Write:
    """Holds neither its execution nor a read, which would keep each item's copy of a table in memory."""

    tick: int
    step: str
    label: str | None
    labels: str
    kind: Literal["update", "append", "replace"]
    path: str
    sheet: str
    content: Value
    """The rows, the text or, for an update, the new values."""
    key: _Cells
    counted_on: list[str] = field(default_factory=list)
    """The columns of an appended row that were worked out from the table as a whole."""

    @property
    def rows(self) -> list[Row]:
        rows = self.content if isinstance(self.content, list) else [self.content]
        return [row for row in rows if isinstance(row, dict)]

    def follows(self, read: Read) -> bool:
        is_same_sheet = self.sheet == read.sheet or not (self.sheet and read.sheet)
        return self.path == read.path and is_same_sheet and self.tick > read.tick


class OwnWrites:
    def __init__(self, lane: Lane) -> None:
        self._lane = lane
        self._derivations = lane.derivations
        self._questions = lane.questions
        self._read_paths: set[str] = set()
        self._writes: dict[object, list[_Write]] = defaultdict(list)
        """Oldest first: by file and, for updates, also by file and row."""
        self._counted: WeakKeyDictionary[Read, list[_Write]] = WeakKeyDictionary()
        """The appended rows that have counted on from each read."""

    def note_read(self, path: str) -> None:
        self._read_paths.add(path)

    def note(self, execution: Execution, arguments: Row) -> None:
        if execution.skipped or not (write := self._write_of(execution, arguments)):
            return
        if write.kind == "replace" and not self._lane.checkpoints:
            self._writes[write.path] = [one for one in self._writes[write.path] if one.sheet != write.sheet]
        self._writes[write.path].append(write)
        if write.kind == "update":
            self._writes[write.path, _frozen(write.key)].append(write)
        elif write.kind == "append":
            for column, use, _ in self._counted_on(execution, write):
                write.counted_on.append(column)
                self._counted.setdefault(use.read, []).append(write)
        if write.kind != "append":
            written = write.content.values() if write.kind == "update" else [write.content]
            self._derivations.renew(execution, list(written), write.path)

    def rollback(self, tick: int) -> None:
        for writes in (*self._writes.values(), *self._counted.values()):
            while writes and writes[-1].tick >= tick:
                writes.pop()

    def confirm(self, execution: Execution, arguments: Row) -> None:
        """Ask before a step writes or sends what it has worked out from content that the run has changed since."""
        if not self._writes:
            return
        if (write := self._write_of(execution, arguments)) is None:
            found = self._numbers_passed_on(execution)
        else:
            checks = {"update": self._lost_cells, "append": self._repeated, "replace": self._lost_work}
            found = checks[write.kind](execution, write)
        for read, earlier, harm in found:
            label = earlier.label
            message = (
                f"“{earlier.step}” has changed {Path(earlier.path).name}"
                f"{f' for {label}' if label else ''} since “{read.step}” read it, and this step still goes by what was "
                f"read then. {harm} To avoid that, add a step that reads the file again, and retry the run."
            )
            self._questions.choose(execution, Question("own change", message, [Choice("go", "Go on all the same")]))
            return

    def _lost_cells(self, execution: Execution, write: _Write) -> Iterator[tuple[Read, _Write, str]]:
        """An update whose new value comes from the cell's old value, as a balance does."""
        updates = self._writes.get((write.path, _frozen(write.key)), [])
        for column, value in write.content.items():
            derivation, name = self._derivations.of(execution, "values", column), column.casefold()
            for use in () if derivation.is_tally else derivation.uses.values():
                since = _since(updates, use.read) if write.follows(use.read) and use.names(column) else iter(())
                if (earlier := next((one for one in since if name in _cells(one.content)), None)) is None:
                    continue
                now = _cells(earlier.content)[name]
                then = _by_key(use.read.result, write.key).get(_frozen(write.key), {}).get(name)
                if now != then and not (now == _text(value) and _is_same_item(earlier, execution)):
                    row = ", ".join(write.key.values())
                    yield (
                        use.read,
                        earlier,
                        f"“{column}” of {row} is now {now or 'empty'}, and would be {_text(value)}.",
                    )

    def _counted_on(self, execution: Execution, write: _Write) -> Iterator[tuple[str, Use, Derivation]]:
        """The columns of a new row that come from the last row or the number of rows, as a running number does."""
        for column in write.rows[0] if write.rows else ():
            derivation = self._derivations.of(execution, "rows", column)
            for use in derivation.uses.values():
                is_counted = write.follows(use.read) and _counts_on(derivation, use, column)
                if is_counted and _text(write.rows[0][column]) not in _column(use.read, column):  # Else it is a copy.
                    yield column, use, derivation

    def _repeated(self, execution: Execution, write: _Write) -> Iterator[tuple[Read, _Write, str]]:
        for column, use, derivation in self._counted_on(execution, write) if write.path in self._writes else ():
            since = _since(self._writes[write.path], use.read)
            earlier = next((one for one in since if one.kind == "append" and one.rows and column in one.rows[-1]), None)
            if earlier is None or (then := _text(earlier.rows[-1][column])) in _column(use.read, column):
                continue
            value = _text(write.rows[0][column])
            if value != then or not _may_share(earlier, execution, derivation, use.read, column):
                yield use.read, earlier, f"“{column}” would be {value}, which leaves out the new row with {then}."

    def _numbers_passed_on(self, execution: Execution) -> Iterator[tuple[Read, _Write, str]]:
        """A number is often sent before its row is added."""
        derivation = self._derivations.of(execution)
        for use in derivation.uses.values():
            for earlier in self._counted.get(use.read, [])[-1:]:
                for column in earlier.counted_on:
                    is_again = _counts_on(derivation, use, column) and _is_in_later_item(earlier, execution)
                    if is_again and not _may_share(earlier, execution, derivation, use.read, column):
                        yield use.read, earlier, f"Two items may get the same “{column}”."

    def _lost_work(self, execution: Execution, write: _Write) -> Iterator[tuple[Read, _Write, str]]:
        derivation = self._derivations.of(execution)
        for use in derivation.uses.values():
            since = _since(self._writes.get(write.path, []), use.read) if write.follows(use.read) else ()
            if earlier := next(_missing(write, since, use.read, is_tally=derivation.is_tally), None):
                yield use.read, earlier, "That change would be lost."

    def _write_of(self, execution: Execution, arguments: Row) -> _Write | None:
        step = execution.site.step
        if step.action_name not in WRITERS or not self._read_paths:
            return None
        if (path := str((arguments.get("path") or arguments["src"]).resolve())) not in self._read_paths:
            return None
        sheet = arguments.get("sheet", "").casefold()
        origin = (execution.tick, step.name, execution.block.label, execution.block.labels)
        if step.action.updates_row:
            return _Write(*origin, "update", path, sheet, arguments["values"], _cells(arguments["key"]))
        appends = step.action_name == "file.append" or arguments.get("mode") == "append"
        content = arguments.get("rows", arguments.get("data"))
        return _Write(*origin, "append" if appends else "replace", path, sheet, content, {})


def _since(writes: list[_Write], read: Read) -> Iterator[_Write]:
    """Newest first."""
    return (one for one in takewhile(lambda one: one.tick > read.tick, reversed(writes)) if one.follows(read))


def _missing(write: _Write, since: Iterable[_Write], read: Read, *, is_tally: bool) -> Iterator[_Write]:
    """The earlier writes whose work is not in the content that replaces the file."""
    indexes: dict[tuple[int, frozenset[str]], dict[object, _Cells]] = {}

    def find(rows: Value, key: _Cells) -> _Cells | None:
        if (index := (id(rows), frozenset(key))) not in indexes:
            indexes[index] = _by_key(rows, key)
        return indexes[index].get(_frozen(key))

    settled = set[object]()
    for earlier in since:
        if write.sheet and write.sheet not in (read.sheet, earlier.sheet):
            continue  # The rows go to another sheet.
        if not (isinstance(write.content, list) and isinstance(earlier.content, list | dict)):
            is_lost = not isinstance(earlier.content, str) or _text(earlier.content) not in _text(write.content)
            is_lost = (is_lost or _text(earlier.content) == _text(write.content)) and not is_tally
        elif earlier.kind == "update":
            now, then = find(write.content, earlier.key), find(read.result, earlier.key) or {}
            cells = {(_frozen(earlier.key), name): cell for name, cell in _cells(earlier.rows[0]).items()}
            is_lost = now is not None and any(
                cell != now.get(place[1], "") == then.get(place[1], "")
                for place, cell in cells.items()
                if place not in settled
            )
            settled.update(cells)
        else:
            rows = map(_cells, earlier.rows)
            if earlier.kind == "append":
                is_lost = any(not (find(write.content, row) or find(read.result, row)) for row in rows)
            else:
                is_lost = not is_tally and _is_undone(earlier, write, read)
        if is_lost:
            yield earlier
        if earlier.kind == "replace":
            return


def _is_undone(earlier: _Write, write: _Write, read: Read) -> bool:
    """Whether rows that an earlier write has added or changed would go, or rows that it has removed would come back."""
    tables = (earlier.rows, write.rows, read.result if isinstance(read.result, list) else [])
    between, now, then = ({_frozen(_cells(row)) for row in rows if isinstance(row, dict)} for rows in tables)
    return bool(between - then - now or (then - between) & now)


def _counts_on(derivation: Derivation, use: Use, column: str) -> bool:
    counts_rows = any(map(_COUNTS_ROWS.search, use.texts))
    adds = any("plus" in text or "+" in text for text in use.texts)
    return use.is_summary and not derivation.is_tally and (use.names(column) or (counts_rows and adds))


def _may_share(earlier: _Write, execution: Execution, derivation: Derivation, read: Read, column: str) -> bool:
    """Whether two rows are meant to have one number, as the lines of an invoice or the items of a batch are."""
    if _is_same_item(earlier, execution):
        return True
    cells = _column(read, column)
    is_held = derivation.tick < earlier.tick
    return is_held and (len(set(cells)) < len(cells) or _is_read_in_pass(execution, read))


def _is_read_in_pass(execution: Execution, read: Read) -> bool:
    passes = (place for place in execution.lineage() if place.block.kind in ("item", "pass"))
    return any(place.block.tick < read.tick for place in passes)


def _is_same_item(earlier: _Write, execution: Execution) -> bool:
    return bool(execution.block.labels) and earlier.labels == execution.block.labels


def _is_in_later_item(earlier: _Write, execution: Execution) -> bool:
    passes = (place.block for place in execution.lineage() if place.block.kind in ("item", "pass"))
    return any(block.owner and block.owner.tick < earlier.tick < block.tick for block in passes)


def _text(value: Value) -> str:
    return display(value).strip()


def _cells(row: Row) -> _Cells:
    return {name.casefold(): _text(cell) for name, cell in row.items()}


def _frozen(cells: _Cells) -> frozenset[tuple[str, str]]:
    return frozenset((name, cell.casefold()) for name, cell in cells.items())


def _by_key(rows: Value, names: Iterable[str]) -> dict[object, _Cells]:
    table = [_cells(row) for row in rows if isinstance(row, dict)] if isinstance(rows, list) else []
    return {_frozen({name: row.get(name, "") for name in names}): row for row in table}


def _column(read: Read, column: str) -> list[str]:
    rows = [row for row in read.result if isinstance(row, dict)] if isinstance(read.result, list) else []
    name = next((name for name in rows[0] if name.casefold() == column.casefold()), None) if rows else None
    return [_text(row.get(name)) for row in rows] if name else []
