"""Grouping asks before it makes a group of rows whose key was forgotten, or two groups of one name."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence

from tipeline.sdk import Context, Row, Value
from tipeline.sdk.same_text import text_key
from tipeline.sdk.series import is_blank
from tipeline.tables.common.gaps import is_figure, names_a_party
from tipeline.tables.common.names import columns_named, match_keys
from tipeline.tables.common.row_questions import answer_about, file_of, rows_named, without_key
from tipeline.tables.common.similar_keys import SimilarKeys
from tipeline.tables.common.sought_keys import with_cells
from tipeline.tables.common.split_keys import split_pairs

_MOST_PROBED_PAIRS = 10


def with_keys_settled(
    run: Context, rows: list[Row], by: Sequence[str], answers: Mapping[str, str] | None, distinct: Sequence[str] = ()
) -> list[Row]:
    """For a step that groups `by` some columns, and counts the different values of those in `distinct`."""
    names, keys = columns_named(by, rows), SimilarKeys(run, answers)
    for name in names:
        rows = with_empty_keys_settled(run, rows, name, answers)
    for name in dict.fromkeys([*names, *columns_named(distinct, rows)]):
        rows = with_one_spelling(rows, name, keys, beside=[other for other in names if other != name])
    return rows


def with_empty_keys_settled(
    run: Context,
    rows: list[Row],
    name: str,
    answers: Mapping[str, str] | None,
    table: str = "",
    matters: Callable[[list[Row]], bool] = lambda _: True,
) -> list[Row]:
    """`matters` tells whether other rows would change the result."""
    places = _nameless(rows, name)
    if not places or not matters(with_cells(rows, name, dict.fromkeys(places, "?"))):
        return rows
    above: dict[int, Value] = {}
    for at in places:
        if at and file_of(rows[at]) == file_of(rows[at - 1]):
            above[at] = above.get(at - 1, rows[at - 1].get(name))
    can_fill = not any(is_blank(above.get(at)) for at in places)
    choices = {"above": "Take the value of the row above"} if can_fill else {}
    choices["skip"] = "Go on with a group that has no name"
    message = (
        f"{rows_named(rows, places, table)} has a figure but nothing under “{name}”, so it would be in a group without "
        "a name. To count it in its own group, fill in that cell."
    )
    answer = answer_about(run, f"empty “{name}”", message, choices, rows, places, answers)
    return with_cells(rows, name, above) if answer == "above" else rows


def _nameless(rows: list[Row], name: str) -> list[int]:
    """Many rows may rightly lack a category, but not the person or the customer whose figures they are."""
    if not names_a_party(name):
        return without_key(rows, name)
    empty = [at for at, row in enumerate(rows) if is_blank(row.get(name))]
    if len(empty) == len(rows):
        return []
    return [at for at in empty if any(is_figure(heading, cell) for heading, cell in rows[at].items())]


def with_one_spelling(
    rows: list[Row],
    name: str,
    keys: SimilarKeys,
    table: str = "",
    *,
    beside: Sequence[str] = (),
    are_listed: Callable[[Collection[str]], bool] = lambda _: False,
    matters: Callable[[list[Row]], bool] = lambda _: True,
) -> list[Row]:
    """Two keys differ if another table lists both, or if the other keys, `beside`, keep their rows apart anyway."""
    if keys.is_off:
        return rows
    texts = [cell if type(cell := row.get(name)) is str else "" for row in rows]
    firsts, shown, counts = dict[str, str](), dict[str, str](), Counter[str]()
    for text, count in Counter(texts).items():
        shown[text] = firsts.setdefault(text_key(text), text)
        counts[shown[text]] += count
    if not (pairs := [pair for pair in split_pairs(counts) if not are_listed(pair)]):
        return rows
    places, companions = defaultdict[str, list[int]](list), defaultdict[str, set[Hashable]](set)
    for at, (text, others) in enumerate(zip(texts, match_keys(rows, beside), strict=True)):
        places[shown[text]].append(at)
        companions[shown[text]].add(others)
    pairs = [(lone, other) for lone, other in pairs if not companions[lone].isdisjoint(companions[other])]

    def merged(meant: Mapping[str, str]) -> list[Row]:
        return with_cells(rows, name, {at: other for lone, other in meant.items() for at in places[lone]})

    if len(pairs) <= _MOST_PROBED_PAIRS:
        pairs = [(lone, other) for lone, other in pairs if matters(merged({lone: other}))]
    elif not matters(merged(dict(pairs))):
        return rows
    same: dict[str, str] = {}
    for lone, other in pairs:
        if lone not in same and keys.are_one(lone, other, rows_named(rows, places[lone], table), name):
            same[lone] = same.get(other, other)
    return merged(same)
