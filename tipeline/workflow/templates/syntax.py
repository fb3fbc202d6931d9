"""Our dialect of Liquid: what is parsed, and how a template with tags is rendered."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from functools import cache, partial
from typing import Any, TextIO

from liquid import BoundTemplate, Environment, RenderContext, Token, TokenStream
from liquid.ast import Node
from liquid.builtin import expressions
from liquid.builtin.expressions import logical
from liquid.builtin.expressions.primitive import RangeLiteral
from liquid.builtin.filters import string as text_filters
from liquid.builtin.output import Output, OutputNode
from liquid.builtin.tags.case_tag import MultiExpressionBlockNode
from liquid.builtin.tags.cycle_tag import CycleNode, CycleTag
from liquid.builtin.tags.echo_tag import EchoTag
from liquid.exceptions import LiquidError
from liquid.expression import Expression
from liquid.output import LimitedStringIO
from liquid.token import TOKEN_EXPRESSION
from liquid.undefined import UNDEFINED

from tipeline.sdk import DataError, StepError, Value, choices_hint, display, to_integer
from tipeline.sdk.arithmetic import for_reader
from tipeline.sdk.by_meaning import comparison, equals_wanted
from tipeline.sdk.durations import time_unit
from tipeline.sdk.series import is_blank
from tipeline.sdk.values import as_decimal
from tipeline.sdk.yes_no import says_no
from tipeline.workflow.templates import brackets, filters, marks
from tipeline.workflow.templates.cells import confirm_hole, in_its_column
from tipeline.workflow.templates.compiled import MayBeMissing, Prose, Reference, TemplateSyntaxError
from tipeline.workflow.templates.lookup import Extended, Names, UnknownName, follow
from tipeline.workflow.templates.products import watch_product

MAX_OUTPUT_BYTES = 50_000_000
MAX_LOOP_PASSES = 1_000_000
MAX_FILTERS = 100
MAX_EXPRESSION = 10_000
_LONGEST_ADDRESS = 2000
_TAG = re.compile(r"\{\{[^{}]*\}\}|\{\{[-\s]*$")
_IN_ADDRESS = re.compile(r"://[^\s<>]*\Z")
_CLOCK = ("now", "today")
_HINTS = {
    r"unexpected '[-+*/]'": "Calculate with the filters plus, minus, times and divided_by, as in: price | times: 2",
    r"unexpected '&'|\|\|": "Join tests with “and” or “or”.",
    r"unexpected '[“”„‘’]'": "Put text in straight quotes.",
    r"found word": 'Write a name with spaces as row["Unit price"].',
}
_ON_TESTS = (expressions.BooleanExpression, logical.LogicalAndExpression, logical.LogicalOrExpression)
_SIGNS: dict[type, str] = {
    logical.EqExpression: "==",
    logical.NeExpression: "!=",
    logical.LtExpression: "<",
    logical.LeExpression: "<=",
    logical.GtExpression: ">",
    logical.GeExpression: ">=",
    logical.ContainsExpression: "contains",
}

# Liquid reserves words that make good names for variables and columns, so these words get a suffix before parsing.
_SUFFIX = "__name"
_RESERVED = re.compile(
    r"""("[^"]*"|'[^']*')"""
    r"|(?<![\w-])(?:(?<=[\w\]]\.)(?:true|false|nil|null|empty|blank|and|or|contains|not|in|reversed|continue|for|if|else)"
    r"|(?:limit|offset|cols|required|with|as)(?!\s*:))(?![\w-])"
)


def guard_names(expression: str) -> str:
    if len(expression) > MAX_EXPRESSION:  # Liquid's parsing time can grow with the square of the length.
        raise TemplateSyntaxError(f"An expression is longer than the limit of {MAX_EXPRESSION:,} characters.")
    return _RESERVED.sub(lambda found: found.group(1) or found.group() + _SUFFIX, brackets.hide(expression))


def unguarded(segment: Any) -> Any:
    return segment.removesuffix(_SUFFIX) if isinstance(segment, str) else segment


@contextmanager
def parsing(text: str) -> Iterator[None]:
    try:
        yield
    except (LiquidError, RecursionError) as error:
        cause = str(error.message).replace(_SUFFIX, "") if isinstance(error, LiquidError) else "it is nested too deeply"
        shown = f" “{text}”" if len(text) <= 80 else ""
        raise TemplateSyntaxError(f"The template{shown} cannot be read: {cause}.{_hint(cause)}") from error


