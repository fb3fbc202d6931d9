r"""The format switches of Word's merge fields, such as \# "#,##0.00" and \@ "d MMMM yyyy"."""

import re
from collections.abc import Callable
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal, localcontext

from tipeline.sdk import DataError, Value, display, is_empty, to_number

_SWITCH = re.compile(r'\s*\\([#@*bfmv])\s*(?:["“„]([^"“”]*)["”“]|([^\s\\]+))?', re.IGNORECASE)
_CASES: dict[str, Callable[[str], str]] = {
    "upper": str.upper,
    "lower": str.lower,
    "caps": lambda text: re.sub(r"[^\s-]+", lambda word: word[0].capitalize(), text),
    "firstcap": lambda text: text[:1].upper() + text[1:],
    "mergeformat": str,
    "charformat": str,
}
_LITERAL = r"(?:'[^']*'|[^0#x'])"
_NUMBER_PICTURE = re.compile(
    rf"(?P<before>{_LITERAL}*?)(?P<digits>[.,]?[0#]+(?:[.,'’ \xa0][0#]+)*)(?P<after>{_LITERAL}*)"
)
_DATE_PIECE = re.compile(r"'[^']*'|am/pm|([^\W\d])\1*", re.IGNORECASE)
_DATE_FIELDS = {"d": "d", "dd": "dd", "ddd": "EEE", "dddd": "EEEE", "yy": "yy", "yyyy": "yyyy", "s": "s", "ss": "ss"}
_CASED_DATE_FIELDS = ("M", "MM", "MMM", "MMMM", "m", "mm", "h", "hh", "H", "HH")


def formatted(value: Value, switches: str, language: str, moment: Callable[[], datetime]) -> str:
    """`moment` gives the value as a date. `language` is that of the names of months and days, such as de-DE."""
    if rest := _SWITCH.sub("", switches).strip():
        raise _unknown(rest)
    found = [(each[1].lower(), each[2] or each[3] or "") for each in _SWITCH.finditer(switches)]
    if unknown := [argument for kind, argument in found if kind == "*" and argument.lower() not in _CASES]:
        raise _unknown(f"\\* {unknown[0]}")
    if is_empty(value):
        return ""
    text, last = display(value), dict(found)
    if "#" in last:
        text = _number(Decimal(str(to_number(value))), last["#"])
    elif "@" in last:
        text = _date(moment(), last["@"], language)
    for kind, argument in found:
        text = _CASES[argument.lower()](text) if kind == "*" else text
    return last.get("b", "") + text + last.get("f", "")


def _unknown(switch: str) -> DataError:
    return DataError(
        f"Its format {switch} is not one that can be applied.",
        fix="Remove the switch, or type a tag with a filter in place of the field, such as {{ Total | number(2) }}.",
    )


def _number(number: Decimal, picture: str) -> str:
    """A picture may have three parts: for a positive number, a negative one, and zero."""
    parts = picture.split(";")
    part = 1 if number < 0 and parts[1:] else 2 if number == 0 and parts[2:] else 0
    if not (found := _NUMBER_PICTURE.fullmatch(parts[part])):
        if part and re.fullmatch(f"{_LITERAL}*", parts[part]):
            return parts[part].replace("'", "")
        raise _unknown(f"\\# {picture}")
    whole, point, fraction = _split_at_point(found["digits"], picture)
    with localcontext(prec=400):
        rounded = abs(number).quantize(Decimal(1).scaleb(-len(fraction)), ROUND_HALF_UP)
    digits, _, decimals = f"{rounded:f}".partition(".")
    digits = digits.lstrip("0").zfill(len(re.sub("[^0#]", "", whole).lstrip("#")))
    if separator := re.search("[^0#]", whole):
        digits = re.sub(r"(?<=\d)(?=(\d{3})+$)", separator[0], digits)
    decimals = decimals.rstrip("0").ljust(len(fraction.rstrip("#")), "0")
    before, after = found["before"], found["after"]
    sign = "-" if number < 0 and rounded else ""
    if part == 0 and before.startswith(("+", "-")):
        sign, before = sign or ("+" if before[0] == "+" and rounded else ""), before[1:]
    text = f"{sign * (part == 0)}{before}\0{after}".replace("'", "")
    return text.replace("\0", digits + (point + decimals if decimals else ""))


def _split_at_point(digits: str, picture: str) -> tuple[str, str, str]:
    """The picture is typed with the separators of its author's country, which the file does not name."""
    marks = re.findall("[^0#]", digits)
    whole, mark, last = digits.rpartition(marks[-1]) if marks else (digits, "", "")
    if len(set(marks)) > 1 or (len(marks) == 1 and mark in ".," and whole and len(last) != 3):
        is_point = True
    elif len(marks) != 1 or mark not in ".," or re.search("#0", last) or (mark == "," and not whole.endswith("0")):
        is_point = False
    elif mark == "." and (last != "###" or whole.endswith("0")):
        is_point = True
    else:
        raise _unknown(f"\\# {picture}")
    thousands = whole if is_point else digits
    if (is_point and mark not in ".,") or any(
        len(group) != 3 for group in re.split("[^0#]", thousands.lstrip(","))[1:]
    ):
        raise _unknown(f"\\# {picture}")
    return (whole, mark, last) if is_point else (digits, "", "")


def _date(moment: datetime, picture: str, language: str) -> str:
    from babel import Locale, UnknownLocaleError
    from babel.dates import format_datetime

    try:
        locale = Locale.parse(language, sep="-")
    except (UnknownLocaleError, ValueError) as error:
        raise DataError(f"Its language, {language}, is not known.", fix="Set the text's language in Word.") from error

    def piece(found: re.Match[str]) -> str:
        text = found[0]
        if text.startswith("'"):
            return text[1:-1]
        if text.lower() == "am/pm":
            return "AM" if moment.hour < 12 else "PM"
        if not text.isascii():
            return text
        if (field := text if text in _CASED_DATE_FIELDS else _DATE_FIELDS.get(text.lower())) is None:
            raise _unknown(f"\\@ {picture}")
        return format_datetime(moment, field, locale=locale)

    return _DATE_PIECE.sub(piece, picture)
