"""Templates and conditions: Liquid's syntax, compiled once into functions, and strict about names and numbers.

Liquid is slow to import, so it is imported only when something is compiled.
"""

from tipeline.sdk import Value
from tipeline.sdk.parameters import Parameter
from tipeline.workflow.templates.compiled import (
    ENCODERS,
    Compiled,
    Evaluate,
    Prose,
    Reference,
    TemplateSyntaxError,
    has_template,
)
from tipeline.workflow.templates.lookup import Extended, Lazy, Names, UnknownName

__all__ = [
    "ENCODERS",
    "Compiled",
    "Extended",
    "Lazy",
    "Names",
    "Reference",
    "TemplateSyntaxError",
    "UnknownName",
    "compile_condition",
    "compile_prose",
    "compile_value",
    "has_template",
    "render",
]


def compile_value(value: Value, parameter: Parameter | None = None) -> Compiled:
    from tipeline.workflow.templates import compiler

    return compiler.compile_value(value, parameter)


def compile_prose(text: str, parameter: Parameter, prose: Prose) -> Evaluate | None:
    from tipeline.workflow.templates import compiler

    return compiler.compile_prose(text, parameter, prose)


def compile_condition(source: Value) -> Compiled:
    from tipeline.workflow.templates import conditions

    return conditions.compile_condition(source)


def render(template: str, data: Names, *, html: bool | None = False) -> str:
    from tipeline.workflow.templates import compiler

    return compiler.render(template, data, html=html)
