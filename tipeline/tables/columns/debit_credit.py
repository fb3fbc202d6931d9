"""A column that says whether the amount beside it is a debit or a credit."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from tipeline.sdk import Row, Value, display
from tipeline.tables.columns.credit_notes import by_credit_notes, is_refund
from tipeline.tables.columns.directions import SAMPLE_ROWS, Columns, Directions, by_balance, by_total, is_number
from tipeline.tables.common.grid import listed
from tipeline.tables.common.options import Credit
from tipeline.tables.common.questions import Asker
from tipeline.tables.common.words import plain, subject_of, words_of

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
_BY_WORD = "words"
_UNFIT = {"credit notes": ("debits",), "total": ("credits", "debits")}
"""Answers that may be meant for another layout: what lowers a total of invoices is a credit, not a debit."""
_MOVES = {1: "raises the balance", -1: "lowers the balance"}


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
    settled: dict[str, list[int]] = {}
    for found in chain(
        _by_words(columns, every),
        by_credit_notes(columns, every),
        by_balance(every, stated),
        by_total(every, stated),
        _by_answers(columns, every, ask),
    ):
        values = columns.get(found.amounts, [])
        if not values or found.amounts in seen or _have_signs(found, values):
            continue
        is_settled = found.follows and found.teller in settled and not ask.knows(_topic(found.amounts))
        signs = settled[found.teller] if is_settled else _signs(found, values, body, credit, ask)
        if signs is not None:
            settled.setdefault(found.teller, signs)
            seen.add(found.amounts)
            signed[found.amounts] = [
                -v if is_number(v) and sign < 0 else v for v, sign in zip(values, signs, strict=True)
            ]
    for name, values in columns.items():
        if (
            name not in seen
            and ask.knows(_topic(name)) in (*_ANSWERS, _BY_WORD)
            and _all_go_out(name, values, body, ask)
        ):
            signed[name] = [-value if is_number(value) else value for value in values]
    return signed


def _topic(amounts: str) -> str:
    return f"signs in “{amounts}”"


def _word_topic(word: str) -> str:
    return f"sign of “{word}”"


def _have_signs(found: Directions, values: list[Value]) -> bool:
    """A few corrections among the invoices do not show that the credit notes have their signs."""
    negative = [side for side, value in zip(found.sides, values, strict=True) if is_number(value) and value < 0]
    are_corrections = found.source == "credit notes" and 1 not in negative and len(negative) * 2 < found.sides.count(-1)
    return bool(negative) and not are_corrections


def _signs(
    found: Directions, values: list[Value], body: Sequence[int], credit: Credit | None, ask: Asker
) -> list[int] | None:
    """That of each row. None if these directions settle nothing.

    An answer is remembered word by word, since what counts as a credit differs from one layout to the next.
    """
    amounts, sides, words = found.amounts, found.sides, _words_of_rows(found)
    rows = [row for row in zip(words, sides, body, values, strict=True) if is_number(row[-1])]
    firsts = {side: row for _, side, row, _ in rows}
    marks = set(found.marks or ())
    unknown = {word for word, side, _, _ in rows if not side and word in marks}
    given = credit if found.source in ("words", "credit notes") else None  # What raises a balance may be a debit.
    stored = ask.knows(_topic(amounts))
    if len(firsts) < 2 and not unknown and not ((given or stored) and any(firsts)):
        return None
    if stored in _UNFIT.get(found.source, ()) or _spares_refunds(found, stored):
        stored = _BY_WORD
    intro = f"The amounts under “{amounts}” in {ask.grid.name} have no signs"
    intro += f", and “{found.teller}” says which way each goes."
    unmarked = -sum(set(sides))  # The other side, where only one is ever marked.
    by_word = {word: side or unmarked for word, side, _, _ in rows if word and word not in unknown}

    def remembered(key: str) -> Row:
        if key == "none":
            return {"answers": {_topic(amounts): key}}
        each = {_word_topic(w): "negative" if side == _ANSWERS[key] else "positive" for w, side in by_word.items()}
        return {"answers": {_topic(amounts): _BY_WORD} | each}

    signs: dict[str, int] = {}
    if stored != _BY_WORD and any(sides):
        if len(firsts) < 2 and not any(firsts):
            return None
        choices = {key: _label(found, side) for key, side in _ANSWERS.items()} | {
            "none": "None: leave them as they are"
        }
        answer = {"negative": "credits", "positive": "debits"}.get(given or "") or ask(
            _topic(amounts), f"{intro} Which are negative?", choices, sorted(firsts.values()), remembered
        )
        if answer == "none":
            return [1] * len(values)
        by_word |= {word: side for side, word in _MOVES.items()} if found.source == "balance" else {}
        signs = {word: -1 if side == _ANSWERS[answer] else 1 for word, side in by_word.items()}
    if 0 in firsts and found.marks is None:
        oldest = _MOVES[_side_of_oldest(amounts, firsts[0], ask)]
        words = [word or oldest for word in words]
    for word, row, value in zip(words, body, values, strict=True):
        if word not in signs and is_number(value):
            choices = {"positive": "Positive", "negative": "Negative"}
            answer = ask(_word_topic(word), f"{intro} Which sign goes with “{word}”?", choices, [row])
            signs[word] = -1 if answer == "negative" else 1
    return [signs.get(word, 1) for word in words]


def _spares_refunds(found: Directions, answer: str | None) -> bool:
    """Whether `credits` or `debits` would make the sales or the bills negative, and leave their refunds positive."""
    if answer not in _ANSWERS or found.marks is None:
        return False
    sides = {mark: side for mark, side in zip(found.marks, found.sides, strict=True) if type(mark) is str}
    turned = {plain(mark).strip() for mark, side in sides.items() if side == _ANSWERS[answer]}
    spared = [mark for mark, side in sides.items() if side == -_ANSWERS[answer]]
    return not turned.isdisjoint({*_SALES, *_BILLS}) and bool(spared) and all(map(is_refund, spared))


def _words_of_rows(found: Directions) -> list[str]:
    """What each row's direction is called. An empty cell means the opposite of what the others say."""
    if found.source == "balance" or found.marks is None:
        return [_MOVES.get(side, "") for side in found.sides]
    empty = "not " + " or ".join(sorted({display(mark) for mark in set(found.marks) - {None, ""}}))
    return [empty if mark in (None, "") else display(mark) for mark in found.marks]


def _by_answers(columns: Columns, every: Columns, ask: Asker) -> Iterator[Directions]:
    """A column with a word whose sign the step has been told, as in a month that has only invoices."""
    for amounts in (name for name in columns if ask.knows(_topic(name)) == _BY_WORD):
        for name, cells in every.items():
            texts = {cell for cell in cells if type(cell) is str}
            if len(texts) <= _MOST_KINDS and any(ask.knows(_word_topic(text)) for text in texts):
                yield Directions(amounts, [0] * len(cells), name, [c if type(c) is str else None for c in cells])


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
