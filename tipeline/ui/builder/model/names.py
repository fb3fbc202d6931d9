"""The variables of a document: who sets them, who reads them, and renaming them."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

from tipeline.features.workflows.actions import ActionInfo
from tipeline.ui.builder.model.edits import put
from tipeline.ui.builder.model.outline import Node, Outline, action_of
from tipeline.ui.fields.expressions import as_name, paths_in, paths_in_value, rename_in_expression, rename_in_value
from tipeline.workflow.checks import name_problem
from tipeline.workflow.schema import SECTIONS
from tipeline.workflow.source import Document
from tipeline.workflow.templates import Reference

Actions: TypeAlias = Mapping[str, ActionInfo]
"""The actions by their key, "group.name"."""


def set_by(node: Node, actions: Actions) -> Iterator[tuple[str, str]]:
    """Yields (field, variable name) for each variable that a step sets."""
    action = actions.get(node.action)
    for parameter in action.parameters if action else ():
        if parameter.editor == "variable" and isinstance(name := node.params.get(parameter.name), str):
            yield parameter.name, name
    if node.action == "subtask.exec" and isinstance(outputs := node.params.get("outputs"), dict):
        yield from (("outputs", name) for name in outputs)
    if isinstance(name := node.step.get("destination"), str) and name:
        yield "destination", name


def read_by(node: Node, actions: Actions) -> Iterator[tuple[str, Reference]]:
    """Yields (field, path) for each name that a step reads."""
    action = actions.get(node.action)
    conditions = [p.name for p in action.parameters if p.editor == "condition"] if action else []
    for field, value in (*node.params.items(), ("when", node.step.get("when"))):
        if field == "when" or field in conditions:
            yield from ((field, path) for path in paths_in(value if isinstance(value, str) else ""))
        elif field != "actions":
            yield from ((field, path) for path in paths_in_value(value))


def all_names(outline: Outline, actions: Actions) -> set[str]:
    declared = {str(variable.get("name")) for variable in outline.variables}
    return declared | {name for node in outline.nodes.values() for _, name in set_by(node, actions)}


def free_name(wanted: str, taken: set[str]) -> str:
    numbered = (f"{wanted}{number}" for number in itertools.count(2))
    return next(name for name in itertools.chain([wanted], numbered) if name not in taken and not name_problem(name))


def name_for_label(label: Any) -> str:
    return as_name("".join(letter if letter.isalnum() else " " for letter in str(label or "")).lower()) or "input"


def one_of(plural: str) -> str:
    """What to call an item of a list: an `invoice` of `invoices`."""
    stem = plural.rstrip("0123456789")
    for ending, instead in (("ies", "y"), ("sses", "ss"), ("ches", "ch"), ("xes", "x"), ("ss", None), ("s", "")):
        if stem.endswith(ending) and len(stem) > len(ending):
            return "item" if instead is None else stem.removesuffix(ending) + instead
    return "item"


def introduces(outline: Outline, actions: Actions, node: Node, name: str) -> bool:
    """Whether this step is the first to set the variable, and the workflow does not declare the variable."""
    if any(variable.get("name") == name for variable in outline.variables):
        return False
    setters = (other for other in outline.nodes.values() if any(name == given for _, given in set_by(other, actions)))
    return next(setters, None) is node


def rename(document: Document, actions: Actions, old: str, new: str) -> Document:
    """Renames a variable wherever it is declared, set or read."""
    pipeline = document.get("pipeline", {})
    for section in SECTIONS:
        if pipeline.get(section):
            document = put(document, ("pipeline", section), _in_steps(pipeline[section], actions, old, new))
    for position, variable in enumerate(pipeline.get("variables") or ()):
        if variable.get("name") == old:
            document = put(document, ("pipeline", "variables", position, "name"), new)
    if isinstance(cache := document.get("cache"), dict) and isinstance(cache.get("inputs"), list):
        document = put(document, ("cache", "inputs"), [new if name == old else name for name in cache["inputs"]])
    return document


def _in_steps(steps: list[Document], actions: Actions, old: str, new: str) -> list[Document]:
    return [{key: _in_key(step, key, actions, old, new) for key in step} for step in steps]


def _in_key(step: Document, key: str, actions: Actions, old: str, new: str) -> Any:
    value = step[key]
    match key:
        case "destination" if value == old:
            return new
        case "when" if isinstance(value, str):
            return rename_in_expression(value, old, new)
        case "cache":
            return rename_in_value(value, old, new)
        case "fallback" if value:
            return _in_steps(value, actions, old, new)
        case "params" if value:
            return {name: _in_parameter(step, name, actions, old, new) for name in value}
    return value


def _in_parameter(step: Document, name: str, actions: Actions, old: str, new: str) -> Any:
    value, action = step["params"][name], actions.get(action_of(step))
    declared = next((parameter for parameter in action.parameters if parameter.name == name), None) if action else None
    if name == "actions":
        return value and _in_steps(value, actions, old, new)
    if declared and (old in declared.provides or (declared.literal and declared.editor != "variable")):
        return value
    if declared and declared.editor == "variable" and value == old:
        return new
    if declared and declared.editor == "condition" and isinstance(value, str):
        return rename_in_expression(value, old, new)
    if (action_of(step), name) == ("subtask.exec", "outputs") and isinstance(value, dict):
        return {new if here == old else here: there for here, there in value.items()}
    return rename_in_value(value, old, new)
