"""Capitals, small letters and the words of a text."""

import re
import unicodedata

from tipeline.actions.string.fields import Text, text_help
from tipeline.sdk import PATTERN_SECONDS, Effect, action, user_pattern

_WORD = r"""(?x)
      [0-9]*(?:1st|2nd|3rd|[04-9]th)(?![a-z0-9]) | [0-9]*(?:1ST|2ND|3RD|[04-9]TH)(?![A-Z0-9])
    | \p{N}+
    | (?:\p{Lu}\p{M}*)?[\p{Ll}\p{Lo}\p{Lm}\p{Lt}][\p{Ll}\p{Lo}\p{Lm}\p{M}]*(?:['’](?:d|ll|m|re|s|t|ve))?
    | (?:\p{Lu}\p{M}*+(?!\p{Ll}))+(?:['’](?:D|LL|M|RE|S|T|VE))?
    | (?=[\p{Emoji_Presentation}\u2700-\u27bf])\X
"""
_ACCENTS = re.compile("(?<=[A-Za-z])[\u0300-\u036f]+")
# Letters that are not a plain letter plus an accent.
_SPELLED_OUT = str.maketrans(
    dict(zip("ÐðØøĐđĦħıŁłŊŋŦŧ", "DdOoDdHhiLlNnTt", strict=True))
    | {"ß": "ss", "Æ": "Ae", "æ": "ae", "Œ": "Oe", "œ": "oe", "Þ": "Th", "þ": "th", "Ĳ": "IJ", "ĳ": "ij"}
    | {"'": "", "’": ""}
)


def _plain(text: str) -> str:
    """Without apostrophes, and without accents on Latin letters."""
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", text))).translate(_SPELLED_OUT)


def _all(pattern: str, text: str) -> list[str]:
    import regex

    return regex.findall(pattern, text)


def _plain_words(text: str) -> list[str]:
    return _all(_WORD, _plain(text))


def _upper_first(text: str) -> str:
    return text[:1].upper() + text[1:]


@action(Effect.PURE, title="Change to capitals", sentence="Write {string} in capitals", result="text",
        keywords="uppercase")  # fmt: skip
@text_help
def to_upper_case(string: Text) -> str:
    """Turns every letter into a capital."""
    return string.upper()


@action(Effect.PURE, title="Change to small letters", sentence="Write {string} in small letters", result="text",
        keywords="lowercase")  # fmt: skip
@text_help
def to_lower_case(string: Text) -> str:
    """Turns every letter into a small one."""
    return string.lower()


@action(Effect.PURE, title="Capitalize", sentence="Capitalize {string}", result="text", keywords="sentence case")
@text_help
def capitalize(string: Text) -> str:
    """Makes the first letter a capital and all others small."""
    return _upper_first(string.lower())


@action(Effect.PURE, title="Start with a capital", sentence="Start {string} with a capital", result="text",
        keywords="uppercase first")  # fmt: skip
@text_help
def upper_first(string: Text) -> str:
    """Makes the first letter a capital and leaves the others alone."""
    return _upper_first(string)


@action(Effect.PURE, title="Start with a small letter", sentence="Start {string} with a small letter", result="text",
        keywords="lowercase first")  # fmt: skip
@text_help
def lower_first(string: Text) -> str:
    """Makes the first letter small and leaves the others alone."""
    return string[:1].lower() + string[1:]


@action(Effect.PURE, title="Change to Start Case", sentence="Write {string} in Start Case", result="text",
        keywords="title heading")  # fmt: skip
@text_help
def start_case(string: Text) -> str:
    """Starts each word with a capital, and drops accents and punctuation: order_date becomes Order Date."""
    return " ".join(map(_upper_first, _plain_words(string)))


@action(Effect.PURE, title="Change to camelCase", sentence="Write {string} in camelCase", result="name",
        keywords="identifier")  # fmt: skip
@text_help
def camel_case(string: Text) -> str:
    """Joins the words with capitals: Order date becomes orderDate."""
    lowered = [word.lower() for word in _plain_words(string)]
    return "".join([*lowered[:1], *map(_upper_first, lowered[1:])])


@action(Effect.PURE, title="Change to kebab-case", sentence="Write {string} in kebab-case", result="name",
        keywords="dash hyphen")  # fmt: skip
@text_help
def kebab_case(string: Text) -> str:
    """Joins the words with hyphens: Order date becomes order-date."""
    return "-".join(_plain_words(string)).lower()


@action(Effect.PURE, title="Change to snake_case", sentence="Write {string} in snake_case", result="name",
        keywords="underscore")  # fmt: skip
@text_help
def snake_case(string: Text) -> str:
    """Joins the words with underscores: Order date becomes order_date."""
    return "_".join(_plain_words(string)).lower()


@action(Effect.PURE, title="Make a slug", sentence="Make a slug of {string}", result="slug", keywords="url address")
@text_help
def slugify(string: Text) -> str:
    """Makes text fit for a web address: Café Q3 report! becomes cafe-q3-report."""
    return "-".join(_all(r"[\p{L}\p{M}\p{N}]+", _plain(string).lower()))


@action(Effect.PURE, title="Split into words", sentence="Split {string} into words", result="words", keywords="tokens")
@text_help
def words(string: Text, pattern: str = "") -> list[str]:
    """Lists the words of a text. A new word also starts at a capital or a number, as in orderDate2.

    Args:
        pattern: A regular expression that says what a word is, in place of the usual rule.
    """
    if not pattern:
        return _all(_WORD, string)
    with user_pattern(pattern) as compiled:
        return [found[0] for found in compiled.finditer(string, timeout=PATTERN_SECONDS)]
