"""Keys without a match that may be another spelling of one in the other table: Birch Inn Ltd and Birch Inn."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from functools import lru_cache

from tipeline.sdk import Context, Row
from tipeline.tables.common.grid import Grid
from tipeline.tables.common.questions import Asker

_WORD = re.compile(r"[^\W\d_]+|\d+")
_has_letter = re.compile(r"[^\W\d_]").search
_PLURAL = re.compile(r"(?<=\w\w)(ies|y|es|e|s)$")
_FILLERS = frozenset(
    [
        "the",
        "and",
        "ltd",
        "limited",
        "plc",
        "llp",
        "llc",
        "inc",
        "corp",
        "co",
        "company",
        "gmbh",
        "ag",
        "kg",
        "sarl",
        "srl",
        "bv",
        "pty",
        "mr",
        "mrs",
        "ms",
    ]
)
MOST_LOOSE_KEYS = 5000
"""Among more, many names are a letter apart by chance."""
LONGEST_KEY = 80
_SHORTEST_MISTYPED_WORD = 5
_ALL = "similar keys"
_CHOICES = {"same": "Yes: match them", "different": "No: they differ", "exact": "No, and do not ask about other keys"}


class SimilarKeys:
    """An answer is remembered for its pair of keys, since the next pair may well be two different customers."""

    def __init__(self, run: Context, answers: Mapping[str, str] | None) -> None:
        self._answers = dict(answers or {})
        self._ask = Asker(Grid("", []), run.ask, self._answers)

    @property
    def is_off(self) -> bool:
        return self._ask.knows(_ALL) == "exact"

    def are_same(self, lone: str, other: str, table: str, other_table: str) -> bool:
        message = f"“{lone}” in {table} has no match, but {other_table} has “{other}”. Are those the same?"
        return self._asked(lone, other, message)

    def is_meant(self, cell: str, sought: str, where: str) -> bool:
        return self._asked(
            cell, sought, f"The step looks for “{sought}”, and {where} has “{cell}”. Are those the same?"
        )

    def are_one(self, lone: str, other: str, where: str, column: str) -> bool:
        message = (
            f"{where} has “{lone}” under “{column}”, and would be counted apart from “{other}”. Are those the same?"
        )
        return self._asked(lone, other, message)

    def _asked(self, lone: str, other: str, message: str) -> bool:
        if self.is_off:
            return False
        topic = " and ".join(f"“{key}”" for key in sorted((lone, other), key=str.casefold))

        def remembered(key: str) -> Row:
            return {"answers": {_ALL if key == "exact" else topic: key}}

        answer = self._ask(topic, message, _CHOICES, (), remembered)
        self._answers |= remembered(answer)["answers"]
        return answer == "same"


def similar_pairs(own: Collection[str], others: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each of the `own` keys that the `others` lack, with each of those that it resembles. Numbers must agree."""
    if not (lone := _names(key for key in own if key not in others)):
        return
    offered = _names(others)
    spare = [key for key in offered if key not in own]
    searches = [_sharing(lone, offered, _spellings, _spellings)]
    if len(lone) + len(offered) <= MOST_LOOSE_KEYS:
        searches += [
            _sharing(lone, offered, _mistyped_within, _mistyped_within),
            _sharing(lone, spare, _mistyped, _mistyped),
            _sharing(lone, spare, _beginnings, _whole),
            _sharing(lone, spare, _whole, _beginnings),
            _sharing(lone, spare, _mistyped_name, _mistyped_name),
            _sharing(lone, spare, _whole, _nicknames),
            _sharing(lone, offered, _sorted_words, _with_initials),
            _sharing(lone, offered, _without_additions, _whole),
        ]
    pairs = dict.fromkeys(pair for search in searches for pair in search)
    yield from ((one, other) for one, other in pairs if one.casefold() != other.casefold())


def _names(keys: Iterable[str]) -> list[str]:
    """B-1 may be B1, but A+ is not A-."""
    named = (key for key in keys if len(key) <= LONGEST_KEY and _has_letter(key))
    return [key for key in named if len(key) > 3 or (len(key) > 1 and (key[-1].isalnum() or key[-1] == "."))]


