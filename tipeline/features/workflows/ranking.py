"""Orders things by how well they match what a person typed."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import TypeVar

T = TypeVar("T")

_FILLERS = frozenset({"a", "an", "the", "to", "of", "in", "from", "my", "by", "for", "into", "with"})


def ranked(
    things: Iterable[T],
    query: str,
    texts: Callable[[T], Sequence[str]],
    synonyms: Mapping[str, Sequence[str]] | None = None,
) -> list[T]:
    """Those in which every word of the query is found, best first; equally good ones keep their order.

    `texts` gives a thing's title and then its other texts, from the most telling to the least. A word may be cut
    short, and letter case and accents do not count.
    """
    typed = _words(query)
    wanted = [word for word in typed if word not in _FILLERS] or typed
    scored = []
    for thing in things:
        fields = [_words(text) for text in texts(thing)]
        scores = [_score(word, (synonyms or {}).get(word, ()), fields) for word in wanted]
        if all(scores):
            scored.append((sum(scores) + (fields[0] == typed), thing))
    return [thing for _, thing in sorted(scored, key=lambda pair: -pair[0])]


@lru_cache(maxsize=8192)
def _words(text: str) -> tuple[str, ...]:
    bare = "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    return tuple(re.findall(r"[^\W_]+", bare.casefold().replace("e-mail", "email")))


def _score(word: str, synonyms: Sequence[str], fields: list[tuple[str, ...]]) -> float:
    return max(
        max([_match(word, field), *(0.7 for other in synonyms if other in field)]) / rank
        for rank, field in enumerate(fields, 1)
    )


def _match(word: str, field: tuple[str, ...]) -> float:
    if word in field or word.removesuffix("s") in field:
        return 1
    if any(other.startswith(word) for other in field):
        return 0.8
    # Languages that are written without spaces have no starts of words to go by.
    return 0.2 if (len(word) > 3 or not word.isascii()) and any(word in other for other in field) else 0
