"""A column that says whether the amount beside it is a debit or a credit."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from tipeline.actions._tabular.asking import Asker
from tipeline.actions._tabular.directions import SAMPLE_ROWS, Columns, Directions, by_balance, by_total, is_number
from tipeline.actions._tabular.grid import listed
from tipeline.actions._tabular.options import Credit
from tipeline.actions._tabular.words import plain, subject_of, words_of
from tipeline.sdk import Value

_WORDS = dict.fromkeys(("+", "cr", "credit", "haben", "credito", "bij", "haber", "abono", "avere", "alacak"), 1)
_WORDS |= dict.fromkeys(("-", "dr", "debit", "soll", "debito", "af", "debe", "cargo", "dare", "borc"), -1)
_ALONE_NO_SIDE = {"+", "-", "cargo"}
_BILLS = ("invoice", "rechnung", "charge", "purchase")
_SALES = {"sale", "sales", "sold", "verkauf"}
_KINDS = dict.fromkeys(("in", "income", "deposit", "einnahme", "eingang", "credit note", "gutschrift", "refund"), 1)
_KINDS |= dict.fromkeys(("out", "expense", "withdrawal", "ausgabe", "ausgang", "lastschrift", "payment", *_BILLS), -1)
"""One of these alone, among empty cells, is only a remark."""
_KINDS |= dict.fromkeys(plain(
    "incoming inflow inbound received receipt einnahmen einzahlung recette entrée ingreso entrada entrata receita "
    "inkomsten inkomst wpływ przychód uznanie příjem gelir giriş bevétel доход приход"
).split(), 1)  # fmt: skip
_KINDS |= dict.fromkeys(plain(
    "outgoing outflow outbound sent expenses expenditure ausgaben auszahlung dépense sortie gasto egreso salida uscita "
    "saída despesa uitgaven utgift wydatek rozchód obciążenie výdaj gider çıkış kiadás расход"
).split(), -1)  # fmt: skip
_KINDS |= dict.fromkeys(plain(
    "credits deposits receipts refunds incomings plus increase addition earning earnings sell sold sale sales "
    "verkauf zugang tulo indtægt inntekt intäkt insättning inbetalning storting ontvangst ontvangen venta vente"
).split(), 1)  # fmt: skip
_KINDS |= dict.fromkeys(plain(
    "debits withdrawals payments outgoings minus decrease deduction deductions buy bought kauf einkauf abgang "
    "spent spend meno udgift uttag utbetalning opname uitgave betaald compra achat"
).split(), -1)  # fmt: skip
_WAYS = dict.fromkeys(("in", "inward", "ein"), 1) | dict.fromkeys(("out", "outward", "aus", "uit", "ut"), -1)
_WITHIN = re.compile(
    r"(?:money|cash|paid|pay|payment|payments|funds|transfer|bank|amount|float) ?(?P<way>in|out)"
    r"|(?:payment|money|cash|transfer|funds|direct) (?P<last>received|sent|spent|debit|credit)"
    r"|(?P<first>incoming|outgoing|inbound|outbound) \w+"
    r"|\w+?(?P<end>eingang|ausgang|einnahmen?|ausgaben?|(?:ein|aus)zahlung)"
)
_OVER_DIRECTIONS = re.compile(r"\b(direction|richtung|sens|sentido|in +(or +)?out|ein +aus|af +bij)\b")
_OVER_STATES = {"status", "state"}
_MOST_KINDS = 8
_LETTERS = {"c": 1, "h": 1, "d": -1, "s": -1}
_OVER_LETTERS = {"dc", "cd", "sh", "hs", "drcr", "crdr", "debitcredit", "creditdebit", "sollhaben"}
_OVER_CARDS = {"card", "method", "payment", "paid", "tender"}
"""Under such a heading, Debit and Credit are kinds of card."""
_ANSWERS = {"credits": 1, "debits": -1}


def with_side_columns(
    columns: Columns,
    unlisted: Columns,
    stated: Mapping[str, list[float]],
    body: Sequence[int],
    credit: Credit | None,
    ask: Asker,
) -> dict[str, list[Value]]:
    """Signs are given only on request, since later steps may use the column of sides themselves.

    `stated` has, for each column, the figures of the totals and balances.
    """
    signed, every = dict(columns), {**columns, **unlisted}
    seen = set()
    worded = list(_by_words(columns, every))
    for found in chain(worded, by_balance(every, stated), by_total(every, stated)):
        amounts, sides, values = found.amounts, found.sides, columns.get(found.amounts, [])
        if not values or amounts in seen or any(is_number(value) and value < 0 for value in values):
            continue
        firsts = {side: row for side, row, value in zip(sides, body, values, strict=True) if is_number(value)}
        given = credit if found in worded else None  # What raises a balance is a debit in some accounts.
        is_settled = given or ask.knows(_topic(amounts))
        unknown = _unknown_marks(found, values, body)
        if unknown and not any(sides):
            seen.add(amounts)
            signed[amounts] = _with_asked_signs(found, unknown, values, values, ask)
            continue
        if len(firsts) < 2 and not (is_settled and any(firsts)):
            continue
        seen.add(amounts)
        answer = {"negative": "credits", "positive": "debits"}.get(given or "") or ask(
            _topic(amounts),
            f"The amounts under “{amounts}” in {ask.grid.name} have no signs, and “{found.teller}” says which way each "
            "goes. Which are negative?",
            {key: _label(found, side) for key, side in _ANSWERS.items()} | {"none": "None: leave them as they are"},
            sorted(firsts.values()),
        )
        if answer != "none":
            unmarked = -sum(set(sides))  # The other side, where only one is ever marked.
            if 0 in firsts and found.marks is None:
                unmarked = _side_of_oldest(amounts, firsts[0], ask)
            negative = _ANSWERS[answer]
            pairs = zip(values, sides, strict=True)
            signed[amounts] = [-v if is_number(v) and (side or unmarked) == negative else v for v, side in pairs]
            if unknown:
                signed[amounts] = _with_asked_signs(found, unknown, values, signed[amounts], ask)
    for name, values in columns.items():
        if name not in seen and ask.knows(_topic(name)) in _ANSWERS and _all_go_out(name, values, body, ask):
            signed[name] = [-value if is_number(value) else value for value in values]
    return signed


def _topic(amounts: str) -> str:
    return f"signs in “{amounts}”"


def _unknown_marks(found: Directions, values: list[Value], body: Sequence[int]) -> dict[Value, int]:
    """Such as Fee among Deposit and Withdrawal, each with a row that has it."""
    rows = zip(found.marks or (), found.sides, values, body, strict=False)
    return {mark: row for mark, side, value, row in rows if mark is not None and not side and is_number(value)}


def _with_asked_signs(
    found: Directions, unknown: Mapping[Value, int], values: list[Value], signed: list[Value], ask: Asker
) -> list[Value]:
    signs = {}
    for mark, row in unknown.items():
        message = (
            f"The amounts under “{found.amounts}” in {ask.grid.name} have no signs, and “{found.teller}” says which "
            f"way each goes. Which sign do those marked “{mark}” have?"
        )
        answer = ask(f"sign of “{mark}”", message, {"positive": "Positive", "negative": "Negative"}, [row])
        signs[mark] = -1 if answer == "negative" else 1
    rows = zip(found.marks or (), values, signed, strict=True)
    return [value * signs[mark] if mark in signs and is_number(value) else other for mark, value, other in rows]


def _all_go_out(amounts: str, values: list[Value], body: Sequence[int], ask: Asker) -> bool:
    """For a file that does not show the directions that the step's answer is about, as when all go the same way."""
    numbers = [value for value in values if is_number(value)]
    if not any(numbers) or min(numbers) < 0:
        return False
    message = (
        f"The step gives signs to the amounts under “{amounts}”, but {ask.grid.name} does not show that they go both "
        "ways. Which sign do they have?"
    )
    choices = {"positive": "All are positive", "negative": "All are negative"}
    return ask(f"one sign in “{amounts}”", message, choices, body, lambda _: {}) == "negative"


