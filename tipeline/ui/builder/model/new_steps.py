"""A step as it comes from the palette: named, and filled in as far as the steps before it allow."""

from collections.abc import Sequence
from typing import Any

from tipeline.features.workflows.actions import ActionInfo, ParameterInfo
from tipeline.ui.builder.model.names import free_name, one_of
from tipeline.ui.builder.model.outline import Node
from tipeline.ui.builder.model.scopes import sole_path
from tipeline.ui.fields.expressions import write_path
from tipeline.ui.fields.scope import Name, first_item
from tipeline.workflow.identifiers import new_identifier
from tipeline.workflow.source import Document

_STARTING_VALUES = {
    "compareAs": "string",
    "operator": "eq",
    "ifExists": "keepBoth",
    "indexValue": 0,
    "incrementBy": 1,
}
_RESULT_NAMES = {
    "table.filter": "matchingRows",
    "table.sort": "sortedRows",
    "table.dedupe": "uniqueRows",
    "table.tidy": "tidyRows",
}
"""Result names for actions whose declared name would not say how the result differs from the input."""
_COLLECTS = "array.push"
_NOT_DATA = ("string", "number", "boolean", "date", "array", "object")


def new_step(action: ActionInfo, names: Sequence[Name], taken: set[str]) -> tuple[Document, list[Document]]:
    """Returns a new step, and any variables that must be declared for it. `names` come newest first."""
    params: dict[str, Any] = {}
    declared: list[Document] = []
    source = None
    for parameter in action.parameters:
        start = _STARTING_VALUES.get(parameter.name)
        if start is not None and (start in parameter.choices or (parameter.required and not parameter.choices)):
            params[parameter.name] = start
        elif parameter.required and source is None and (source := _likely(parameter, names)):
            params[parameter.name] = f"{{= {source.path[0]} =}}"
    step: Document = {"group": action.group, "name": action.name, "params": params}
    if action.key == _COLLECTS:
        step["destination"] = collected = free_name("results", taken)
        params["array"] = f"{{= {collected} =}}"
        declared.append({"name": collected, "type": "array"})
    elif action.result:
        step["destination"] = free_name(_result_name(action), taken)
    if action.key == "variable.set":
        params["name"] = free_name("value", taken)
    if action.key == "flow.forEachLoop":
        params["currentItem"] = item = free_name(one_of(str(source.path[0])) if source else "item", taken)
        if source and (label := _item_label(item, source)):
            params["itemLabel"], step["onError"] = label, "nextItem"
    return step | {"identifier": new_identifier()}, declared


def handing_on(step: Document, action: ActionInfo, following: Node) -> dict[str, str]:
    """Returns the parameter changes that make the next step read the result of a newly inserted table step.

    Otherwise nothing would use the rows of an inserted filter, and the workflow's figures would not change.
    """
    given = sole_path(step["params"].get("rows")) if action.result == "rows" else None
    readers = (name for name, value in following.params.items() if given and sole_path(value) == given)
    return dict.fromkeys(readers, f"{{= {step.get('destination')} =}}")


def _result_name(action: ActionInfo) -> str:
    is_saved = action.result == "path" and action.effect == "files"
    return _RESULT_NAMES.get(action.key) or ("savedFile" if is_saved else str(action.result))


def _likely(parameter: ParameterInfo, names: Sequence[Name]) -> Name | None:
    """Returns the newest variable that suits a parameter that takes a table, a list or an open workbook."""
    own = [name for name in names if len(name.path) == 1]
    if parameter.editor == "handle":
        return next((name for name in own if str(name.path[0]).startswith(parameter.name)), None) or next(
            (name for name in own if name.kind and name.kind not in _NOT_DATA), None
        )
    if parameter.editor == "table" or (
        parameter.editor == "list" and parameter.item and parameter.item.editor == "any"
    ):
        lists = (
            name for name in own if name.kind == "array" or (not name.kind and one_of(str(name.path[0])) != "item")
        )
        return next(lists, None)
    return None


def _item_label(item: str, source: Name) -> str | None:
    """Suggests a loop's item label: the first column whose cells are all filled and unique, as labels must be."""
    first = first_item(source.sample)
    if not isinstance(first, dict):
        return f"{{{{ {item} }}}}" if isinstance(first, str) else None
    for column in first:
        cells = [row.get(column) if isinstance(row, dict) else None for row in source.sample]
        if all(isinstance(cell, str | int) and cell != "" for cell in cells) and len(set(cells)) == len(cells):
            return f"{{{{ {write_path((item, column))} }}}}"
    return None
