"""Paths into nested values, such as customer.address.city, lines[0].price or ["Unit price"]."""

import re
from collections.abc import Iterable, Sequence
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
    """In place, as `assign`. What is not there is left alone."""
    step, rest = steps[0], steps[1:]
    child = _child(parent, step)
    if child is not ABSENT and not rest:
        del parent[step if isinstance(parent, dict) else int(step)]
    elif isinstance(child, list | dict):
        assign(parent, (step,), sifted(child, [rest], keep=False))


def sifted(parent: Value, paths: Iterable[Sequence[str]], *, keep: bool) -> Value:
    """A copy with only the parts at the paths, or with all but those. Every path means `parent` as it is given."""
    is_list = isinstance(parent, list)
    onward: dict[Any, list[list[str]]] = {}
    for step, *rest in paths:
        if _child(parent, step) is not ABSENT:
            onward.setdefault(int(step) % len(parent) if is_list else step, []).append(rest)
    parts = {} if keep else dict(enumerate(parent) if is_list else parent)
    for key, rests in onward.items():
        if [] in rests:
            parts[key] = parent[key] if keep else ABSENT
        elif isinstance(parent[key], list | dict) and ((part := sifted(parent[key], rests, keep=keep)) or not keep):
            parts[key] = part
    if is_list:  # What is kept stays at its position.
        return [part for at in range(max(parts, default=-1) + 1) if (part := parts.get(at)) is not ABSENT]
    return {name: part for name, part in parts.items() if part is not ABSENT}
