"""What stands around a table's rows: rules, units and notes."""

import re
from collections.abc import Mapping, Sequence

from tipeline.sdk import Value, display
from tipeline.sdk.currencies import currency_of
from tipeline.tables.common.grid import Grid
from tipeline.tables.common.profile import (
    Cells,
    cell_at,
    counts_rows,
    filled,
    is_typed,
    kind_of,
    kinds_of,
    typed_columns,
)
from tipeline.tables.common.questions import Asker
from tipeline.tables.common.titles import FOOTER, PAGE_NUMBER, STAMP
from tipeline.tables.common.words import label_of, plain
from tipeline.tables.layout.headings import is_detail, is_units

_MOST_NOTE_ROWS = 30
_SAMPLE_ROWS = 20
_ROWS_COMPARED = 200
_NOTE = re.compile(
    r"[*©`]|# |[=-]{3}|\(\d+ rows|(generated|exported|printed|created|page|end of) |(source|notes?|quelle)\b.*:|.*:$",
    re.I,
)
_NO_RECORD = re.compile(
    r"[©`]|# |[=-]{3}|\(\d+ rows|end of |(source|notes?|quelle|date|datum|name)\W*$|(source|notes?|quelle)\b.*:|.*:$"
    r"|.*(___|\b(signature|signed|unterschrift|confidential|by$))",
    re.I,
)
_WITH_AMOUNT = re.compile(r"[^\W\d][^\d:=]* \W?\d+[.,]\d\d")
_COUNTED = frozenset(
    plain(
        "records record rows row lines items entries results transactions count total datensätze zeilen einträge "
        "positionen buchungen anzahl lignes enregistrements registros filas linhas righe rijen regels rader poster "
        "wierszy rekordów záznamů řádků kayıt satır записей строк"
    ).split()
)
_NOTHING = re.compile(r"(no|keine|aucune?) [^\W\d]{3}|(nil|none|nothing)\b", re.IGNORECASE)
_RULE = re.compile(r"\s*[-=_*+|]{3,}[-=_*+| ]*")


def without_frame(grid: Grid, body: list[int], names: Mapping[int, str]) -> tuple[list[int], list[int]]:
    """The rows without rules, units and notes, and then the notes."""
    body = grid.narrowed(body, _without_rules(grid, body), "a rule")
    if len(body) == 1 < len(names) and _is_nil_return(grid.rows[body[0]]):
        return grid.narrowed(body, [], "note"), []
    if len(body) > 1 and is_units(grid.rows[body[0]], [grid.rows[at] for at in body[1:_SAMPLE_ROWS]]):
        own = filled(grid.rows[body[0]])  # "GBP" may be a title, with "EUR" further down.
        later = (grid.rows[at] for at in body[1:] if len(own) == 1 and filled(grid.rows[at]) == own)
        if not any(currency_of(display(row[own[0]])) for row in later):
            body = grid.narrowed(body, body[1:], "units")
    end = len(body) - _count_notes(grid, names, body)
    if _is_count(grid, body[:end]):
        return grid.narrowed(body, body[: end - 1], "note"), []
    return grid.narrowed(body, body[:end], "note"), body[end:]


def records_among(notes: Sequence[int], body: Sequence[int], ask: Asker) -> list[int]:
    """Those that are shaped like a row with empty cells, if the user calls them that."""
    grid = ask.grid
    above = [grid.rows[at] for at in body[-_ROWS_COMPARED:]] if notes else []
    if not (rows := [at for at in notes if _may_be_record(grid.rows[at], above, ask.names)]):
        return []
    others = {filled(grid.rows[at])[0] for at in notes if at not in rows and filled(grid.rows[at])}
    if others - {min(ask.names)} and all(len(filled(grid.rows[at])) <= 2 for at in rows):
        return []  # The words of a remark that is strewn over the columns.
    text = ", ".join(display(grid.rows[rows[0]][at]).strip() for at in filled(grid.rows[rows[0]]))
    message = f"“{text}” on {grid.where(rows[0])} of {grid.name} fills only a few columns. What is such a line?"
    choices = {"note": "A note: leave it out", "row": "A row of the table"}
    return rows if ask("lines under the table", message, choices, [*body[-2:], *rows]) == "row" else []


