"""The tables that a loop's items come from, so that no item is done with a row that has been corrected meanwhile."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tipeline.engine.context import Work, look
from tipeline.engine.files.changes import Change
from tipeline.engine.files.step_files import LISTING
from tipeline.engine.trace import Execution, Pass, Site
from tipeline.sdk import DataError, Row, display

if TYPE_CHECKING:
    from tipeline.engine.run import Run


@dataclass(eq=False)
class _Source:
    execution: Execution
    read: Work
    rows: list[Row]
    versions: dict[str, object]
    """Of its files, when they were last known to hold no change by someone else."""
    changed: list[Row] = field(default_factory=list)
    """Those of its rows that the files no longer have."""


class Sources:
    def __init__(self, run: "Run") -> None:
        self._run = run
        self._sources: dict[Site, _Source] = {}
        self._checked: Pass | None = None

    def note(self, execution: Execution, read: Work, outcome: Row) -> None:
        rows, volume = outcome.get("result"), self._run.volume
        paths = [path for path, digest in outcome.get("inputs", {}).items() if not digest.startswith(LISTING)]
        is_table = isinstance(rows, list) and rows and isinstance(rows[0], dict)
        if is_table and paths and not (_outermost_item(execution) or self._run.setting.preview):
            assert isinstance(rows, list)
            versions: dict[str, object] = {path: volume.version(Path(path)) for path in paths}
            self._sources[execution.site] = _Source(execution, read, rows, versions)

    def check(self, execution: Execution) -> None:
        """Before a step changes a file or sends. An item is looked at once, since its own steps may mark its row."""
        item = _outermost_item(execution) if self._sources else None
        if item is None or item is self._checked or item.trusted or not isinstance(item.value, dict):
            return
        for source in self._sources.values():
            if _shares_columns(source.rows[0], item.value):
                self._refresh(source)
                if any(_is_row_of(row, item.value) for row in source.changed):
                    names = ", ".join(Path(path).name for path in source.versions)
                    raise DataError(
                        f"The row of {item.label} has been changed or removed since this run read {names}.",
                        cause="The item would have been done with the old values.",
                        fix="Retry the run, which reads the rows afresh.",
                    )
        self._checked = item

    def unchanged(self) -> list[_Source]:
        return [source for source in self._sources.values() if source.versions == self._versions(source)]

    def note_own_changes(self, unchanged: list[_Source], changes: Sequence[Change]) -> None:
        """`unchanged` is from before the step that made them."""
        for source in unchanged:
            for path in source.versions.keys() & {path for change in changes for path in change.paths}:
                source.versions[path] = self._run.volume.version(Path(path))

    def _versions(self, source: _Source) -> dict[str, object]:
        return {path: self._run.volume.version(Path(path)) for path in source.versions}

    def _refresh(self, source: _Source) -> None:
        if (versions := self._versions(source)) == source.versions:
            return
        if not isinstance(rows := look(self._run, source.execution, source.read), list):
            return  # The next item looks again.
        columns = [name for name in source.rows[0] if name.casefold() in self._text] or list(source.rows[0])
        now = {_cells(row, columns) for row in rows if isinstance(row, dict)}
        source.changed = [row for row in source.rows if isinstance(row, dict) and _cells(row, columns) not in now]
        source.versions = versions

    @cached_property
    def _text(self) -> str:
        """A column that no workflow names, such as one for remarks, may change."""
        documents = [workflow.source.document for workflow in self._run.setting.workflows]
        return json.dumps(documents, ensure_ascii=False, default=str).casefold()


def _outermost_item(execution: Execution) -> Pass | None:
    items = [place.block.loop for place in execution.lineage() if place.block.kind == "item"]
    return items[-1] if items else None


def _cells(row: Row, columns: Sequence[str]) -> tuple[str, ...]:
    return tuple(display(row.get(name)) for name in columns)


def _shares_columns(row: Row, item: Row) -> bool:
    """Steps between the reading and the loop may have added columns, or left some out."""
    return bool(item) and (row.keys() <= item.keys() or item.keys() <= row.keys())


def _is_row_of(row: Row, item: Row) -> bool:
    return all(row[name] == item[name] for name in row.keys() & item.keys())