def _hint(cause: str) -> str:
    return next((f" {hint}" for pattern, hint in _HINTS.items() if re.search(pattern, cause)), "")


def failure_of(error: Exception, what: str) -> StepError:
    cause = error.message if isinstance(error, LiquidError) else error
    return DataError(f"{what} failed: {cause}.", fix="Check the template, and the values that it is given.")


class _Optional(expressions.Path):
    """A name that may be missing, and then counts as null."""

    __slots__ = ()

    def evaluate(self, context: RenderContext) -> object:
        try:
            return super().evaluate(context)
        except UnknownName:
            return None


class _Code(str):
    """A part of a path that comes from data. Unlike a heading, it is not found in another letter case."""

    __slots__ = ()


class _Key(expressions.Path):
    """A name inside the brackets of another name, such as `code` in `prices[code]`."""

    __slots__ = ()

    def evaluate(self, context: RenderContext) -> object:
        value = super().evaluate(context)
        return _Code(value) if isinstance(value, str) else value


def is_optional(path: Expression) -> bool:
    return isinstance(path, _Optional)


class _ByValue(Expression):
    """A comparison in a tag. Numbers and dates compare by value, as in a condition; all else is left to Liquid."""

    __slots__ = ("plain",)

    def __init__(self, plain: Any) -> None:
        super().__init__(plain.token)
        self.plain = plain

    def evaluate(self, context: RenderContext) -> object:
        sides = self.plain.left.evaluate(context), self.plain.right.evaluate(context)
        sign = _SIGNS[type(self.plain)]
        if sign == "contains":
            if isinstance(sides[0], str | list) and isinstance(sides[1], str | int | float):
                return comparison(sign)(*sides)
        elif all(isinstance(side, str | int | float | date) and not isinstance(side, bool) for side in sides):
            for at, side in enumerate((self.plain.left, self.plain.right)):
                if sign in ("==", "!=") and isinstance(side, expressions.StringLiteral):
                    return equals_wanted(sides[1 - at], sides[at]) == (sign == "==")
            return comparison(sign)(*sides)
        return self.plain.evaluate(context)

    def children(self) -> list[Expression]:
        return [self.plain.left, self.plain.right]


class _Truth(Expression):
    """A name that is a whole test, as in `{% if paid %}`."""

    __slots__ = ("path",)

    def __init__(self, path: expressions.Path) -> None:
        super().__init__(path.token)
        self.path = path

    def evaluate(self, context: RenderContext) -> object:
        value = self.path.evaluate(context)
        if type(value) is str:
            value = in_its_column(value, *_cell(self.path, context))
        return False if says_no(value) else value

    def children(self) -> list[Expression]:
        return [self.path]


def _cell(path: expressions.Path, context: RenderContext) -> tuple[Value, Value]:
    """Returns what holds the value at a path, and the value's name there."""
    *holder, name = [part.evaluate(context) if isinstance(part, expressions.Path) else part for part in path.path]
    if holder:
        return context.get(list(holder), token=path.token), unguarded(name)
    return getattr(context.globals, "outer", None), unguarded(name)


class Readable(Expression):
    """A value in running text, where 100 / 3 is 33.33."""

    __slots__ = ("plain",)

    def __init__(self, plain: Expression) -> None:
        super().__init__(plain.token)
        self.plain = plain

    def evaluate(self, context: RenderContext) -> object:
        return for_reader(self.plain.evaluate(context))

    def children(self) -> list[Expression]:
        return [self.plain]


class _Needed(expressions.Path):
    """A name that a mail prints, and that has no default."""

    __slots__ = ()

    def evaluate(self, context: RenderContext) -> object:
        if is_blank(value := super().evaluate(context)):
            confirm_hole(*_cell(self, context))
        return value


def _for_readers(node: OutputNode, text: str, prose: Prose) -> None:
    printed = node.expression
    used = set()
    if isinstance(printed, expressions.FilteredExpression):
        used = {each.name for each in printed.filters or ()}
        if prose == "mail" and type(printed.left) is expressions.Path and "default" not in used:
            printed.left = _Needed(printed.left.token, printed.left.path)
    before = text[max(node.token.start_index - _LONGEST_ADDRESS, 0) : node.token.start_index]
    if "round" not in used and not _IN_ADDRESS.search(_TAG.sub("", before)):
        node.expression = Readable(printed)


