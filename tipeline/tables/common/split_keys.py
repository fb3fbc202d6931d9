"""Two keys of one column that may be spellings of one name, so that grouping would split its total."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping

from tipeline.sdk.month_names import month_number, weekday_number
from tipeline.tables.common.similar_keys import LONGEST_KEY, MOST_LOOSE_KEYS, all_words, key_words

_SIGNS = re.compile(r"[+#<>=%*£$€≤≥]|-$|(?<!\w)-(?=\d)")
_ROMAN = re.compile(r"[ivx]+")
_TWO_WORDS = re.compile(r"[^\W\d_]+ [^\W\d_]+")
_INITIAL = re.compile(r"[^\W\d_](\. ?| )[^\W\d_]{3,}")
_SHORT_FORMS = {"limited": "ltd", "company": "co", "and": "", "the": ""}
_FEW_KEYS = 200
"""Among more, names resemble each other by chance."""
_RIVALS = 3
_LONG_WORD = 8


def split_pairs(counts: Mapping[str, int]) -> list[tuple[str, str]]:
    """Each key that may be a slip, with the commoner key that it resembles. `counts` has the rows of each key."""
    keys = [key for key in counts if len(key) <= LONGEST_KEY and any(map(str.isalpha, key))]
    keys.sort(key=lambda key: -counts[key])
    are_few = len(keys) <= _FEW_KEYS
    are_repeated = sum(counts[key] > 1 for key in keys) * 2 > len(keys)
    seeks_slips = are_few or (are_repeated and len(keys) <= MOST_LOOSE_KEYS)
    index, pairs = defaultdict[Hashable, list[str]](list), dict[tuple[str, str], None]()
    for key in keys:
        for form in dict.fromkeys(_forms(key, seeks_slips)):
            for other in index[form]:
                is_rare = counts[key] == 1 and (counts[other] > 1 or are_few) and seeks_slips
                if _may_be_one(key, other, is_rare=is_rare, are_few=are_few):
                    pairs[key, other] = None
            if len(index[form]) < _RIVALS:
                index[form].append(key)
    return list(pairs)


def _forms(key: str, seeks_slips: bool) -> Iterator[Hashable]:
    """Keys that share none of these are not compared."""
    words = key_words(key)
    yield _joined(words)
    if any(map(str.isdigit, words)):
        return
    if len(words) > 1:
        yield tuple(sorted(words))
    if seeks_slips:
        whole = "".join(words)
        yield from (whole[:at] + whole[at + 1 :] for at in range(len(whole)))
        if len(words) == 2:
            yield 0, words[0][0], words[1]


def _joined(words: list[str]) -> str:
    return "".join(f" {word} " if word.isdigit() else word for word in words)


def _may_be_one(key: str, other: str, *, is_rare: bool, are_few: bool) -> bool:
    own, others = key_words(key), key_words(other)
    if _SIGNS.findall(key) != _SIGNS.findall(other) or _titles_differ(key, other):
        return False
    if _joined(own) == _joined(others):
        return True
    if sorted(own) == sorted(others):  # "Leeds to York" is not "York to Leeds".
        are_names = all(map(_TWO_WORDS.fullmatch, (key, other))) and min(map(len, own)) > 1
        return ("," in key) != ("," in other) or (are_names and (are_few or is_rare))
    differing = [pair for pair in zip(own, others, strict=False) if pair[0] != pair[1]]
    if len(own) != len(others) or len(differing) > 1:
        return False
    short, long = sorted(differing[0], key=len)
    if len(short) == 1 and len(long) > 2 and long[0] == short:
        return are_few and key.istitle() and other.istitle() and any(map(_INITIAL.fullmatch, (key, other)))
    is_alone = len(own) == 1
    if len(long) < 4 + is_alone or _ROMAN.fullmatch(long) or (key.isupper() and other.isupper() and " " not in key):
        return False
    if all(month_number(word) or weekday_number(word) for word in (short, long)):
        return False
    return _is_slip(short, long, is_alone=is_alone, is_rare=is_rare, are_few=are_few)


def _is_slip(short: str, long: str, *, is_alone: bool, is_rare: bool, are_few: bool) -> bool:
    """Swapped and doubled letters are slips even in several rows. Another letter may well make another name."""
    at = next((at for at, letter in enumerate(short) if letter != long[at]), len(short))
    if len(short) == len(long):
        if short[at : at + 2] == long[at : at + 2][::-1] and short[at + 2 :] == long[at + 2 :]:
            return is_rare or are_few
        return is_rare and at > 0 and short[at + 1 :] == long[at + 1 :] and (not is_alone or len(long) >= _LONG_WORD)
    if short != long[:at] + long[at + 1 :] or at == 0:
        return False
    if long[at] == long[at - 1]:
        return is_rare or are_few
    return is_rare and (not is_alone or at < len(short) or long[at] == "s")


def _titles_differ(key: str, other: str) -> bool:
    """Mr Lee is not Mrs Lee, and Acme Ltd is not Acme GmbH."""
    one, two = (
        {_SHORT_FORMS.get(word, word) for word in set(all_words(each)) - set(key_words(each))} - {""}
        for each in (key, other)
    )
    return bool(one - two and two - one)
