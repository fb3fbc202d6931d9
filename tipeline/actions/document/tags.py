"""What a tag in a Word template can do: Jinja in a sandbox, with the arithmetic and filters of workflows."""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import partial
from typing import Any

from jinja2 import StrictUndefined, Template, Undefined, nodes, pass_context
from jinja2.exceptions import SecurityError
from jinja2.runtime import LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup, escape

from tipeline.actions.document.as_shown import as_shown, print_as_shown
from tipeline.actions.document.holes import AS_SHOWN, Holes, watch_values
from tipeline.actions.document.list_filters import LIST_FILTERS
from tipeline.actions.document.misread_tags import COMPARED, IN_BRACKETS, SIGNS, TEXT, TRUTH, ByMeaning, LeftToRight
from tipeline.actions.document.switches import formatted
from tipeline.sdk import (
    Context,
    DataError,
    Row,
    Value,
    arithmetic,
    choices_hint,
    display,
    is_empty,
    operations,
    to_integer,
)
from tipeline.sdk.by_meaning import comparison, equals_wanted
from tipeline.sdk.currency_columns import check_one_currency
from tipeline.sdk.row_checks import row_checks
from tipeline.sdk.series import figures, place_in
from tipeline.sdk.yes_no import says_no

COLUMN = "_column"
"""The function that gives the value of a column whose name is not a plain word."""
FORMATTED = "_formatted"
"""The filter that applies a merge field's switches."""
MOST_CHARACTERS = 20_000_000

_ITEMS = "_items"
_TESTS = {"equalto": "==", "greaterthan": ">", "ge": ">=", "lessthan": "<", "le": "<="}
_TESTS |= {name: sign for key, sign in SIGNS.items() for name in (key, sign)}
_LEAST_PIECE_CHARACTERS = 20
"""What each value counts as, since it takes time however short it is."""
# Not safe, which would let a value be markup, nor int and float, which take "n/a" for 0.
_JINJA_FILTERS = ("first", "items", "last", "length", "list", "map", "reject", "rejectattr", "reverse", "select",
                  "selectattr")  # fmt: skip
