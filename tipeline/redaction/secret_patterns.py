"""Secrets and personal data that can be told by their shape."""

import re
from collections.abc import Callable, Iterator
from typing import TypeAlias

Span: TypeAlias = tuple[int, int, str]
"""A start, an end, and what is shown instead."""

MASK = "****"
HIDDEN = re.compile(r"\*{4}|\[(email|iban|card|thai-id|phone)\]")
"""Matches the marks that redaction leaves in a recorded text."""

HINT = re.compile(r"@|%40|[0-9][0-9\s()./-]{6}|[a-z][0-9]{2}\s?[a-z]{4}|bearer|basic|-----")
"""A quick filter: a lower-case text with no match has neither `credentials` nor `personal_data`."""

_NAMED = re.compile(r"(?<![\w-])((?:(?i:api|private|secret) )?[\w-]{1,60}+)\\?[\"']?[ \t]{0,3}[:=][ \t]{0,3}")
_NAMED_VALUE = re.compile(
    r"""\\?"((?:[^"\\\n]|\\.)*)|'([^'\n]*)|“([^”\n]*)|(?:(?:bearer|basic|digest|token) +)?([^\s&;"']+)""", re.I
)
_REST_OF_LINE = re.compile(r"[^\r\n\"']*")
_SCHEME = re.compile(r"\b(?:(?i:bearer) +([\w.~+/=-]{6,})|Basic +((?![A-Z]?[a-z]+\b)[A-Za-z0-9+/]{8,}=*))")
_LOGIN = re.compile(r"://([^\s:/]{0,100}:[^\s/]{1,200})@|(?<![^\s\"'(“])(?!mailto:)([\w.-]{1,64}:[^\s/@]{1,200})@\w")
_URL_LOGIN = re.compile(r"://[^\s:/]{0,100}:[^\s/]{0,200}\Z")
"""Matches a URL's login. The text after a match looks like an e-mail address, but is a password and a host."""
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----.*?(?:-----END [A-Z ]{0,30}-----|\Z)", re.S)
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-][\w.+'-]{0,63}(?:@|%40)(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}")
_OTHER_SPACE = re.compile("[\u00a0\u2007\u2009\u202f]")
"""The special spaces that web pages and Word put between the groups of a number."""
_MANY_DIGITS = re.compile(r"[0-9](?:[ ()./-]{0,2}[0-9]){7}")
_ALONE = r"(?<![^\W_])(?<![0-9][.,])(?:{})(?![^\W_]|[.][0-9])"
_CARD = re.compile(_ALONE.format(r"[0-9]{13,19}|(?:[0-9]{4}[ -]){3}[0-9]{4}|[0-9]{4}[ -][0-9]{6}[ -][0-9]{4,5}"))
_CARD_ISSUED = re.compile(r"4(\d{12}|\d{15}|\d{18})|(5[0-8]|2[2-7])\d{14}|3[47]\d{13}|3[0689]\d{12}|(35|6\d)\d{14,17}")
_THAI_ID = re.compile(_ALONE.format(r"[1-8][ -]?[0-9]{4}[ -]?[0-9]{5}[ -]?[0-9]{2}[ -]?[0-9]"))
_IBAN = re.compile(r"(?<![^\W_])(?=([A-Za-z]{2}[0-9]{2}(?: ?[A-Za-z0-9]){11,30}))")
_PHONE = re.compile(
    r"(?<![\w+/-])(?<![0-9][.,:])(?:"
    r"\+(?![0-9]+[.,][0-9]{1,2}\b(?![.,][0-9]))[1-9](?:[ ()./-]{0,2}[0-9]){7,14}"  # +66 81 234 5678, no amount
    r"|(?:\([0-9]{3}\) ?|[0-9]{3}[.-])[0-9]{3}[ .-][0-9]{4}"  # (212) 555-0123
    r"|(?:\(0[0-9]{1,4}\) ?|0[1-9][0-9]{0,3}[ /-])[0-9]{3,4}[ -]?[0-9]{3,4}"  # 081-234-5678, 030 1234567
    r"|0[1-9](?:[ .][0-9]{2}){4}|0[689][0-9]{8}"  # 06 12 34 56 78, 0812345678
    r")(?![\w-]|[.,][0-9])"
)


def named_values(text: str, is_hidden: Callable[[str], bool]) -> list[Span]:
    """Finds the values of hidden names, as in `password=…` and `token: …`."""
    spans: list[Span] = []
    end = 0
    for name in _NAMED.finditer(text):
        if name.end() > end and is_hidden(name[1]) and (value := _NAMED_VALUE.match(text, name.end())):
            start, end = value.span(value.lastindex or 0)
            if "cookie" in name[1].lower() and (line := _REST_OF_LINE.match(text, start)):
                end = max(end, line.end())
            if end > start:
                spans.append((start, end, MASK))
    return spans


def credentials(text: str) -> Iterator[Span]:
    """Finds `Bearer …`, `user:pass@` and private keys."""
    for pattern in (_SCHEME, _LOGIN) if "@" in text else (_SCHEME,):
        for match in pattern.finditer(text):
            yield *match.span(match.lastindex or 0), MASK
    if "-----" in text:
        yield from ((*match.span(), MASK) for match in _PRIVATE_KEY.finditer(text))


def personal_data(text: str, contacts: bool) -> Iterator[Span]:
    if contacts and ("@" in text or "%40" in text):
        for match in _EMAIL.finditer(text):
            if not _URL_LOGIN.search(text, max(0, match.start() - 300), match.start()):
                yield *match.span(), "[email]"
    text = _OTHER_SPACE.sub(" ", text)
    if not _MANY_DIGITS.search(text):
        return
    for match in _IBAN.finditer(text):
        if length := _iban_length(match[1]):
            yield match.start(), match.start() + length, "[iban]"
    yield from ((*match.span(), "[card]") for match in _CARD.finditer(text) if _is_card(_digits(match[0])))
    yield from ((*match.span(), "[thai-id]") for match in _THAI_ID.finditer(text) if _is_thai_id(match[0]))
    if contacts:
        yield from ((*match.span(), "[phone]") for match in _PHONE.finditer(text))


def _digits(text: str) -> str:
    return text.replace(" ", "").replace("-", "")


def _is_card(digits: str) -> bool:
    from stdnum import luhn

    return bool(_CARD_ISSUED.fullmatch(digits)) and luhn.is_valid(digits)


def _is_thai_id(number: str) -> bool:
    from stdnum.th import pin

    return pin.is_valid(number)


def _iban_length(candidate: str) -> int:
    """Returns the length of the IBAN that starts the candidate, or 0.

    The candidate may include the words after the number, and by chance pass the checksum with those words too.
    """
    from stdnum import iban
    from stdnum.iso7064 import mod_97_10

    longest = 0
    while len(compact := candidate.replace(" ", "")) >= 15:
        if mod_97_10.is_valid(compact[4:] + compact[:4]):
            if iban.is_valid(compact, check_country=False):
                return len(candidate)
            longest = longest or len(candidate)  # Morocco, Angola and others have IBANs outside the official register.
        candidate = candidate.rpartition(" ")[0]
    return longest
