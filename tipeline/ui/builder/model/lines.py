"""The lines of the list of steps, and the places between them where a step can go."""

from collections.abc import Collection, Iterator, Sequence
from typing import Literal, NamedTuple

from tipeline.ui.builder.model.names import Actions
from tipeline.ui.builder.model.outline import Node, Outline, Spot, StepBlock
from tipeline.workflow.schema import SECTIONS


class Line(NamedTuple):
    kind: Literal["step", "slot", "heading"]
    """A slot is an “Add a step” line. A heading stands above On Error, Finally or a fallback."""
    key: str
    """Identifies the line across edits. A step's key is its identifier."""
    depth: int
    block: StepBlock
    """The block that the step is in, that the slot ends, or that the heading begins."""


def heading_key(block: StepBlock) -> str:
    return f"heading {block.owner} {block.key}"


def slot_key(block: StepBlock) -> str:
    return f"slot {block.owner} {block.key}"


def holds_steps(node: Node, actions: Actions) -> bool:
    action = actions.get(node.action)
    return "actions" in node.params or bool(action and action.parameters and action.parameters[-1].editor == "steps")


def visible_lines(outline: Outline, actions: Actions, folded: Collection[str]) -> list[Line]:
    def headed(block: StepBlock, depth: int) -> Iterator[Line]:
        yield Line("heading", heading_key(block), depth, block)
        if heading_key(block) not in folded:
            yield from content(block, depth)

    def content(block: StepBlock, depth: int) -> Iterator[Line]:
        for node in outline.children(block):
            yield Line("step", node.identifier, depth, block)
            if node.identifier not in folded and holds_steps(node, actions):
                yield from content(StepBlock(node.identifier), depth + 1)
            if "fallback" in node.step:
                yield from headed(StepBlock(node.identifier, "fallback"), depth + 1)
        if not block.owner or not outline.children(block):
            yield Line("slot", slot_key(block), depth, block)

    main, *others = (StepBlock("", section) for section in SECTIONS)
    return [*content(main, 0), *(line for block in others for line in headed(block, 0))]


def hiding(node: Node) -> Iterator[str]:
    """The keys that must be unfolded for a step to be seen."""
    for inner in node.lineage():
        yield inner.block.owner if inner.block.owner and inner.block.key == "actions" else heading_key(inner.block)


def gaps_below(outline: Outline, lines: Sequence[Line], row: int) -> list[tuple[int, Spot]]:
    """Returns the spots under a line, with their depths. A loop's last step has one in the loop and one outside."""
    if row < 0:
        return [(0, Spot(StepBlock(), 0))]
    line, following = lines[row], lines[row + 1] if row + 1 < len(lines) else None
    if line.kind == "heading":
        return [(line.depth, Spot(line.block, 0))]
    if following and following.depth > line.depth:
        return [(following.depth, Spot(following.block, 0))]
    position = outline.nodes[line.key].position + 1 if line.kind == "step" else len(outline.children(line.block))
    gaps = [(line.depth, Spot(line.block, position))]
    owner = outline.nodes.get(line.block.owner)
    for outer in owner.lineage() if owner else ():
        if following and outer.depth >= following.depth:
            gaps.append((outer.depth, Spot(outer.block, outer.position + 1)))
    return gaps