class _When(Expression):
    """The values after a `when`, each compared as in an `if`."""

    __slots__ = ("tests",)

    def __init__(self, plain: Any) -> None:
        super().__init__(plain.token)
        self.tests = [_ByValue(logical.EqExpression(plain.token, plain.left, each)) for each in plain.expressions]

    def evaluate(self, context: RenderContext) -> object:
        return [any(test.evaluate(context) for test in self.tests)]

    def children(self) -> list[Expression]:
        return [test.plain.right for test in self.tests]


class _Range(RangeLiteral):
    """A range that gives a list, and fails on a non-number. Liquid's own range would take a non-number for 0."""

    __slots__ = ()

    def _make_range(self, start: Any, stop: Any) -> Any:
        return numbers_between(start, stop)


def numbers_between(start: Value, stop: Value) -> list[int]:
    first, last = to_integer(start), to_integer(stop)
    if last - first >= MAX_LOOP_PASSES:
        raise DataError(f"A range is limited to {MAX_LOOP_PASSES:,} numbers.")
    return list(range(first, last + 1))


class _Context(RenderContext):
    __slots__ = ()

    def get_buffer(self, buf: TextIO | None = None) -> LimitedStringIO:
        """Returns a buffer that keeps line ends. Liquid's own buffer would change the line ends in a value."""
        room = MAX_OUTPUT_BYTES - getattr(buf, "size", 0)
        return marks.MarkedOutput(room) if isinstance(self.env, _MarkingDialect) else LimitedStringIO(room, newline="")

    def get(self, path: list[object], *, token: Token | None, default: object = UNDEFINED) -> object:
        names = self.globals
        plain = [unguarded(segment) for segment in path]
        if isinstance(path[0], str) and (path[0] in self.locals or path[0] in self.counters or self.loops):
            # What the template's own tags have set comes first.
            own = self.scope.get(path[0], UNDEFINED)
            if own is not UNDEFINED:
                names = {plain[0]: own}
        return follow(names, plain, {place for place, part in enumerate(path) if type(part) is _Code})


class _OutputNode(OutputNode):
    __slots__ = ()

    def render_to_output(self, context: RenderContext, buffer: TextIO) -> int:
        value = self.expression.evaluate(context)
        return buffer.write(marks.printed(value) if isinstance(buffer, marks.MarkedOutput) else display(value))


class _CycleNode(CycleNode):
    """A `cycle` tag that marks its output as a value. Liquid's own tag would write it as if it were typed."""

    def render_to_output(self, context: RenderContext, buffer: TextIO) -> int:
        super().render_to_output(context, chosen := io.StringIO(newline=""))
        return buffer.write(marks.printed(chosen.getvalue()))


class _Cycle(CycleTag):
    node_class = _CycleNode


class _Output(Output):
    node_class = _OutputNode


class _Echo(EchoTag):
    node_class = _OutputNode  # type: ignore[assignment]


class _Dialect(Environment):
    loop_iteration_limit = MAX_LOOP_PASSES
    local_namespace_limit = MAX_OUTPUT_BYTES
    output_stream_limit = MAX_OUTPUT_BYTES
    suppress_blank_control_flow_blocks = False
    shorthand_indexes = True

    def setup_tags_and_filters(self, *, extra: bool = False) -> None:
        super().setup_tags_and_filters(extra=extra)
        del self.tags["include"], self.tags["render"]
        self.add_tag(_Output)
        self.add_tag(_Echo)
        for name, function in self.filters.items():
            bound = partial(function, environment=self) if getattr(function, "with_environment", False) else function
            if name == "compact":
                bound = filters.by_column(bound)
            elif function.__module__ == text_filters.__name__ or name == "escapejs":
                bound = filters.on_text(bound)
            self.filters[name] = bound
        self.filters.update(filters.FILTERS, safe=display)

    def tokenizer(self) -> Callable[[str], Iterator[Token]]:
        tokenize = super().tokenizer()
        return lambda source: (
            token._replace(value=guard_names(token.value)) if token.kind == TOKEN_EXPRESSION else token
            for token in tokenize(source)
        )


class _MarkingDialect(_Dialect):
    """The dialect whose templates give a `Filled`, which keeps values apart from typed text."""

    def setup_tags_and_filters(self, *, extra: bool = False) -> None:
        super().setup_tags_and_filters(extra=extra)
        self.add_tag(_Cycle)
        self.filters.update(marks.marking(self.filters))


