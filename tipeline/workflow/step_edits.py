"""Writing the answer to a question into the parameters of the step that asked it."""

from typing import Any

from tipeline.sdk import Row
from tipeline.workflow.identifiers import walk_steps
from tipeline.workflow.model import Step
from tipeline.workflow.serialization import pack
from tipeline.workflow.source import Document, copied

_TEMPLATE_MARKS = ("{{", "{%", "{=")


def merged(params: Row, changes: Row) -> Row:
    """Returns `params` with `changes` applied. Objects are merged, and any other value replaces the old value."""
    return params | {
        name: merged(params[name], value) if _both_objects(params.get(name), value) else value
        for name, value in changes.items()
    }


def can_take(step: Step, changes: Row) -> bool:
    """Whether `changes` can be written into the step.

    The step must have those parameters, no template of the user's may be lost, and no data may become a template.
    """
    known = bool(changes) and changes.keys() <= step.action.parameters.keys()
    return known and not _has_template(changes) and not _loses_template(step.params, changes)


def step_content(step: Step) -> bytes:
    """Returns the parts of a step that must not change between its question and the writing of the answer."""
    return pack([step.identifier, step.action_name, sorted(step.params.items())])


def with_params(document: Document, place: str, changes: Row) -> Document:
    """Returns a copy of the document in which the step at `place` has the changed parameters."""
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
