"""A letter must not go out with a hole where its amount or its name belongs, or take "maybe" for yes."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

from jinja2 import nodes

from tipeline.actions.document.misread_tags import IN_BRACKETS, TRUTH
from tipeline.sdk import Choice, Context, DataError, Question, Row, Value
from tipeline.sdk.same_text import only_alike
from tipeline.sdk.series import is_blank
from tipeline.sdk.yes_no import marked_answers, says_no
from tipeline.tables.common.gaps import forgotten
from tipeline.tables.common.grid import Grid
from tipeline.tables.common.questions import Asker

_Reference: TypeAlias = tuple[nodes.Expr, nodes.Expr]
"""These expressions give the row, or None for the step's own values, and the name of the column."""

_FORMATS = ("money", "number", "date", "add_days", "add_months", "start_of", "end_of")
_ON_TEXT = ("upper", "lower", "capitalize", "title", "trim", IN_BRACKETS)
AS_SHOWN = "_as_shown"
_PRINTED, _OPERAND, _TESTED = "_printed", "_operand", "_tested"


class Holes:
    def __init__(self, run: Context, data: Row, document: str, answers: Mapping[str, str]) -> None:
        self._run, self._data, self._document = run, data, document
        self._given = Asker(Grid("", []), run.ask, answers)
        self._lines: dict[int, list[Row]] = {}
        self._forgotten: dict[tuple[int, str], set[int]] = {}
        self._marked: dict[tuple[int, str], dict[str, str]] = {}
        self.filters: dict[str, Callable[..., Value]] = {
            _PRINTED: self._printed, _OPERAND: _operand, _TESTED: self._tested,
        }  # fmt: skip

    def note_lines(self, lines: Value) -> Value:
        """A line of a loop is judged by the other lines of that loop."""
        if isinstance(lines, list) and all(isinstance(line, dict) for line in lines):
            self._lines |= {id(line): lines for line in lines if id(line) not in self._lines}
        return lines

    def _table_of(self, row: Row) -> list[Row]:
        if id(row) not in self._lines:
            self._lines[id(row)] = self._run.table_of(row)
        return self._lines[id(row)]

    def _cell(self, holder: Value, name: Value) -> tuple[Row, str] | None:
        row = self._data if holder is None else holder
        if not isinstance(row, dict) or not isinstance(name, str):
            return None
        key = name if name in row else only_alike(name.replace("_", " "), row)
        return None if key is None else (row, key)

    def _printed(self, value: Value, holder: Value, name: Value, tag: str, is_formatted: bool) -> Value:
        if not (value is None or isinstance(value, str)) or not is_blank(value):
            return value
        if not (cell := self._cell(holder, name)):
            return value
        row, name = cell
        if (answer := self._given.knows(topic := f"empty “{name}”")) == "blank":
            return value
        is_line = holder is not None and holder is not self._data and bool(self._lines.get(id(row)))
        if (is_line or not is_formatted) and not self._is_forgotten(row, name):
            return value
        message = f"“{name}” is empty, so {self._document} would have nothing in place of {{{{ {tag} }}}}."
        if answer != "fail":
            labels = {"fail": "Do not make this document", "blank": "Leave the place empty"}
            choices = [Choice(key, label, {"answers": {topic: key}}) for key, label in labels.items()]
            shown = {key: each for key, each in row.items() if not isinstance(each, list | dict)}
            answer = self._run.ask(Question(topic, message, choices, [shown]))
        if answer == "fail":
            raise DataError(message, fix=f'Fill in the value. If it may be empty, write {{{{ {tag} | default("") }}}}.')
        return value

    def _is_forgotten(self, row: Row, name: str) -> bool:
        table = self._table_of(row)
        if (key := (id(table), name)) not in self._forgotten:
            self._forgotten[key] = {id(table[at]) for at in forgotten(table, name)}
        return id(row) in self._forgotten[key]

    def _tested(self, value: Value, holder: Value, name: Value) -> Value:
        if type(value) is not str or not (cell := self._cell(holder, name)):
            return value
        table = self._table_of(cell[0])
        if (key := (id(table), cell[1])) not in self._marked:
            self._marked[key] = marked_answers(row.get(cell[1]) for row in table)
        try:
            says_no(value := self._marked[key].get(value, value))
        except DataError as error:
            raise DataError(f"The template tests “{name}”, but {error.message}", fix=error.fix) from error
        return value


