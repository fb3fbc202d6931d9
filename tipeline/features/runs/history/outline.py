"""A run as an outline that unfolds, of which only the lines on screen are read.

A loop can have a million passes, so they are held as a list of ids and a string of status letters, split by a
regular expression. The work in Python grows with the failures and with what is unfolded, not with the run.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, Literal, NamedTuple

import msgspec

from tipeline.db.models.runs import RunRecord
from tipeline.db.paging import Page, Schema
from tipeline.db.plain_sql import rows_of
from tipeline.features.runs.history.step_pages import ABOVE, MARK, StepLine, action_lines, block_lines

_SHORTEST_FOLD = 2
_TROUBLED = """
    WITH RECURSIVE troubled(id) AS (
        SELECT a.block_id FROM failures f JOIN pipeline_action a ON a.id = f.step_result_id WHERE f.execution_id = ?
        UNION SELECT parent_block_id FROM pipeline_block JOIN troubled USING (id) WHERE parent_block_id IS NOT NULL)
    SELECT id, action_id FROM troubled JOIN pipeline_block USING (id)"""
_CHILDREN = f"""
    SELECT json_group_array(id), group_concat({MARK}, ''), min(kind IN ('item', 'pass'))
    FROM (SELECT id, status, kind FROM pipeline_block WHERE parent_block_id = ? AND action_id = ? ORDER BY id)"""
_STEPS = """
    SELECT id, EXISTS (SELECT 1 FROM pipeline_block WHERE parent_block_id = a.block_id AND action_id = a.id)
    FROM pipeline_action a WHERE block_id = ? ORDER BY id"""


class OutlineView(Schema):
    """Which parts of the outline are expanded. Top-level steps are expanded unless the user collapsed them."""

    fold: bool = True
    """Show consecutive successful or skipped items as one line."""
    opened: dict[str, bool] = {}
    """The lines that were opened or closed, by their keys."""
    reveal: int | None = None
    """The id of a step execution to show. The blocks around that step are expanded."""


class _Stretch(NamedTuple):
    """Consecutive outline lines: one line for each id or, for a fold, one line for all the ids."""

    kind: Literal["step", "block", "fold"]
    ids: Sequence[int]
    depth: int
    open: bool | None
    """None if the line has nothing to expand."""


class RunOutline:
    """The outline of one run in one view. Use it inside `store.reading()`."""

    def __init__(self, run: RunRecord, view: OutlineView) -> None:
        self._view = view
        self._paused = run.status == "paused"
        self._troubled = _blocks_and_steps(rows_of(_TROUBLED, run.identifier))
        self._revealed = _blocks_and_steps(rows_of(ABOVE, view.reveal))
        self._open_blocks = {int(key[1:]) for key, is_open in view.opened.items() if key[0] == "b" and is_open}
        self._open_blocks |= {block for block in self._revealed[0] if view.opened.get(f"b{block}", True)}
        sections = "pipeline_id = ? AND kind IN ('steps', 'on_error', 'finally') AND +parent_block_id IS NULL"
        self._stretches = list(self._sections(sections, (run.id,), 0))
        self._ends = list(accumulate(1 if stretch.kind == "fold" else len(stretch.ids) for stretch in self._stretches))

    def page(self, offset: int, limit: int) -> Page[StepLine]:
        total = self._ends[-1] if self._ends else 0
        wanted = []
        for number in range(offset, min(offset + limit, total)):
            place = bisect_right(self._ends, number)
            stretch = self._stretches[place]
            wanted.append((stretch, stretch.ids[0 if stretch.kind == "fold" else number - self._ends[place]]))
        steps = action_lines([id for stretch, id in wanted if stretch.kind == "step"])
        fold_ends = [stretch.ids[-1] for stretch, _ in wanted if stretch.kind == "fold"]
        blocks = block_lines([id for stretch, id in wanted if stretch.kind != "step"] + fold_ends)
        lines = []
        for stretch, id in wanted:
            line = steps[id] if stretch.kind == "step" else blocks[id]
            if stretch.kind == "fold":
                line = _fold(line, blocks[stretch.ids[-1]], stretch.ids)
            troubled = line.status == "done" and id in self._troubled[stretch.kind == "step"]
            status = "troubled" if troubled else "paused" if self._paused and line.status == "running" else line.status
            lines.append(msgspec.structs.replace(line, depth=stretch.depth, open=stretch.open, status=status))
        return Page(lines, total, offset)

    def position(self) -> int | None:
        """Returns the line number of the step to reveal."""
        stretches = zip(self._stretches, self._ends, strict=True)
        return next((end - 1 for s, end in stretches if s.kind == "step" and s.ids[0] == self._view.reveal), None)

    def _sections(self, where: str, parameters: tuple[int, ...], depth: int) -> Iterator[_Stretch]:
        """Yields the lines of blocks that are not loop passes. The main steps and branches get no heading line."""
        for block, kind in rows_of(f"SELECT id, kind FROM pipeline_block WHERE {where} ORDER BY id", *parameters):
            if kind in ("steps", "branch"):
                yield from self._steps(block, depth)
            else:
                yield from self._block(block, depth, self._view.opened.get(f"b{block}", True))

    def _block(self, block: int, depth: int, is_open: bool) -> Iterator[_Stretch]:
        yield _Stretch("block", [block], depth, is_open)
        if is_open:
            yield from self._steps(block, depth + 1)

    def _steps(self, block: int, depth: int) -> Iterator[_Stretch]:
        for step, has_blocks in rows_of(_STEPS, block):
            is_open = self._view.opened.get(f"a{step}", depth == 0 or step in self._revealed[1]) if has_blocks else None
            yield _Stretch("step", [step], depth, is_open)
            if is_open:
                ((ids, marks, is_loop),) = rows_of(_CHILDREN, block, step)
                if is_loop:
                    yield from self._passes(msgspec.json.decode(ids), marks, depth + 1)
                else:
                    yield from self._sections("parent_block_id = ? AND action_id = ?", (block, step), depth + 1)

    def _passes(self, ids: list[int], marks: str, depth: int) -> Iterator[_Stretch]:
        """Yields the lines of a loop's passes. A pass with a failure, or with the step to reveal, is never folded."""
        apart = bytearray(marks, "ascii")
        for place in _places(ids, self._troubled[0] | self._revealed[0]):
            apart[place] = ord("x")
        open_places = _places(ids, self._open_blocks)

        def listed(start: int, end: int, depth: int) -> Iterator[_Stretch]:
            for place in open_places[bisect_right(open_places, start - 1) : bisect_right(open_places, end - 1)]:
                yield _Stretch("block", ids[start:place], depth, False)
                yield from self._block(ids[place], depth, True)
                start = place + 1
            yield _Stretch("block", ids[start:end], depth, False)

        reached = 0
        for well in re.finditer(rb"d{%d,}|s{%d,}" % ((_SHORTEST_FOLD,) * 2), apart if self._view.fold else b""):
            start, end = well.span()
            yield from listed(reached, start, depth)
            is_open = self._view.opened.get(f"f{ids[start]}", False)
            yield _Stretch("fold", ids[start:end], depth, is_open)
            if is_open:
                yield from listed(start, end, depth + 1)
            reached = end
        yield from listed(reached, len(ids), depth)


def _blocks_and_steps(rows: list[Any]) -> tuple[set[int], set[int]]:
    return {row[0] for row in rows}, {row[1] for row in rows}


def _places(ids: list[int], wanted: set[int]) -> list[int]:
    """Returns the positions of the `wanted` ids in the sorted list `ids`."""
    return sorted(place for id in wanted if ids[place := bisect_right(ids, id) - 1] == id)


def _fold(first: StepLine, last: StepLine, ids: Sequence[int]) -> StepLine:
    seconds = (last.started_at - first.started_at).total_seconds() + (last.seconds or 0)
    changes = {"last_name": last.name, "last_index": last.index, "size": len(ids), "seconds": seconds}
    return msgspec.structs.replace(first, key=f"f{ids[0]}", **changes)
