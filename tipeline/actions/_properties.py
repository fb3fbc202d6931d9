"""Paths into nested values, such as customer.address.city, lines[0].price or ["Unit price"]."""

import re
from functools import lru_cache
from typing import Any

from tipeline.sdk import DataError, Value, describe

ABSENT: Any = object()

_STEP = re.compile(r"""\["([^"]*)"\]|\['([^']*)'\]|\[([^\[\]]*)\]|([^.\[\]]+)""")
_INDEX = re.compile(r"-?[0-9]{1,9}")
_MOST_STEPS = 100
_MOST_GAP = 10_000


def steps_in(root: Value, path: str) -> tuple[str, ...]:
    """A name that `root` has is taken whole, so that a column called "No." needs no quoting."""
    return (path,) if isinstance(root, dict) and path in root else _parsed(path)


@lru_cache(maxsize=256)
def _parsed(path: str) -> tuple[str, ...]:
    steps = tuple("".join(parts) for parts in _STEP.findall(path))
    if len(steps) > _MOST_STEPS:
        raise DataError(f"A property path is limited to {_MOST_STEPS} levels.")
    return steps or (path,)


def lookup(root: Value, path: str, default: Value = ABSENT) -> Value:
    value = root
    for step in steps_in(root, path):
        value = len(value) if step == "length" and isinstance(value, list | str) else _child(value, step)
        if value is ABSENT:
            return default
    return value


def _child(parent: Value, step: str) -> Value:
    if isinstance(parent, dict):
        return parent.get(step, ABSENT)
    if isinstance(parent, list) and _INDEX.fullmatch(step) and -len(parent) <= int(step) < len(parent):
        return parent[int(step)]
    return ABSENT


def assign(parent: Value, steps: tuple[str, ...], value: Value) -> None:
    """Change `parent` in place. Deeper levels may be shared with other variables, so those on the way are copied."""
    step, rest = steps[0], steps[1:]
    if rest:
        child = _child(parent, step)
        child = child.copy() if isinstance(child, list | dict) else [] if _INDEX.fullmatch(rest[0]) else {}
        assign(child, rest, value)
        value = child
    if isinstance(parent, dict):
        parent[step] = value
    elif _INDEX.fullmatch(step) and -len(parent) <= int(step) <= len(parent) + _MOST_GAP:
        parent.extend([None] * (int(step) + 1 - len(parent)))
        parent[int(step)] = value
    else:
        raise DataError(
            f"{describe(step)} is not a position in a list of {len(parent):,}.",
            fix="Positions count from 0. For an object with numbers as names, start with one: set it to {} first.",
        )


def delete(parent: Value, steps: tuple[str, ...]) -> None:
    """As `assign`. What is not there is left alone."""
    step, rest = steps[0], steps[1:]
    child = _child(parent, step)
    if child is ABSENT:
        return
    if not rest:
        del parent[step if isinstance(parent, dict) else int(step)]
    elif isinstance(child, list | dict):
        child = child.copy()
        delete(child, rest)
        assign(parent, (step,), child)
