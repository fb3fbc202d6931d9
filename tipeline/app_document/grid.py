"""Where components stand on the 12 columns."""

from collections.abc import Mapping

from msgspec.structs import replace

from tipeline.app_document.document import COLUMNS, Box


def settle(boxes: Mapping[str, Box], held: str | None = None) -> dict[str, Box]:
    """Moves boxes down until none covers another. The box named `held` is not moved."""
    fixed = boxes.get(held or "")
    floors, placed = [0] * COLUMNS, {held: fixed} if held and fixed else {}
    for name, box in sorted(boxes.items(), key=lambda pair: (pair[1].y, pair[1].x)):
        if name != held:
            box = replace(box, y=max(box.y, *floors[box.x : box.x + box.w]))
            if fixed and overlap(box, fixed):
                box.y = fixed.y + fixed.h
            floors[box.x : box.x + box.w] = [box.y + box.h] * box.w
            placed[name] = box
    return placed


def overlap(one: Box, other: Box) -> bool:
    beside = one.x + one.w <= other.x or other.x + other.w <= one.x
    return not (beside or one.y + one.h <= other.y or other.y + other.h <= one.y)


def bottom(boxes: Mapping[str, Box]) -> int:
    return max((box.y + box.h for box in boxes.values()), default=0)
