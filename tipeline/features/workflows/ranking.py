"""Orders things by how well they match what a person typed."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import TypeAlias, TypeVar

T = TypeVar("T")
_Words: TypeAlias = tuple[str, ...]
_Synonyms: TypeAlias = Mapping[str, Sequence[str]]

_FILLERS = frozenset({"a", "an", "the", "to", "of", "in", "from", "my", "by", "for", "into", "with"})
_SENTENCE_FILLERS = _FILLERS | frozenset(
    re.findall(
        r"\w+",
        "about all also and any are as at be can could do does get go has have how i if is it its just like make me "
        "need new now on one or our out please run s should so some start that their them then there these they this "
        "those up us want was we what when which who will workflow would you",
    )
)
_ENDING = re.compile(r"(?<=...)(ations?|ings?|ed|ies|es|(?<!s)s)$")


def ranked(
    things: Iterable[T],
    query: str,
    texts: Callable[[T], Sequence[str]],
    synonyms: _Synonyms | None = None,
    *,
    is_sentence: bool = False,
) -> list[T]:
    """Returns the things that match, best first; ties keep their order. Letter case and accents do not count.

    `texts` gives a thing's title and then its other texts, from the most important to the least.

    In a search box, every word must be found, and may be cut short. In a sentence, such as a request to the assistant,
    one word is enough: words are compared by their stems, and rare words count for more.
    """
    things = list(things)
    score = _sentence_scores if is_sentence else _search_box_scores
    scores = score(_words(query), [[_words(text) for text in texts(thing)] for thing in things], synonyms or {})
    return [things[place] for place in sorted(scores, key=lambda place: (-scores[place], place))]


def _search_box_scores(typed: _Words, things: list[list[_Words]], synonyms: _Synonyms) -> dict[int, float]:
    wanted = [word for word in typed if word not in _FILLERS] or typed
    totals = {}
    for place, fields in enumerate(things):
        scores = [_score(word, synonyms.get(word, ()), fields) for word in wanted]
        if all(scores):
            totals[place] = sum(scores) + (fields[0] == typed)
    return totals


def _sentence_scores(typed: _Words, things: list[list[_Words]], synonyms: _Synonyms) -> dict[int, float]:
    """Scores each thing with BM25, the usual formula of full-text search."""
    wanted = [word for word in typed if word not in _SENTENCE_FILLERS]
    alike = {other: 0.4 for word in wanted for other in synonyms.get(word.removesuffix("s"), ())}
    weights: dict[str, float] = defaultdict(float)
    for word, weight in (alike | dict.fromkeys(wanted, 1)).items():
        weights[_stem(word)] += weight
    counts: dict[str, dict[int, float]] = {stem: defaultdict(float) for stem in weights}
    for place, fields in enumerate(things):
        for rank, field in enumerate(fields):
            for stem in filter(counts.__contains__, map(_stem, field)):
                counts[stem][place] += 4 / 2**rank
    lengths = [sum(map(len, fields)) for fields in things]
    total_length = sum(lengths)
    totals: dict[int, float] = defaultdict(float)
    for stem, found in counts.items():
        rarity = max(math.log((len(things) - len(found) + 0.5) / (len(found) + 0.5)), 1e-6)
        for place, count in found.items():
            damping = 1.2 * (0.25 + 0.75 * lengths[place] * len(things) / total_length)
            totals[place] += weights[stem] * rarity * count / (count + damping)
    return totals


@lru_cache(maxsize=8192)
def _words(text: str) -> _Words:
    if not text.isascii():
        text = "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    return tuple(re.findall(r"[^\W_]+", text.casefold().replace("e-mail", "email")))


@lru_cache(maxsize=65536)
def _stem(word: str) -> str:
    """Returns a stem that is the same for scan, scans and scanned, and for copy and copies."""
    return re.sub(r"(?<=...)[eyi]$|(?<=..(.))\1$", "", _ENDING.sub("", word))


def _score(word: str, synonyms: Sequence[str], fields: list[_Words]) -> float:
    return max(
        max([_match(word, field), *(0.7 for other in synonyms if other in field)]) / rank
        for rank, field in enumerate(fields, 1)
    )


def _match(word: str, field: _Words) -> float:
    if word in field or word.removesuffix("s") in field:
        return 1
    if any(other.startswith(word) for other in field):
        return 0.8
    # Also match inside words, since some languages are written without spaces.
    return 0.2 if (len(word) > 3 or not word.isascii()) and any(word in other for other in field) else 0
