"""Looking up rows in another table."""

import re
from collections.abc import Hashable, Sequence
from datetime import date
from types import NoneType
from typing import Annotated, Literal, NamedTuple

from tipeline.actions.table.fields import (
    Answers,
    ColumnPairs,
    MatchCase,
    case_help,
    key_answers_help,
    paired_columns,
    rows_help,
)
from tipeline.actions.table.forgotten_cells import confirm_empty_keys
from tipeline.actions.table.leading_zeros import Key, LeadingZeros, with_zeros_settled, zeros_help
from tipeline.sdk import (
    Choice,
    Column,
    Context,
    DataError,
    Effect,
    Field,
    Question,
    Row,
    Table,
    action,
    describe,
    display,
)
from tipeline.sdk.series import is_date, moments, place_in
from tipeline.sdk.strays import check_all_dates
from tipeline.tables.common.gaps import is_optional
from tipeline.tables.common.gc_pause import without_collector
from tipeline.tables.common.limits import MAX_CELLS
from tipeline.tables.common.names import columns_named, columns_of, match_keys
from tipeline.tables.common.similar_keys import SimilarKeys, similar_pairs

_CHOICES = {"first": "Take the first match", "last": "Take the last match", "all": "Repeat the row for each match"}
_PRICE = re.compile(r"\b(price|fee|rate|tariff?|preis|gebühr)s?\b", re.IGNORECASE)


@action(Effect.PURE, title="Look up in another table", sentence="Add columns from {lookup} to {rows}, matching {keys}",
        result="rows", keywords="join vlookup xlookup merge match enrich", everyday=True)  # fmt: skip
@rows_help
@case_help
@zeros_help
@key_answers_help
@without_collector()
def join(
    run: Context,
    rows: Table,
    lookup: Annotated[Table, Field(label="Look up in")],
    keys: Annotated[ColumnPairs, Field(label="Match on")],
    columns: list[Column] | None = None,
    if_missing: Literal["ask", "keep", "drop", "fail"] = "ask",
    if_several: Annotated[Literal["ask", "first", "last", "all", "fail"], Field(advanced=True)] = "ask",
    match_case: MatchCase = False,
    leading_zeros: LeadingZeros = "ask",
    answers: Answers = None,
) -> list[Row]:
    """Adds to each row the columns of its match in another table, as VLOOKUP does.

    Letter case and outer spaces do not count, 7 matches the text "7", and an empty key matches nothing.

    Args:
        lookup: The table to take columns from.
        keys: The column that both tables have, or for a column of the rows its name in the other table.
        columns: The columns to take. When empty, all. One whose name is taken gets a 2 after it.
        if_missing: Whether a row without a match stays with empty cells, is dropped, or fails the step.
            With ask it stays, but the run asks first if it would lack a price, a fee or a rate.
        if_several: Whether a row with several matches takes the first, the last, is repeated for all, or fails.
            With ask, the run asks where the matches differ in what is taken from them.
    """
    own_keys, their_keys = paired_columns(keys, rows, lookup)
    taken = columns_named(columns, lookup) if columns else [c for c in columns_of(lookup) if c not in their_keys]
    own_columns = columns_of(rows)
    names = dict(zip(_free_names(taken, own_columns), taken, strict=True))
    additions = [{name: row.get(column) for name, column in names.items()} for row in lookup]
    wanted, offered = paired_keys(rows, own_keys, lookup, their_keys, match_case)
    if leading_zeros != "count":
        wanted = with_zeros_settled(run, rows, wanted, offered, ask=leading_zeros == "ask")
    if if_missing != "fail" and not (similar := SimilarKeys(run, answers)).is_off:
        wanted = _with_similar_keys(
            similar, _KeyedRows(rows, own_keys, wanted), _KeyedRows(lookup, their_keys, offered)
        )
    index: dict[Hashable, list[Row]] = {}
    for key, addition in zip(offered, additions, strict=True):
        index.setdefault(key, []).append(addition)
    index.pop(("",) * len(keys), None)
    found = [index.get(key, ()) for key in wanted]
    for name in own_keys if if_missing != "fail" else ():
        confirm_empty_keys(run, rows, name, answers, has_match=lambda at: bool(found[at]))

    def about(places: list[int], what: str) -> str:
        key = " and ".join(f"{name} is {describe(rows[places[0]].get(name))}" for name in own_keys)
        return f"{len(places):,} of {len(rows):,} rows {what}. The first is row {places[0] + 1}, where {key}."

    missing = [at for at, matches in enumerate(found) if not matches]
    if if_missing == "fail" and missing:
        raise DataError(about(missing, "have no match"), fix="Add it to the other table, or correct the row.")
    prices = [name for name in taken if _PRICE.search(name) and not is_optional(name)]
    if if_missing == "ask" and prices and (unpriced := [at for at in missing if all(key != "" for key in wanted[at])]):
        message = about(unpriced, f"have no match, and so get no “{prices[0]}”")
        choices = [Choice("keep", "Go on with empty cells", {"ifMissing": "keep"})]
        run.ask(Question("no price", message, choices, [rows[at] for at in unpriced[:10]]))
    take: str = if_several
    if take in ("ask", "fail") and (several := _in_doubt(index, wanted, even_if_equal=take == "fail")):
        if take == "fail":
            raise DataError(about(several, "have several matches"), fix="Remove the duplicates, or add a key.")
        rivals = [row for row, key in zip(lookup, offered, strict=True) if key == wanted[several[0]]]
        message = f"{about(several, 'have several different matches')} {_difference(rivals, taken)} Which counts?"
        choices = [Choice(key, label, {"ifSeveral": key}) for key, label in _CHOICES.items()]
        take = run.ask(Question("several matches", message, choices, rivals[:10]))
    if take == "all" and sum(map(len, found)) * (len(own_columns) + len(names)) > MAX_CELLS:
        raise DataError(f"The result would have over {MAX_CELLS:,} cells.", fix="Match on more columns.")
    chosen = {"all": slice(None), "last": slice(-1, None)}.get(take, slice(1))
    unmatched = [dict.fromkeys(names)] if if_missing in ("ask", "keep") else []
    return [row | added for row, matches in zip(rows, found, strict=True) for added in matches[chosen] or unmatched]


