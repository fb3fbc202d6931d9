"""The part of a request that says when."""

import re
from contextlib import suppress
from datetime import datetime

from tipeline.features.schedules.phrase_parser import read_words
from tipeline.features.schedules.schemas import Timing
from tipeline.workflow.problems import UserError

_DAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun|week|work|working |business )day"
_UNIT = r"(?:minute|min|hour|day|week|month|quarter|year|morning|afternoon|evening|night|weekend|fortnight)"
_CUE = re.compile(
    rf"(?<!\bfor )(?<!\bof )\b(?:every|each|once a) (?:\w+ |half an )?(?:{_UNIT}|{_DAY})s?\b(?!['’])"
    rf"|\b(?:tomorrow|tonight|(?:on|next) {_DAY}s?|{_DAY}s)\b(?!['’])"
    r"|\b(?:hourly|daily|nightly|weekly|monthly)\b(?=[.!]?$| (?:at|on|from)\b)"
    r"|\bat (?:\d\d?(?::\d\d)\b|\d\d?(?:\.\d\d)? ?[ap]\.?m\b|noon\b|midnight\b|\d\d?[.!]?$)"
    r"|\b(?:at the (?:end|start|beginning)|day) of the (?:month|quarter|week|year)\b"
    r"|\bin (?:\d+|an?|half an) (?:minute|hour|day|week)s?\b",
    re.IGNORECASE,
)
_LEFT_OVER = re.compile(
    rf"\b(?:until|till|unless|except|excluding|starting|holidays?|weekends?|{_DAY}s?)\b", re.IGNORECASE
)
_MOST_WORDS = 16


def split_timing(request: str, now: datetime) -> tuple[str, Timing | None]:
    """Splits a request into the other words and the timing. A timing that is only partly understood is refused."""
    words = request.split()
    if not (cue := _CUE.search(text := " ".join(words))):
        return text, None
    place = text.count(" ", 0, cue.start())
    for length in range(min(_MOST_WORDS, len(words)), 0, -1):
        for first in range(max(0, place - length + 1), min(place, len(words) - length) + 1):
            rest = " ".join(words[:first] + words[first + length :])
            with suppress(UserError):
                timing = read_words(" ".join(words[first : first + length]).rstrip("!?:"), "", now)
                if not _CUE.search(rest) and not _LEFT_OVER.search(rest):
                    return rest, timing
    raise UserError(
        f"“{cue[0]}” sounds like a schedule, but it is not clear when. Say it in one piece and with a time of day, "
        "such as “every weekday at 8:30” or “tomorrow at 8”."
    )