_WORKFLOW_FILTERS = ("money", "number", "date", "add_days", "add_months", "start_of", "end_of", "join")
_ON_TEXT = {"upper": "upper", "lower": "lower", "capitalize": "capitalize", "title": "title", "trim": "strip"}
_OPERATORS: dict[str, Callable[..., Value]] = {
    "+": operations.plus, "-": operations.minus, "*": operations.times, "/": operations.divided_by,
    "%": arithmetic.remainder, "**": arithmetic.power,
}  # fmt: skip
_FORBIDDEN = (nodes.EvalContextModifier, nodes.Include, nodes.Import, nodes.FromImport, nodes.Extends)
_NOT_IN_XML = re.compile("[\x00-\x08\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class _Limited(Template):
    environment: "TemplateTags"

    def render(self, *args: Any, **kwargs: Any) -> str:
        return "".join(self._counted(self.generate(*args, **kwargs)))

    def _counted(self, pieces: Iterator[str]) -> Iterator[str]:
        length = 0
        for piece in pieces:
            self.environment.run.check()
            length += max(len(piece), _LEAST_PIECE_CHARACTERS)
            if length > MOST_CHARACTERS:
                raise DataError(f"The document grew beyond the limit of {MOST_CHARACTERS // 10**6} MB.")
            yield piece


class TemplateTags(ImmutableSandboxedEnvironment):
    template_class = _Limited
    intercepted_binops = frozenset(_OPERATORS)

    def __init__(self, run: Context, data: Row, holes: Holes) -> None:
        super().__init__(autoescape=True, finalize=_as_text, undefined=_naming(data))
        self.run, self.language = run, "en-US"
        self.globals.clear()
        self.filters = {name: self.filters[name] for name in _JINJA_FILTERS}
        self.filters |= {name: partial(self._as_in_workflows, name) for name in _WORKFLOW_FILTERS}
        self.filters |= {name: partial(_on_text, method) for name, method in _ON_TEXT.items()}
        self.filters |= {"default": _default, "round": _round, "sum": self._sum, FORMATTED: self._formatted}
        self.filters |= {_ITEMS: lambda value: holes.note_lines(_items(value)), **holes.filters}
        self.filters |= {COMPARED: _compared, TRUTH: _truth, TEXT: lambda value: display(_known(value))}
        self.filters[AS_SHOWN] = lambda *arguments: as_shown(run, self.language, *arguments)
        self.filters |= {IN_BRACKETS: lambda value: value, **LIST_FILTERS}
        tests: dict[str, Any] = {name: partial(_tested, sign) for name, sign in _TESTS.items()}
        self.tests |= tests

    def getattr(self, obj: Any, attribute: str) -> Any:
        """A column called "items" or "values" must not give the method of that name."""
        if isinstance(obj, dict):
            return obj[attribute] if attribute in obj else self.undefined(obj=obj, name=attribute)
        return super().getattr(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        return self.getattr(obj, display(argument)) if isinstance(obj, dict) else super().getitem(obj, argument)

    def call(self, context: Any, obj: Any, /, *args: Any, **kwargs: Any) -> Any:
        if obj is not context.get(COLUMN) and not isinstance(getattr(obj, "__self__", None), LoopContext):
            _known(obj)
            raise SecurityError("a tag cannot call a function. Use a filter, as in {{ Name | upper }}.")
        return obj(*args, **kwargs)

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        return _OPERATORS[operator](_known(left), _known(right))

    def _parse(self, source: str, name: str | None, filename: str | None) -> nodes.Template:
        parsed = LeftToRight(self, source, name, filename).parse()
        if any(isinstance(node, _FORBIDDEN) for node in parsed.find_all(nodes.Stmt)):
            raise SecurityError("a tag cannot load another file or turn escaping off.")
        for loop in list(parsed.find_all(nodes.For)):
            loop.iter = nodes.Filter(loop.iter, _ITEMS, [], [], None, None, lineno=loop.lineno)
        ByMeaning().visit(parsed)
        print_as_shown(parsed)
        watch_values(parsed)
        return parsed

    def _as_in_workflows(self, name: str, value: Value, *arguments: Value) -> str:
        if is_empty(_known(value)):
            return ""
        named = {f"argument{position}": _known(argument) for position, argument in enumerate(arguments)}
        template = f"{{{{ value | {name}{': ' * bool(named)}{', '.join(named)} }}}}"
        return self.run.render(template, {"value": list(value) if name == "join" else value, **named})

    def _formatted(self, value: Value, name: str, switches: str, language: str) -> str:
        def moment() -> datetime:
            return datetime.fromisoformat(self._as_in_workflows("date", value, "%Y-%m-%dT%H:%M:%S"))

        try:
            return formatted(value, switches, language, moment)
        except DataError as error:
            raise DataError(f"The merge field {name} cannot be filled in. {error.message}", fix=error.fix) from error

    def _sum(self, items: Value, attribute: str | None = None) -> Value:
        rows = list(_items(items))
        values = [_known(item if attribute is None else self.getitem(item, attribute)) for item in rows]
        if attribute and all(isinstance(row, dict) for row in rows):
            check_one_currency(rows, attribute)
            if (checks := row_checks()) and len(counted := checks.rows_to_add(rows, attribute)) < len(rows):
                values = [row[attribute] for row in counted]
        return figures(values, place_in(attribute or "")).calculate("sum")


def _naming(data: Row) -> type[Undefined]:
    class Unknown(StrictUndefined):
        @property
        def _undefined_message(self) -> str:
            name, holder = str(self._undefined_name), self._undefined_obj
            hint = choices_hint(name, holder if isinstance(holder, dict) else data)
            return self._undefined_hint or f"there is no value for “{name}”. {hint}"

    return Unknown


def _known(value: Value) -> Value:
    if isinstance(value, Undefined):
        str(value)  # It raises, except for the missing half of "a if b".
        return None
    return value


def _items(value: Value) -> Value:
    """What a loop goes through."""
    if is_empty(value := _known(value)):
        return []
    if isinstance(value, str) or not isinstance(value, Iterable):
        raise TypeError(f"a loop needs a list, but was given “{display(value)[:60]}”.")
    return value


def _compared(left: Value, sign: str, right: Value, is_typed: bool) -> bool:
    left, right = _known(left), _known(right)
    if sign in ("in", "not in"):
        return comparison("contains")(list(right) if isinstance(right, tuple) else right, left) == (sign == "in")
    if is_typed and sign in ("==", "!="):
        return equals_wanted(left, right) == (sign == "==")
    return comparison(sign)(left, right)


def _truth(value: Value) -> Value:
    return False if says_no(value) else value


def _tested(sign: str, left: Value, right: Value) -> bool:
    return _compared(left, sign, right, True)


def _on_text(method: str, value: Value) -> Value:
    return getattr(display(_known(value)), method)()


def _default(value: Value, instead: Value = "") -> Value:
    return instead if isinstance(value, Undefined) or is_empty(value) else value


def _round(value: Value, digits: Value = 0) -> Value:
    return arithmetic.rounded(_known(value), to_integer(digits))


@pass_context  # So that Jinja does not also apply it to constants while it compiles.
def _as_text(_: Any, value: Value) -> Markup:
    if isinstance(value, Markup):  # A piece of the template itself.
        return value
    if callable(value) and not isinstance(value, Undefined):
        raise SecurityError("a tag names something that is not a value.")
    if isinstance(value, float) and not value.is_integer():
        value = float(f"{value:.15g}")  # As a spreadsheet shows it.
    text = re.sub(r"\r\n?|[\v\f]", "\n", _NOT_IN_XML.sub("", display(_known(value))))
    # docxtpl would turn {_{ in a value into {{.
    return Markup(str(escape(text)).replace("_", "&#95;"))
