"""Conditions such as `row.amount > 100 and row.paid == false`. Values compare by what they mean, or fail."""

import operator
from collections.abc import Callable
from datetime import date
from typing import Any

from liquid import Token, TokenStream
from liquid.builtin import expressions
from liquid.token import TOKEN_EXPRESSION, TOKEN_STRING

from tipeline.sdk import DataError, Value, describe, display, is_empty, plain, same, to_boolean, to_moment, to_number
from tipeline.workflow.templates import syntax
from tipeline.workflow.templates.compiler import Compiled, Evaluate, compile_expression
from tipeline.workflow.templates.syntax import Reference, TemplateSyntaxError

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_COMPARISONS = {"==", "!=", "<>", "contains", *_ORDERINGS}
_ENDS_OPERAND = {*_COMPARISONS, "and", "or", ")", ""}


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


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = list(expressions.tokenize(syntax.guard_names(text), Token(TOKEN_EXPRESSION, text, 0, text)))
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
        return "text" if self._tokens[-1].kind == TOKEN_STRING else self._tokens[-1].value

    def _series(self) -> Evaluate:
        tests, joins = [self._single()], set()
        while self._next() in ("and", "or"):
            joins.add(self._tokens.pop().value)
            tests.append(self._single())
        if len(joins) > 1:
            raise self._wrong("it mixes “and” with “or”, so it needs parentheses")
        join = any if "or" in joins else all
        return (lambda names: join(test(names) for test in tests)) if joins else tests[0]

    def _single(self) -> Evaluate:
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
        left = self._operand()
        if self._next() not in _COMPARISONS:
            return lambda names: _is_true(left(names))
        sign = self._tokens.pop().value
        if self._next() in ("empty", "blank") and sign in ("==", "!=", "<>"):
            self._tokens.pop()
            return lambda names: _is_blank(left(names)) == (sign == "==")
        right, compare = self._operand(), _comparison(sign)
        return lambda names: compare(left(names), right(names))

    def _operand(self) -> Evaluate:
        tokens = []
        while self._next() not in _ENDS_OPERAND:
            tokens.append(self._tokens.pop())
        if not tokens:
            raise self._wrong("a value is missing")
        if any(token.value == "=" and token.kind != TOKEN_STRING for token in tokens):
            raise self._wrong("write == to compare")
        expression = expressions.FilteredExpression.parse(syntax.dialect(), TokenStream(iter(tokens)))
        syntax.prepare(expression, self.references)
        return compile_expression(expression)


def _comparison(sign: str) -> Callable[[Value, Value], bool]:
    if sign in _ORDERINGS:
        return lambda left, right: bool(_ORDERINGS[sign](*_in_order(left, right)))
    if sign == "contains":
        return _contains
    return _equal if sign == "==" else lambda left, right: not _equal(left, right)


def _is_blank(value: Value) -> bool:
    return is_empty(value.strip() if isinstance(value, str) else value)


def _is_true(value: Value) -> bool:
    return to_boolean(value) if _converts(value, to_boolean) else bool(value)


def _converts(value: Value, convert: Callable[[Value], Any]) -> bool:
    try:
        convert(value)
    except DataError:
        return False
    return True


def _alike(left: Value, right: Value) -> tuple[Any, Any]:
    """Both sides as the kind of value that the more telling one is."""
    kinds: list[tuple[Any, Callable[[Value], Any]]] = [(bool, to_boolean), (date, to_moment), (int | float, to_number)]
    for kind, convert in kinds:
        if isinstance(left, kind) or isinstance(right, kind):
            return convert(left), convert(right)
    if type(left) is not type(right):
        raise _incomparable(left, right)
    return plain(left), plain(right)


def _incomparable(left: Value, right: Value) -> DataError:
    return DataError(f"Cannot compare {describe(left)} with {describe(right)}.", fix="Correct the value, or the test.")


def _equal(left: Value, right: Value) -> bool:
    if left in (None, "") or right in (None, ""):
        return left in (None, "") and right in (None, "")
    return bool(operator.eq(*_alike(left, right)))


def _in_order(left: Value, right: Value) -> tuple[Any, Any]:
    if isinstance(left, str) and isinstance(right, str):
        for convert in (to_number, to_moment):
            if _converts(left, convert) or _converts(right, convert):
                return convert(left), convert(right)
        # Amounts and dates in another spelling would be put in the order of their characters.
        if not (left[:1].isalpha() and right[:1].isalpha()) and not all(map(_is_clock_time, (left, right))):
            raise _incomparable(left, right)
    pair = _alike(left, right)
    if pair[0] is None or isinstance(pair[0], bool | list | dict):
        raise _incomparable(left, right)
    return pair


def _is_clock_time(text: str) -> bool:
    return text[2:3] == ":" and text.replace(":", "").isdigit()


def _contains(whole: Value, part: Value) -> bool:
    if isinstance(whole, list):
        return any(same(item, part) for item in whole)
    return display(part) in (whole if isinstance(whole, dict) else display(whole))
