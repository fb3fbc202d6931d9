"""Edits of a document. Each edit returns a new document."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from tipeline.sdk import plain
from tipeline.ui.builder.model.outline import Node, Outline, Path, Spot, StepBlock, action_of, are_steps
from tipeline.workflow.identifiers import new_identifier, walk_steps
from tipeline.workflow.model import FOLLOWS
from tipeline.workflow.secrets import is_secret_declaration
from tipeline.workflow.source import Document

_CLIPBOARD_KEY = "tipelineSteps"


def put(tree: Any, path: Path, value: Any) -> Any:
    if not path:
        return value
    key, rest = path[0], path[1:]
    if isinstance(key, int):
        return [*tree[:key], put(tree[key], rest, value), *tree[key + 1 :]]
    tree = tree or {}
    return tree | {key: put(tree.get(key), rest, value)}


def merged(mapping: Mapping[str, Any], changes: Mapping[str, Any]) -> Document:
    """Returns `mapping` with `changes` applied. A change to None removes the key."""
    both = {**mapping, **changes}
    return {key: value for key, value in both.items() if value is not None or key not in changes}


def change_step(outline: Outline, node: Node, changes: Mapping[str, Any]) -> Document:
    changed: Document = put(outline.document, node.path, merged(node.step, changes))
    return changed


def change_variable(document: Document, place: int, changes: Mapping[str, Any]) -> Document:
    variable = merged(document["pipeline"]["variables"][place], changes)
    changed: Document = put(document, ("pipeline", "variables", place), variable)
    return changed


def set_variables(outline: Outline, variables: list[Document]) -> Document:
    changed: Document = put(outline.document, ("pipeline", "variables"), variables)
    return changed


def insert(outline: Outline, spot: Spot, steps: Sequence[Document]) -> Document:
    block, position = fitted(outline, spot, action_of(steps[0]))
    present = [node.step for node in outline.children(block)]
    changed: Document = put(
        outline.document, outline.path_of(block), [*present[:position], *steps, *present[position:]]
    )
    return changed


def fitted(outline: Outline, spot: Spot, action: str) -> Spot:
    """Moves a spot inside a chain, such as If and Otherwise, to the chain's end, unless `action` continues a chain."""
    siblings = outline.children(spot.block)
    if spot.position < len(siblings) and outline.is_link(siblings[spot.position]) and action not in FOLLOWS:
        return outline.after(siblings[spot.position])
    return spot


def remove(outline: Outline, nodes: Sequence[Node]) -> Document:
    gone, document = {node.identifier for node in nodes}, outline.document
    # The deepest block goes first, so that the outline's paths to the other blocks stay valid.
    for block in sorted({node.block for node in nodes}, key=lambda block: -len(outline.path_of(block))):
        steps: Any = document
        for key in (path := outline.path_of(block)):
            steps = steps[key]
        document = put(document, path, [step for step in steps if step["identifier"] not in gone])
    return document


def can_move(outline: Outline, nodes: Sequence[Node], spot: Spot) -> bool:
    """Whether the steps can move to `spot`. A step cannot move into itself."""
    owner = outline.nodes.get(spot.block.owner)
    return bool(nodes) and not (owner and any(outer in nodes for outer in owner.lineage()))


def move(outline: Outline, nodes: Sequence[Node], spot: Spot) -> Document:
    if not can_move(outline, nodes, spot):
        return outline.document
    position = spot.position - sum(node.block == spot.block and node.position < spot.position for node in nodes)
    return insert(Outline(remove(outline, nodes)), Spot(spot.block, position), [node.step for node in nodes])


def beside(outline: Outline, nodes: Sequence[Node], direction: str) -> Spot | None:
    """Where the keyboard moves steps: up, down, into the step above, or out of the one that they are in."""
    first, last = nodes[0], nodes[-1]
    if direction == "down":
        following = outline.children(last.block)[last.position + 1 :]
        return Spot(last.block, last.position + 2) if following else beside(outline, nodes, "out")
    if direction == "out":
        return outline.after(last.parent) if last.parent else None
    above = outline.children(first.block)[first.position - 1] if first.position else first.parent
    if above is None or (direction == "in" and above is first.parent):
        return None
    if direction == "in":
        return outline.end_of(StepBlock(above.identifier))
    return Spot(above.block, (above if first.action in FOLLOWS else outline.chain(above)[0]).position)


def to_clipboard(outline: Outline, nodes: Sequence[Node], used: set[str]) -> str:
    """Returns the steps as JSON, with the declarations of the `used` variables but without the values of secrets."""
    declared = [variable for variable in outline.variables if str(variable.get("name")) in used]
    variables = [merged(v, {"value": None}) if is_secret_declaration(v) else v for v in declared]
    content = {_CLIPBOARD_KEY: [node.step for node in nodes], "variables": variables}
    return json.dumps(plain(content), indent=1, ensure_ascii=False)


def from_clipboard(text: str) -> tuple[list[Document], list[Document]]:
    """Returns the copied steps, with new identifiers, and their declarations. Both are empty for any other text."""
    try:
        content = json.loads(text)
        steps, variables = content[_CLIPBOARD_KEY], content["variables"]
    except (ValueError, TypeError, KeyError, RecursionError):
        return [], []
    if not steps or not are_steps(steps) or not isinstance(variables, list):
        return [], []
    for _, step, _ in walk_steps({"pipeline": {"actions": steps}}):
        step["identifier"] = new_identifier()
    return steps, [variable for variable in variables if isinstance(variable, dict)]


def declare(document: Document, variables: Sequence[Document]) -> Document:
    """Adds the variables that the document does not declare yet."""
    outline = Outline(document)
    names = [variable.get("name") for variable in outline.variables]
    new = [variable for variable in variables if variable.get("name") not in names]
    return set_variables(outline, outline.variables + new) if new else document
