"""The cells that an earlier run has set for a half-done item. Others may have built on them since, as on a balance."""

from itertools import dropwhile
from pathlib import Path

from tipeline.engine.basics.frames import Execution
from tipeline.engine.effects.context import rows_in_file
from tipeline.engine.effects.source_tables import SourceTables, is_same, plain_number, row_with
from tipeline.engine.host import JournalEntry
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.questions import TAKEN_OUT
from tipeline.engine.state.shared import SharedState
from tipeline.sdk import Choice, DataError, Question, Row, display


class UpdatedCells:
    def __init__(self, shared: SharedState, lane: Lane, sources: SourceTables) -> None:
        self._shared = shared
        self._lane = lane
        self._sources = sources

    def is_wanted_again(self, execution: Execution, entry: JournalEntry, earlier: Row, run: str) -> bool:
        """Whether to repeat an update that `run`, or a retry of it, has made. Asks if its work may be gone."""
        assert execution.update
        update, questions = execution.update, self._lane.questions
        is_there = execution.is_there()
        row = row_with(rows_in_file(self._shared, self._lane, execution) or [], update["key"])
        if row is None:
            return is_there is False and questions.ask_changed(execution, entry, TAKEN_OUT)
        own = [tuple(cell) for cell in earlier.get("updated", {}).get("cells", ())]
        other = {
            name: cell
            for name, value in update["values"].items()
            if plain_number(value) is not None or (is_there is False and any(map(str.isalpha, display(value))))
            if not is_same(cell := row.get(name.casefold()), value)
            and self._sources.cell_digest(cell) not in self._built_on(execution, name, own, run)
        }
        if not other:
            return False
        before, digest = {place: old for place, old, _ in own}, self._sources.cell_digest
        if all(before.get(self._sources.place_digest(execution, name)) == digest(other[name]) for name in other):
            return questions.ask_changed(execution, entry, TAKEN_OUT)
        values = ", ".join(f"“{name}” to {display(update['values'][name])}" for name in other)
        reason = (
            f"was done by an earlier run, which set {values}. Someone has changed that in {Path(update['path']).name} "
            "since, or has saved an older copy"
        )
        try:
            self._sources.check_update(execution, update)
        except DataError:  # The step's values rest on the old cell, so it cannot be done again.
            message = (
                f"“{execution.site.step.name}” for {execution.block.label} {reason}. If the file now lacks this "
                "item's change, make that by hand before you go on."
            )
            questions.choose(
                execution, Question("updated since", message, [Choice("go", "Go on with the file as it is")])
            )
            return False
        return questions.ask_changed(execution, entry, f"{reason}. Doing it again writes over that")

    def _built_on(self, execution: Execution, name: str, own: list[tuple[str, ...]], run: str) -> set[str]:
        """The digests of the value that was set, and of the values that later updates have made of it."""
        assert execution.update
        place = self._sources.place_digest(execution, name)
        values = {self._sources.cell_digest(execution.update["values"][name])}
        changes = self._shared.host.memory.updated_cells(run, execution.update["path"])
        cells = (cell for change in changes for cell in change.cells if cell[0] == place)
        for _, old, new in dropwhile(lambda cell: tuple(cell) not in own, cells):
            if old in values:
                values.add(new)
        return values
