"""Charges and discounts between a subtotal and the total, without which the rows do not add up to the bill."""

from collections.abc import Sequence
from itertools import groupby, product

from tipeline.sdk import Value, display
from tipeline.tables.common.grid import listed
from tipeline.tables.common.profile import filled, kind_of
from tipeline.tables.common.questions import Asker
from tipeline.tables.common.words import is_adjustment, is_comparison, is_levy, is_plain_tax, is_settlement
from tipeline.tables.totals.odd_rows import MOST_FOOT_ROWS, OddRows
from tipeline.tables.totals.search import Totals
from tipeline.tables.totals.sums import CENT, FigureColumn, shown

_MOST_TERMS = 7
_LARGEST_ROUNDING = 100 * CENT


def bill_foot(odd: OddRows, series: Sequence[FigureColumn]) -> set[int]:
    """In any language: the sum of all rows, then a tax or the like, and what they come to together."""
    count = len(odd.rows)
    for each, start in product(reversed(series), range(max(count - MOST_FOOT_ROWS, 1), count - 2)):
        rows = [row for at in range(start, count) if (row := odd.found.get(at)) and not (row.own and odd.profile.keys)]
        figures = each.values[start:]
        if len(rows) < len(figures) or not figures[0] or figures[0] != sum(each.values[:start]):
            continue
        ends = [end for end in range(2, len(rows)) if figures[end] and len(terms_of(figures[:end], figures[end])) > 1]
        if not ends:
            continue
        lines = [rows[place] for place in range(1, ends[-1]) if place not in ends]
        above = [row.lacks for at, row in odd.found.items() if at < start and row.has_figures]
        lacks = rows[0].lacks.intersection(*(row.lacks for row in rows[: ends[-1] + 1])).difference(*above)
        is_labelled = any(rows[place].bare for place in (0, *ends))
        has_tax = any(is_plain_tax(row.label) for row in lines)
        if (
            len(lacks) > 1
            or (has_tax and (lacks or is_labelled))
            or (rows[0].bare and all(is_adjustment(row.label) for row in lines))
        ):
            return set(range(start, start + ends[-1] + 1))
    return set()


def deductions(odd: OddRows, series: Sequence[FigureColumn]) -> set[int]:
    """Without a subtotal: a discount or a payment that has no sign, and the last line, which takes it off."""
    last = start = len(odd.rows) - 1
    if last not in odd.found or not odd.found[last].bare:
        return set()
    while start > max(last - _MOST_TERMS + 1, 1) and (row := odd.found.get(start - 1)):
        is_in_foot = len(row.lacks) > 1 or is_adjustment(row.label) or is_settlement(row.label)
        if not is_in_foot or (row.own and odd.profile.keys):
            break
        start -= 1
    for values in (each.values for each in series):
        terms = terms_of([sum(values[:start]), *values[start:last]], values[last])
        if 0 in terms and any(sign < 0 < values[start + place - 1] for place, sign in terms.items()):
            return set(range(start, last + 1))
    return set()


def counted_charges(
    odd: OddRows, series: Sequence[FigureColumn], found: Totals, body: Sequence[int], ask: Asker
) -> set[int]:
    """Those among the totals that the user wants as rows. They are then made to look like the other rows."""
    charges: dict[int, tuple[FigureColumn, int]] = {}
    for _, group in groupby(enumerate(sorted(found.sure)), lambda pair: pair[1] - pair[0]):
        foot = [at for _, at in group if at in odd.found]
        if foot and foot[0] and any(_may_be_charge(odd, found, at) for at in foot):
            charges |= _charges(odd, series, found, foot)
    if not charges:
        return set()
    labels = list(dict.fromkeys(f"“{odd.found[at].label}”" for at in charges))
    message = (
        f"{ask.grid.name} has {listed(labels)} among its totals, on {ask.grid.where(*(body[at] for at in charges))}. "
        "Do such charges, discounts or payments count as rows?"
    )
    choices = {"read": "Yes: read them as rows", "leave": "No: only the rows above them"}
    around = range(min(charges) - 1, min(max(charges) + 3, len(body)))
    if ask("charges", message, choices, [body[at] for at in around]) == "leave":
        return set()
    for at, (each, sign) in charges.items():
        _make_row(odd, at, each, sign)
    return set(charges)