def _by_words(columns: Columns, every: Columns) -> Iterator[Directions]:
    names = list(columns)
    for at, (name, cells) in enumerate(every.items()):
        sides = _sides(name, cells)
        near = [names[other] for other in (at - 1, at + 1) if name in columns and 0 <= other < len(names)]
        if sides and (amounts := _amounts_among(near, columns)) is not None:
            yield Directions(amounts, sides, name, cells)


def _side_of_oldest(amounts: str, row: int, ask: Asker) -> int:
    message = f"{ask.grid.name} has no balance before {ask.grid.where(row)}. Which way does its “{amounts}” go?"
    choices = {"up": "It raised the balance", "down": "It lowered the balance"}
    return 1 if ask("first amount", message, choices, [row], lambda _: {}) == "up" else -1


def _label(found: Directions, side: int) -> str:
    if found.marks is None:
        return f"Those that {'raise' if side > 0 else 'lower'} “{found.teller}”"
    marks = [mark for mark, its in dict(zip(found.marks, found.sides, strict=True)).items() if its == side and mark]
    return f"Those marked {listed([f'“{mark}”' for mark in marks])}" if marks else "Those with no mark"


def _sides(heading: str, cells: list[Value]) -> list[int]:
    """1 for a credit, -1 for a debit, 0 for an empty cell or another word. Nothing if it is no column of directions."""
    if words_of(heading) & _OVER_CARDS:
        return []
    known = _WORDS | _KINDS | _WAYS | (_LETTERS if _names_both_sides(heading) else {})
    words: dict[Value, str] = {}
    others = 0
    for cell in cells:
        if cell is not None and (type(cell) is not str or cell not in words):
            if type(cell) is not str:
                return []
            words[cell] = word = " ".join(plain(cell).split()) or cell
            if word not in known and (within := _WITHIN.fullmatch(word)):
                known[word] = known[within[within.lastindex or 0]]
            if word not in known and (others := others + 1) > _MOST_KINDS:
                return []
    if not set(_BILLS).isdisjoint(words.values()):
        known["payment"] = 1  # It settles a bill. On a bank statement, it is money that goes out.
    if not _SALES.isdisjoint(words.values()):
        known |= dict.fromkeys(("refund", "refunds", "return", "returns", "retoure", "credit note", "gutschrift"), -1)
    by_cell = {cell: known.get(word, 0) for cell, word in words.items()}
    sides = [by_cell.get(cell, 0) for cell in cells]
    if 0 in by_cell.values():
        counts = Counter(side for side, cell in zip(sides, cells, strict=True) if cell is not None)
        are_most = counts[1] and counts[-1] and counts[0] * 2 <= counts.total() and not words_of(heading) & _OVER_STATES
        return sides if are_most or (len(set(words.values())) == 2 and _OVER_DIRECTIONS.search(plain(heading))) else []
    is_remark = not all(word in _LETTERS or word in _WORDS.keys() - _ALONE_NO_SIDE for word in words.values())
    return sides if words and not (len(set(by_cell.values())) < 2 and is_remark) else []


def _names_both_sides(heading: str) -> bool:
    """As "S/H" and "Soll/Haben-Kennzeichen" do. Under another heading, C and D may be grades."""
    words = plain(heading).split()
    return not _OVER_LETTERS.isdisjoint((words[0], "".join(words[:2]))) if words else False


def _amounts_among(near: list[str], columns: Mapping[str, list[Value]]) -> str | None:
    """The next column of money to the left or right, or else the first one of the table."""
    likely = [name for name in [*near, *columns] if subject_of(name) == "money"]
    likely += [name for name in near if plain(name).strip() in ("value", "wert", "eur", "usd", "gbp", "chf", "")]
    return next((name for name in likely if any(map(is_number, columns[name][:SAMPLE_ROWS]))), None)
