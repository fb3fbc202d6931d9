"""Asks which letters an old-style text file means."""

import re
from collections.abc import Mapping
from pathlib import Path

from tipeline.sdk import Context
from tipeline.sdk.text import Decoded, decode_as
from tipeline.tables.common.grid import Grid, listed
from tipeline.tables.common.questions import Asker

_SHOWN_WORDS = 3
_NAMES = {"cp1252": "western", "cp1250": "central", "cp1254": "turkish", "cp1257": "baltic"}


def with_chosen_letters(run: Context, path: Path, decoded: Decoded, answers: Mapping[str, str]) -> Decoded:
    """The answer is not kept as the step's encoding, since the next file may be UTF-8."""
    content = run.files.read_bytes(path)
    encodings = {_NAMES[encoding]: encoding for encoding in (decoded.encoding, *decoded.rivals)}
    words = dict.fromkeys(word for word in re.findall(rb"[A-Za-z\x80-\xff]{1,40}", content) if not word.isascii())
    differing = [word for word in words if len({word.decode(each, "replace") for each in encodings.values()}) > 1]
    choices = {
        key: listed([f"“{word.decode(encoding, 'replace')}”" for word in differing[:_SHOWN_WORDS]])
        for key, encoding in encodings.items()
    }
    ask = Asker(Grid(path.name, []), run.ask, answers)
    if ask.knows("letters") in _NAMES.values() and ask.knows("letters") not in choices:
        ask.answers = {}
    answer = ask("letters", f"{path.name} does not say which alphabet it is in. Which spelling is right?", choices, [])
    return decoded if encodings[answer] == decoded.encoding else decode_as(content, encodings[answer])
