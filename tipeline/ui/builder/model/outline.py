"""Where each step of a document stands."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from tipeline.workflow.identifiers import new_identifier, walk_steps
from tipeline.workflow.model import FOLLOWS, LOOPS
from tipeline.workflow.schema import MAX_NESTING, SECTIONS
from tipeline.workflow.source import Document

Path: TypeAlias = tuple[str | int, ...]
"""The keys that lead from the top of a document to one of its values."""


class StepBlock(NamedTuple):
    """A list of steps: a section, whose `owner` is empty, or a step's `actions` or `fallback`."""

    owner: str = ""
    key: str = "actions"


class Spot(NamedTuple):
    """The gap before the step at `position`."""

    block: StepBlock
    position: int


@dataclass(slots=True, eq=False)
class Node:
    step: Document
    identifier: str
    action: str
    """The action's key, "group.name"."""
    parent: "Node | None"
    block: StepBlock
    position: int
    path: Path
    number: str
    depth: int

    @property
    def params(self) -> dict[str, Any]:
        return self.step.get("params") or {}

    @property
    def section(self) -> str:
        return str(self.path[1])

    @property
    def in_loop(self) -> bool:
        inside = (node for node in self.lineage() if node.block.key == "actions")
        return any(node.parent and node.parent.action in LOOPS for node in inside)

    @property
    def is_off(self) -> bool:
        return any(node.step.get("disabled") for node in self.lineage())

    def lineage(self) -> Iterator["Node"]:
        """Yields this step, then the steps that contain it, innermost first."""
        node: Node | None = self
        while node:
            yield node
            node = node.parent


class Outline:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.nodes: dict[str, Node] = {}
        """The steps by identifier, in the order in which they are shown."""
        self._blocks: dict[StepBlock, list[Node]] = {}
        for section in SECTIONS:
            self._top = self._inside = 0
            self._read(StepBlock("", section), document.get("pipeline", {}).get(section), None)

    @property
    def variables(self) -> list[Document]:
        return self.document.get("pipeline", {}).get("variables") or []

    def children(self, block: StepBlock) -> list[Node]:
        return self._blocks.get(block, [])

    def path_of(self, block: StepBlock) -> Path:
        if not block.owner:
            return ("pipeline", block.key)
        return self.nodes[block.owner].path + (("params", "actions") if block.key == "actions" else (block.key,))

    def end_of(self, block: StepBlock) -> Spot:
        return Spot(block, len(self.children(block)))

    def chain(self, node: Node) -> list[Node]:
        """Returns a step's chain: an If with its Otherwise steps, a choice with its cases, or just the step."""
        siblings = self.children(node.block)
        first = last = node.position
        while self.is_link(siblings[first]):
            first -= 1
        while last + 1 < len(siblings) and self.is_link(siblings[last + 1]):
            last += 1
        return siblings[first : last + 1]

    def is_link(self, node: Node) -> bool:
        """Whether the step continues the chain of the step before it, as an Otherwise does."""
        before = self.children(node.block)[node.position - 1]
        return node.position > 0 and before.action in FOLLOWS.get(node.action, ())

    def after(self, node: Node) -> Spot:
        return Spot(node.block, self.chain(node)[-1].position + 1)

    def units(self, identifiers: Iterable[str]) -> list[Node]:
        """Returns the steps that a command on a selection acts on.

        The first step of a chain brings the rest of the chain. Steps inside a returned step are not listed, since they
        go with it.
        """
        chosen = set(identifiers) & self.nodes.keys()
        for node in [self.nodes[identifier] for identifier in chosen]:
            if not self.is_link(node):
                chosen.update(link.identifier for link in self.chain(node))
        found = (node for identifier, node in self.nodes.items() if identifier in chosen)
        return [node for node in found if sum(outer.identifier in chosen for outer in node.lineage()) == 1]

    def _read(self, block: StepBlock, steps: list[Document] | None, parent: Node | None) -> None:
        if not steps:
            return
        nodes = self._blocks[block] = []
        path, depth = self.path_of(block), parent.depth + 1 if parent else 0
        for position, step in enumerate(steps):
            self._top, self._inside = (self._top, self._inside + 1) if parent else (self._top + 1, 0)
            number = f"{self._top}.{self._inside}" if parent else str(self._top)
            identifier = step["identifier"]
            node = Node(step, identifier, action_of(step), parent, block, position, (*path, position), number, depth)
            self.nodes[identifier] = node
            nodes.append(node)
            if inside := node.params.get("actions"):
                self._read(StepBlock(identifier), inside, node)
            if "fallback" in step:
                self._read(StepBlock(identifier, "fallback"), step["fallback"], node)


def action_of(step: Document) -> str:
    return f"{step.get('group')}.{step.get('name')}"


def is_outlined(document: Document) -> bool:
    """Whether steps and variables are lists of mappings, as they must be to be shown at all."""
    pipeline = document.get("pipeline", {})
    if not isinstance(pipeline, dict) or not _is_mappings(pipeline.get("variables")):
        return False
    return all(are_steps(pipeline.get(section)) for section in SECTIONS)


def are_steps(steps: Any, depth: int = 0) -> bool:
    def is_step(step: Document) -> bool:
        params = step.get("params") or {}
        inside = (params.get("actions"), step.get("fallback")) if isinstance(params, dict) else ("",)
        return all(are_steps(block, depth + 1) for block in inside)

    return (
        not steps if steps in (None, []) else depth <= MAX_NESTING and _is_mappings(steps) and all(map(is_step, steps))
    )


def _is_mappings(items: Any) -> bool:
    return items is None or (isinstance(items, list) and all(isinstance(item, dict) for item in items))


def identify(document: Document) -> Document:
    """Give a new identifier, in place, to each step of a freshly read document that has none of its own."""
    seen = set()
    for _, step, _ in walk_steps(document):
        if not isinstance(step.get("identifier"), str) or not step["identifier"] or step["identifier"] in seen:
            step["identifier"] = new_identifier()
        seen.add(step["identifier"])
    return document
