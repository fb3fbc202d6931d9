"""The files of a folder as one table."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from tipeline.connectors.file_search import in_name_order, matches
from tipeline.sdk import Context, DataError, Question, Row, StepError, display
from tipeline.tables.columns.column_types import DATE_ORDER, DECIMAL_MARK, MARK_NAMES, ORDER_NAMES
from tipeline.tables.columns.money import CURRENCY_ENDING
from tipeline.tables.columns.typed_units import settle_zeros
from tipeline.tables.common import limits
from tipeline.tables.common.gc_pause import without_collector
from tipeline.tables.common.grid import Grid, listed
from tipeline.tables.common.names import find_column, placed, stacked
from tipeline.tables.common.options import ReadOptions
from tipeline.tables.common.questions import Asker
from tipeline.tables.formats.loader import load_grid
from tipeline.tables.layout.groups import GROUP
from tipeline.tables.layout.headings import find_header
from tipeline.tables.reading.file_conflicts import (
    fits_better_swapped,
    part_currencies,
    part_units,
    settle_columns,
    span_of,
    without_copied_files,
)
from tipeline.tables.reading.left_out import account_of, tell
from tipeline.tables.reading.reader import FoundTable, find_table

_TABLE_FILES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".csv", ".tsv")
_TEXT_FILES = (".txt", ".tab", ".dat")
_BEGINNING = 20_000
_STRAY = "If a file does not belong, such as a report made from the others, move it out or narrow Files."

_ByFile: TypeAlias = dict[str, dict[str, str]]
"""By file and column."""


def read_tables(run: Context, folder: Path, paths: Sequence[Path], options: ReadOptions, file_column: str) -> list[Row]:
    """Files with other columns are refused, since a report saved among them would be counted twice."""
    ask = Asker(Grid(folder.name, []), run.ask, options.answers)
    found, signs, units, headings, accounts = _read_all(run, folder, paths, options)
    if texts := _texts_alike(run, paths, headings, options):
        names = [path.relative_to(folder).as_posix() for path in texts]
        message = f"{folder.name} also has text files with the same headings: {listed(names)}. Do they count?"
        if ask("text files", message, {"read": "Yes: read them too", "leave": "No: leave them out"}, ()) == "read":
            found, signs, units, headings, accounts = _read_all(run, folder, in_name_order([*paths, *texts]), options)
        else:
            accounts.insert(0, f"Left out: {listed(names)}.")
    found = without_copied_files(found, ask)
    part_currencies(found, signs, ask)
    part_units(found, units, ask)
    names, tables = list(found), list(found.values())
    for name, table in zip(names, tables, strict=True):
        if file_column and table and find_column(file_column, table[0]):
            raise DataError(
                f"{name} has a column “{file_column}” already.",
                fix=f"Give another name under Column for the file's name. {_STRAY}",
            )
    rows, lacking = stacked(tables)
    for name, missing in zip(names, lacking, strict=True):
        if missing := [one for one in missing if one in headings or not _is_added(one)]:
            other = next(n for n, t, m in zip(names, tables, lacking, strict=True) if t and missing[0] not in m)
            if missing[0] not in headings and re.fullmatch("Column [A-Z]+", missing[0]):
                raise _without_heading(other, found[other], missing[0])
            raise DataError(
                f"The files have different columns: {other} has “{missing[0]}”, and {name} does not.",
                cause=f"{name} lacks {listed(missing)}.",
                fix=f"Correct the headings, or list the ones that you need under Columns. {_STRAY}",
            )
    homes = [name for name, table in zip(names, tables, strict=True) for _ in table]
    settle_zeros(rows, options.types)
    settle_columns(rows, homes, ask)
    if file_column:
        for row, name in zip(rows, homes, strict=True):
            row[file_column] = name
    tell(run, accounts)
    return rows


def _without_heading(name: str, rows: list[Row], column: str) -> DataError:
    row = next((row for row in rows if row.get(column) is not None), rows[0])
    beside = ", ".join([display(cell) for own, cell in row.items() if own != column and cell is not None][:4])
    return DataError(
        f"{name} has “{display(row.get(column))}” in {column.replace('C', 'c', 1)}, which has no heading, beside the "
        f"row {beside}. The other files have no such column.",
        fix="If it is only a remark, list the headings that you need under Columns. Otherwise correct the file.",
    )


def _is_added(column: str) -> bool:
    """The reader gives a column of titles, currencies or units only to the files that need one."""
    return column.rstrip(" 0123456789") == GROUP or column.endswith((CURRENCY_ENDING, " unit"))


def _texts_alike(run: Context, paths: Sequence[Path], headings: set[str], options: ReadOptions) -> list[Path]:
    """The .txt files with these headings, beside files of which the step reads every table."""
    others = [path for parent in {path.parent for path in paths} for path in run.files.entries(parent)]
    others = [path for path in set(others).difference(paths) if matches(path.name, "*") and run.files.is_file(path)]
    wanted = {heading.strip().casefold() for heading in options.columns or headings} - {""}
    if not wanted or any(path.suffix.lower() in _TABLE_FILES for path in others):
        return []

    def has_headings(path: Path) -> bool:
        if run.files.info(path).size > limits.MAX_FILE_BYTES:
            return False
        try:
            text = run.files.read_decoded(path, None, options.locale).text[:_BEGINNING].casefold()
        except DataError:
            return False  # It is no text.
        return any(wanted <= {cell.strip(' "') for cell in re.split(r"[\t;|,]", line)} for line in text.splitlines())

    return [path for path in in_name_order(others) if path.suffix.lower() in _TEXT_FILES and has_headings(path)]


class _Postponed(Exception):
    """Another file of the folder may answer the question."""


def _read_all(
    run: Context, folder: Path, paths: Sequence[Path], options: ReadOptions
) -> tuple[dict[str, list[Row]], _ByFile, _ByFile, set[str], list[str]]:
    """The tables, their columns' currencies and units, their headings, and what each has left out.

    A month with no day after the 12th is read as the files with the same headings and delimiter are, unless its dates
    are then unlike theirs.
    """
    files = {path.relative_to(folder).as_posix(): path for path in paths}
    headings: set[str] = set()
    accounts: list[str] = []
    tables: dict[str, list[Row]] = {}
    shown: dict[Hashable, set[tuple[str, str]]] = defaultdict(set)
    postponed: dict[str, Hashable] = {}
    signs: _ByFile = {}
    units: _ByFile = {}
    spans: list[tuple[int, int]] = []

    def keep(name: str, table: FoundTable) -> None:
        run.check()
        table.note_currencies(run)
        tables[name], signs[name], units[name] = table.rows(), table.currencies, table.units
        accounts.append(account_of(table.grid))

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
        keep(name, table)
        spans += span_of(tables[name])
        mark, order = table.conventions.mark, table.conventions.order
        shown[look] |= {(DECIMAL_MARK, MARK_NAMES[mark])} if mark else set()
        shown[look] |= {(DATE_ORDER, ORDER_NAMES[order])} if order else set()
    for name, look in postponed.items():
        counts = Counter(topic for topic, _ in shown[look])
        agreed = {topic: answer for topic, answer in shown[look] if counts[topic] == 1}
        with _naming(name), without_collector():
            table = _read_like(run, files[name], options, agreed)
            if (usual := agreed.pop(DATE_ORDER, None)) and fits_better_swapped(table.rows(), spans):
                table = _read_like(run, files[name], options, agreed | _own_order(run, table, usual, options))
        keep(name, table)
    return {name: tables[name] for name in files}, signs, units, headings, accounts


def _read_like(run: Context, path: Path, options: ReadOptions, agreed: Mapping[str, str]) -> FoundTable:
    options = replace(options, answers={**agreed, **options.answers})
    return find_table(load_grid(run, path, options), options, run.ask)


def _own_order(run: Context, table: FoundTable, usual: str, options: ReadOptions) -> dict[str, str]:
    """The answer holds for this file only."""
    name, ask = table.grid.name, Asker(table.grid, run.ask, options.answers)
    if table.conventions.order or ask.knows(DATE_ORDER):
        return {DATE_ORDER: usual}
    message = f"The other files have their dates {usual}, but those of {name} are much more like them the other way."
    choices = {ORDER_NAMES["dmy"]: "It has the day first", ORDER_NAMES["mdy"]: "It has the month first"}
    return {DATE_ORDER: ask(f"{DATE_ORDER} of “{name}”", message, choices, table.layout.body)}


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except StepError as error:
        if name not in error.message:
            placed(error, name)
        raise