@cache
def dialect(marked: bool = False) -> Environment:
    return _MarkingDialect() if marked else _Dialect()


def parse(text: str, marked: bool, references: list[Reference], prose: Prose = None) -> BoundTemplate:
    """Parse a template, and add the names that it reads to `references`."""
    with parsing(text):
        template = dialect(marked).from_string(text)
    context = _Context(template)
    found: list[Reference] = []
    own: set[str] = set()

    def visit(nodes: Iterable[Node]) -> None:
        for node in nodes:
            own.update(unguarded(name) for name in (*node.template_scope(), *node.block_scope()))
            if isinstance(node, MultiExpressionBlockNode):
                node.expression = _When(node.expression)  # type: ignore[assignment]
            for expression in node.expressions():
                prepare(expression, found)
                if marked:
                    marks.mark_literals(expression)
            if prose and isinstance(node, OutputNode):
                _for_readers(node, text, prose)
            visit(node.children(context))

    with parsing(text):
        visit(template.nodes)
    references += [reference for reference in found if reference[0] not in own]
    return template


def prepare(expression: Expression, references: list[Reference]) -> None:
    """Check an expression's filters, mark the names that may be missing, and note all names."""
    if isinstance(expression, expressions.FilteredExpression) and expression.filters:
        if len(expression.filters) > MAX_FILTERS:
            raise TemplateSyntaxError(f"A value goes through more than the limit of {MAX_FILTERS} filters.")
        for used in expression.filters:
            if used.name not in dialect().filters:
                hint = choices_hint(used.name, sorted(name for name in dialect().filters if name[0] != "_"), most=80)
                raise TemplateSyntaxError(f"There is no filter “{used.name}”. {hint}")
            for argument in used.args:
                argument.value = _unhidden(argument.value)
                if used.name == "times" and getattr(argument.value, "value", None) == 24:
                    used.name = "_times_24"
                elif used.name in ("plus", "minus") and (unit := time_unit(str(argument.value))):
                    used.name = f"_{used.name}_{unit}"
        left, first = expression.left, expression.filters[0].name
        if isinstance(left, expressions.Path) and first == "default":
            expression.left = _Optional(left.token, left.path)
        elif first in filters.DATE_FILTERS and isinstance(left, expressions.StringLiteral) and left.value in _CLOCK:
            # Read as a variable, the time is kept in the journal.
            expression.left = expressions.Path(left.token, [f"_{left.value}"])
    elif isinstance(expression, expressions.BooleanExpression) and isinstance(expression.expression, expressions.Path):
        expression.expression = _Optional(expression.token, expression.expression.path)
    elif isinstance(expression, expressions.Path) and isinstance(expression.path[0], str):
        expression.path = [_Key(p.token, p.path) if isinstance(p, expressions.Path) else p for p in expression.path]
        kind = MayBeMissing if is_optional(expression) else tuple
        references.append(kind(unguarded(part) for part in expression.path if isinstance(part, str | int)))
    elif isinstance(expression, expressions.StringLiteral):
        expression.value = as_decimal(expression.value)
    for slot in ("expression", "left", "right", "iterable"):
        part = getattr(expression, slot, None)
        if type(part) in _SIGNS:
            setattr(expression, slot, _ByValue(part))
        elif isinstance(part, expressions.Path) and isinstance(expression, _ON_TESTS):
            setattr(expression, slot, _Truth(part))
        elif type(part) is RangeLiteral:
            setattr(expression, slot, _Range(part.token, part.start, part.stop))
    for child in expression.children():
        prepare(child, references)
    if isinstance(expression, expressions.FilteredExpression):
        watch_product(expression)


def _unhidden(argument: Expression) -> Expression:
    if not isinstance(argument, expressions.StringLiteral) or not (text := brackets.hidden_in(argument.value)):
        return argument
    tokens = expressions.tokenize(guard_names(text), Token(TOKEN_EXPRESSION, text, 0, text))
    return expressions.FilteredExpression.parse(dialect(), TokenStream(tokens))


def render_tags(template: BoundTemplate, names: Names) -> Value:
    # Liquid drops a mapping that is empty, as `names` may seem to be.
    context = _Context(template, globals=Extended({"_": None}, names))
    buffer = context.get_buffer()
    try:
        template.render_with_context(context, buffer)
    except (LiquidError, ValueError, OverflowError) as error:
        raise failure_of(error, "The template") from error
    return buffer.getvalue()
