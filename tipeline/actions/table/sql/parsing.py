"""A query as a tree, and back."""

from sqlglot import exp
from sqlglot.dialects.sqlite import SQLite
from sqlglot.errors import SqlglotError
from sqlglot.parsers.sqlite import SQLiteParser

from tipeline.actions.table.sql.spelling import strictly_quoted, with_named_placeholders
from tipeline.sdk import DataError

# Keywords of other databases, which in SQLite can be the names of columns.
_ONLY_NAMES = {"ANY", "CUBE", "FETCH", "FOR", "GRANT", "ILIKE", "INTERVAL", "LATERAL", "LOCK", "QUALIFY", "REVOKE",
               "RLIKE", "ROLLBACK", "ROLLUP", "TABLESAMPLE", "UNCACHE", "XOR"}  # fmt: skip
_TIDYING = {"trim", "ltrim", "rtrim", "upper", "lower"}
_AGGREGATES = {"sum", "total", "avg", "count", "group_concat", "string_agg", "json_group_array", "json_group_object"}


class _Parser(SQLiteParser):
    """Every function stays as it was written. The library would translate those that it knows."""

    FUNCTIONS = {}
    FUNCTION_PARSERS = {"CAST": SQLiteParser.FUNCTION_PARSERS["CAST"]}
    NO_PAREN_FUNCTION_PARSERS = {"CASE": SQLiteParser.NO_PAREN_FUNCTION_PARSERS["CASE"]}


class _Dialect(SQLite):
    NULL_ORDERING = "nulls_are_last"  # Unless the query says NULLS FIRST.
    Parser = _Parser

    class Tokenizer(SQLite.Tokenizer):
        KEYWORDS = {word: kind for word, kind in SQLite.Tokenizer.KEYWORDS.items() if word not in _ONLY_NAMES}


def parsed(sql: str) -> exp.Expr:
    try:
        tree = next(filter(None, _Dialect().parse(with_named_placeholders(sql))), None)
    except (SqlglotError, RecursionError) as error:
        near = getattr(error, "errors", [{}])[0].get("highlight")
        fix = 'Put the names of columns in "double quotes", or write this part more simply.'
        raise DataError(f"The query cannot be understood{f' near “{near}”' if near else ''}.", fix=fix) from error
    if not isinstance(tree, exp.Query | exp.Values):
        raise DataError("The query may only read the tables.", fix="Use a single SELECT.")
    return tree


def written(tree: exp.Expr) -> str:
    return strictly_quoted(tree.sql(SQLite, comments=False))


def call(name: str, *arguments: exp.Expr | str | int) -> exp.Expr:
    return exp.Anonymous(this=name, expressions=[exp.convert(argument) for argument in arguments])


def function_name(node: exp.Expr | None) -> str:
    return node.name.lower() if isinstance(node, exp.Anonymous) else ""


def untidied(node: exp.Expr | None) -> exp.Expr | None:
    """The key itself, for TRIM(key), UPPER(key) and the like."""
    if isinstance(node, exp.Paren) or (isinstance(node, exp.Cast) and node.to.is_type(*exp.DataType.TEXT_TYPES)):
        return untidied(node.this)
    if node and function_name(node) in _TIDYING and len(node.expressions) == 1:
        return untidied(node.expressions[0])
    return node


def is_aggregate(node: exp.Expr) -> bool:
    name = function_name(node)
    return name in _AGGREGATES or (name in ("min", "max") and len(node.expressions) < 2)


def is_constant(node: exp.Expr) -> bool:
    return not node.find(exp.Column, exp.Star, exp.Window)
