"""The workflow format as a JSON schema, for completion and checks in other editors."""

from typing import Any

import msgspec

from tipeline.sdk.parameters import Parameter
from tipeline.workflow.model import Catalog
from tipeline.workflow.schema import (
    SECTIONS,
    PipelineKeys,
    RetryKeys,
    StepCacheKeys,
    StepKeys,
    TopLevel,
    WorkflowCacheKeys,
)
from tipeline.workflow.variables import Variable

_PARTS = (TopLevel, PipelineKeys, StepKeys, RetryKeys, StepCacheKeys, WorkflowCacheKeys, Variable)


def _one(part: type) -> dict[str, Any]:
    return {"$ref": f"#/$defs/{part.__name__}"}


def _many(part: type) -> dict[str, Any]:
    return {"type": "array", "items": _one(part)}


def json_schema(catalog: Catalog) -> dict[str, Any]:
    """Returns a schema of the keys, actions and parameters. Parameter types are open, since any may be a template."""
    _, parts = msgspec.json.schema_components(_PARTS)
    for part in parts.values():
        part["additionalProperties"] = False
    parts["TopLevel"]["properties"] |= {"pipeline": _one(PipelineKeys), "cache": _one(WorkflowCacheKeys)}
    parts["PipelineKeys"]["properties"] = {"variables": _many(Variable)} | dict.fromkeys(SECTIONS, _many(StepKeys))
    step = parts["StepKeys"]
    step["properties"] |= {"retry": _one(RetryKeys), "cache": _one(StepCacheKeys), "fallback": _many(StepKeys)}
    step["if"] = {"not": {"required": ["source"]}}
    step["then"] = {
        "properties": {"group": {"enum": sorted(catalog.groups())}},
        "allOf": [_when("group", group, _group(catalog, group)) for group in sorted(catalog.groups())],
    }
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **_one(TopLevel), "$defs": parts}


def _when(key: str, value: str, then: dict[str, Any]) -> dict[str, Any]:
    return {"if": {"properties": {key: {"const": value}}}, "then": then}


def _group(catalog: Catalog, group: str) -> dict[str, Any]:
    actions = dict(sorted(catalog.actions(group).items()))
    rules = []
    for name, action in actions.items():
        params = {
            "properties": {key: _parameter(parameter) for key, parameter in action.parameters.items()},
            "required": [key for key, parameter in action.parameters.items() if parameter.required],
            "additionalProperties": False,
        }
        rules.append(_when("name", name, {"description": action.title, "properties": {"params": params}}))
    return {"properties": {"name": {"enum": list(actions)}}, "allOf": rules}


def _parameter(parameter: Parameter) -> dict[str, Any]:
    if parameter.editor == "steps":
        return _many(StepKeys)
    return {"description": parameter.help} | ({"examples": list(parameter.choices)} if parameter.choices else {})