def _may_be_charge(odd: OddRows, found: Totals, at: int) -> bool:
    row = odd.found[at]
    is_sum = row.meaning or at in odd.formulas or (at in found.matches and not is_adjustment(row.label))
    return bool(row.label) and row.has_figures and not is_sum and (is_levy(row.label) or not is_plain_tax(row.label))


def _charges(
    odd: OddRows, series: Sequence[FigureColumn], found: Totals, foot: list[int]
) -> dict[int, tuple[FigureColumn, int]]:
    """Each with its column, and with -1 if a later line takes it off."""
    each = max(reversed(series), key=lambda each: sum(bool(each.values[at]) for at in foot))
    data = sum(value for at, value in enumerate(each.values[: foot[0]]) if at not in found.sure) if foot[1:] else 0
    lines = [at for at in foot if each.values[at]]
    figures = [each.values[at] for at in lines]
    rest = [odd.found[at] for at in lines if _may_be_charge(odd, found, at)]
    are_names = len(rest) > 1 and (len({row.label for row in rest}) == 1 or not any(row.has_new_label for row in rest))
    if are_names and sum(figures[-len(rest) :]) == data:  # The total once more, by supplier or item.
        return {}
    if lines and _may_be_charge(odd, found, lines[0]):  # There is no subtotal.
        lines, figures = [-1, *lines], [data, *figures]
    signs: dict[int, int] = {}
    results = set()
    is_statement = "date" in map(odd.profile.kinds.get, odd.profile.keys)
    for end in range(1, len(lines)):
        if terms := terms_of(figures[:end], figures[end]):
            results.add(lines[end])
            if not is_comparison(odd.found[lines[end]].label):
                signs = {lines[place]: sign for place, sign in terms.items()} | signs
    return {
        at: (each, signs.get(at, 1))
        for place, at in enumerate(lines[1:], 1)
        if _may_be_charge(odd, found, at) and at not in results and data not in figures[place + 1 :]
        if at in signs or (is_adjustment(odd.found[at].label) and "%" not in display(odd.rows[at][each.column]))
        # Unlike a payment or a rounding, "Bottle deposit" adds to the bill. A statement's payments are entries.
        if not is_settlement(odd.found[at].label)
        or (abs(each.values[at]) if is_statement else each.values[at] * signs.get(at, 0)) >= _LARGEST_ROUNDING
    }


def terms_of(above: Sequence[int], figure: int) -> dict[int, int]:
    """By place, the signs with which the last lines above a figure add up to it."""
    for start in reversed(range(max(len(above) - _MOST_TERMS, 0), len(above))):
        for signs in product((1, -1), repeat=len(above) - start - 1):
            terms = dict(enumerate((1, *signs), start))
            if abs(sum(above[place] * sign for place, sign in terms.items()) - figure) <= CENT:
                return terms
    return {}


def _make_row(odd: OddRows, at: int, each: FigureColumn, sign: int) -> None:
    """Its label may stand among the prices, and a discount may have no sign."""
    cells, kinds = odd.rows[at], odd.profile.kinds
    texts = [place for place in kinds if kinds[place] == "text"]
    home = next((place for place in texts if place not in odd.profile.keys), texts[0] if texts else None)
    row: list[Value] = [*cells, *[""] * (max(odd.names, default=0) + 1 - len(cells))]
    for place in filled(cells):
        if home is not None and place in odd.profile.typed and kind_of(cells[place]) == "text":
            row[home], row[place] = f"{display(row[home])} {display(cells[place])}".strip(), ""
    if sign < 0:
        row[each.column] = shown(-each.values[at])
    cells[:] = row
