"""Reads plain English such as "last working day of the month at 17:00". Every word must be understood."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from tipeline.features.schedules.cron_presets import LAST, MONTHS, WEEKDAYS, Routine
from tipeline.features.schedules.schemas import EVERY_WORKING_DAY, Timing
from tipeline.features.schedules.timing import DAY, MAX_INTERVAL
from tipeline.features.schedules.zones import fixed_moment, wall_time, zone_name
from tipeline.sdk import DataError
from tipeline.sdk.durations import to_seconds
from tipeline.workflow.problems import UserError

MAX_LENGTH = 300

_WEEKDAYS = {name[:size].lower(): day for day, name in enumerate(WEEKDAYS) for size in range(3, len(name) + 1)}
_MONTHS = {name[:size].lower(): month for month, name in enumerate(MONTHS, 1) for size in (3, 4, 9)}
_RANKS = ["first", "2nd", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
_COUNTS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_SPELLINGS = {
    r"(?<![a-z])([ap])\.m\b\.?": r"\1m",
    r"\b(\d{4}-\d\d-\d\d)t": r"\1 ",
    r"[,&]|\.$|\b(and|the|on|of|o'clock|once(?! a))\b": " ",
    r"\b(each|once a)\b": "every",
    r"\b(business|work|working) ?days?\b": "workday",
    r"\bweek ?days?\b": "weekday",
    r"\b(through|thru|until|till)\b|(?<=[a-z]) ?[-–] ?(?=[a-z])": " to ",
    r"\b(daily|everyday)\b": "every day",
    r"\b(hour|night|week|month|quarter|year)ly\b": r"every \1",
    r"\bhalf (an )?hour\b": "30 minutes",
    r"\bevery other (?=\w+day\b)": "every 2 weeks ",
    r"\bevery other\b": "every 2",
    r"\ban?\b": "1",
    r"\bsecond(?= +\w*(day|last|to last))": "2nd",
    r"\b(noon|midday)\b": "12:00",
    r"\bmidnight\b": "0:00",
    **{rf"\b{word}\b": f"{number}th" for number, word in enumerate(_RANKS, 1)},
    **{rf"\b{word}\b": str(number) for number, word in enumerate(_COUNTS, 1)},
    r"(?<=\d)(st|nd|rd)\b": "th",
}

_TIME = r"(\d{1,2})(?:[:.h](\d\d))? ?(am|pm|h)?"
_PLAIN_TIME = r"\d{1,2}(?:[:.h]\d\d)? ?(?:am|pm|h)?"
_AT = re.compile(
    rf"\bat ({_PLAIN_TIME}(?: (?:at )?{_PLAIN_TIME})*)(?!\S)|(?<!\S)(\d{{1,2}}(?::\d\d|(?:[:.]\d\d)? ?[ap]m))(?!\S)"
)
_HOURS = re.compile(rf"\b(?:from|between) ({_PLAIN_TIME})(?: to | ?- ?| )({_PLAIN_TIME})(?!\S)")
_PART_OF_DAY = re.compile(r"\b(?:in )?(morning|afternoon|evening|night|tonight)\b")
_EXAMPLES = "“every weekday at 8:30”, “last working day of the month at 17:00” or “tomorrow at 8”"


class _NotUnderstood(Exception):
    pass


def read_words(words: str, zone: str, now: datetime) -> Timing:
    if len(words) > MAX_LENGTH:
        raise UserError(f"Say it in {MAX_LENGTH} characters at most, such as {_EXAMPLES}.")
    text = words.lower().strip()
    for pattern, spelling in _SPELLINGS.items():
        text = " ".join(re.sub(pattern, spelling, text).split())
    try:
        timing = _Sentence(text, ZoneInfo(zone_name(zone)), now).timing()
    except (_NotUnderstood, DataError):
        raise UserError(f"“{words.strip()}” was not understood. Write it like {_EXAMPLES}.") from None
    timing.zone = zone
    return timing


def read_time(typed: str) -> time:
    text = {"noon": "12", "midnight": "0"}.get(typed.strip().lower(), typed.strip().lower())
    if match := re.fullmatch(_TIME, re.sub(r"(:\d\d):00$", r"\1", text)):
        hour, minute, half = int(match[1]), int(match[2] or 0), match[3]
        if half in ("am", "pm"):
            hour = hour % 12 + 12 * (half == "pm") if 1 <= hour <= 12 else 24
        if hour < 24 and minute < 60:
            return time(hour, minute)
    raise UserError(f"“{typed.strip()}” is not a time of day. Write it like 06:00 or 5:30 pm.")


def read_moment(typed: str, zone: str, now: datetime) -> datetime:
    """Reads a single time, written in ISO 8601 or in words such as "tomorrow at 8"."""
    try:
        return datetime.fromisoformat(typed.strip().upper())
    except ValueError:
        if moment := read_words(typed, zone, now).run_at:
            return moment
    raise UserError(f"“{typed}” is not a single time. Write it like 2027-03-28 08:00 or “tomorrow at 8”.")


class _Sentence:
    def __init__(self, text: str, zone: ZoneInfo, now: datetime) -> None:
        self._text, self._zone, self._now = text, zone, now
        self._today = wall_time(now, zone).date()
        self._hours = self._take(_HOURS)
        at = self._take(_AT)
        self._typed_times = [found[0] for found in re.finditer(_TIME, at[1] or at[2])] if at else []
        self._part = part[1] if (part := _PART_OF_DAY.search(self._text)) else ""
        self._text = re.sub(r"^every (morning|afternoon|evening|night)$", "every day", self._text)
        self._take(_PART_OF_DAY)

    def timing(self) -> Timing:
        readers: tuple[Callable[[], Timing | None], ...] = (self._interval, self._weekly, self._monthly, self._once)
        for reader in readers[:1] if self._hours else readers:
            if timing := reader():
                return timing
        raise _NotUnderstood

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.search(self._text):
            self._text = " ".join(f"{self._text[: match.start()]} {self._text[match.end() :]}".split())
        return match

    def _times(self) -> tuple[time, ...]:
        if not self._typed_times:
            raise UserError("Say at what time, such as “at 8:30”.")
        return tuple(self._in_part_of_day(read_time(typed), typed) for typed in self._typed_times)

    def _in_part_of_day(self, at: time, typed: str) -> time:
        if "m" in typed or self._part in ("", "morning") or at.hour > 12:
            return at
        if self._part.endswith("night") and not 6 <= at.hour < 12:
            return at.replace(hour=at.hour % 12)
        return at.replace(hour=at.hour % 12 + 12)

    def _only_time(self) -> time:
        first, *others = self._times()
        if others:
            raise UserError("This kind of schedule has one time of day. Add a second schedule for the other.")
        return first

    def _interval(self) -> Timing | None:
        units = r"(?:(?:\d+(?:\.\d+)? ?)?(?:second|sec|minute|min|hour|hr|day|week)s?\b ?|\d+ ?[smhdw](?![a-z]) ?)+"
        if not (match := re.fullmatch(rf"(.*?)\bevery ({units})(?:at :(\d\d)|(\d\d?) past)?(.*)", self._text)):
            return None
        length = match[2].strip()
        seconds = whole_seconds(length if length[0].isdigit() else f"1 {length}")
        days, minute = f"{match[1]} {match[5]}".strip(), match[3] or match[4]
        if seconds % DAY == 0:
            if self._hours or minute:
                raise _NotUnderstood
            is_elapsed = not days and not self._typed_times and length[0].isdigit()
            return Timing(every_seconds=seconds) if is_elapsed else self._every_few_days(seconds // DAY, days)
        if self._typed_times or self._part:
            raise _NotUnderstood
        if not (days or minute or self._hours or seconds == 3600):
            return Timing(every_seconds=seconds)
        return self._within_day(seconds, int(minute or 0), days)

    def _every_few_days(self, count: int, days: str) -> Timing | None:
        weekdays = _weekdays(days) if days else ()
        if weekdays is None or (weekdays and count != 1 and count % 7):
            raise _NotUnderstood
        if count == 1 or (count == 7 and weekdays):
            return Timing(cron=Routine(self._times(), weekdays).cron)
        if len(weekdays) > 1:
            raise UserError("Every few weeks, a schedule has one weekday. Add a second schedule for the other.")
        return Timing(every_seconds=count * DAY, starts_at=self._next(weekdays), keeps_time=True)

    def _within_day(self, seconds: int, minute: int, days: str) -> Timing:
        """Builds the timing for a phrase such as "every 15 minutes from 9 to 17 on weekdays"."""
        working = days.removeprefix("every ") == "workday"
        if (weekdays := () if working or not days else _weekdays(days)) is None:
            raise _NotUnderstood
        first, last = map(read_time, self._hours.groups()) if self._hours else (time(0), time(0))
        if first.minute or last.minute:
            raise UserError("Give the hours as whole ones, such as “from 9 to 17”.")
        # "From 9 to 5" ends at 17:00.
        if self._hours and "m" not in self._hours[2] and 0 < last.hour <= first.hour <= 12:
            last = last.replace(hour=last.hour % 12 + 12)
        hours = [hour % 24 for hour in range(first.hour, first.hour + ((last.hour - first.hour) % 24 or 24))]
        if seconds % 3600 == 0 and DAY % seconds == 0:
            hours = (hours + [last.hour] * (not minute and len(hours) < 24))[:: seconds // 3600]
            minutes = str(minute)
        elif seconds % 60 == 0 and 3600 % seconds == 0 and not minute:
            minutes = f"*/{seconds // 60}".removesuffix("/1")
        else:
            raise UserError("On certain days or hours, the interval must go evenly into an hour or a day.")
        in_a_row = len(hours) > 1 and hours == list(range(hours[0], hours[-1] + 1))
        listed = f"{hours[0]}-{hours[-1]}" if in_a_row else ",".join(map(str, sorted(hours)))
        cron = f"{minutes} {'*' if len(hours) == 24 else listed} {Routine((), weekdays).day_fields}"
        return Timing(cron=cron, working_day=EVERY_WORKING_DAY if working else None)

    def _weekly(self) -> Timing | None:
        days = self._text.removeprefix("every ")
        if days == "workday":
            return Timing(cron=Routine(self._times()).cron, working_day=EVERY_WORKING_DAY)
        is_single = self._text in _WEEKDAYS  # "On Monday" means only the coming Monday.
        weekdays = _weekdays(days) if days and not is_single else None
        return None if weekdays is None else Timing(cron=Routine(self._times(), weekdays).cron)

    def _monthly(self) -> Timing | None:
        if not (period := re.search(r"\b(?:in )?(every )?(month|quarter|year)\b", self._text)):
            named = re.fullmatch(r"every (.*)", self._text)
            return self._yearly(named[1]) if named else None
        days = " ".join(self._text.replace(period[0], " ").split()).removeprefix("every ")
        if period[2] == "year" and (yearly := self._yearly(days)):
            return yearly
        days = "last day" if days in ("end", "at end") else days
        if re.fullmatch(r"(day )?\d\d?(th)?( \d\d?(th)?)*( day)?", days):
            numbers = tuple(map(int, re.findall(r"\d+", days)))
            if not all(1 <= number <= 31 for number in numbers):
                raise UserError("A day of the month is between 1 and 31.")
            return Timing(cron=Routine(self._times(), days=numbers, months=_months(period[2], 1)).cron)
        if not (match := re.fullmatch(r"(?:([1-9]\d?)th )?(?:to )?(last )?(\w+)", days)) or not (match[1] or match[2]):
            return None
        rank = int(match[1] or 1) * (-1 if match[2] else 1)
        routine = Routine(self._times(), months=_months(period[2], rank))
        if match[3] in ("workday", "weekday"):
            return Timing(cron=routine.cron, working_day=rank)
        if match[3] == "day" and rank == LAST:
            return Timing(cron=replace(routine, days=(LAST,)).cron)
        if match[3] in _WEEKDAYS and LAST <= rank <= 5:
            return Timing(cron=replace(routine, weekdays=(_WEEKDAYS[match[3]],), week=rank).cron)
        return None

    def _yearly(self, days: str) -> Timing | None:
        if (found := _day_and_month(days)) and not found[2]:
            return Timing(cron=Routine(self._times(), days=(found[0],), months=(found[1],)).cron)
        return None

    def _once(self) -> Timing | None:
        text = self._text
        if text.startswith("in ") and not self._typed_times:
            return Timing(run_at=self._now.replace(microsecond=0) + timedelta(seconds=whole_seconds(text[3:])))
        if not text and self._typed_times:
            return Timing(run_at=self._next(()))
        if (weekday := re.sub("^(next|this) ", "", text)) in _WEEKDAYS:
            return Timing(run_at=self._next((_WEEKDAYS[weekday],), today=not text.startswith("next")))
        if text in ("today", "tomorrow", "day after tomorrow"):
            day = self._today + timedelta(days=("today", "tomorrow", "day after tomorrow").index(text))
        elif match := re.fullmatch(r"in (\d{1,3}) (day|week)s?", text):
            day = self._today + timedelta(days=int(match[1]) * (7 if match[2] == "week" else 1))
        elif match := re.fullmatch(r"(\d{4})-(\d\d?)-(\d\d?)", text):
            day = _date(int(match[1]), int(match[2]), int(match[3]))
        elif found := _day_and_month(text):
            has_passed = (found[1], found[0]) < (self._today.month, self._today.day)
            day = _date(found[2] or self._today.year + has_passed, found[1], found[0])
        else:
            return None
        return Timing(run_at=datetime.combine(day, self._only_time()))

    def _next(self, weekdays: tuple[int, ...], *, today: bool = True) -> datetime:
        days = (self._today + timedelta(days=ahead) for ahead in range(not today, 9))
        walls = (datetime.combine(day, self._only_time()) for day in days if not weekdays or day.weekday() in weekdays)
        return next(wall for wall in walls if fixed_moment(wall, self._zone) > self._now.astimezone(UTC))


def whole_seconds(length: str) -> int:
    seconds = to_seconds(length)
    if seconds != int(seconds) or not 1 <= seconds <= MAX_INTERVAL:
        raise UserError("An interval must be whole seconds, between one second and ten years.")
    return int(seconds)


def _weekdays(text: str) -> tuple[int, ...] | None:
    """Returns the weekdays that the text names, or None if the text is not a list of weekdays."""
    found: set[int] = set()
    text = re.sub(r"\bweekday\b", "mon to fri", re.sub(r"\b(at )?weekends?\b", "sat sun", text))
    for first, last in re.findall(r"(\S+)(?: to (\S+))?", re.sub(r"\b(every|from) |(?<=day)s\b", "", text)):
        if first not in _WEEKDAYS or (last and last not in _WEEKDAYS):
            return None
        start, end = _WEEKDAYS[first], _WEEKDAYS[last or first]
        found.update((start + step) % 7 for step in range((end - start) % 7 + 1))
    return tuple(sorted(found)) or None


def _months(period: str, rank: int) -> tuple[int, ...]:
    """The months in which a period begins or, for a day counted from its end, ends."""
    first, last = {"month": ((), ()), "quarter": ((1, 4, 7, 10), (3, 6, 9, 12)), "year": ((1,), (12,))}[period]
    return first if rank > 0 else last


def _day_and_month(text: str) -> tuple[int, int, int | None] | None:
    match = re.fullmatch(r"(?:(\d\d?)(?:th|\.)? ([a-z]+)|([a-z]+) (\d\d?)(?:th)?)(?: (\d{4}))?", text)
    if not match or (month := _MONTHS.get(match[2] or match[3])) is None:
        return None
    return int(match[1] or match[4]), month, int(match[5]) if match[5] else None


def _date(year: int, month: int, day: int) -> date:
    try:
        return date(year, month, day)
    except ValueError:
        raise UserError(f"There is no date {year}-{month:02}-{day:02}.") from None
