"""Hours, minutes and shifts as people type them into a timesheet."""

import re
from collections.abc import Mapping, Sequence
from statistics import median

from tipeline.sdk import Value, number_parser
from tipeline.sdk.durations import clock_seconds, clock_text, may_end_after_noon, time_unit
from tipeline.tables.columns.text_column import TextColumn
from tipeline.tables.common.questions import Asker

_HOURS = re.compile(r"\b(hours|hrs|overtime|stunden|std|arbeitszeit|heures|horas|uren)\b|\(h\)", re.IGNORECASE)
_NOT_HOURS = re.compile(r"rate|pay|cost|price|amount|per\b|/|%|decimal|dezimal|lohn|satz|opening", re.IGNORECASE)
_WITH_MINUTES = re.compile(r"\b(hh?|hrs?|hours|std)[.,:](mm|mins?|minutes)\b", re.IGNORECASE)
_BREAK = re.compile(r"break|lunch|pause|pauze|descanso", re.IGNORECASE)
_START = re.compile(r"\b(start|begin|in|from|beginn|von|kommen|début)\b", re.IGNORECASE)
_END = re.compile(r"\b(end|finish|out|to|until|ende|bis|gehen|fin)\b", re.IGNORECASE)
_SPELLED = re.compile(
    r"(?:(?P<hours>\d{1,4}(?:[.,]\d\d?)?) ?(?P<part>[½¼¾]|(?<= )(?:1/2|[13]/4))? ?(?P<unit>h|hrs?|hours?|std)?\.?)??"
    r" ?(?:(?P<minutes>(?<=[a-z ])[0-5]\d$|(?<!\d)\d{1,3}(?= ?m)) ?(?:m|mins?|minutes)?)?",
    re.IGNORECASE,
)
_PART_ALONE = re.compile(r"([½¼¾]|1/2|[13]/4) ?(?:h|hrs?|hours?|std)?\.?", re.IGNORECASE)
_DAY, _LONGEST_SHIFT = 24 * 3600, 16 * 3600
_QUARTERS = (15, 30, 45)
_PARTS = {None: 0, "½": 30, "¼": 15, "¾": 45, "1/2": 30, "1/4": 15, "3/4": 45}


def with_times(
    typed: Mapping[str, list[Value]], columns: Mapping[str, TextColumn], ask: Asker
) -> dict[str, list[Value]]:
    """The columns whose values mean something else than they seem to."""
    changed, start = {}, ""
    for name, values in typed.items():
        if (column := columns.get(name)) is None or column.wanted:
            continue
        if is_in_hours(name):
            changed[name] = _hours(column, values, ask)
        elif time_unit(name) == "minutes":
            changed[name] = _minutes(column, values, ask)
        elif _START.search(name):
            start = name
        elif _END.search(name) and start:
            starts, ends = _swapped(column, changed.get(start, typed[start]), values, ask)
            changed[start], changed[name] = starts, _ends(column, starts, ends, ask)
    return changed


def is_in_hours(heading: str) -> bool:
    return bool(_WITH_MINUTES.search(heading) or (_HOURS.search(heading) and not _NOT_HOURS.search(heading)))


def in_one_notation(values: list[Value], files: Sequence[str]) -> list[Value]:
    """Where some files have durations and others have decimal hours, the durations become decimal hours too."""
    in_decimals = {file for file, value in zip(files, values, strict=True) if type(value) in (int, float) and value}
    clocks = _as_decimal_hours({value for value in values if type(value) is str}) if in_decimals else {}
    has_both = any(
        type(v) is str and v in clocks and file in in_decimals for file, v in zip(files, values, strict=True)
    )
    return values if has_both else _replaced(values, clocks)


def _as_decimal_hours(texts: set[str]) -> dict[Value, Value]:
    clocks = {text: clock_seconds(text) for text in texts if text[-1:].isdigit()}
    return {text: number_parser.whole_if_possible(total / 3600) for text, total in clocks.items() if total is not None}


def has_dotted_hours(heading: str) -> bool:
    """As "Hours (h.mm)" has, where 7.30 is seven and a half."""
    return (found := _WITH_MINUTES.search(heading)) is not None and ":" not in found[0]


