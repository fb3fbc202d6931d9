"""The words with which people cancel a row."""

import re

_MARKS = (
    "cancelled", "canceled", "cancel", "cxl", "voided", "void", "deleted", "duplicate", "spoilt", "spoiled", "ignore",
    "in error", "do not bill", "do not pay", "do not use", "do not invoice", "do not count", "storniert", "storno",
    "ungültig", "annulé", "annulée", "anulado", "anulada", "annullato", "annullata", "geannuleerd", "vervallen",
)  # fmt: skip
_MARK = re.compile(rf"(?<![^\W\d])(?<!not )(?:entered )?(?:{'|'.join(_MARKS)})(?![^\W\d])", re.IGNORECASE)
VOID_STEMS = [mark for mark in _MARKS if not any(other != mark and other in mark for other in _MARKS)]
_WORD = re.compile(r"[^\W\d_]{4}")
_APART_BEFORE = re.compile(r"(^|[-–—(\[*:,;/.])\s*$")
_APART_AFTER = re.compile(r"\s*($|[-–—)\]*:,;/.!]|(by|on|see)\b|\d)", re.IGNORECASE)


def is_void_mark(text: str, *, in_margin: bool) -> bool:
    """The word stands by itself, and is no part of a description such as "Void fill" or "Fee for cancelled order"."""
    if not (found := _MARK.search(text)):
        return False
    before, after = text[: found.start()], text[found.end() :]
    stands_out = found[0].isupper() and not text.isupper()
    is_apart = _APART_BEFORE.search(before[-20:]) and _APART_AFTER.match(after)
    return bool(in_margin or stands_out or is_apart or not _WORD.search(f"{before} {after}"))
