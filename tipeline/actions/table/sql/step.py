"""Running a query."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING, Annotated, Literal

from tipeline.actions.table.fields import Answers, key_answers_help
from tipeline.actions.table.leading_zeros import LeadingZeros, zeros_help
from tipeline.actions.table.sql.functions import Functions
from tipeline.actions.table.sql.spelling import strictly_quoted
from tipeline.actions.table.sql.tables import Tables
from tipeline.sdk import Context, DataError, Effect, Field, Row, Sql, Table, Value, action, choices_hint
from tipeline.tables.common.limits import MAX_CELLS
from tipeline.tables.common.names import columns_of
from tipeline.tables.common.similar_keys import SimilarKeys

if TYPE_CHECKING:
    import sqlite3

    from sqlglot import exp

_MOST_TEXT_BYTES = 10_000_000
_MOST_ROWS = MAX_CELLS // 10
_CELLS_BEFORE_COUNTING = 2_000_000


# READS, since SQL can ask for the time and for random numbers.
@action(Effect.READS, title="Query tables with SQL", sentence="Query tables with {sql}", result="rows",
        keywords="select sqlite join where group")  # fmt: skip
@zeros_help
@key_answers_help
def query(
    run: Context,
    sql: Annotated[Sql, Field(label="SQL")],
    rows: Table | None = None,
    tables: Annotated[dict[str, Table] | None, Field(label="More tables")] = None,
    bindings: Annotated[list[Value] | None, Field(advanced=True, label="Values for the ? marks")] = None,
    leading_zeros: LeadingZeros = "ask",
    currencies: Annotated[Literal["ask", "ignore"], Field(advanced=True)] = "ask",
    repeated_rows: Annotated[Literal["ask", "count"], Field(advanced=True)] = "ask",
    answers: Answers = None,
) -> list[Row]:
    """Gives the result of a SELECT in SQLite's dialect, calculated as a spreadsheet does. Write a date as '2026-03-31'.

    Args:
        sql: Such as SELECT Region, SUM(Amount) AS Total FROM rows GROUP BY Region.
        rows: A table, which the query calls `rows`.
        tables: More tables, each under the name that the query calls it.
        bindings: The values for the question marks in the query.
        currencies: When a total would mix currencies, the run asks. With ignore, it adds them up.
        repeated_rows: When a join makes a total take in a row twice, the run asks. With count, it counts each time.
    """
    from tipeline.actions.table.sql.doubled_keys import DoubledKeys
    from tipeline.actions.table.sql.doubts import settle_zeros
    from tipeline.actions.table.sql.empty_factors import confirm_empty_factors
    from tipeline.actions.table.sql.empty_tables import with_expected_columns
    from tipeline.actions.table.sql.grouped_keys import settle_grouped_keys
    from tipeline.actions.table.sql.joined_keys import repeated_key, settle_similar_keys
    from tipeline.actions.table.sql.lost_rows import LostRows
    from tipeline.actions.table.sql.mixed_totals import MixedTotals, confirm_mixing
    from tipeline.actions.table.sql.mixed_units import confirm_unit_totals
    from tipeline.actions.table.sql.odd_cells import OddCells
    from tipeline.actions.table.sql.parsing import parsed
    from tipeline.actions.table.sql.pasted_totals import without_pasted_rows
    from tipeline.actions.table.sql.remarked_rows import settle_remarks
    from tipeline.actions.table.sql.repeats import confirm_repeats, watch_totals
    from tipeline.actions.table.sql.result_currencies import ResultCurrencies
    from tipeline.actions.table.sql.shapes import mend_slips, spell_out_cases
    from tipeline.actions.table.sql.sought_texts import settle_sought_texts
    from tipeline.actions.table.sql.unions import Unions
    from tipeline.actions.table.sql.unit_products import confirm_units
    from tipeline.actions.table.sql.unpriced_lines import with_outer_joins

    named = ({} if rows is None else {"rows": rows}) | (tables or {})
    columns = {name: columns_of(rows) for name, rows in named.items()}
    if not all(columns.values()):
        columns = with_expected_columns(parsed(sql), columns)
    given = Tables({name: [] for name in named}, sql, columns)
    with _opened(run, given) as (database, _):
        # On the empty tables, SQLite checks the query as it was written, and names the result's columns.
        cursor = _select(database, strictly_quoted(sql), list(map(given.stored, bindings or ())))
        names = [column[0] for column in cursor.description or ()]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise DataError(f"The query gives two columns named “{repeated[0]}”.", fix="Name one of them with AS.")
    tree = parsed(sql)
    mend_slips(tree, {name.lower() for own in columns.values() for name in own})
    if leading_zeros != "count":
        settle_zeros(run, tree, named, bindings or [], ask=leading_zeros == "ask")
    headings = {name.lower(): [column.lower() for column in own] for name, own in given.columns.items()}
    if not (keys := SimilarKeys(run, answers)).is_off:
        settle_similar_keys(tree, named, headings, keys)
    confirm_units(run, tree, named, headings, answers)
    spell_out_cases(tree)
    doubled = DoubledKeys(tree, named, headings)
    odd = OddCells(tree, named, headings, bindings or [])
    odd.settle(run, answers)
    odd.mark_strays()
    units = ResultCurrencies(tree, named, headings)
    mixed = MixedTotals(tree, named, units.is_single) if currencies == "ask" else None
    if repeated_rows == "ask":
        watch_totals(tree, headings)

    def answer(chosen: dict[str, list[Row]]) -> tuple[list[Row], Functions]:
        return _answer(run, tree, names, Tables(chosen, sql, given.columns), bindings or [])

    settle_sought_texts(run, tree, named, headings, bindings or [], lambda other: answer(other)[0], answers)
    settle_grouped_keys(run, tree, named, headings, keys, lambda other: answer(other)[0], answers)
    Unions(run, tree, named, headings, lambda other: answer(other)[0], answers).settle()
    settle_remarks(run, tree, named, lambda other: answer(other)[0], answers)
    result, functions = answer(named)
    if functions.repeats.doubtful:
        confirm_repeats(run, functions.repeats.doubtful[0], repeated_key(tree, named, headings))
    elif repeated_rows == "ask" and doubled.has_doubled_a_row(
        lambda probe: _answer(run, probe, ["own"], Tables(named, sql, given.columns), bindings or [])[0]
    ):
        confirm_repeats(run, "the result", repeated_key(tree, named, headings))
    confirm_empty_factors(run, functions.empty_factors, named, answers or {})
    unpriced = {}
    if outer := with_outer_joins(tree, headings, named):
        with suppress(DataError):  # It is not the query that was asked for.
            unpriced = _answer(run, outer, names, Tables(named, sql, given.columns), bindings or [])[1].empty_factors
        unasked = {column: found for column, found in unpriced.items() if column not in functions.empty_factors}
        confirm_empty_factors(run, unasked, named, answers or {})
    lost = LostRows(run, tree, named, headings, answers)
    lost.confirm_joins(result, lambda filled: answer(filled)[0], has_asked_for_prices=bool(unpriced))
    lost.confirm_figures(result, lambda filled: answer(filled)[0])
    lost.confirm_dates(result, lambda filled: answer(filled)[0])
    if mixed:
        confirm_unit_totals(run, tree, named, headings, lambda alone: answer(alone)[0], answers)
        mixed.check(run, functions.watched, lambda alone: answer(alone)[1].watched)
        if result and units.clash:
            confirm_mixing(run, f"The query would add up {' and '.join(units.clash)}.", [])
    return units.given_to(without_pasted_rows(run, tree, named, result, lambda fewer: answer(fewer)[0], answers))


@contextmanager
def _opened(run: Context, given: Tables) -> Iterator[tuple["sqlite3.Connection", Functions]]:
    """With the tables still empty."""
    import sqlite3

    functions = Functions(given)
    with closing(sqlite3.connect(":memory:", detect_types=sqlite3.PARSE_DECLTYPES)) as database:
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MOST_TEXT_BYTES)
        database.set_progress_handler(run.check, 100_000)  # What it raises interrupts the query.
        try:
            functions.install(database)
            given.create(database)
            yield database, functions
        except (sqlite3.Error, RecursionError) as error:
            run.check()
            raise functions.failure or _failure(str(error), given) from error


def _answer(
    run: Context, tree: "exp.Expr", names: list[str], given: Tables, bindings: list[Value]
) -> tuple[list[Row], Functions]:
    """The result, and what the functions have noticed on the way."""
    from tipeline.actions.table.sql.rewriting import rewritten

    with _opened(run, given) as (database, functions):
        exact = rewritten(tree.copy(), names, given, functions)
        values = {f"p{number}": given.stored(value) for number, value in enumerate(bindings, 1)}
        given.fill(database)
        given.index(database, exact)
        records = _records(database, exact, values)
    functions.check_orders()
    return [dict(zip(names, map(given.restored, record), strict=True)) for record in records], functions


def _records(database: "sqlite3.Connection", sql: str, values: Row) -> list[Value]:
    """A large result is counted first, so that one past the limit does not fill the memory."""
    cursor = _select(database, sql, values)
    records = cursor.fetchmany(first := _CELLS_BEFORE_COUNTING // len(cursor.description))
    if len(records) == first:
        # Not through _select: a new authorizer would end the query that is under way.
        [count] = database.execute(
            f"SELECT count(*) FROM (SELECT 1 FROM ({sql}) LIMIT {_MOST_ROWS + 1})", values
        ).fetchone()
        if count > _MOST_ROWS:
            raise DataError(f"The query gives more than {_MOST_ROWS:,} rows.", fix="Check its joins, or add a LIMIT.")
    return records + cursor.fetchall()


def _select(database: "sqlite3.Connection", sql: str, values: list[Value] | Row) -> "sqlite3.Cursor":
    import sqlite3

    allowed = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
    database.set_authorizer(lambda what, *_: sqlite3.SQLITE_OK if what in allowed else sqlite3.SQLITE_DENY)
    return database.execute(sql, values)


def _failure(message: str, given: Tables) -> DataError:
    problem, _, name = message.partition(": ")
    if problem == "no such column":
        hint = choices_hint(name, dict.fromkeys(name for names in given.columns.values() for name in names))
        return DataError(f"There is no column “{name}”. {hint}", fix="Correct the name. Text goes in 'single quotes'.")
    if problem == "no such table":
        return DataError(f"There is no table “{name}”. {choices_hint(name, given.columns)}", fix="Correct the name.")
    if "authoriz" in message:
        return DataError("The query may only read the tables.", fix="Use a single SELECT.")
    return DataError(f"The query failed: {message.rstrip('.')}.", fix="Correct the SQL.")