def _hours(column: TextColumn, values: list[Value], ask: Asker) -> list[Value]:
    """7h30 is 7.5, or 07:30 among such. 7.30 may be either."""
    numbers = {value for value in values if type(value) in (int, float)}
    texts = {value for value in values if type(value) is str}
    has_clocks = any(clock_seconds(text) is not None for text in texts)
    minutes = {number: round(abs(number) % 1 * 100, 6) for number in numbers}
    are_dotted = has_dotted_hours(column.name)
    parts = set(minutes.values()) - {0}
    is_plain_half = parts <= {25, 50} and (25 in parts or not any(text[-3:] in (".50", ",50") for text in column.texts))
    is_among_clocks = has_clocks and max(parts, default=0) < 60 and not is_plain_half
    may_be_minutes = is_among_clocks or _look_like_minutes([part for part in minutes.values() if part], column)
    if parts and may_be_minutes and not are_dotted:
        fractions = [value for value in values if type(value) is float and minutes[value]]
        number = next((value for value in fractions if minutes[value] in _QUARTERS), fractions[0])
        choices = {"minutes": "Hours and minutes: 7.30 is 7:30", "decimal": "Decimals: 7.50 is 7:30"}
        message = f"“{column.name}” in {column.grid.name} has {number:.2f}. Do minutes or decimals follow the hours?"
        rows = [at for at, value in zip(column.body, values, strict=True) if type(value) is float]
        are_dotted = ask(f"hours in “{column.name}”", message, choices, rows) == "minutes"
        if are_dotted:
            minutes |= _decimals_among_minutes(column, minutes, ask)
    meant: dict[Value, Value] = {}
    clocks = _as_decimal_hours(texts)
    figures = sum(type(value) in (int, float) and value != 0 for value in values) if clocks else 0
    if not are_dotted and figures > sum(type(value) is str and value in clocks for value in values):
        meant, has_clocks = clocks, False
    for number in numbers if are_dotted else ():
        seconds = (int(abs(number)) * 60 + minutes[number]) * (60 if number > 0 else -60)
        meant[number] = clock_text(seconds) if minutes[number] < 60 else f"{number} (not h.mm)"
    if has_clocks and parts and not are_dotted:
        meant = {number: clock_text(number * 3600) for number in numbers}
    spelled = {text: total for text in texts if (total := _spelled_minutes(text)) is not None}
    for text, total in spelled.items():
        meant[text] = (
            clock_text(total * 60) if has_clocks or are_dotted else number_parser.whole_if_possible(total / 60)
        )
    return _replaced(values, meant)


def _look_like_minutes(parts: list[float], column: TextColumn) -> bool:
    """`parts` are the two digits after the point. A few decimals, such as 3.5, do not outweigh 2.30 and 7.45."""
    if sum(part in _QUARTERS for part in parts) * 2 > len(parts):
        return True
    is_telling = not {15, 45}.isdisjoint(parts) or any(text[-3:] in (".30", ",30") for text in column.texts)
    return is_telling and all(part in range(5, 60, 5) or part == 75 for part in parts)


def _decimals_among_minutes(column: TextColumn, minutes: Mapping[Value, float], ask: Asker) -> dict[Value, float]:
    """Among 2.30 and 7.45, a 3.5 may still be three and a half. This gives the minutes of such numbers."""
    typed = {number_parser.parse(text.replace(",", "."), "."): text for text in column.texts}
    has_zeros = any(re.search(r"[.,][1-5]0$", text) for text in column.texts)
    only_quarters = set(minutes.values()) <= {0, *_QUARTERS, 25, 50, 75}
    doubtful = sorted(
        number
        for number, part in minutes.items()
        if (part in (25, 75) and only_quarters)
        or (part == 50 and not typed.get(number, "").endswith("50") and (only_quarters or has_zeros))
    )
    if not doubtful:
        return {}
    first, shown = doubtful[0], typed.get(doubtful[0], doubtful[0])
    message = f"{column.where(shown)} stands among hours and minutes, but looks like a decimal. Which is it?"
    choices = {
        "decimal": f"A decimal: {clock_text(first * 3600)}",
        "minutes": f"{int(first)} hours and {minutes[first]:.0f} minutes",
    }
    answer = ask(f"decimals in “{column.name}”", message, choices, column.rows_with(shown))
    return {number: minutes[number] * 60 / 100 for number in doubtful if answer == "decimal"}


