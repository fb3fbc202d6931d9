"""A total for each item, in the shape of a record: "All sites, Coffee" under "Leeds, Coffee" and "York, Coffee"."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from tipeline.sdk import display
from tipeline.tables.common.names import match_key
from tipeline.tables.common.profile import cell_at, filled
from tipeline.tables.common.words import label_of
from tipeline.tables.totals.odd_rows import OddRows
from tipeline.tables.totals.sums import FigureColumn, rounding, significant_digits

_MOST_COLUMNS = 6
_MOST_LABELS = 5


def item_totals(odd: OddRows, series: Sequence[FigureColumn]) -> tuple[set[int], set[int]]:
    """Those that are sure, and those that only add up or are only called so."""
    sure, doubts = set[int](), set[int]()
    places = [at for at in odd.profile.kinds if at not in odd.profile.amounts][:_MOST_COLUMNS]
    labelled = {at for at, row in odd.found.items() if row.meaning in ("total", "hint")}
    if len(places) < 2 or not (labelled or odd.has_every_row):
        return sure, doubts
    for place in places:
        cells = [display(cell_at(row, place)).strip() for row in odd.rows]
        labels = list(dict.fromkeys(cells[at] for at in sorted(labelled) if odd.found[at].label == cells[at]))
        for name in {*labels[-_MOST_LABELS:], *((cells[0], cells[-1]) if odd.has_every_row else ())}:
            rows = [at for at, cell in enumerate(cells) if cell == name]
            label = label_of(name) if name in labels else None
            parts = _parts(odd, rows, [at for at in places if at != place], is_labelled=bool(label))
            is_one_run = rows[-1] - rows[0] < len(rows)
            if len(parts) < (1 if label else 2) or not (label or is_one_run):
                continue
            right = [each for each in series if all(_adds_up(each, at, own) for at, own in parts.items())]
            digits = sum(significant_digits(each.values[at]) for each in right for at in parts)
            if label and digits > 2 and (len(parts) > 1 or not label.rest):
                sure |= parts.keys()
            elif digits > 4 or (label and (right or (is_one_run and len(parts) > 1 and not label.rest))):
                doubts |= parts.keys()
    return sure, doubts - sure


def _parts(odd: OddRows, rows: Sequence[int], places: Sequence[int], *, is_labelled: bool) -> dict[int, list[int]]:
    """For each of the rows, the others of its item. Empty unless the items differ, and one has several."""
    shared = [place for place in places if place in filled(odd.rows[rows[0]])]

    def item(at: int) -> tuple[Hashable, ...]:
        return tuple(match_key(display(cell_at(odd.rows[at], place))) for place in shared)

    items = {at: item(at) for at in rows}
    if not shared or len(set(items.values())) < len(rows):
        return {}
    others = defaultdict[Hashable, list[int]](list)
    for at in range(len(odd.rows)):
        if at not in items and not (at in odd.found and odd.found[at].bare):
            others[item(at)].append(at)
    parts = {at: others[key] for at, key in items.items() if key in others}
    is_whole = len(parts) >= len(rows) - is_labelled  # One may be the total of the totals.
    return parts if is_whole and any(len(own) > 1 for own in parts.values()) else {}


def _adds_up(each: FigureColumn, at: int, parts: Sequence[int]) -> bool:
    figure = each.values[at]
    return abs(sum(each.values[part] for part in parts) - figure) <= rounding(each, figure, len(parts))
