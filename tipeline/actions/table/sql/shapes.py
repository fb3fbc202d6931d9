"""Changes to the shape of a query, made before its expressions are rewritten."""

from sqlglot import exp

from tipeline.actions.table.sql.parsing import call, function_name, is_constant
from tipeline.sdk import DataError

_TESTS = (exp.Predicate, exp.And, exp.Or, exp.Not)


def spell_out_orders(tree: exp.Expr, names: list[str]) -> exp.Expr:
    """ORDER BY 2 and ORDER BY an alias get the expression itself, since neither works inside a function."""
    for compound in [node for node in tree.find_all(exp.SetOperation) if node.args.get("order")]:
        outer = _ordered_outside(compound)
        tree = outer if compound is tree else tree
    for select in tree.find_all(exp.Select):
        aliases = {each.alias.lower(): each.this for each in reversed(select.selects) if isinstance(each, exp.Alias)}
        for ordered in select.args["order"].expressions if select.args.get("order") else ():
            term = ordered.this.this if isinstance(ordered.this, exp.Collate) else ordered.this
            if isinstance(term, exp.Column) and not term.table and term.name.lower() in aliases:
                term.replace(_enclosed(aliases[term.name.lower()]))
            elif term.is_int and not any(each.is_star for each in select.selects[: term.to_py()]):
                term.replace(_enclosed(select.selects[term.to_py() - 1].unalias()))
            elif term.is_int and select is tree:
                term.replace(exp.column(names[term.to_py() - 1], quoted=True))
    return tree


def _ordered_outside(compound: exp.SetOperation) -> exp.Select:
    """A UNION can be ordered only by its columns as they are, so a SELECT around it does the ordering."""
    outer = exp.select("*")
    compound.replace(outer)
    for part in ("order", "limit", "offset", "with_"):
        if found := compound.args.get(part):
            outer.set(part, found.pop())
    columns = list(compound.selects)
    for ordered in outer.args["order"].expressions:
        term = ordered.this.this if isinstance(ordered.this, exp.Collate) else ordered.this
        plain = [column.unalias() for column in columns]
        at = term.to_py() - 1 if term.is_int else plain.index(term) if term in plain else None
        if at is not None and not any(column.is_star for column in columns):
            if not isinstance(columns[at], exp.Alias | exp.Column):
                columns[at] = columns[at].replace(exp.alias_(columns[at], columns[at].sql(), quoted=True))
            term.replace(exp.column(columns[at].alias_or_name, quoted=True))
        elif isinstance(term, exp.Column):
            term.set("table", None)
    return outer.from_(compound.subquery(copy=False), copy=False)


def spell_out_cases(tree: exp.Expr) -> None:
    """CASE x WHEN 1 becomes CASE WHEN x = 1."""
    for case in reversed([node for node in tree.find_all(exp.Case) if node.this]):
        subject = case.this.pop()
        for branch in case.args["ifs"]:
            branch.set("this", exp.EQ(this=_enclosed(subject), expression=_enclosed(branch.this)))


def spell_out_ranges(tree: exp.Expr) -> None:
    """x BETWEEN 1 AND 2 becomes x >= 1 AND x <= 2."""
    for node in reversed(list(tree.find_all(exp.Between))):
        low = exp.GTE(this=node.this.copy(), expression=node.args["low"])
        high = exp.LTE(this=node.this, expression=node.args["high"])
        node.replace(exp.paren(exp.And(this=low, expression=high), copy=False))


def mend_slips(tree: exp.Expr, columns: set[str]) -> None:
    """In plain SQL, these run and give something that nobody means. `columns` are in small letters."""
    for test in reversed(list(tree.find_all(exp.EQ, exp.NEQ, exp.Like, exp.In))):
        left, others = test.this, test.expressions or [test.expression]
        if left.is_string and left.name.lower() in columns and all(isinstance(each, exp.Literal) for each in others):
            fix = f'Put the name of a column in double quotes: "{left.name}".'
            raise DataError(f"In single quotes, '{left.name}' is a text, and not the column.", fix=fix)
        if isinstance(test.expression, exp.Null) and isinstance(test, exp.EQ | exp.NEQ):
            test.set("expression", exp.Literal.string(""))
    for count in (each for each in list(tree.find_all(exp.Anonymous)) if function_name(each) == "count"):
        if count.expressions and isinstance(test := count.expressions[0].unnest(), _TESTS):
            count.set("expressions", [call("nullif", test, 0)])  # It would count the rows that fail the test too.


def _enclosed(node: exp.Expr) -> exp.Expr:
    return exp.paren(node) if isinstance(node, exp.Binary | exp.Predicate | exp.Not) else node.copy()


def filter_first(tree: exp.Expr) -> None:
    """Amount > 5 AND Amount <> 'n/a' must not fail on the row that it leaves out, so such tests are made first."""
    for where in tree.find_all(exp.Where):
        if isinstance(where.this, exp.And):
            tests = sorted(where.this.flatten(unnest=False), key=lambda test: not _cannot_fail(test))
            where.set("this", exp.and_(*tests, copy=False, wrap=False))


def _cannot_fail(test: exp.Expr) -> bool:
    test = test.this if isinstance(test, exp.Not) else test
    if not isinstance(test, exp.EQ | exp.NEQ | exp.In | exp.Is | exp.Like | exp.Glob):
        return False
    if test.this.meta.get("strays"):
        return False
    others = test.expressions or [test.args.get("expression") or test.this]
    plain = isinstance(test.this, exp.Column) or test.this.name.lower() == "typeof"
    return plain and all(is_constant(other) and not other.is_number for other in others)