def _spelled_minutes(text: str) -> float | None:
    if alone := _PART_ALONE.fullmatch(text):
        return _PARTS[alone[1]]
    if not (found := _SPELLED.fullmatch(text)) or not (found["hours"] or found["minutes"]):
        return None
    if found["hours"] and not found["unit"] and (found["minutes"] or number_parser.is_code(text)):
        return None
    if re.search(r"[.,](15|30|45)$", hours := found["hours"] or "0"):
        return None  # 7.30h may be half past.
    return round(float(hours.replace(",", ".")) * 60 + _PARTS[found["part"]] + int(found["minutes"] or 0), 6)


def _minutes(column: TextColumn, values: list[Value], ask: Asker) -> list[Value]:
    """A break of 0:30 is 30 minutes, but a call of 3:25 is not 205."""
    texts = dict.fromkeys(value for value in values if type(value) is str)
    if not (clocks := {text: seconds for text in texts if (seconds := clock_seconds(text)) is not None}):
        return values
    short, answer = [text for text in clocks if text.count(":") == 1], "hours"
    if short and not (_BREAK.search(column.name) and max(clocks.values()) <= 4 * 3600):
        message = f"{column.where(short[0])} is no number of minutes. What does it show?"
        choices = {"hours": "Hours and minutes", "seconds": "Minutes and seconds"}
        answer = ask(f"minutes in “{column.name}”", message, choices, column.rows_with(short[0]))
    per = {text: 3600 if answer == "seconds" and text.count(":") == 1 else 60 for text in clocks}
    plain = {text: int(found[1]) for text in texts if (found := re.fullmatch(r"(\d{1,4}) ?(m|mins?)?", text))}
    return _replaced(
        values, plain | {text: number_parser.whole_if_possible(clocks[text] / per[text]) for text in clocks}
    )


def _swapped(column: TextColumn, starts: list[Value], ends: list[Value], ask: Asker) -> tuple[list[Value], list[Value]]:
    """19:20 to 18:00 is more likely the wrong way round than almost a day long, unless the others are as long."""
    times = {
        at: (clock_seconds(start), clock_seconds(end)) for at, (start, end) in enumerate(zip(starts, ends, strict=True))
    }
    spans = {at: last - first for at, (first, last) in times.items() if first is not None and last is not None}
    rows = [at for at, span in spans.items() if _LONGEST_SHIFT - _DAY < span < 0]
    rows = [at for at in rows if not may_end_after_noon(starts[at], ends[at])]
    if not rows or (len(rows) > 2 and median(span % _DAY for span in spans.values()) > _LONGEST_SHIFT):
        return starts, ends
    where = f"On {column.grid.where(column.body[rows[0]])} of {column.grid.name}"
    message = (
        f"{where}, {starts[rows[0]]} to {ends[rows[0]]} would last {clock_text(spans[rows[0]] + _DAY)}. Is that so?"
    )
    choices = {"swapped": "No, the start and the end are swapped", "next day": "Yes, it ends on the next day"}
    if ask(f"order of “{column.name}”", message, choices, [column.body[at] for at in rows]) == "swapped":
        starts, ends = list(starts), list(ends)
        for at in rows:
            starts[at], ends[at] = ends[at], starts[at]
    return starts, ends


def _ends(column: TextColumn, starts: list[Value], ends: list[Value], ask: Asker) -> list[Value]:
    """A shift from 9:00 to 5:00 has 8 hours or 20."""
    if not (rows := [at for at, pair in enumerate(zip(starts, ends, strict=True)) if may_end_after_noon(*pair)]):
        return ends
    start, end = starts[rows[0]], ends[rows[0]]
    message = f"On {column.grid.where(column.body[rows[0]])} of {column.grid.name}, {start} to {end} ends when?"
    choices = {"afternoon": f"At {end} PM on the same day", "morning": f"At {end} AM on the next day"}
    is_later = ask(f"end in “{column.name}”", message, choices, [column.body[at] for at in rows]) == "afternoon"
    ends = list(ends)
    for at in rows:
        ends[at] = clock_text((clock_seconds(ends[at]) or 0) + 12 * 3600) if is_later else f"{ends[at]} AM"
    return ends


def _replaced(values: list[Value], meant: Mapping[Value, Value]) -> list[Value]:
    return (
        [meant.get(value, value) if type(value) in (str, int, float) else value for value in values]
        if meant
        else values
    )
