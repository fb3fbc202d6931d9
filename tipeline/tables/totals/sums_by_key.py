"""Totals that each take in the rows of one currency or kind, wherever those rows stand."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import groupby, product
from typing import TypeVar

from tipeline.sdk import display
from tipeline.sdk.currencies import currency_of
from tipeline.tables.common.profile import cell_at
from tipeline.tables.common.words import label_of, plain
from tipeline.tables.totals.odd_rows import OddRows
from tipeline.tables.totals.sums import FigureColumn

Key = TypeVar("Key", bound=Hashable)

_MOST_KEYS = 20
_MOST_SIGNED_KEYS = 3
_MOST_RUNS = 200


def sums_by_key(odd: OddRows, series: Sequence[FigureColumn]) -> set[int]:
    """Such as "Total EUR" and "Total USD", or one total that takes what goes out from what comes in."""
    unlike = [at for at, row in odd.found.items() if not row.own and (row.lacks or row.meaning == "total")]
    runs = [[at for _, at in run] for _, run in groupby(enumerate(unlike), lambda pair: pair[1] - pair[0])]
    found: set[int] = set()
    for number, run in enumerate(runs[-_MOST_RUNS:], max(len(runs) - _MOST_RUNS, 0)):
        starts = {runs[number - 1][-1] + 1 if number else 0} if len(run) > 1 else set()
        for start in starts | ({0} if run[-1] == len(odd.rows) - 1 else set()):
            data = [at for at in range(start, run[0]) if at not in found and not _is_bare(odd, at)]
            for keys in _key_columns(odd, data):
                for each in series:
                    found |= _adding_up(odd, run, keys, each)
    return found


def signs_that_give(sums: Mapping[Key, float], figure: float) -> dict[Key, int] | None:
    """The one way, if there is one, in which some of the sums are taken from the others to give a figure."""
    if not 1 < len(sums) <= _MOST_SIGNED_KEYS or min(sums.values()) <= 0:
        return None
    ways = [dict(zip(sums, signs, strict=True)) for signs in product((1, -1), repeat=len(sums)) if len(set(signs)) > 1]
    right = [way for way in ways if abs(sum(sums[key] * way[key] for key in sums) - figure) < 0.005]
    return right[0] if len(right) == 1 else None


def _is_bare(odd: OddRows, at: int) -> bool:
    return at in odd.found and odd.found[at].bare and not odd.found[at].own


def _key_columns(odd: OddRows, data: Sequence[int]) -> Iterator[dict[int, str]]:
    """For each column with few different texts or currencies, that of each row."""
    for place, kind in odd.profile.kinds.items():
        key_of = plain if kind == "text" else lambda text: currency_of(text).casefold()
        keys: dict[int, str] = {}
        by_text: dict[str, str] = {}
        for at in data:
            text = display(cell_at(odd.rows[at], place))
            if text not in by_text:
                by_text[text] = key_of(text).strip()
                if (kind != "text" and text and not by_text[text]) or len(set(by_text.values())) > _MOST_KEYS:
                    break
            keys[at] = by_text[text]
        else:
            if 1 < len(set(keys.values())) < len(keys):
                yield keys


def _adding_up(odd: OddRows, run: Sequence[int], keys: Mapping[int, str], each: FigureColumn) -> set[int]:
    sums = Counter[str]()
    for at, key in keys.items():
        sums[key] += each.values[at]
    found: dict[int, str] = {}
    nets = set()
    for at in run:
        text = " ".join(map(display, odd.rows[at]))
        words, figure = {*plain(text).split(), currency_of(text).casefold()}, each.values[at]
        for key, total in sums.items():
            if figure and figure == total and key and not label_of(key) and set(key.split()) <= words:
                found[at] = key
        if odd.found[at].bare and odd.found[at].lacks and signs_that_give(sums, figure):
            nets.add(at)
    are_alike = bool(found) and bool(frozenset.intersection(*(odd.found[at].lacks for at in found)))
    are_all = are_alike and set(found.values()) == {key for key, total in sums.items() if total}
    return nets | {at for at in found if (are_all and len(found) > 1) or _says_only_total(odd, at, found[at])}


def _says_only_total(odd: OddRows, at: int, key: str) -> bool:
    label = label_of(odd.found[at].label)
    return bool(label and label.meaning == "total" and label.rest <= set(key.split()) and odd.found[at].lacks)
