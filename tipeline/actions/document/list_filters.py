"""Jinja's filters that order and group, going by what values mean, as the table steps do."""

from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import NamedTuple

from jinja2 import Environment, Undefined, pass_environment
from jinja2.filters import make_attrgetter

from tipeline.sdk import Value
from tipeline.sdk.comparisons import item_keys
from tipeline.sdk.series import in_order, natural, place_in, sort_keys


class _Group(NamedTuple):
    grouper: Value
    list: "list[Value]"


def _cells(tags: Environment, items: list[Value], attribute: Value) -> list[Value]:
    cells = map(make_attrgetter(tags, attribute), items)
    return [str(cell) if isinstance(cell, Undefined) else cell for cell in cells]  # It names what is missing.


def _order(cells: list[Value], attribute: Value, *, descending: bool = False) -> list[int]:
    keys = sort_keys(cells, place_in(str(attribute or "")), natural)
    return in_order(range(len(cells)), keys, descending=descending)


@pass_environment
def _sort(tags: Environment, value: Iterable[Value], reverse: bool = False, attribute: Value = None) -> list[Value]:
    items = list(value)
    for name in reversed(attribute.split(",")) if isinstance(attribute, str) else [attribute]:
        items = [items[at] for at in _order(_cells(tags, items, name), name, descending=reverse)]
    return items


def _extreme(largest: bool, tags: Environment, value: Iterable[Value], attribute: Value = None) -> Value:
    return next(iter(_sort(tags, value, largest, attribute)), None)


def _groups(tags: Environment, value: Iterable[Value], attribute: Value) -> list[_Group]:
    items = list(value)
    cells = _cells(tags, items, attribute)
    groups: dict[Hashable, _Group] = {}
    for item, cell, key in zip(items, cells, *item_keys(cells), strict=True):
        groups.setdefault(key, _Group(cell, [])).list.append(item)
    return list(groups.values())


@pass_environment
def _groupby(tags: Environment, value: Iterable[Value], attribute: Value) -> list[_Group]:
    groups = _groups(tags, value, attribute)
    return [groups[at] for at in _order([group.grouper for group in groups], attribute)]


@pass_environment
def _unique(tags: Environment, value: Iterable[Value], attribute: Value = None) -> list[Value]:
    return [group.list[0] for group in _groups(tags, value, attribute)]


LIST_FILTERS: dict[str, Callable[..., Value]] = {
    "sort": _sort,
    "min": pass_environment(partial(_extreme, False)),
    "max": pass_environment(partial(_extreme, True)),
    "groupby": _groupby,
    "unique": _unique,
}
