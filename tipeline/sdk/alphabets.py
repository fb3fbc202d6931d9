"""Tells text in another Latin alphabet from Western text. Not part of the public API.

Given a Western region, the detector takes any such text for Western, so that "Łódź" becomes "£ódŸ".
"""

import re
from typing import NamedTuple

WESTERN = "cp1252"
_SAMPLE_BYTES = 200_000
_LEAST_FITTING = 0.8
_WITH_LIKE_LETTERS = ("is", "fo", "ee")
"""Regions in which ð, þ, ý or õ are at home."""


class _Alphabet(NamedTuple):
    encoding: str
    letters: str
    proof: str = "(?!)"
    """What its words look like when read as Western, and no Western word does."""
    hint: str = "(?!)"
    """The same, where a few Western words do."""


_POLISH = (
    r"^(?!.?m³).*[A-Za-zóê][³¹¿Ÿ][a-zóêæ¹³¿]|^z³$|[a-z][a-zó]¿$|[a-zó]Ÿ|^[£¯][aeouyóê¹][a-z³¿]|œ[cnmæ]|^Œ[lwcrm]|ñ[cs]"
    r"|[A-Z][£¥¯][A-Z]{2}"
)
_ALPHABETS = {
    "Polish": _Alphabet("cp1250", "ąćęłńóśźż", _POLISH, r"[a-z]{2}[aeoó]³$|[a-z]ñ$|[bcdgjkrswz]ê[cdgkz]|zê"),
    "Czech and Slovak": _Alphabet(
        "cp1250", "áäčďéěíĺľňóôŕřšťúůýž", r"ø[áí]|^Kè$|[èÈ][aíá]|ì[a-zèøšž]{2}", r"ì[a-z]|ù[a-zž]|[šž].*[èø]|[èÈ]e"
    ),
    "Hungarian": _Alphabet("cp1250", "áéíóöőúüű", hint=r"õ(?!e)|[áóöü].*û|û.*[áóöü]|zû|û.*z$"),
    "Croatian and Slovene": _Alphabet("cp1250", "čćđšž", hint=r"i[æè]$"),
    "Romanian": _Alphabet("cp1250", "ăâîşţ", hint=r"[a-z]{2}[ºþ][a-z]|þ[aeiã]"),
    "Turkish": _Alphabet(
        "cp1254", "âçğıİîöşûü", r"ý.*ý|^Ý[a-zþð]{3}|[çüÇÜ].*[ýþð]|[ýþð].*[çü]|ýþ|þý", r"[ýþÝÞ]|[aeiouö]ð"
    ),
    "Baltic": _Alphabet("cp1257", "āąčēęėģīįķļņšūųž", hint=r"[a-z]{3}ë$|[bdjklmnprstv]ë[a-zðþ]|[a-z]ð$|à[a-z]|òð"),
}


def likely_encodings(data: bytes, region: str) -> list[str]:
    """For bytes that pass as Western. Where they leave a doubt there are several, and Western is the first."""
    first = re.search(rb"[\x80-\xff]", data)
    if first is None or region in _WITH_LIKE_LETTERS:
        return [WESTERN]
    sample = data[max(first.start() - 50, 0) : first.start() + _SAMPLE_BYTES]
    words = {word for word in re.findall(rb"[A-Za-z\x80-\xff]{1,40}", sample) if not word.isascii()}
    proven, possible = set(), set()
    for alphabet in _ALPHABETS.values():
        telling = _telling_words(words, alphabet)
        if any(re.search(alphabet.proof, word) for word in telling):
            proven.add(alphabet.encoding)
        if any(re.search(alphabet.hint, word) for word in telling):
            possible.add(alphabet.encoding)
    if len(proven) == 1 and _can_decode(data, *proven):
        return [*proven]
    return [WESTERN, *(encoding for encoding in sorted(proven | possible) if _can_decode(data, encoding))]


def _telling_words(words: set[bytes], alphabet: _Alphabet) -> list[str]:
    """Those that the alphabet spells otherwise, as read in Western. Empty unless nearly all words fit it."""
    letters = {*alphabet.letters, *alphabet.letters.upper()}
    telling, misfits = [], 0
    for word in words:
        western, other = word.decode(WESTERN, "replace"), word.decode(alphabet.encoding, "replace")
        pairs = zip(western, other, strict=True)
        if not all(new.isascii() or new in letters or (new == old and not new.isalpha()) for old, new in pairs):
            misfits += 1
        elif western != other:
            telling.append(western)
    return telling if len(words) - misfits >= len(words) * _LEAST_FITTING else []


def _can_decode(data: bytes, encoding: str) -> bool:
    return "\ufffd" not in data.decode(encoding, "replace")
