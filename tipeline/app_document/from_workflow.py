"""“Make an app”: a working page from a workflow's inputs and outputs."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from tipeline.app_document.access import AppWorkflow
from tipeline.app_document.document import COLUMNS, empty_app, free_id
from tipeline.workflow.secrets import holds_secret
from tipeline.workflow.source import Document
from tipeline.workflow.summaries import summary_of
from tipeline.workflow.templates import has_template
from tipeline.workflow.variables import Variable

_FORM_COLUMNS = 4
_FIELD_TYPES = {"number": "number", "date": "date", "boolean": "checkbox", "array": "list", "object": "object"}


def make_app(workflow: AppWorkflow, description: str) -> Document:
    alias = free_id(workflow.name, ())
    asked = [variable for variable in workflow.inputs if variable.is_asked_for]
    fields = [_field(variable) for variable in asked]
    run = [{"type": "run", "runnable": alias}]
    if fields:
        height = 13 + sum(_rows_of(field) for field in fields)
        props = {"label": "What to work on", "fields": fields, "submitLabel": "Run"}
        first = _component("form", "form", (0, 0, _FORM_COLUMNS, min(height, 64)), props) | {"events": {"submit": run}}
    else:
        first = _component("start", "button", (0, 0, _FORM_COLUMNS, 5), {"label": "Run"}) | {"events": {"click": run}}
    inputs = {variable.name: binding("form", "values", variable.name) for variable in asked}
    progress = _component("progress", "progress", (_FORM_COLUMNS, 0, COLUMNS - _FORM_COLUMNS, 9), {"runnable": alias})
    document = empty_app(workflow.name)
    document["pages"][0] |= {
        "runnables": {alias: {"mode": "run", "workflow": alias, "trigger": "manual", "inputs": inputs}},
        "components": [first, progress, *_results(alias, list(filter(_is_result, workflow.outputs)))],
    }
    workflows = {alias: {"identifier": workflow.identifier}}
    return document | {"description": summary_of(description), "workflows": workflows}


def binding(*path: str) -> str:
    steps = (f".{step}" if re.fullmatch(r"[A-Za-z_]\w*", step, re.ASCII) else f'["{step}"]' for step in path[1:])
    return f"{{= {path[0]}{''.join(steps)} =}}"


def _component(identifier: str, kind: str, box: tuple[int, int, int, int], props: dict[str, Any]) -> Document:
    return {"id": identifier, "type": kind, "layout": dict(zip("xywh", box, strict=True)), "props": props}


def _field(variable: Variable) -> Document:
    """Makes the form field for an input. An empty field sends nothing, so that the workflow's own value applies."""
    kind = {"multiline": "textarea"}.get(variable.format or "", variable.format) or "text"
    kind = "select" if variable.choices else _FIELD_TYPES.get(variable.type, kind)
    own = variable.has_outside_source or has_template(variable.value) or holds_secret(variable.value)
    field = {
        "name": variable.name,
        "label": variable.title,
        "type": kind,
        "default": None if own else variable.value,
        "options": variable.choices,
        "help": variable.description,
        "required": (variable.required and not own and kind != "checkbox") or None,
    }
    return {key: msgspec.to_builtins(value) for key, value in field.items() if value is not None}


def _rows_of(field: Document) -> int:
    return {"textarea": 13, "list": 13, "object": 19}.get(field["type"], 7) + 3 * ("help" in field)


def _is_result(variable: Variable) -> bool:
    """Tells results from inputs, since a workflow that marks no outputs returns its inputs too."""
    return variable.output or not (variable.required or variable.format in ("file", "folder"))


def _results(alias: str, outputs: list[Variable]) -> Iterator[Document]:
    figures = [variable for variable in outputs if variable.type in ("number", "string", "boolean", "date")]
    room, top, taken = COLUMNS - _FORM_COLUMNS, 9, ["form", "start", "progress"]
    width = room // (1 if len(figures) == 1 else 2 if len(figures) != 4 else 4)

    def made(variable: Variable, kind: str, box: tuple[int, int, int, int], prop: str, **more: Any) -> Document:
        taken.append(free_id(f"{variable.name} {'figure' if kind == 'kpi' else kind}", taken))
        shown = binding("runnables", alias, "outputs", variable.name)
        return _component(taken[-1], kind, box, {"label": variable.title, prop: shown, **more})

    for place, variable in enumerate(figures):
        line, left = divmod(place * width, room)
        yield made(variable, "kpi", (_FORM_COLUMNS + left, 9 + 10 * line, width, 10), "value")
        top = 19 + 10 * line
    for variable in (variable for variable in outputs if variable.type in ("array", "object")):
        yield made(variable, "table", (_FORM_COLUMNS, top, room, 30), "data", searchable=True, exportable=True)
        top += 30
