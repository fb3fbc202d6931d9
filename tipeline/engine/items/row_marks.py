"""How a loop without `once` has noted an item as done, so that a later run can tell when that mark is gone."""

from tipeline.engine.basics.frames import Execution
from tipeline.engine.basics.remembered import Fields, short_digest
from tipeline.engine.state.open_item import OpenItem
from tipeline.engine.state.shared import SharedState
from tipeline.sdk import Row, Value, display
from tipeline.sdk.same_text import text_key
from tipeline.workflow.model import Step, descend

_NOT_ENTERED = "not entered"


class RowMarks:
    def __init__(self, shared: SharedState, loop: Step) -> None:
        self._tables = shared.first_tables
        self._digest = shared.host.journal.digest
        self._shared = shared
        self._loop = loop
        self._awaiting: dict[bytes, tuple[dict[str, str], str]] = {}
        """By key, the row and the label of each done item that has acted and has no mark yet."""

    def left_by(self, value: Value, label: str, progress: OpenItem) -> tuple[Fields, bool]:
        """The `unmarked` and `has_acted` of a done item's `ItemMarks`."""
        row, updates = _folded(value), progress.updates()
        for update in updates:
            if "columns" in update and row.keys() >= set(update["columns"]):  # The mark is in a new column.
                row = dict.fromkeys(_folded(update["values"]), "") | row
        written = _folded({name: cell for update in updates for name, cell in update["values"].items()})
        unmarked = _changed(row, written)
        updated_rows = {(update["path"], display(update["key"])) for update in updates}
        has_acted = progress.has_sent() or len(updated_rows) > bool(unmarked)
        if unmarked:
            adds_rows = any(step.action_name == "spreadsheet.appendRow" for step in descend(self._loop.body))
            return self._digests(unmarked), has_acted or bool(progress.added) or adds_rows
        for path, rows in reversed(progress.added.items()) if has_acted or len(progress.added) > 1 else ():
            if entry := self._entry(row, label, path, {cell for added in rows for cell in _folded(added).values()}):
                return entry, True
        return {}, has_acted or bool(progress.added)

    def await_mark(self, key: bytes, value: Value, label: str) -> None:
        """Keep a done item in mind, since a step after the loop may mark it."""
        self._awaiting[key] = (_folded(value), label)
        self._shared.table_watchers[self] = self._note_write

    def _note_write(self, execution: Execution, path: str) -> None:
        given = execution.arguments
        if path not in self._tables.paths or not self._awaiting:
            return
        if execution.update:
            key, values = _folded(given["key"]).items(), _folded(given["values"])
            marked = {item: row for item, (row, _) in self._awaiting.items() if key <= row.items()}
            found = {item: self._digests(_changed(row, values)) for item, row in marked.items()}
        elif given.get("mode") == "append":
            entered = {cell for added in given["rows"] for cell in _folded(added).values()}
            found = {item: self._entry(row, label, path, entered) for item, (row, label) in self._awaiting.items()}
        else:
            then, now = _RowSet(self._tables.rows(path, str(given.get("sheet", "")).casefold())), _RowSet(given["rows"])
            found = {
                item: self._digests(row)
                for item, (row, _) in self._awaiting.items()
                if then.has(row) and not now.has(row)
            }
        for item, unmarked in found.items():
            if unmarked:
                del self._awaiting[item]
                self._shared.host.memory.finish(item, None, unmarked, has_acted=True)

    def _entry(self, row: Row, label: str, path: str, entered: set[str]) -> Fields:
        """The cell that stands for the item's entry in a register, if the item is new to it."""
        for name, cell in sorted(row.items(), key=lambda pair: pair[1] != text_key(label)):
            if cell and cell in entered and self._tables.lacks(path, cell):
                return self._digests({f"{name} in {path}": _NOT_ENTERED})
        return {}

    def missing(self, value: Value, unmarked: Fields) -> int:
        """How many of an item's marks are gone, so that the cell or the register is as it was before."""
        row = _folded(value)
        registers = (f"{name} in {path}" for path in self._tables.paths for name, cell in row.items()
                     if self._tables.lacks(path, cell))  # fmt: skip
        now = self._digests(row | dict.fromkeys(registers, _NOT_ENTERED))
        return sum(now.get(name, self._short("")) == cell for name, cell in unmarked.items())

    def _digests(self, cells: Row) -> Fields:
        return {self._short(name): self._short(cell) for name, cell in cells.items()}

    def _short(self, text: str) -> str:
        return short_digest(self._digest, text)


class _RowSet:
    def __init__(self, rows: list[Row]) -> None:
        folded = list(map(_folded, rows))
        self._columns = list({name: None for row in folded for name in row})
        self._rows = set(map(self._cells, folded))

    def has(self, row: dict[str, str]) -> bool:
        return self._cells(row) in self._rows

    def _cells(self, row: dict[str, str]) -> tuple[str, ...]:
        return tuple(row.get(name, "") for name in self._columns)


def _changed(row: dict[str, str], written: dict[str, str]) -> dict[str, str]:
    return {name: cell for name, cell in row.items() if written.get(name, cell) != cell}


def _folded(value: Value) -> dict[str, str]:
    cells = value if isinstance(value, dict) else {"": value}
    return {name.strip().casefold(): text_key(display(cell)) for name, cell in cells.items()}
