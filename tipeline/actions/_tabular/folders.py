"""The files of a folder as one table."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from tipeline.actions._tabular.collector import without_collector
from tipeline.actions._tabular.columns import DATE_ORDER, DECIMAL_MARK, MARK_NAMES, ORDER_NAMES
from tipeline.actions._tabular.grid import listed
from tipeline.actions._tabular.groups import GROUP
from tipeline.actions._tabular.headings import find_header
from tipeline.actions._tabular.loading import load_grid
from tipeline.actions._tabular.names import find_column, placed
from tipeline.actions._tabular.options import Options
from tipeline.actions._tabular.reading import find_table, read_table
from tipeline.actions._tabular.stacking import stacked
from tipeline.sdk import Context, DataError, Question, Row, StepError, display

_STRAY = "If a file does not belong, such as a report made from the others, move it out or narrow Files."


def read_tables(run: Context, folder: Path, paths: Sequence[Path], options: Options, file_column: str) -> list[Row]:
    """Files with other columns are refused, since a report saved among them would be counted twice."""
    names = [path.relative_to(folder).as_posix() for path in paths]
    tables, headings = _read_all(run, dict(zip(names, paths, strict=True)), options)
    for name, table in zip(names, tables, strict=True):
        if file_column and table and find_column(file_column, table[0]):
            raise DataError(
                f"{name} has a column “{file_column}” already.",
                fix=f"Give another name under Column for the file's name. {_STRAY}",
            )
    rows, lacking = stacked(tables)
    for name, missing in zip(names, lacking, strict=True):
        # A column of titles is the reader's own, and only files with titles have it.
        if missing := [one for one in missing if one.rstrip(" 0123456789") != GROUP or one in headings]:
            other = next(n for n, t, m in zip(names, tables, lacking, strict=True) if t and missing[0] not in m)
            raise DataError(
                f"The files have different columns: {other} has “{missing[0]}”, and {name} does not.",
                cause=f"{name} lacks {listed(missing)}.",
                fix=f"Correct the headings, or list the ones that you need under Columns. {_STRAY}",
            )
    if file_column:
        for row, name in zip(rows, (n for n, table in zip(names, tables, strict=True) for _ in table), strict=True):
            row[file_column] = name
    return rows


class _Postponed(Exception):
    """Another file of the folder may answer the question."""


def _read_all(run: Context, files: Mapping[str, Path], options: Options) -> tuple[list[list[Row]], set[str]]:
    """The tables, and the headings that stand in them.

    A month with no day after the 12th is read as the files with the same headings and delimiter are.
    """
    headings: set[str] = set()
    tables: dict[str, list[Row]] = {}
    shown: dict[Hashable, set[tuple[str, str]]] = defaultdict(set)
    postponed: dict[str, Hashable] = {}

    def ask_later(question: Question) -> str:
        if question.topic in (DECIMAL_MARK, DATE_ORDER):
            raise _Postponed
        return run.ask(question)

    for name, path in files.items():
        with _naming(name), without_collector():
            grid = load_grid(run, path, options)
            header = find_header(grid)
            headings.update(own := () if header is None else tuple(map(display, grid.rows[header])))
            look: Hashable = (grid.delimiter, own)
            try:
                table = find_table(grid, options, ask_later)
            except _Postponed:
                postponed[name] = look
                continue
        run.check()
        tables[name], mark, order = table.rows(), table.conventions.mark, table.conventions.order
        shown[look] |= {(DECIMAL_MARK, MARK_NAMES[mark])} if mark else set()
        shown[look] |= {(DATE_ORDER, ORDER_NAMES[order])} if order else set()
    for name, look in postponed.items():
        counts = Counter(topic for topic, _ in shown[look])
        agreed = {topic: answer for topic, answer in shown[look] if counts[topic] == 1}
        with _naming(name):
            tables[name] = read_table(run, files[name], replace(options, answers={**agreed, **options.answers}))
    return [tables[name] for name in files], headings


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except StepError as error:
        if name not in error.message:
            placed(error, name)
        raise
