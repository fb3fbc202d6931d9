"""Three-way merge of workflow documents: field by field, with steps matched by their identifiers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from tipeline.sdk import to_json
from tipeline.workflow.identifiers import walk_steps, with_identifiers
from tipeline.workflow.schema import SECTIONS
from tipeline.workflow.source import Document, copied

Side: TypeAlias = Literal["mine", "theirs"]
Place: TypeAlias = tuple[str, ...]
"""A path in a document: "details", "variables" or "steps", then a name or identifier, then the nested keys."""

ARRANGEMENT: Place = ("arrangement",)

_Block: TypeAlias = tuple[str, str]
"""The identifier of the step that holds a list of steps ("" for the workflow), and the list's key."""
_ABSENT: Any = object()


@dataclass
class Clash:
    place: Place
    mine: Any
    theirs: Any
    """`mine` or `theirs` is None if that side has removed the value."""


@dataclass
class _Flat:
    parts: Document
    blocks: dict[str, _Block]
    """The block that holds each step, in the order of the document."""


def merge(base: Document, mine: Document, theirs: Document, settle: Callable[[Clash], Side]) -> Document:
    """Merges both sides' changes. `settle` picks a side where both have changed one thing in different ways."""
    old, own, new = map(_flat, (base, mine, theirs))
    parts = _merged(old.parts, own.parts, new.parts, (), settle)
    blocks = _arranged(old.blocks, own.blocks, new.blocks, parts["steps"])
    if blocks is None:
        chosen = own if settle(Clash(ARRANGEMENT, None, None)) == "mine" else new
        blocks, parts["steps"] = chosen.blocks, chosen.parts["steps"] | parts["steps"]
    return _document(copied(parts), blocks)


def same(one: Document, other: Document) -> bool:
    flat, other_flat = _flat(one), _flat(other)
    return _equal(flat.parts, other_flat.parts) and _orders(flat.blocks) == _orders(other_flat.blocks)


def _flat(document: Document) -> _Flat:
    document = with_identifiers(document)
    steps, blocks = {}, {}
    for place, step, parent in walk_steps(document):
        params = {key: value for key, value in (step.get("params") or {}).items() if not _holds_steps(key, value)}
        steps[step["identifier"]] = {key: value for key, value in step.items() if key != "fallback"} | {
            "params": params
        }
        blocks[step["identifier"]] = (parent["identifier"] if parent else "", place.split("/")[-2])
    declared = (document.pop("pipeline", None) or {}).get("variables") or []
    return _Flat({"details": document, "variables": {v.get("name"): v for v in declared}, "steps": steps}, blocks)


def _holds_steps(key: str, value: Any) -> bool:
    return key == "actions" and isinstance(value, list)


def _equal(one: Any, other: Any) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_equal(one[key], other[key]) for key in one)
    if one is _ABSENT or other is _ABSENT:
        return one is other
    return to_json(one) == to_json(other)  # In Python, 1 == True.


def _merged(base: Any, mine: Any, theirs: Any, place: Place, settle: Callable[[Clash], Side]) -> Any:
    if _equal(base, theirs) or _equal(mine, theirs):
        return mine
    if _equal(base, mine):
        return theirs
    if isinstance(mine, dict) and isinstance(theirs, dict):
        old = base if isinstance(base, dict) else {}
        each = {
            key: _merged(old.get(key, _ABSENT), mine.get(key, _ABSENT), theirs.get(key, _ABSENT), (*place, key), settle)
            for key in theirs | mine
        }
        return {key: value for key, value in each.items() if value is not _ABSENT}
    shown = (None if value is _ABSENT else value for value in (mine, theirs))
    return mine if settle(Clash(place, *shown)) == "mine" else theirs


def _orders(blocks: dict[str, _Block]) -> dict[_Block, list[str]]:
    orders: dict[_Block, list[str]] = {}
    for identifier, block in blocks.items():
        orders.setdefault(block, []).append(identifier)
    return orders


def _arranged(
    base: dict[str, _Block], mine: dict[str, _Block], theirs: dict[str, _Block], steps: Document
) -> dict[str, _Block] | None:
    """Returns each step's block. Returns None if both sides moved the same steps, or a step's parent is gone."""
    placed = {}
    for identifier in steps:
        wanted = {side[identifier] for side in (mine, theirs) if identifier in side}
        if len(wanted) > 1 and len(wanted := wanted - {base.get(identifier)}) > 1:
            return None
        placed[identifier] = wanted.pop()
    sides = [
        _orders({i: block for i, block in side.items() if placed.get(i) == block}) for side in (base, mine, theirs)
    ]
    arranged: dict[str, _Block] = {}
    waiting = [""]
    for parent in waiting:
        for block in ((parent, key) for key in (*SECTIONS, "fallback")):
            if (order := _order(*(side.get(block, []) for side in sides))) is None:
                return None
            arranged |= dict.fromkeys(order, block)
            waiting += order
    return arranged if len(arranged) == len(placed) else None


def _order(base: list[str], mine: list[str], theirs: list[str]) -> list[str] | None:
    """Merges the order of one block's steps. Returns None if the two sides reordered the steps differently.

    The side that changed the order wins. A step that only the other side has stays after the step that it followed.
    """
    shared = set(base) & set(mine) & set(theirs)
    old, own, new = ([step for step in side if step in shared] for side in (base, mine, theirs))
    if old != own != new != old:
        return None
    leading, other = (theirs, mine) if own == old else (mine, theirs)
    followers: dict[str | None, list[str]] = {}
    last, known = None, set(leading)
    for step in other:
        if step in known:
            last = step
        else:
            followers.setdefault(last, []).append(step)
    return followers.get(None, []) + [each for step in leading for each in (step, *followers.get(step, ()))]


def _document(parts: Document, blocks: dict[str, _Block]) -> Document:
    pipeline: Document = {"variables": list(parts["variables"].values()), "actions": []}
    steps = parts["steps"]
    for identifier, (parent, key) in blocks.items():
        holder = pipeline if not parent else steps[parent] if key == "fallback" else steps[parent]["params"]
        holder.setdefault(key, []).append(steps[identifier])
    for step in steps.values():
        if not step["params"]:
            del step["params"]
    document: Document = parts["details"] | {"pipeline": pipeline}
    return document
