"""Rows that one step appends together. A retry that has more of them, and cannot take back the first, adds the rest."""

import hashlib
from collections import Counter

from tipeline.engine.basics.frames import Execution
from tipeline.engine.host import JournalEntry
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.shared import SharedState
from tipeline.sdk import Row, Value
from tipeline.workflow.serialization import pack


class AppendedRows:
    def __init__(self, shared: SharedState, lane: Lane, execution: Execution, rows: list[Value]) -> None:
        self._shared = shared
        self._entries = lane.entries
        self._execution = execution
        self._rows = rows
        self._staying: list[int] | None = None

    def marks(self) -> list[int]:
        return [int.from_bytes(hashlib.blake2b(pack(row), digest_size=6).digest()) for row in self._rows]

    def keep(self, earlier: Row) -> bool:
        """Leave the earlier run's rows in the file, if all those rows are among the present rows."""
        then: list[int] | None = earlier.get("rows added")
        if then is None or Counter(then) - Counter(self.marks()) or self._execution.is_there() is None:
            return False
        self._staying = then
        self._entries.write(self._entry(), {"marks": then})
        return True

    def missing(self) -> list[Value]:
        journal = self._shared.host.journal
        if self._staying is None and journal.inherited:
            entry = journal.own.get(address := self._entry().address) or journal.inherited.get(address)
            self._staying = journal.data(entry)["marks"] if entry else []
        if not self._staying:
            return self._rows
        staying, rows = Counter(self._staying), []
        for row, mark in zip(self._rows, self.marks(), strict=True):
            staying[mark] -= 1
            rows += [row] * (staying[mark] < 0)
        return rows

    def _entry(self) -> JournalEntry:
        return self._entries.lasting_entry(f"rows staying {self._execution.place}")