class _KeyedRows(NamedTuple):
    rows: list[Row]
    columns: list[str]
    keys: list[Key]

    def places(self, parts: Sequence[int]) -> dict[Key, dict[str, int]]:
        """By the rest of a key: these parts of it as one text, with a row that has them."""
        found: dict[Key, dict[str, int]] = {}
        for key, at in {key: at for at, key in enumerate(self.keys)}.items():
            rest = tuple(part for place, part in enumerate(key) if place not in parts)
            found.setdefault(rest, {})[" / ".join(str(key[place]) for place in parts)] = at
        return found

    def shown(self, at: int, parts: Sequence[int]) -> str:
        return " / ".join(display(self.rows[at].get(self.columns[place])) for place in parts)


def _with_similar_keys(similar: SimilarKeys, own: _KeyedRows, other: _KeyedRows) -> list[Key]:
    """A key without a match becomes the one that it resembles, if the user says that they are the same.

    Of several columns, each is looked at among the rows that agree in the others, and then all are together.
    """
    missing = set(own.keys).difference(other.keys)
    if not any(char.isalpha() for key in missing for char in "".join(map(str, key))):
        return own.keys
    meant: dict[Key, Key] = {}
    seen: set[tuple[Key, Key]] = set()
    every = range(len(own.columns))
    for parts in dict.fromkeys([*((place,) for place in every), tuple(every)]):
        offered = other.places(parts)
        for rest, wanted in own.places(parts).items():
            for lone, twin in similar_pairs(wanted, offered[rest]) if rest in offered else ():
                at, there = wanted[lone], offered[rest][twin]
                pair = own.keys[at], other.keys[there]
                if pair[0] in meant or pair in seen or "" in pair[0] or "" in pair[1]:
                    continue
                seen.add(pair)
                if similar.are_same(
                    own.shown(at, parts), other.shown(there, parts), f"row {at + 1}", "the other table"
                ):
                    meant[pair[0]] = pair[1]
    return [meant.get(key, key) for key in own.keys]


def paired_keys(
    left: list[Row], left_names: Sequence[str], right: list[Row], right_names: Sequence[str], match_case: bool
) -> tuple[list[Key], list[Key]]:
    """Each table's keys, spelled so that the two can be compared."""
    for one, other in zip(left_names, right_names, strict=True):
        left, right = _alike(left, one, right, other), _alike(right, other, left, one)
    return match_keys(left, left_names, match_case), match_keys(right, right_names, match_case)


def _alike(rows: list[Row], name: str, others: list[Row], other_name: str) -> list[Row]:
    """Against a column of days, a date that is text or has a time stands for its day."""
    if not _are_days(others, other_name) or _are_days(rows, name):
        return rows
    check_all_dates([row.get(name) for row in rows], place_in(name))
    days = moments([cell if is_date(cell := row.get(name)) else None for row in rows], place_in(name))
    return [row | {name: day.date()} if day else row for row, day in zip(rows, days, strict=True)]


def _are_days(rows: list[Row], name: str) -> bool:
    return {type(row.get(name)) for row in rows} - {NoneType} == {date}


def _in_doubt(index: dict[Hashable, list[Row]], wanted: Sequence[Hashable], *, even_if_equal: bool) -> list[int]:
    """The rows whose key has several matches."""
    keys = {key for key, rows in index.items() if len(rows) > 1 and (even_if_equal or rows.count(rows[0]) < len(rows))}
    return [at for at, key in enumerate(wanted) if key in keys] if keys else []


def _difference(matches: list[Row], columns: list[str]) -> str:
    first = matches[0]
    name, other = next((name, row) for row in matches for name in columns if row.get(name) != first.get(name))
    return f"Its {name} is {describe(first.get(name))} or {describe(other.get(name))}."


def _free_names(wanted: list[str], taken: list[str]) -> list[str]:
    names: list[str] = []
    for name in wanted:
        free, number = name, 1
        while free in taken or free in names:
            number += 1
            free = f"{name} {number}"
        names.append(free)
    return names
