"""Hours, minutes and shifts as people type them into a timesheet."""

import re
from collections.abc import Mapping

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
_PARTS = {None: 0, "½": 30, "¼": 15, "¾": 45, "1/2": 30, "1/4": 15, "3/4": 45}


def with_times(
    typed: Mapping[str, list[Value]], columns: Mapping[str, TextColumn], ask: Asker
) -> dict[str, list[Value]]:
    """The columns whose values mean something else than they seem to."""
    changed, start = {}, None
    for name, values in typed.items():
        if (column := columns.get(name)) is None or column.wanted:
            continue
        if _WITH_MINUTES.search(name) or (_HOURS.search(name) and not _NOT_HOURS.search(name)):
            changed[name] = _hours(column, values, ask)
        elif time_unit(name) == "minutes":
            changed[name] = _minutes(column, values, ask)
        elif _START.search(name):
            start = values
        elif _END.search(name) and start:
            changed[name] = _ends(column, start, values, ask)
    return changed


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
    may_be_minutes = parts <= {15, 30, 45} or (has_clocks and max(parts, default=0) < 60 and not is_plain_half)
    if parts and may_be_minutes and not are_dotted:
        number = next(value for value in values if type(value) is float and minutes[value])
        choices = {"minutes": "Hours and minutes: 7.30 is 7:30", "decimal": "Decimals: 7.50 is 7:30"}
        message = f"“{column.name}” in {column.grid.name} has {number:.2f}. Do minutes or decimals follow the hours?"
        rows = [at for at, value in zip(column.body, values, strict=True) if type(value) is float]
        are_dotted = ask(f"hours in “{column.name}”", message, choices, rows) == "minutes"
    meant: dict[Value, Value] = {}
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


def _spelled_minutes(text: str) -> float | None:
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