def _may_be_record(row: Cells, above: Sequence[Cells], names: Mapping[int, str]) -> bool:
    texts, kinds = {at: display(row[at]).strip() for at in filled(row)}, kinds_of(above)
    if not texts.keys() <= names.keys() or any(
        _NO_RECORD.match(text) or STAMP.match(text) or PAGE_NUMBER.fullmatch(text) or label_of(text)
        for text in texts.values()
    ):
        return False
    fitting = [
        text
        for at, text in texts.items()
        if kinds.get(at) == "text" and _words(text) <= max(_words(cell_at(other, at)) for other in above) + 2
    ]
    if len(texts) == 2 and kinds.get(min(texts)) == "date" and kind_of(row[max(texts)]) == "number":
        return False  # A label in place of a date, and its figure.
    if len(texts) > 1:
        return bool(fitting)
    [(at, text)] = texts.items()
    if _words(text) < 4 and _WITH_AMOUNT.fullmatch(text):
        return True
    if kinds.get(at) == "number" and at != min(names):  # Such as "about 50".
        return _words(text) < 3 and any(map(str.isdigit, text))
    is_name = text.istitle() and text[0].isalpha() and not any(char.isdigit() or char == ":" for char in text)
    return bool(fitting) and is_name and not any(label_of(display(cell)) for cell in above[-1])


def _is_nil_return(row: Cells) -> bool:
    """Such as "No claims this month"."""
    return len(places := filled(row)) == 1 and bool(_NOTHING.match(display(row[places[0]]).strip()))


def _is_count(grid: Grid, body: list[int]) -> bool:
    """Whether the last row only says how many there are, as "4 records" does."""
    if len(body) < 3:
        return False
    last, above = grid.rows[body[-1]], [grid.rows[at] for at in body[-_SAMPLE_ROWS:-1]]
    is_sparse = len(filled(last)) < min(3, *(len(filled(row)) for row in above[:2]))
    numbers = [at for at in filled(last) if is_typed(last[at])]
    if not is_sparse or typed_columns(above).intersection(numbers):
        return False
    text = " ".join(display(last[at]) for at in filled(last))
    if ":" not in text and _COUNTED.isdisjoint(plain(text).split()):  # "Pack of 3" may be the fourth product.
        return False
    has_total = any(label_of(cell) for cell in above[-1] if type(cell) is str)
    return any(counts_rows(text, len(body) - 1 - less, above) for less in {0, has_total})


def _without_rules(grid: Grid, body: list[int]) -> list[int]:
    """Rows of dashes or stars."""
    rows = grid.rows
    starts = (at for at in body if type(cell := rows[at][0]) is str and cell[:1] in " -=_*+|")
    rules = {at for at in starts if all(_RULE.fullmatch(display(rows[at][place])) for place in filled(rows[at]))}
    return [at for at in body if at not in rules] if rules else body


def _count_notes(grid: Grid, names: Mapping[int, str], body: list[int]) -> int:
    """The last rows, if they are too sparse to be data and something marks them as remarks."""
    rows, width = grid.rows, len(names)
    sample = [rows[at] for at in body[:_SAMPLE_ROWS] if len(filled(rows[at])) * 2 > width]
    typed = typed_columns(sample)
    start = len(body)
    while width and sample and start > max(1, len(body) - _MOST_NOTE_ROWS):
        row = rows[body[start - 1]]
        places = filled(row)
        is_remark = len(places) <= 2 and width > 2 and is_detail(row) and not typed.intersection(places[1:])
        is_remark = is_remark or _is_footer(row, typed)
        if not is_remark and (len(places) * 2 > width or any(at in typed and is_typed(row[at]) for at in places)):
            break
        start -= 1
    for position in range(start, len(body)):
        row = rows[body[position]]
        places = filled(row)
        first, after_gap = places[0], body[position] > body[position - 1] + 1
        usual_words = max(_words(cell_at(other, first)) for other in sample)
        if (
            _is_footer(row, typed)
            or _NOTE.match(display(row[first]).strip())
            or (after_gap and _words(row[first]) > usual_words)
            or (places == [min(names)] and _is_sentence(display(row[first]).strip(), usual_words))
        ):
            return len(body) - position
        if any(kind_of(row[at]) == "text" for at in typed.intersection(places)) and (
            first != min(names) or first in typed
        ):
            # Text where numbers belong. The scraps just above it are part of the same remark.
            return len(body) - start
    return 0


def _is_footer(row: Cells, typed: set[int]) -> bool:
    """Such as "Printed today", "User: ann" and "Page 1 of 1", spread over the columns."""
    has_only_text = {kind_of(cell_at(row, at)) for at in typed} - {None} == {"text"}
    texts = [display(row[at]).strip() for at in filled(row)]
    return has_only_text and bool(FOOTER.match(texts[0]) or any(map(PAGE_NUMBER.fullmatch, texts)))


def _is_sentence(text: str, usual_words: int) -> bool:
    return text[0].isupper() and _words(text) > usual_words + 3 and bool(re.search(r"[a-z]{2}[.!]$", text))


def _words(cell: Value) -> int:
    return len(display(cell).split())
