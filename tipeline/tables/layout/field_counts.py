"""Lines of a text file with too many or too few fields, whose values may stand in the wrong columns."""

import re
from collections import Counter
from collections.abc import Sequence

from tipeline.sdk import DataError
from tipeline.tables.common.grid import Grid
from tipeline.tables.common.profile import Cells, Profile, cell_at, kind_of
from tipeline.tables.common.questions import Asker

_THOUSANDS = re.compile(r"[-(]?[$£€]?[1-9]\d{0,2}")
_REST = re.compile(r"\d{3}\.\d\d\)?")
_WHOLE = re.compile(r"-?[$£€]?\d{1,3}")
_DIGITS = re.compile(r"\d{2,3}")
_CENTS = re.compile(r".*\d\.\d\d\)?")


def refuse_long_lines(grid: Grid, body: Sequence[int], width: int) -> None:
    """A field too many has pushed the others into the wrong columns, even if the last of them is empty."""
    rows = grid.rows
    lengths = Counter(len(rows[at]) for at in body if grid.unit == "line")
    if lengths.keys() <= {width}:
        return
    usual = max(width, lengths.most_common(1)[0][0])  # Some programs end each line of data with a delimiter.
    if long := [at for at in body if len(rows[at]) > usual or "".join(rows[at][width:]).strip()]:
        others = f" So have {len(long) - 1:,} more lines." if len(long) > 2 else ""
        raise DataError(
            f"Line {grid.number(long[0])} of {grid.name} has {len(rows[long[0]])} fields, "
            f"but there are {width} headings.{others}",
            cause=f"A value on {grid.where(*long)} probably holds the delimiter, {grid.delimiter!r}, without quotes.",
            fix="Put that value in quotation marks, or export the file again. "
            "If the headings or the delimiter were mistaken, set Header row or Delimiter.",
        )


def join_split_amounts(grid: Grid, body: Sequence[int], headings: Sequence[str], ask: Asker) -> None:
    """1,080.00 without quotes makes no line too long where lines end with a delimiter, or leave off empty fields."""
    rows = grid.rows
    if grid.delimiter != "," or (headings[-1] and all(len(rows[at]) >= len(headings) for at in body)):
        return
    splits: dict[int, int] = {}
    for place in range(min(len(headings), max((len(rows[at]) for at in body), default=0)) - 1):
        pairs = {at: pair for at in body if len(pair := rows[at][place : place + 2]) == 2 and pair[0]}
        likely = [at for at, (one, two) in pairs.items() if _THOUSANDS.fullmatch(one) and _REST.fullmatch(two)]
        others = [cell for at in set(body).difference(likely) if (cell := cell_at(rows[at], place))] if likely else []
        have_cents = bool(others) and all(map(_CENTS.fullmatch, others))
        splits |= {at: place for at in likely if have_cents or pairs[at][1].startswith("0")}
        splits |= dict.fromkeys(_spilled(rows, body, place, len(headings)), place)
    if not splits:
        return
    first = min(splits)
    one, two = rows[first][splits[first] : splits[first] + 2]
    message = f"Line {grid.number(first)} of {grid.name} has “{one},{two}” without quotation marks. Is that one amount?"
    choices = {"join": "One amount", "apart": f"Two values: {one} and {two}"}
    if ask("split amounts", message, choices, sorted(splits)) == "join":
        for at, place in splits.items():
            rows[at][place : place + 2] = [
                ("" if len(rows[at][place + 1]) > 2 else ",").join(rows[at][place : place + 2])
            ]
            rows[at].append("")


def _spilled(rows: Sequence[Cells], body: Sequence[int], place: int, width: int) -> list[int]:
    """The few lines whose last digits stand in a last column, such as Notes, which most lines leave off."""
    if place != width - 2 or sum(len(rows[at]) < width for at in body) * 2 < len(body):
        return []
    numbers = [at for at in body if kind_of(cell_at(rows[at], place + 1)) == "number"]
    spilled = [at for at in numbers if _WHOLE.fullmatch(rows[at][place]) and _DIGITS.fullmatch(rows[at][place + 1])]
    return spilled if len(spilled) == len(numbers) <= max(len(body) // 5, 1) else []


def check_short_lines(grid: Grid, body: Sequence[int], ask: Asker) -> None:
    """People and some programs leave off the empty fields at the end of a line. That needs no question."""
    rows, width = grid.rows, max(ask.names, default=0) + 1
    short = [at for at in body if len(rows[at]) < width] if grid.unit == "line" else []
    if not short:
        return
    whole = [rows[at] for at in body if len(rows[at]) >= width]
    profile = Profile(whole or [rows[at] for at in short], ask.names)

    def is_shifted(at: int) -> bool:
        kinds = list(map(kind_of, rows[at]))
        if any(kind and kind != profile.kinds[place] for place, kind in enumerate(kinds) if place in profile.typed):
            return True
        following = len(kinds)  # The last value would fit into the next column too, so either may be the missing one.
        is_needed = following in profile.typed and len(short) * 4 < len(whole) + 4 and following in profile.usual
        return is_needed and kinds[-1] == profile.kinds[following]

    if short == [body[-1]] and whole:
        topic, doubt, odd = "short last line", "The file may have been cut off.", short
    elif odd := [at for at in short if is_shifted(at)]:
        topic, doubt = "short lines", "Its values may stand in the wrong columns."
    else:
        return
    text = grid.delimiter.join(rows[odd[0]])[:100]
    message = f"Line {grid.number(odd[0])} of {grid.name}, “{text}”, has {len(rows[odd[0]])} of {width} fields. {doubt}"
    ask(topic, message, {"empty": "Read the last columns as empty"}, odd)
