"""Templates and conditions: Liquid's syntax, compiled once into functions, and strict about names and numbers."""

from tipeline.workflow.templates.compiler import Compiled, compile_value, has_template, render
from tipeline.workflow.templates.conditions import compile_condition
from tipeline.workflow.templates.lookup import Extended, Lazy, Names, UnknownName
from tipeline.workflow.templates.syntax import Reference, TemplateSyntaxError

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
