"""A record with no date or a mistyped one would drop out of its period, and one with no amount out of a total."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import date
from itertools import combinations

from tipeline.actions.table.mistyped_dates import Slip, slips_in
from tipeline.sdk import Context, Row, StepError, Value, arithmetic, display
from tipeline.sdk.series import is_blank, is_date
from tipeline.tables.common.gaps import NOT_YET, forgotten, is_figure
from tipeline.tables.common.names import columns_of, find_column
from tipeline.tables.common.row_questions import FEWEST_ROWS, answer_about, confirm_skipping, rows_named, without_key
from tipeline.tables.common.words import plain, subject_of

_ASKED = {
    "year": "Is its year right?",
    "month": "Is its month right?",
    "order": "Are its day and month the right way round?",
    "date": "Is that date right?",
}
_MOST_PROBED_ROWS = 50
_MOST_PROBED_DAYS = 400
_MOST_FACTORS = 12


def undated(rows: list[Row], name: str) -> list[int]:
    """The places of the rows that have a figure but no date, where nearly all have one."""
    empty = [at for at, row in enumerate(rows) if is_blank(row.get(name))]
    if not empty or len(empty) > max(len(rows) // 5, len(rows) > 2):
        return []
    if not _has_dates(rows, name):
        return []
    words = set(plain(name).split())
    if words & NOT_YET:  # The only dates of a list of payments are those of its records.
        has_others = any(_has_dates(rows, other) for other in rows[0] if other != name)
        if has_others or not (subject_of(name) == "date" and "payment" in words):
            empty = [at for at in empty if _has_text(rows[at - 1]) and not _has_text(rows[at])]  # A second line.
    return [at for at in empty if any(is_figure(heading, cell) for heading, cell in rows[at].items())]


def _has_text(row: Row) -> bool:
    return any(type(cell) is str for cell in row.values())


def _has_dates(rows: list[Row], name: str) -> bool:
    return sum(is_date(row.get(name)) for row in rows[:100]) * 2 > len(rows[:100])


def with_dates_settled(
    run: Context, rows: list[Row], name: str, places: list[int], answers: Mapping[str, str] | None, table: str = ""
) -> list[Row]:
    if not places:
        return rows
    message = (
        f"{rows_named(rows, places, table)} has a figure but nothing under “{name}”, so it would be in no period. "
        "To count it, fill in its date."
    )
    choices = {"above": "Take the date of the row above"} if places[0] else {}
    choices["skip"] = "Go on without a date"
    if answer_about(run, f"empty “{name}”", message, choices, rows, places, answers) == "skip":
        return rows
    rows = list(rows)
    for at in places:
        above = (rows[before].get(name) for before in range(at - 1, -1, -1))
        rows[at] = rows[at] | {name: next(filter(None, above), None)}
    return rows


def mistyped(rows: list[Row], name: str) -> list[Slip]:
    first = next((other for other in rows[0] if _has_dates(rows, other)), None) if rows else None
    is_own = name == first and not set(plain(name).split()) & (NOT_YET - {"payment"} | {"due"})
    return slips_in(rows, name, orders_the_list=is_own)


def with_slips_settled(
    run: Context, rows: list[Row], name: str, slips: list[Slip], answers: Mapping[str, str] | None, table: str = ""
) -> list[Row]:
    rows = list(rows) if slips else rows
    for places, meant, part in slips:
        typed = display(rows[places[0]][name])
        among = meant.year if part == "year" else f"{meant:%B %Y}"
        message = (
            f"{rows_named(rows, places, table)} has {typed} under “{name}”, between rows of {among}. {_ASKED[part]}"
        )
        choices = {"correct": f"No: {'count it as' if part == 'date' else 'it is'} {display(meant)}", "keep": "Yes"}
        topic = f"{'year' if part == 'year' else 'month'} of {typed}"
        if answer_about(run, topic, message, choices, rows, places, answers) == "correct":
            for at in places:
                rows[at] = rows[at] | {name: rows[at][name].replace(meant.year, meant.month, meant.day)}
    return rows


def with_tested_dates(
    run: Context, rows: list[Row], test: Callable[[Mapping[str, Value]], bool], answers: Mapping[str, str] | None
) -> list[Row]:
    """Asks about the rows without a date that would pass the test with some dates, and not with others."""
    sample = rows[:: len(rows) // 100 + 1]
    for name in dict.fromkeys(name for row in sample for name, cell in row.items() if is_date(cell)):
        telling = [
            slip
            for slip in mistyped(rows, name)
            if any(_varies(test, rows[at], name, [rows[at][name], slip.meant]) for at in slip.places)
        ]
        rows = with_slips_settled(run, rows, name, telling, answers)
        if not (places := undated(rows, name)):
            continue
        days = list(dict.fromkeys(cell for row in rows if is_date(cell := row.get(name))))
        days = [date(1971, 1, 1), date(2199, 12, 31), *days[:: len(days) // _MOST_PROBED_DAYS + 1]]
        probed = places[:_MOST_PROBED_ROWS]
        unsure = [at for at in probed if _varies(test, rows[at], name, days)]
        rest = [at for at in places[len(probed) :] if unsure or _varies(test, rows[at], name, days[:6])]
        rows = with_dates_settled(run, rows, name, unsure + rest, answers)
    return rows


def _varies(test: Callable[[Mapping[str, Value]], bool], row: Row, name: str, days: list[Value]) -> bool:
    outcomes = set()
    for day in days:
        with suppress(StepError):
            outcomes.add(bool(test({"row": row | {name: day}})))
        if len(outcomes) > 1:
            return True
    return False


def with_amounts_settled(
    run: Context, rows: list[Row], summed: Iterable[str], answers: Mapping[str, str] | None, table: str = ""
) -> list[Row]:
    """This asks about a row that has a quantity and a price, but not the amount that the other rows make of them."""
    for asked in summed if rows else ():
        name = find_column(asked, rows[0]) or asked
        empty = [at for at, row in enumerate(rows) if row.get(name) is None]
        if not empty or len(empty) * 2 > len(rows) or subject_of(name) != "money" or "paid" in plain(name).split():
            continue
        if not (factors := _factors_of(rows, name)):
            continue
        if not (places := [at for at in empty if all(is_figure("", rows[at].get(each)) for each in factors)]):
            continue
        one, other = (f"{each} {display(rows[places[0]][each])}" for each in factors)
        message = f"{rows_named(rows, places, table)} has {one} and {other}, but nothing under “{name}”. Does it count?"
        choices = {"calculate": f"Yes: as {' × '.join(factors)}", "skip": "No: leave it out of the total"}
        if answer_about(run, f"empty “{name}”", message, choices, rows, places, answers) == "calculate":
            rows = list(rows)
            for at in places:
                rows[at] = rows[at] | {name: arithmetic.multiply(*(rows[at][each] for each in factors))}
    return rows


def forgotten_figures(rows: list[Row], name: str) -> list[int]:
    """This leaves out the rows that `with_amounts_settled` asks about."""
    places = forgotten(rows, name)
    factors = _factors_of(rows, name) if places and subject_of(name) == "money" else None
    return [at for at in places if not (factors and all(is_figure("", rows[at].get(each)) for each in factors))]


def confirm_empty_figures(
    run: Context, rows: list[Row], summed: Iterable[str], answers: Mapping[str, str] | None
) -> None:
    """This asks before a total skips a row whose figure seems to have been forgotten."""
    for asked in summed if len(rows) >= FEWEST_ROWS else ():
        if places := forgotten_figures(rows, name := find_column(asked, rows[0]) or asked):
            confirm_skipping(run, rows, name, places, answers)


def confirm_empty_keys(
    run: Context,
    rows: list[Row],
    name: str,
    answers: Mapping[str, str] | None,
    table: str = "",
    has_match: Callable[[int], bool] = lambda _: False,
) -> None:
    """This asks about a row that has a figure, but lacks a key by which the other rows are matched."""
    if places := [at for at in without_key(rows, name) if not has_match(at)]:
        message = (
            f"{rows_named(rows, places, table)} has a figure but nothing under “{name}”, so it would match no row. "
            "To count it, fill in that cell."
        )
        answer_about(run, f"empty “{name}”", message, {"skip": "Go on without a match"}, rows, places, answers)


def _factors_of(rows: list[Row], name: str) -> tuple[str, str] | None:
    filled = [row for row in rows[:1000] if is_figure("", row.get(name)) and not isinstance(row[name], str)][:50]
    numeric = [
        other
        for other in columns_of(filled)
        if other != name and all(type(row.get(other)) in (int, float) for row in filled)
    ]
    for one, other in combinations(numeric[:_MOST_FACTORS], 2) if len(filled) > 1 else ():
        if all(abs(row[one] * row[other] - row[name]) < 0.0051 for row in filled):
            return one, other
    return None
