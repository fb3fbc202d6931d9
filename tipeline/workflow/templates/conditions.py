"""Conditions such as `row.amount > 100 and row.paid == false`. Values compare by what they mean, or fail."""

import re
from contextlib import suppress

from liquid import Token, TokenStream
from liquid.builtin import expressions
from liquid.token import TOKEN_EXPRESSION, TOKEN_STRING

from tipeline.sdk import Value, display
from tipeline.sdk.by_meaning import SIGNS, comparison, equals_wanted, is_blank, is_true
from tipeline.sdk.likeness import note_sought
from tipeline.workflow.templates import syntax
from tipeline.workflow.templates.cells import in_its_column
from tipeline.workflow.templates.compiled import Compiled, Evaluate, Reference, TemplateSyntaxError
from tipeline.workflow.templates.compiler import compile_expression
from tipeline.workflow.templates.lookup import Names, UnknownName, follow

_ENDS_OPERAND = {*SIGNS, "and", "or", ")", ""}
# Matches keywords in any letter case, as Excel and Python write them. The first group keeps quoted text as it is.
_CAPITALS = re.compile(r"""("[^"]*"|'[^']*')|(?<![\w.-])(?:and|or|not|true|false)(?![\w-])""", re.IGNORECASE)


def compile_condition(source: Value) -> Compiled:
    text = display(source).strip()
    if text.startswith(("{=", "{{")) and text.endswith(("=}", "}}")) and "{" not in text[2:]:
        text = text[2:-2]
    if "{{" in text or "{=" in text:
        raise TemplateSyntaxError("Write a condition without braces, as in: row.amount > 100")
    with syntax.parsing(text):
        parser = _Parser(text)
        evaluate = parser.whole()
    return Compiled(evaluate, tuple(parser.references), source)


def _missing_as_null(evaluate: Evaluate, path: Reference) -> Evaluate:
    """Let a key inside an object's field be missing, as in a web service's reply.

    A variable or a row's column must exist: with a renamed column, every row would otherwise count as empty.
    """
    if len(path) < 3 or not isinstance(path[1], str):
        return evaluate

    def or_null(names: Names) -> Value:
        try:
            return evaluate(names)
        except UnknownName:
            follow(names, path[:2])
            return None

    return or_null


def _truth(evaluate: Evaluate, read: list[Reference]) -> Evaluate:
    if not read or len(path := read[0]) < 2:
        return lambda names: is_true(evaluate(names))

    def test(names: Names) -> bool:
        if type(value := evaluate(names)) is str:
            with suppress(UnknownName):  # A part of the path is looked up, or has a default.
                value = in_its_column(value, follow(names, path[:-1]), path[-1])
        return is_true(value)

    return test


def _noting(evaluate: Evaluate, read: list[Reference], opposite: list[Reference]) -> Evaluate:
    """Tell “Filter rows” the value with which a column of `row` is compared, if it is the same for all rows."""
    match opposite:
        case [("row", str(column))] if all(path[0] != "row" for path in read):
            return lambda names: note_sought(column, evaluate(names))
    return evaluate


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        plain = _CAPITALS.sub(lambda found: found.group(1) or found.group().lower(), text)
        self._tokens = list(expressions.tokenize(syntax.guard_names(plain), Token(TOKEN_EXPRESSION, text, 0, text)))
        self._tokens.reverse()
        self.references: list[Reference] = []

    def whole(self) -> Evaluate:
        test = self._series()
        if self._tokens:
            raise self._wrong(f"“{self._tokens[-1].value}” is not expected there")
        return test

    def _wrong(self, cause: str) -> TemplateSyntaxError:
        return TemplateSyntaxError(f"The condition “{self._text}” cannot be read: {cause}.")

    def _next(self) -> str:
        if not self._tokens:
            return ""
        return "text" if self._at_text() else self._tokens[-1].value

    def _at_text(self) -> bool:
        return bool(self._tokens) and self._tokens[-1].kind == TOKEN_STRING

    def _series(self) -> Evaluate:
        tests, joins = [self._single()], set()
        while self._next() in ("and", "or"):
            joins.add(self._tokens.pop().value)
            tests.append(self._single(is_joined=True))
        if len(joins) > 1:
            raise self._wrong("it mixes “and” with “or”, so it needs parentheses")
        join = any if "or" in joins else all
        return (lambda names: join(test(names) for test in tests)) if joins else tests[0]

    def _single(self, *, is_joined: bool = False) -> Evaluate:
        if self._next() == "not":
            self._tokens.pop()
            negated = self._single()
            return lambda names: not negated(names)
        if self._next() == "(":
            self._tokens.pop()
            inner = self._series()
            if self._next() != ")":
                raise self._wrong("a parenthesis is not closed")
            self._tokens.pop()
            return inner
        waiting, first, known = len(self._tokens), self._next(), len(self.references)
        starts_with_text, left = self._at_text(), self._operand()
        if self._next() not in SIGNS:
            if is_joined and waiting - len(self._tokens) == 1 and (starts_with_text or first[:1].isdigit()):
                raise self._wrong('a value alone is no test. Repeat the name, as in: a == "x" or a == "y"')
            return _truth(left, self.references[known:])
        sign = self._tokens.pop().value
        if self._next() in ("empty", "blank") and sign in ("==", "!=", "<>"):
            self._tokens.pop()
            if len(self.references) == known + 1:
                left = _missing_as_null(left, self.references[-1])
            return lambda names: is_blank(left(names)) == (sign == "==")
        middle = len(self.references)
        ends_with_text, right, compare = self._at_text(), self._operand(), comparison(sign)
        if sign in ("==", "!=", "<>"):
            before, after = self.references[known:middle], self.references[middle:]
            left, right = _noting(left, before, after), _noting(right, after, before)
        if sign in ("==", "!=", "<>") and (starts_with_text or ends_with_text):
            value, wanted = (left, right) if ends_with_text else (right, left)
            return lambda names: equals_wanted(value(names), wanted(names)) == (sign == "==")
        return lambda names: compare(left(names), right(names))

    def _operand(self) -> Evaluate:
        tokens = []
        while self._next() not in _ENDS_OPERAND:
            tokens.append(self._tokens.pop())
        if not tokens:
            error = self._wrong("a value is missing")
            error.code = "unfinished_condition"
            raise error
        if any(token.value == "=" and token.kind != TOKEN_STRING for token in tokens):
            raise self._wrong("write == to compare")
        expression = expressions.FilteredExpression.parse(syntax.dialect(), TokenStream(iter(tokens)))
        syntax.prepare(expression, self.references)
        return compile_expression(expression)
