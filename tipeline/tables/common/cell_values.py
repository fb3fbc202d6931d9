"""A cell as a workflow's value."""

import re
import unicodedata
from datetime import time, timedelta

from tipeline.sdk import Value, number_parser

_MARKED_AS_TEXT = re.compile(r"""'('*[=+@-].+)|="([^"]*)\"""", re.DOTALL)


def native(cell: Value) -> Value:
    """A workbook's cell as a workflow's value. There is none for a time of day or a duration, so they are text."""
    if type(cell) is float:
        return number_parser.whole_if_possible(cell)
    if isinstance(cell, time):
        cell = timedelta(hours=cell.hour, minutes=cell.minute, seconds=cell.second, microseconds=cell.microsecond)
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(abs(cell).total_seconds()), 60)
        return f"{'-' * (cell.days < 0)}{minutes // 60:02}:{minutes % 60:02}" + (f":{seconds:02}" if seconds else "")
    return None if cell == "" else cell


def tidied(texts: list[str], *, unmark: bool) -> list[str]:
    """Without outer spaces, and with accents and line breaks spelled one way. Most columns need only the first."""
    joined = "\n".join(texts)
    if "\0" in joined or "\r" in joined or "\u200b" in joined or not unicodedata.is_normalized("NFC", joined):
        texts = [re.sub("\r\n?", "\n", unicodedata.normalize("NFC", text)).strip("\0\u200b \t") for text in texts]
    texts = list(map(str.strip, texts))
    if unmark and ("'" in joined or '="' in joined):
        texts = [marked[1] or marked[2] if (marked := _MARKED_AS_TEXT.fullmatch(text)) else text for text in texts]
    return texts
