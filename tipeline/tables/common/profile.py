"""What the ordinary rows of a table look like, against which an odd one shows."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date, time, timedelta
from functools import lru_cache
from itertools import pairwise
from typing import Literal, TypeAlias

from tipeline.sdk import Value, display, number_parser
from tipeline.tables.common import dates
from tipeline.tables.common.grid import is_blank
from tipeline.tables.common.prices import as_amount
from tipeline.tables.common.words import is_placeholder, label_of, plain, subject_of

Kind: TypeAlias = Literal["number", "date", "text"]
Cells: TypeAlias = Sequence[Value]

DURATION = re.compile(r"(-?)(\d+):([0-5]\d)(?::([0-5]\d))?")
_NUMBERED = re.compile(r"[0-9]{1,19}(\.[0-9]{1,3})?")
_DAY = re.compile(r"(?:[^\W\d]+[.,]? )?\d\d?[/.-]\d\d?\.?")
_SAMPLE_ROWS = 300


class Profile:
    """Each set holds places of columns."""

    def __init__(self, rows: Sequence[Cells], names: Mapping[int, str]) -> None:
        step = len(rows) // _SAMPLE_ROWS + 1 | 1
        while step > 1 and math.gcd(step, 2 * 3 * 5 * 7) > 1 and len(rows) // (step + 2) > _SAMPLE_ROWS // 4:
            step += 2  # Or else it may meet only the titles of groups that are all equally long.
        sample = rows[::step]
        if len(names) > 2 and len(several := [row for row in sample if len(filled(row)) > 1]) * 4 >= len(sample):
            sample = several
        self.kinds = kinds_of(sample)
        for at in (at for at, name in names.items() if self.kinds.get(at) == "text" and subject_of(name) == "date"):
            said = [row[at] for row in sample if not is_blank(cell_at(row, at))]
            if sum(kind_of(cell) == "date" or is_short_date(cell) for cell in said) * 2 > len(said):
                self.kinds[at] = "date"
        self.typed = {at for at, kind in self.kinds.items() if kind != "text"}
        values = {at: [row[at] for row in sample if at < len(row) and not is_blank(row[at])] for at in self.kinds}
        self.ids = ids = {
            at
            for at, kind in self.kinds.items()
            if _identifies(kind, names.get(at, ""), values[at], at == min(self.kinds))
        }
        fullest = max([len(sample) / 3, *(len(values[at]) for at in ids)])
        first_date = next((at for at, kind in self.kinds.items() if kind == "date"), None)
        self.keys = {at for at in ids if len(values[at]) >= fullest * (0.6 if at == first_date else 0.9)}
        """Dates and ids, which a real row has of its own."""
        self.amounts = {at for at, kind in self.kinds.items() if kind == "number"} - ids
        steady = {at for at in self.amounts if len(values[at]) >= len(sample) * 0.6} - _taking_turns(
            sample, self.amounts
        )
        self.usual = (
            self.keys | steady | {at for at in values.keys() - self.amounts if len(values[at]) >= len(sample) * 0.35}
        )
        """Filled in an ordinary row."""


def kind_of(cell: Value) -> Kind | None:
    """None for an empty cell, and for what stands in for one."""
    if type(cell) is str:
        return _kind_of_text(cell.strip()[:100])
    if isinstance(cell, date):
        return "date"
    return "number" if type(cell) in (int, float) or isinstance(cell, time | timedelta) else "text"


def kinds_of(rows: Sequence[Cells]) -> dict[int, Kind]:
    """What most filled cells of each column are."""
    votes: dict[int, Counter[Kind]] = {}
    for row in rows:
        for at in filled(row):
            if kind := kind_of(row[at]):
                votes.setdefault(at, Counter())[kind] += 1
    return {at: max(("number", "date", "text"), key=count.__getitem__) for at, count in sorted(votes.items())}


def typed_columns(rows: Sequence[Cells]) -> set[int]:
    return {at for at, kind in kinds_of(rows).items() if kind != "text"}


def is_typed(cell: Value) -> bool:
    return type(cell) is bool or kind_of(cell) in ("number", "date")


def is_short_date(cell: Value) -> bool:
    """Such as 9.11.26 or 9-11-26, which is a date among dates and may be a code elsewhere."""
    text = cell.strip()[:100] if type(cell) is str else ""
    return text[-1:].isdigit() and any(dates.parse(text, order, expected=True) for order in dates.ORDERS)


def resembles_date(cell: Value) -> bool:
    """Such as 16/12, 31/02/2026, 9-10 Nov or 9/11/26 am."""
    text = display(cell).strip()[:100]
    return is_day_without_year(text) or (bool(re.search(r"\d\W{1,2}\d", text)) and not label_of(text))


def is_day_without_year(cell: Value) -> bool:
    """Such as 16/12 or 16th Dec."""
    text = display(cell).strip()[:100]
    names_month = not dates.month_numbers("").keys().isdisjoint(re.findall(r"[^\W\d]+", text.casefold()))
    is_day = _DAY.fullmatch(text) or (names_month and [len(n) < 3 for n in re.findall(r"\d+", text)] == [True])
    return bool(is_day) and not label_of(text)


def filled(row: Cells) -> list[int]:
    return [at for at, cell in enumerate(row) if not is_blank(cell)]


def cell_at(row: Cells, at: int) -> Value:
    return row[at] if at < len(row) else ""


def counts_rows(text: str, count: int, above: Sequence[Cells]) -> bool:
    """Such as "4 records" under four rows, in any language. "Room 4" under "Room 3" is one more of them."""
    numbers = [re.sub(r"\D", "", number) for number in re.findall(r"\d+(?:[.,' ]\d{3})*", text[:100])]
    words = set(plain(text).split())
    others = " ".join(cell for row in above for cell in row if type(cell) is str)
    is_new = numbers == [str(count)] and words.isdisjoint(plain(others).split())
    return count > 1 and is_new and any(len(word) > 2 for word in words)


@lru_cache(10_000)
def _kind_of_text(text: str) -> Kind | None:
    if not text or is_placeholder(text):
        return None
    if not any(map(str.isdigit, text)):
        return "text"
    if (
        number_parser.looks_like_number(as_amount(text))
        or number_parser.LETTERED.fullmatch(text)
        or DURATION.fullmatch(text)
    ):
        return "number"
    return "date" if dates.looks_like_date(text) else "text"


def _taking_turns(rows: Sequence[Cells], amounts: set[int]) -> set[int]:
    """Such as debit and credit, of which a row has one."""
    filled_in = {at: {n for n, row in enumerate(rows) if not is_blank(cell_at(row, at))} for at in amounts}
    partly = [at for at in amounts if len(filled_in[at]) < len(rows)][:20]
    return {
        at for at in partly for other in partly if len(filled_in[at] & filled_in[other]) * 2 < len(filled_in[other])
    }


def _identifies(kind: Kind, name: str, values: list[Value], is_first: bool) -> bool:
    if kind == "date":
        return True
    texts = [display(value).strip() for value in values if kind_of(value) == kind]
    if kind == "text":
        return sum(any(map(str.isdigit, text)) for text in set(texts)) > len(texts) * 0.8
    subject = subject_of(name)
    if subject is not None or not all(map(_NUMBERED.fullmatch, texts)):
        return subject in ("code", "date")
    if any(map(number_parser.is_code, texts)):
        return True
    endings = [int(text.rpartition(".")[2]) for text in texts]
    steps = sum(b == a + 1 or (b == 1 and "." in texts[0]) for a, b in pairwise(endings))
    are_alike = is_first and len(set(map(len, texts))) == 1 and texts[0].isdecimal() and len(texts[0]) > 2
    return len(set(texts)) == len(texts) > 2 and (are_alike or steps >= max(2, len(texts) * 0.7 - 1))
