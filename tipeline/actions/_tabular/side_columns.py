"""A column that says whether the amount beside it is a debit or a credit."""

from collections.abc import Mapping, Sequence

from tipeline.actions._tabular.asking import Asker
from tipeline.actions._tabular.grid import listed
from tipeline.actions._tabular.options import Credit
from tipeline.actions._tabular.text_column import TextColumn
from tipeline.actions._tabular.words import plain, subject_of, words_of
from tipeline.sdk import Value

_WORDS = dict.fromkeys(("cr", "credit", "haben", "credito", "bij"), 1)
_WORDS |= dict.fromkeys(("dr", "debit", "soll", "debito", "af"), -1)
_BILLS = ("invoice", "rechnung", "charge")
_KINDS = dict.fromkeys(("in", "income", "deposit", "einnahme", "eingang", "credit note", "gutschrift", "refund"), 1)
_KINDS |= dict.fromkeys(("out", "expense", "withdrawal", "ausgabe", "ausgang", "lastschrift", "payment", *_BILLS), -1)
"""One of these alone, among empty cells, is only a remark."""
_LETTERS = {"c": 1, "h": 1, "d": -1, "s": -1}
_OVER_LETTERS = {"dc", "cd", "sh", "hs", "drcr", "crdr", "debitcredit", "creditdebit", "sollhaben"}
_OVER_CARDS = {"card", "method", "payment", "paid", "tender"}
"""Under such a heading, Debit and Credit are kinds of card."""
_ANSWERS = {"credits": 1, "debits": -1}
_SAMPLE_CELLS = 200
_MOST_MARKS = 20


def with_side_columns(
    columns: Mapping[str, list[Value]],
    unlisted: Mapping[str, TextColumn],
    body: Sequence[int],
    credit: Credit | None,
    ask: Asker,
) -> dict[str, list[Value]]:
    """Signs are given only on request, since later steps may use the column of sides themselves."""
    signed, names = dict(columns), list(columns)
    others = {name: _tidy_cells(column) for name, column in unlisted.items() if 0 < len(column.texts) <= _MOST_MARKS}
    for at, (name, cells) in enumerate([*columns.items(), *others.items()]):
        sides = _sides(name, cells)
        near = [names[other] for other in (at - 1, at + 1) if name in columns and 0 <= other < len(names)]
        if len(set(sides)) < 2 or (amounts := _amounts_among(near, columns)) is None:
            continue
        values = columns[amounts]
        firsts = {side: row for side, row, value in zip(sides, body, values, strict=True) if _is_number(value)}
        if len(firsts) < 2 or any(_is_number(value) and value < 0 for value in values):
            continue
        marks = dict(zip(cells, sides, strict=True))
        labels = {key: _label([mark for mark in marks if marks[mark] == side]) for key, side in _ANSWERS.items()}
        answer = {"negative": "credits", "positive": "debits"}.get(credit or "") or ask(
            f"signs in “{amounts}”",
            f"The amounts under “{amounts}” in {ask.grid.name} have no signs, and “{name}” says which way each goes. "
            "Which are negative?",
            labels | {"none": "None: leave them as they are"},
            sorted(firsts.values()),
        )
        if answer != "none":
            unmarked = -sum(set(sides))  # The other side, where only one is ever marked.
            negative = _ANSWERS[answer]
            pairs = zip(values, sides, strict=True)
            signed[amounts] = [-v if _is_number(v) and (side or unmarked) == negative else v for v, side in pairs]
    return signed


def _tidy_cells(column: TextColumn) -> list[Value]:
    return [(column.spellings[cell] or None) if type(cell) is str else cell for cell in column.cells]


def _label(marks: list[Value]) -> str:
    return f"Those marked {listed([f'“{mark}”' for mark in marks])}" if marks else "Those with no mark"


def _sides(heading: str, cells: list[Value]) -> list[int]:
    """1 for a credit, -1 for a debit, 0 for an empty cell. Nothing if the column holds anything else."""
    if words_of(heading) & _OVER_CARDS:
        return []
    known = _WORDS | _KINDS | (_LETTERS if _names_both_sides(heading) else {})
    words: dict[Value, str] = {}
    for cell in cells:
        if cell is not None and (type(cell) is not str or cell not in words):
            if type(cell) is not str or (word := plain(cell).strip()) not in known:
                return []
            words[cell] = word
    if not set(_BILLS).isdisjoint(words.values()):
        known["payment"] = 1  # It settles a bill. On a bank statement, it is money that goes out.
    by_cell = {cell: known[word] for cell, word in words.items()}
    if len(set(by_cell.values())) < 2 and not _KINDS.keys().isdisjoint(words.values()):
        return []
    return [by_cell.get(cell, 0) for cell in cells]


def _names_both_sides(heading: str) -> bool:
    """As "S/H" and "Soll/Haben-Kennzeichen" do. Under another heading, C and D may be grades."""
    words = plain(heading).split()
    return not _OVER_LETTERS.isdisjoint((words[0], "".join(words[:2]))) if words else False


def _amounts_among(near: list[str], columns: Mapping[str, list[Value]]) -> str | None:
    """The next column of money to the left or right, or else the first one of the table."""
    likely = [name for name in [*near, *columns] if subject_of(name) == "money"]
    likely += [name for name in near if plain(name).strip() in ("value", "wert", "eur", "usd", "gbp", "chf", "")]
    return next((name for name in likely if any(map(_is_number, columns[name][:_SAMPLE_CELLS]))), None)


def _is_number(value: Value) -> bool:
    return type(value) in (int, float)
