"""Rows with nothing but words, which may be the rest of the description above them."""

from collections.abc import Sequence

from tipeline.sdk import Value, display
from tipeline.tables.common.profile import cell_at, filled, kind_of
from tipeline.tables.common.questions import Asker
from tipeline.tables.common.words import plain, words_of
from tipeline.tables.layout.sections import has_amount
from tipeline.tables.totals.odd_rows import OddRows

_DESCRIPTIONS = frozenset(
    plain(
        "description text details particulars narrative memo purpose bezeichnung beschreibung artikelbezeichnung "
        "buchungstext verwendungszweck langtext libellé désignation descripción concepto descrizione causale descrição "
        "histórico omschrijving beskrivning beskrivelse tekst opis popis megnevezés açıklama selite описание"
    ).split()
)
_SAMPLE_ROWS = 300


def sort_loose_lines(
    odd: OddRows, left_out: set[int], gaps: set[int], body: Sequence[int], ask: Asker
) -> tuple[set[int], set[int]]:
    """Those that belong to the row above, and those that are titles. Any others are rows without an amount."""
    rows, profile = odd.rows, odd.profile
    loose = [at for at, row in odd.found.items() if at not in left_out and row.lacks and _has_only_words(odd, at)]
    data = [at for at in range(min(len(rows), _SAMPLE_ROWS)) if loose and at not in left_out and has_amount(odd, at)]
    if not data:
        return set(), set()
    lead = min(profile.kinds)
    may_be_unpriced_items = lead not in profile.keys and any(filled(rows[at])[0] == lead for at in loose)
    if may_be_unpriced_items:
        return {at for at in loose if at - 1 not in left_out and _goes_on(odd, at, data)} - gaps, set()
    are_loose = set(loose)
    unattached: set[int] = set()
    for at in loose:
        if at == 0 or at in gaps or at - 1 in left_out or at - 1 in unattached:
            unattached.add(at)
    if not (lines := are_loose - unattached):
        return set(), set()
    places = {place for at in lines for place in filled(rows[at])}
    are_described = all(_is_description(odd, place) for place in places)
    if all(_starts_small(odd, at, data) for at in lines) or (
        are_described and 0 not in unattached and _are_no_titles(odd, lines)
    ):
        return lines, set()
    first = min(lines)
    message = (
        f"“{odd.found[first].label}” on {ask.grid.where(body[first])} of {ask.grid.name} has no figures. "
        "What is such a line?"
    )
    choices = {"join": "It belongs to the row above", "titles": "A title of the rows below", "rows": "A row of its own"}
    shown = sorted({body[near] for at in lines for near in (at - 1, at, at + 1) if near < len(body)})
    answer = ask("lines without figures", message, choices, shown)
    return lines if answer == "join" else set(), are_loose if answer == "titles" else set()


def join_lines(rows: Sequence[list[Value]], lines: set[int]) -> None:
    whole = 0
    for at in sorted(lines):
        whole = whole if at - 1 in lines else at - 1
        rows[whole].extend([""] * (len(rows[at]) - len(rows[whole])))
        for place in filled(rows[at]):
            rows[whole][place] = f"{display(rows[whole][place]).strip()} {display(rows[at][place]).strip()}".lstrip()


def _are_no_titles(odd: OddRows, lines: set[int]) -> bool:
    """A title starts with a capital and stands alone over some rows."""
    count = len(odd.rows)
    return (
        any(at + 1 in lines or at == count - 1 for at in lines)
        or (len(lines) > 2 and len(lines) * 3 > count)
        or all(odd.found[at].label[:1].islower() for at in lines)
    )


def _has_only_words(odd: OddRows, at: int) -> bool:
    cells, profile = odd.rows[at], odd.profile
    places = filled(cells)
    are_words = all(place not in profile.typed and kind_of(cells[place]) for place in places)
    is_one_text = len(places) == 1 or all(_is_description(odd, place) for place in places)
    return are_words and is_one_text and not (profile.keys and odd.found[at].own)


def _is_description(odd: OddRows, place: int) -> bool:
    return bool(words_of(odd.names.get(place, "")) & _DESCRIPTIONS)


def _starts_small(odd: OddRows, at: int, data: Sequence[int]) -> bool:
    """Where no row with an amount does."""
    place = filled(odd.rows[at])[0]
    word = display(odd.rows[at][place]).split()[0]
    return word.islower() and not any(display(cell_at(odd.rows[row], place))[:1].islower() for row in data)


def _goes_on(odd: OddRows, at: int, data: Sequence[int]) -> bool:
    """Whether it starts in small letters, with a word for which the text above had no room."""
    place, *others = filled(odd.rows[at])
    if not at or others or not _starts_small(odd, at, data):
        return False
    above, word = display(cell_at(odd.rows[at - 1], place)).strip(), display(odd.rows[at][place]).split()[0]
    longest = max(len(display(cell_at(odd.rows[row], place)).strip()) for row in data)
    return len(above.split()) > 2 and len(f"{above} {word}") > longest
