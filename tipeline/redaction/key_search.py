"""Finds what a value holds under hidden keys, at any depth and in every entry."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

_LONG_LIST, _LONG_MAPPING = 50, 500
_DEEPEST = 100
_MOST_REMEMBERED = 64


@dataclass(slots=True)
class _Searched:
    """The ends of a searched list or mapping. A reference to the whole would stop a loop from changing it in place."""

    first: Any
    last: Any
    length: int


class KeySearch:
    """Searches only the new part of a long list, because a loop often passes the same list with one item added."""

    def __init__(self, is_hidden: Callable[[Any], bool], found: Callable[[Any, Any], None]) -> None:
        self._is_hidden, self._found = is_hidden, found
        self._plain_keys: set[Any] = set()
        self._by_end: dict[int, _Searched] = {}

    def search(self, value: dict[Any, Any] | list[Any], depth: int = 0) -> None:
        if depth > _DEEPEST:
            return
        long = _LONG_MAPPING if isinstance(value, dict) else _LONG_LIST
        if len(value) > long and len(value := self._new_part(value)) > long:
            self._search_all([value], depth)
        elif isinstance(value, dict):
            for key, item in value.items():
                if key not in self._plain_keys and self._hidden_among((key,)):
                    self._found(key, item)
                elif isinstance(item, (dict, list)):
                    self.search(item, depth + 1)
        else:
            for item in value:
                if isinstance(item, (dict, list)):
                    self.search(item, depth + 1)

    def _search_all(self, level: list[Any], depth: int) -> None:
        """Searches level by level, so that the loops over a table's cells run in C."""
        while level and depth <= _DEEPEST:
            mappings = [each for each in level if isinstance(each, dict)]
            lists = [each for each in level if isinstance(each, list)]
            if hidden := self._hidden_among(set().union(*mappings) - self._plain_keys):
                for mapping in mappings:
                    for key in hidden.intersection(mapping):
                        self._found(key, mapping[key])
            kinds = set(map(type, _children(mappings, lists)))
            if not any(issubclass(kind, (dict, list)) for kind in kinds):
                return
            level = [
                *{id(each): each for each in _children(mappings, lists) if isinstance(each, (dict, list))}.values()
            ]
            depth += 1

    def _hidden_among(self, keys: Collection[Any]) -> set[Any]:
        hidden = set(filter(self._is_hidden, keys))
        if len(self._plain_keys) > 5000:
            self._plain_keys.clear()
        self._plain_keys.update(key for key in keys if key not in hidden)
        return hidden

    def _new_part(self, value: Any) -> Any:
        """Returns only the added entries, if the value's ends match an earlier search. Otherwise returns all of it."""
        is_list, length = isinstance(value, list), len(value)
        first = value[0] if is_list else _mark(value, next(iter(value)))
        last = value[-1] if is_list else _mark(value, next(reversed(value)))
        # Equal texts and numbers may be one object by chance, so they count only within the same list.
        head = id(first if isinstance(first, (dict, list)) else value)
        tail = id(last if isinstance(last, (dict, list)) else value)
        new = value
        if old := self._by_end.pop(head, None) or self._by_end.pop(tail, None):
            self._by_end.pop(id(old.last if old.first is first else old.first), None)
            if (more := length - old.length) >= -1 and (old.first is first or old.last is last):
                inwards, other_end = (reversed(value), old.last) if old.first is first else (iter(value), old.first)
                added = list(islice(inwards, more + 1))
                if not added or _mark(value, added.pop()) is other_end:
                    new = added if is_list else {key: value[key] for key in added}
        if len(self._by_end) > _MOST_REMEMBERED:
            self._by_end = dict(list(self._by_end.items())[-_MOST_REMEMBERED // 2 :])
        if is_list or not self._hidden_among(new.keys() - self._plain_keys):
            self._by_end[head] = self._by_end[tail] = _Searched(first, last, length)
        return new


def _mark(value: Any, entry: Any) -> Any:
    """Returns the object that identifies an entry: a list's item, or a mapping's key (its value, if that is nested)."""
    return value[entry] if isinstance(value, dict) and isinstance(value[entry], (dict, list)) else entry


def _children(mappings: list[dict[Any, Any]], lists: list[list[Any]]) -> Iterable[Any]:
    return chain(chain.from_iterable(map(dict.values, mappings)), chain.from_iterable(lists))
