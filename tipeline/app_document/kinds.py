"""The kinds of component, each declared once: for the checks, the palette and the property form."""

from typing import Any, NamedTuple

FORMATS = ("text", "number", "integer", "currency", "percent", "date", "datetime")
VARIANTS = ("info", "success", "warning", "error")
INPUT_TYPES = ("text", "textarea", "password", "number", "date", "file", "folder")
FIELD_TYPES = (*INPUT_TYPES, "checkbox", "select", "list", "object")


class Prop(NamedTuple):
    name: str
    label: str
    editor: str = "text"
    """An editor of the workflow builder, or "runnable", "page" or "workflow" for a choice among the app's own."""
    choices: tuple[str, ...] = ()
    default: Any = None
    parts: tuple["Prop", ...] = ()
    """If the prop is a list, the props of each entry."""


class ComponentKind(NamedTuple):
    title: str
    icon: str
    size: tuple[int, int]
    props: tuple[Prop, ...]
    start: dict[str, Any] = {}
    """The props of a new component."""
    event: str = ""
    gives: str = ""
    """The name of the value that bindings can read under the component's id, such as "selectedRow"."""


def _choice(name: str, label: str, choices: tuple[str, ...]) -> Prop:
    return Prop(name, label, "choice", choices, choices[0])


_LABEL, _DATA = Prop("label", "Label"), Prop("data", "Rows", "table")
_FORMAT, _DEFAULT = Prop("format", "Format", "choice", FORMATS), Prop("default", "Starts as", "formula")
_OPTIONS, _KEY = Prop("options", "Choices", "list"), Prop("key", "Column", "column")
_CURRENCY = Prop("currency", "Currency (EUR or €)")
_VISIBLE = Prop("visible", "Shown only when", "formula")
_FIELD = (
    Prop("name", "Name"), _LABEL, _choice("type", "Kind", FIELD_TYPES), _DEFAULT, _OPTIONS,
    Prop("required", "Must be filled in", "boolean"), Prop("help", "Note under it"),
)  # fmt: skip
_RULE = (
    _choice("operator", "When the value is", (">", ">=", "<", "<=", "==", "!=")),
    Prop("value", "This", "formula"),
    _choice("color", "Colour", ("green", "amber", "red", "blue", "gray")),
)

_KINDS = {
    "text": ComponentKind(
        "Text", "format-text", (12, 6),
        (Prop("content", "Text", "multiline"), Prop("markdown", "Read it as Markdown", "boolean", default=True)),
        {"content": "Some text"},
    ),
    "kpi": ComponentKind(
        "Figure", "numeric", (3, 10),
        (_LABEL, Prop("value", "Value", "formula"), _FORMAT, _CURRENCY,
         Prop("colorRules", "Colours", "list", parts=_RULE)),
        {"label": "Figure"},
    ),
    "table": ComponentKind(
        "Table", "table", (12, 32),
        (_LABEL, _DATA,
         Prop("columns", "Columns", "list", parts=(_KEY, Prop("header", "Heading"), _FORMAT, _CURRENCY)),
         Prop("searchable", "Has a search box", "boolean"), Prop("exportable", "Can be exported", "boolean")),
        {"searchable": True, "exportable": True}, "rowClick", "selectedRow",
    ),
    "chart": ComponentKind(
        "Chart", "chart-bar", (6, 28),
        (_LABEL, _choice("chartType", "Kind", ("bar", "line", "pie")), _DATA, Prop("xKey", "Group by", "column"),
         Prop("series", "Values", "list", parts=(_KEY, _LABEL))),
    ),
    "alert": ComponentKind(
        "Message", "information-outline", (12, 6),
        (Prop("message", "Message", "multiline"), _choice("variant", "Kind", VARIANTS)), {"message": "Take note."},
    ),
    "progress": ComponentKind(
        "Progress", "progress-clock", (6, 9),
        (_LABEL, Prop("runnable", "Follows", "runnable"), Prop("value", "Or shows this value", "number"),
         Prop("max", "Out of", "number", default=100)),
    ),
    "form": ComponentKind(
        "Form", "form-select", (4, 26),
        (_LABEL, Prop("submitLabel", "On the button", default="Submit"),
         Prop("fields", "Fields", "list", parts=_FIELD)),
        {"fields": [{"name": "name", "label": "Name"}]}, "submit", "values",
    ),
    "button": ComponentKind(
        "Button", "gesture-tap-button", (3, 5),
        (_LABEL, _choice("variant", "Look", ("primary", "secondary", "danger")),
         Prop("disabled", "Disabled when", "formula")),
        {"label": "Run"}, "click",
    ),
    "input": ComponentKind(
        "Input", "form-textbox", (4, 7), (_LABEL, _choice("inputType", "Kind", INPUT_TYPES), _DEFAULT),
        {"label": "Input"}, "change", "value",
    ),
    "select": ComponentKind(
        "Choice", "form-dropdown", (4, 7), (_LABEL, _OPTIONS, _DEFAULT), {"label": "Choice"}, "change", "value"
    ),
    "checkbox": ComponentKind(
        "Tick box", "checkbox-marked-outline", (4, 4), (_LABEL, Prop("default", "Starts ticked", "boolean")),
        {"label": "Tick box"}, "change", "value",
    ),
    "fileDrop": ComponentKind(
        "File drop", "tray-arrow-up", (4, 14), (_LABEL, Prop("accept", "Takes only (.csv, .xlsx)")),
        {"label": "Drop a file here"}, "change", "value",
    ),
    "runs": ComponentKind(
        "Runs", "history", (6, 24), (_LABEL, Prop("workflow", "Of", "workflow")), {"label": "Latest runs"}
    ),
    "approvals": ComponentKind(
        "Approvals", "account-check-outline", (6, 24), (_LABEL, Prop("workflow", "Of", "workflow")),
        {"label": "Waiting for approval"},
    ),
}  # fmt: skip
KINDS = {name: kind._replace(props=(*kind.props, _VISIBLE)) for name, kind in _KINDS.items()}

REACTIONS = {
    "run": ("Run a workflow", (Prop("runnable", "Which", "runnable"),)),
    "toast": ("Show a message", (Prop("message", "Message"), Prop("variant", "Kind", "choice", VARIANTS, "success"))),
    "navigate": ("Go to a page", (Prop("page", "Page", "page"), Prop("params", "With", "mapping"))),
    "setState": ("Remember a value", (Prop("key", "Name"), Prop("value", "Value", "formula"))),
}