def _operand(value: Value, name: Value, tag: str) -> Value:
    if value is None or (isinstance(value, str) and is_blank(value)):
        raise DataError(
            f"“{name}” is empty, so {{{{ {tag} }}}} cannot be calculated.",
            fix=f"Fill in the value. If an empty one means 0, write ({name} | default(0)) in the tag.",
        )
    return value


def watch_values(template: nodes.Template) -> None:
    """This puts the filters of `Holes` around the values that tags print, test or calculate with."""
    for output in list(template.find_all(nodes.Output)):
        output.nodes = [_watched(node, _spelled(node), False) for node in output.nodes]
    calculations = [node for node in template.find_all(nodes.BinExpr) if not isinstance(node, nodes.And | nodes.Or)]
    wholes: dict[int, str] = {}
    for node in calculations:
        tag = wholes.get(id(node)) or _spelled(node)
        wholes |= {id(part): tag for part in node.iter_child_nodes()}
        if isinstance(node.left, nodes.Filter) and node.left.name == IN_BRACKETS:
            wholes[id(node.left.node)] = tag
        for side in ("left", "right"):
            if found := reference(operand := getattr(node, side)):
                setattr(node, side, through(operand, _OPERAND, found[1], nodes.Const(tag)))
    for test in list(template.find_all(nodes.Filter)):
        if test.name == TRUTH and test.node and (found := reference(test.node)):
            test.node = through(test.node, _TESTED, *found)


def _watched(node: nodes.Expr, tag: str, is_formatted: bool) -> nodes.Expr:
    if found := reference(node):
        return through(node, _PRINTED, *found, nodes.Const(tag), nodes.Const(is_formatted))
    if isinstance(node, nodes.Filter) and node.node:
        if node.name in (*_FORMATS, *_ON_TEXT, AS_SHOWN):
            node.node = _watched(node.node, tag, is_formatted or node.name in _FORMATS)
        elif node.name == "_formatted" and len(node.args) > 1 and isinstance(node.args[1], nodes.Const):
            switches = node.args[1].value.lower()
            if "\\b" not in switches and "\\f" not in switches:  # Those are for a value that may be empty.
                node.node = _watched(node.node, _spelled(node.node), "\\#" in switches or "\\@" in switches)
    return node


def reference(node: nodes.Node) -> _Reference | None:
    match node:
        case nodes.Name():
            return nodes.Const(None), nodes.Const(node.name)
        case nodes.Call(node=nodes.Name(), args=[nodes.Const() as name]):
            return nodes.Const(None), name
        case nodes.Getattr(node=nodes.Name() | nodes.Getattr(node=nodes.Name())):
            return node.node, nodes.Const(node.attr)
        case nodes.Getitem(node=nodes.Name() | nodes.Getattr(node=nodes.Name()), arg=nodes.Const()):
            return node.node, node.arg
    return None


def through(node: nodes.Expr, name: str, *arguments: nodes.Expr) -> nodes.Filter:
    return nodes.Filter(node, name, list(arguments), [], None, None, lineno=node.lineno)


def _spelled(node: nodes.Node | None) -> str:
    """This spells a tag for a message, without the arguments of its filters."""
    match node:
        case nodes.Name():
            return node.name
        case nodes.Const():
            return str(node.value)
        case nodes.Call(args=[name]):
            return _spelled(name)
        case nodes.Getattr():
            return f"{_spelled(node.node)}.{node.attr}"
        case nodes.Getitem():
            return f"{_spelled(node.node)}.{_spelled(node.arg)}"
        case nodes.BinExpr():
            return f"{_spelled(node.left)} {node.operator} {_spelled(node.right)}"
        case nodes.Filter() if node.name == AS_SHOWN:
            return _spelled(node.node)
        case nodes.Filter():
            return f"({_spelled(node.node)})" if node.name == IN_BRACKETS else f"{_spelled(node.node)} | {node.name}"
    return "…"
