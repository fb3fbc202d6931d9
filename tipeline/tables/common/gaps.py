"""An empty cell has probably been forgotten if nearly all other rows fill its column."""

import re
from collections.abc import Sequence

from tipeline.sdk import Row, Value
from tipeline.sdk.month_names import month_number, weekday_number
from tipeline.sdk.series import is_blank
from tipeline.tables.common.words import plain, subject_of

NOT_YET = frozenset(
    [
        "paid",
        "payment",
        "settled",
        "cleared",
        "closed",
        "close",
        "closing",
        "end",
        "ended",
        "to",
        "until",
        "left",
        "leaving",
        "leave",
        "termination",
        "terminated",
        "cancelled",
        "canceled",
        "returned",
        "return",
        "completed",
        "completion",
        "finished",
        "done",
        "resolved",
        "approved",
        "signed",
        "shipped",
        "ship",
        "despatched",
        "dispatched",
        "sent",
        "received",
        "delivered",
        "collected",
        "reminded",
        "reminder",
        "last",
        "next",
        "expiry",
        "expires",
        "expiration",
        "bezahlt",
        "zahlung",
        "ende",
        "bis",
        "austritt",
    ]
)
"""Under a heading such as "Paid on", an empty cell means that it has not happened."""
_MOST_IN_A_SHORT_LIST = 5
_OPTIONAL = re.compile(
    r"\b(notes?|remarks?|comments?|memo|middle|title|suffix|fax|phone|mobile|tel|county|state|region|country|company"
    r"|c o|care of|attn|flat|apartment|suite|optional|other|extras?|discounts?|overtime|bonus|tips?|refunds?|returns"
    r"|deposit|advance|arrears|adjustments?|deductions?|payments|credits?|debits?|in|out|bemerkung|zusatz|rabatt)\b"
    r"|(address|addr|line|street|name|adresse) ?(line ?)?[2-9]"
)
_PARTY = re.compile(
    r"((full|first|last) )?(sur)?name|(sales ?)?(employee|staff|worker|person|claimant|driver|rep|agent|member|student"
    r"|pupil|patient|tenant|customer|client|supplier|vendor|contractor|engineer|volunteer|department|branch|mitarbeiter"
    r"|kunde|lieferant|nom|nombre)( (name|member|no|number|id))?"
)


def names_a_party(heading: str) -> bool:
    """Under a heading such as Employee or Customer stands whose figures a row has."""
    return _PARTY.fullmatch(" ".join(plain(heading).split())) is not None


def are_few(count: int, among: int) -> bool:
    """One in three is few, and so are two in ten, or one in twenty."""
    return among > 2 and 0 < count <= max(among // 20, 1 + (among >= 10))


def is_optional(heading: str) -> bool:
    """Under a heading such as Paid, Address 2 or Monday, an empty cell means that there is none."""
    words = plain(heading).split()
    if NOT_YET.intersection(words) - {"last", "end", "closing", "close"} or _OPTIONAL.search(heading.casefold()):
        return True
    return bool(_OPTIONAL.search(" ".join(words)) or month_number(heading) or weekday_number(heading))


def is_figure(heading: str, cell: Value) -> bool:
    if isinstance(cell, str):
        return subject_of(heading) in ("money", "measure", "count") and any(digit in cell for digit in "123456789")
    return type(cell) in (int, float) and cell != 0 and subject_of(heading) != "code"


def forgotten(rows: Sequence[Row], name: str) -> list[int]:
    """This gives the places of the few rows that leave the column empty, and have no figure elsewhere instead."""
    empty = [at for at, row in enumerate(rows) if is_blank(row.get(name))]
    is_rare = are_few(len(empty), len(rows)) or 0 < len(empty) <= min(len(rows) // 4, _MOST_IN_A_SHORT_LIST)
    if not is_rare or is_optional(name):
        return []
    usual = {other for row in rows if not is_blank(row.get(name)) for other, cell in row.items() if cell is not None}
    return [at for at in empty if not any(is_figure(other, rows[at][other]) for other in rows[at].keys() - usual)]
