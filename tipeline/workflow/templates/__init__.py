"""Templates and conditions: Liquid's syntax, compiled once into functions, and strict about names and numbers.

Liquid is slow to import, so that waits until something is compiled.
"""

from tipeline.sdk import Value
from tipeline.workflow.templates.compiled import Compiled, Reference, TemplateSyntaxError, has_template
from tipeline.workflow.templates.lookup import Extended, Lazy, Names, UnknownName

__all__ = [
    "Compiled",
    "Extended",
    "Lazy",
    "Names",
    "Reference",
    "TemplateSyntaxError",
    "UnknownName",
    "compile_condition",
    "compile_value",
    "has_template",
    "render",
]


def compile_value(value: Value, *, html: bool = False) -> Compiled:
    from tipeline.workflow.templates import compiler

    return compiler.compile_value(value, html=html)


def compile_condition(source: Value) -> Compiled:
    from tipeline.workflow.templates import conditions

    return conditions.compile_condition(source)


def render(template: str, data: Names, *, html: bool = False) -> str:
    from tipeline.workflow.templates import compiler

    return compiler.render(template, data, html=html)
