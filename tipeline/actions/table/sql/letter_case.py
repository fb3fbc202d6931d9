"""Texts are equal whatever their letter case and outer spaces, as in the other table steps.

Columns are declared so where it matters (see `Tables`). What is calculated from them has to be told again.
"""

from sqlglot import exp

from tipeline.actions.table.sql.parsing import function_name

_MAKE_TEXT = {"trim", "ltrim", "rtrim", "substr", "substring", "replace", "coalesce", "ifnull", "nullif", "iif",
              "upper", "lower", "printf", "format", "concat", "concat_ws", "json_extract", "_unrank",
              "_extreme", "_until", "_duration", "time"}  # fmt: skip


def ignore_case(tree: exp.Expr) -> None:
    for node in reversed(list(tree.find_all(exp.Anonymous, exp.Case, exp.DPipe))):
        if isinstance(node, exp.Anonymous) and function_name(node) not in _MAKE_TEXT:
            continue
        whole: exp.Expr = node
        while isinstance(whole.parent, exp.Paren | exp.Alias):
            whole = whole.parent
        holder = whole.parent
        is_test = isinstance(holder, exp.EQ | exp.NEQ | exp.In)
        is_key = isinstance(holder, exp.Select | exp.Group | exp.Distinct) or whole.arg_key == "partition_by"
        scope = holder if holder and is_test else node
        if (is_test or is_key) and not any(map(is_exact, scope.find_all(exp.Collate))):
            collated = exp.Collate(expression=exp.var("NOCASE"))
            node.replace(collated)
            collated.set("this", exp.Paren(this=node))


def is_exact(node: exp.Expr) -> bool:
    return isinstance(node, exp.Collate) and node.expression.name.lower() == "binary"
