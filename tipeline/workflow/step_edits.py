"""Writing the answer to a question into the parameters of the step that asked it."""

from typing import Any

from tipeline.sdk import Row
from tipeline.workflow.identifiers import walk_steps
from tipeline.workflow.model import Step
from tipeline.workflow.serialization import pack
from tipeline.workflow.source import Document, copied

_TEMPLATE_MARKS = ("{{", "{%", "{=")


def merged(params: Row, changes: Row) -> Row:
    """An object is merged into the one that is there. Any other value takes the place of the old one."""
    return params | {
        name: merged(params[name], value) if _both_objects(params.get(name), value) else value
        for name, value in changes.items()
    }


def can_take(step: Step, changes: Row) -> bool:
    """The step has such parameters, no template of the user's would be lost, and no data would become a template."""
    known = bool(changes) and changes.keys() <= step.action.parameters.keys()
    return known and not _has_template(changes) and not _loses_template(step.params, changes)


def step_content(step: Step) -> bytes:
    """What must not have changed between a question and the writing of its answer."""
    return pack([step.identifier, step.action_name, sorted(step.params.items())])


def with_params(document: Document, place: str, changes: Row) -> Document:
    """A copy in which the step at that place has the changes."""
    document = copied(document)
    step = next(step for at, step, _ in walk_steps(document) if at == place)
    step["params"] = merged(step.get("params") or {}, changes)
    return document


def _both_objects(old: Any, new: Any) -> bool:
    return isinstance(old, dict) and isinstance(new, dict)


def _loses_template(old: Any, new: Any) -> bool:
    if _both_objects(old, new):
        return any(_loses_template(old.get(name), value) for name, value in new.items())
    return _has_template(old)


def _has_template(value: Any) -> bool:
    if isinstance(value, dict):
        return _has_template([*value, *value.values()])
    if isinstance(value, list):
        return any(map(_has_template, value))
    return isinstance(value, str) and any(mark in value for mark in _TEMPLATE_MARKS)
