"""When two texts are the same to a reader. Keys, groups, conditions and queries all go by this."""

import re
import unicodedata
from collections.abc import Callable, Iterable

_LOOKS = str.maketrans(
    dict.fromkeys("‘’‚ʼ´", "'")
    | dict.fromkeys("“”„", '"')
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
    | dict.fromkeys("\u00ad\u200b\u200e\u200f\u2060\ufeff", "")
)
_SPACES = re.compile(r"\s+")


def text_key(text: str, match_case: bool = False) -> str:
    """What stays without extra spaces, invisible characters, and the shapes of apostrophes, quotes and dashes."""
    return " ".join(_plain(text if match_case else text.casefold()).split())


def wording(text: str) -> str:
    """As `text_key`, for a search within the text: letter case and a space at either end stay."""
    return _SPACES.sub(" ", _plain(text))


def is_wording(sought: str) -> bool:
    """Whether it stands for words. Whoever looks for a dash, a line break or two spaces means just those."""
    return any(map(str.isalnum, sought)) and not re.search(r"  |[\t\r\n]", sought)


def are_same(left: str, right: str) -> bool:
    """Letter case counts."""
    return left == right or (text_key(left, True) == text_key(right, True) and any(map(str.isalnum, left)))


def by_wording(search: Callable[[str, str], bool]) -> Callable[[str, str], bool]:
    return lambda text, sought: search(text, sought) or (is_wording(sought) and search(wording(text), wording(sought)))


def only_alike(name: str, names: Iterable[str]) -> str | None:
    """The one that is the same but for its letter case, unless there are several."""
    key = text_key(name)
    alike = [other for other in names if text_key(str(other)) == key]
    return alike[0] if len(alike) == 1 else None


def _plain(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFC", text.translate(_LOOKS))