def _sharing(
    keys: list[str],
    others: list[str],
    forms: Callable[[str], Iterable[Hashable]],
    other_forms: Callable[[str], Iterable[Hashable]],
) -> Iterator[tuple[str, str]]:
    index = defaultdict[Hashable, list[str]](list)
    for key in keys if others else ():
        for form in forms(key):
            index[form].append(key)
    for other in others if index else ():
        yield from ((key, other) for form in other_forms(other) for key in index.get(form, ()))


def all_words(key: str) -> list[str]:
    if not key.isascii():
        key = "".join(char for char in unicodedata.normalize("NFKD", key) if not unicodedata.combining(char))
    return _WORD.findall(key.casefold())


def key_words(key: str) -> list[str]:
    """Without titles and legal forms."""
    words = all_words(key)
    return words if any(map(str.isdigit, words)) else [word for word in words if word not in _FILLERS] or words


@lru_cache(maxsize=MOST_LOOSE_KEYS)  # A loop may look for each name of a column in turn.
def _spellings(key: str) -> list[Hashable]:
    """Whatever the punctuation, the spaces, the plural and, in a name, the order of the words."""
    words = key_words(key)
    joined = "".join(f" {word} " if word.isdigit() else word for word in words)
    if " " in joined or len(joined) < 3:
        return [joined]
    return [joined, tuple(sorted(_PLURAL.sub("", word) if len(word) > 2 else word for word in words))]


def _mistyped(key: str, kept: int = 0, shortest: int = _SHORTEST_MISTYPED_WORD) -> Iterator[Hashable]:
    """With a letter less. Two keys share one of these if a letter is missing, wrong, or swapped with the next."""
    words = key_words(key)
    yield " ".join(words)
    for at, word in enumerate(words):
        if len(word) >= shortest and word.isalpha():
            for place in range(kept, len(word) - kept):
                yield " ".join([*words[:at], word[:place] + word[place + 1 :], *words[at + 1 :]])


@lru_cache(maxsize=MOST_LOOSE_KEYS)
def _mistyped_within(key: str) -> list[Hashable]:
    """Martin and Martina are two people, if the other table knows one of them."""
    return list(_mistyped(key, kept=1))


def _name_words(key: str) -> list[str]:
    """The words of what may be a person's name. Any other key has none."""
    words = key_words(key)
    return words if 1 < len(words) < 4 and all(word.isalpha() and len(word) > 2 for word in words) else []


def _mistyped_name(key: str) -> Iterable[Hashable]:
    """Tom Ried for Tom Reid. The other word shows that so short a word is mistyped, if it keeps its first letter."""
    words = _name_words(key)
    initials = "".join(word[0] for word in words)
    return [(initials, form) for form in _mistyped(key, shortest=4)] if words else ()


def _nicknames(key: str) -> list[Hashable]:
    """Kovac and MK for Marta Kovac."""
    words = _name_words(key)
    return [(words[-1],), ("".join(word[0] for word in words),)] if words else []


def _sorted_words(key: str) -> list[Hashable]:
    return [tuple(sorted(key_words(key)))]


def _with_initials(key: str) -> list[Hashable]:
    """M. Kovac and KOVAC M for Marta Kovac."""
    words = _name_words(key)
    return [tuple(sorted([words[-1], *(word[0] for word in words[:-1])]))] if words else []


def _without_additions(key: str) -> list[Hashable]:
    """Marta Kovac for Marta J. Kovac, and for Marta Kovac (2nd)."""
    words = key_words(re.sub(r"\(.*\)$", "", key))
    words = [word for at, word in enumerate(words) if len(word) > 1 or at in (0, len(words) - 1)]
    return [tuple(words)] if _name_words(" ".join(words)) and words != key_words(key) else []


def _whole(key: str) -> list[Hashable]:
    return [tuple(key_words(key))]


def _beginnings(key: str) -> list[Hashable]:
    """Alder for Alder Hotel."""
    words = key_words(key)
    return [] if any(map(str.isdigit, words)) else [tuple(words[:end]) for end in range(1, len(words))]
