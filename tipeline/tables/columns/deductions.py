"""A heading such as Returned says that its figures are taken off. A minus or brackets may only say so again."""

from collections.abc import Callable, Sequence

from tipeline.sdk import Value, display
from tipeline.tables.common.questions import Asker
from tipeline.tables.common.words import plain

_TAKEN_OFF = frozenset(
    [
        "returned",
        "returns",
        "refund",
        "refunds",
        "refunded",
        "discount",
        "discounts",
        "deduction",
        "deductions",
        "deducted",
        "advance",
        "advances",
        "vorschuss",
        "waste",
        "wastage",
        "wasted",
        "damaged",
        "damages",
        "spoiled",
        "spoilt",
        "spoilage",
        "rejected",
        "rejects",
        "breakages",
        "unsold",
        "credited",
        "less",
        "retouren",
        "retoure",
        "rabatt",
        "abzug",
        "retours",
        "remise",
        "devoluciones",
        "descuento",
    ]
)
_BESIDE = frozenset(
    [
        "qty",
        "quantity",
        "units",
        "items",
        "goods",
        "pcs",
        "no",
        "of",
        "amount",
        "value",
        "total",
        "sales",
        "kg",
        "menge",
        "gbp",
        "eur",
        "usd",
    ]
)


def is_deduction(heading: str) -> bool:
    words = {word for word in plain(heading).split() if word.isalpha()}
    return bool(words & _TAKEN_OFF) and words <= _TAKEN_OFF | _BESIDE


def with_one_sign(
    name: str, values: list[Value], where: Callable[[int], str], ask: Asker, body: Sequence[int] = ()
) -> list[Value]:
    """`where` names the place of a value, and `body` has those places in the grid."""
    if not is_deduction(name):
        return values
    figures = [(at, value) for at, value in enumerate(values) if type(value) in (int, float) and value]
    below, above = ([at for at, value in figures if (value < 0) == is_below] for is_below in (True, False))
    topic = f"minus in “{name}”"
    if (answer := ask.knows(topic)) is None and not (below and above):
        return values
    if below and above:
        message = (
            f"“{name}” has {display(values[below[0]])} {where(below[0])}, but {display(values[above[0]])} "
            f"{where(above[0])}. Does the minus, or a pair of brackets, only repeat what the heading says?"
        )
        choices = {
            "positive": "Yes: read all as positive",
            "negative": "Yes: read all as negative",
            "keep": "No: those figures go the other way",
        }
        answer = ask(topic, message, choices, [body[at] for at in sorted(below[:5] + above[:5])] if body else ())
    if answer not in ("positive", "negative"):
        return values
    turned = set(below if answer == "positive" else above)
    return [-value if at in turned else value for at, value in enumerate(values)]
