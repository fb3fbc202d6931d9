"""What changed between two versions of a workflow, step by step."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from tipeline.sdk import to_json
from tipeline.workflow.identifiers import walk_steps, with_identifiers
from tipeline.workflow.model import Catalog
from tipeline.workflow.source import Document


class FieldChange(msgspec.Struct, rename="camel"):
    key: str
    label: str
    before: Any
    after: Any


class Difference(msgspec.Struct, rename="camel"):
    kind: Literal["added", "removed", "changed", "moved"]
    subject: Literal["details", "variable", "step"]
    name: str
    fields: list[FieldChange] = []
    identifier: str | None = None
    """The step's identifier, if the subject is a step."""


@dataclass
class _Placed:
    name: str
    block: tuple[str, ...]
    values: dict[str, Any]
    labels: dict[str, str]


def compare(before: Document, after: Document, catalog: Catalog) -> list[Difference]:
    """Lists the differences in details, then variables, then steps. A moved and changed step is listed twice."""
    details = _changes(*({k: v for k, v in document.items() if k != "pipeline"} for document in (before, after)))
    return [
        *([Difference("changed", "details", str(after.get("name", "")), details)] if details else []),
        *_variable_differences(_variables(before), _variables(after)),
        *_step_differences(_steps(before, catalog), _steps(after, catalog)),
    ]


def _changes(before: Document, after: Document, labels: dict[str, str] | None = None) -> list[FieldChange]:
    return [
        FieldChange(key, (labels or {}).get(key) or _label(key), before.get(key), after.get(key))
        for key in before | after
        if to_json(before.get(key)) != to_json(after.get(key))  # Python would hold 1 and true to be equal.
    ]


def _label(key: str) -> str:
    return "".join(f" {letter}" if letter.isupper() else letter for letter in key.rpartition(".")[2]).capitalize()


def _variables(document: Document) -> dict[str, Document]:
    pipeline = document.get("pipeline")
    declared = pipeline.get("variables") if isinstance(pipeline, dict) else None
    return {str(v.get("name")): v for v in (declared if isinstance(declared, list) else ()) if isinstance(v, dict)}


def _variable_differences(before: dict[str, Document], after: dict[str, Document]) -> Iterator[Difference]:
    for name in before | after:
        if name not in before or name not in after:
            yield Difference("added" if name in after else "removed", "variable", name)
        elif fields := _changes(before[name], after[name]):
            yield Difference("changed", "variable", name, fields)


def _steps(document: Document, catalog: Catalog) -> dict[str, _Placed]:
    steps = {}
    for place, step, parent in walk_steps(with_identifiers(document)):
        action = catalog.actions(str(step.get("group"))).get(str(step.get("name")))
        params = step["params"] if isinstance(step.get("params"), dict) else {}
        values = {key: value for key, value in step.items() if key not in ("params", "fallback", "identifier")}
        values |= {f"params.{key}": value for key, value in params.items() if key != "actions"}
        steps[str(step["identifier"])] = _Placed(
            name=str(step.get("label") or (action.title if action else f"{step.get('group')}.{step.get('name')}")),
            block=(str(parent["identifier"]) if parent else "", place.split("/")[-2]),
            values=values,
            labels={f"params.{name}": known.label for name, known in action.parameters.items()} if action else {},
        )
    return steps


def _step_differences(before: dict[str, _Placed], after: dict[str, _Placed]) -> Iterator[Difference]:
    stayed = _stayed(before, after)
    for identifier, step in after.items():
        if identifier not in before:
            yield Difference("added", "step", step.name, identifier=identifier)
            continue
        if identifier not in stayed:
            yield Difference("moved", "step", step.name, identifier=identifier)
        if fields := _changes(before[identifier].values, step.values, step.labels):
            yield Difference("changed", "step", step.name, fields, identifier)
    for identifier, step in before.items():
        if identifier not in after:
            yield Difference("removed", "step", step.name, identifier=identifier)


def _stayed(before: dict[str, _Placed], after: dict[str, _Placed]) -> set[str]:
    """Returns the most steps of each block that kept their order, so that one dragged step shows as one move."""
    identifiers = list(before)
    positions = {identifier: position for position, identifier in enumerate(identifiers)}
    tails: dict[tuple[str, ...], list[int]] = {}
    previous: dict[int, int] = {}
    for identifier, step in after.items():
        if identifier in before and before[identifier].block == step.block:
            ends, position = tails.setdefault(step.block, []), positions[identifier]
            length = bisect_left(ends, position)
            previous[position] = ends[length - 1] if length else -1
            ends[length : length + 1] = [position]
    stayed = set()
    for *_, position in tails.values():
        while position >= 0:
            stayed.add(identifiers[position])
            position = previous[position]
    return stayed
