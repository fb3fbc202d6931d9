"""Checks and normalizes a component's props against what its kind declares."""

from collections.abc import Iterator, Sequence
from typing import Any

from tipeline.app_document.kinds import Prop
from tipeline.sdk import Row, choices_hint, display, is_empty
from tipeline.workflow.templates import has_template

_OTHER_NAMES = {"title": "label", "description": "help"}
_OTHER_CHOICES = {
    "operator": {"gt": ">", "gte": ">=", "lt": "<", "lte": "<=", "eq": "==", "=": "==", "neq": "!=", "ne": "!="},
    "color": {"success": "green", "warning": "amber", "error": "red", "info": "blue"}
    | {"orange": "amber", "yellow": "amber", "grey": "gray"},
    "variant": {"destructive": "danger", "outline": "secondary", "ghost": "secondary"},
    "inputType": {"email": "text", "phone": "text", "string": "text"},
    "type": {"email": "text", "phone": "text", "string": "text", "boolean": "checkbox"},
}


def spelt_out(props: Row, declared: Sequence[Prop]) -> Row:
    """Returns the props with their declared names and choices: `title` becomes `label`, and `gt` becomes `>`."""
    by_name, spelt = {prop.name: prop for prop in declared}, dict(props)
    for other, name in _OTHER_NAMES.items():
        if other in spelt and name in by_name and is_empty(spelt.get(name)):
            spelt[name] = spelt.pop(other)
    for name, value in spelt.items():
        if (prop := by_name.get(name)) and prop.choices and isinstance(value, str) and not has_template(value):
            choice = _OTHER_CHOICES.get(name, {}).get(word := value.strip().casefold(), word)
            spelt[name] = choice if choice in prop.choices else value
        elif prop and prop.parts and isinstance(value, list | dict):
            spelt[name] = [spelt_out(one, prop.parts) if isinstance(one, dict) else one for one in _listed(value)]
    return spelt


def wrong_choices(props: Row, declared: Sequence[Prop]) -> Iterator[str]:
    for name, value, prop, _ in _given(spelt_out(props, declared), declared):
        if prop and prop.choices and not (is_empty(value) or has_template(value) or value in prop.choices):
            yield f"“{display(value)}” is not a choice for “{name}”. Use one of: {', '.join(prop.choices)}."


def unknown_names(props: Row, declared: Sequence[Prop]) -> Iterator[str]:
    for name, value, prop, beside in _given(spelt_out(props, declared), declared):
        if prop is None and (name, value) != ("compareAs", "number"):  # Numbers are compared as such anyway.
            yield f"“{name}” has no effect here. {choices_hint(name, [other.name for other in beside])}"


def _given(props: Row, declared: Sequence[Prop]) -> Iterator[tuple[str, Any, Prop | None, Sequence[Prop]]]:
    for name, value in props.items():
        prop = next((prop for prop in declared if prop.name == name), None)
        yield name, value, prop, declared
        for entry in _listed(value) if prop and prop.parts else ():
            if prop and isinstance(entry, dict):
                yield from _given(entry, prop.parts)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
