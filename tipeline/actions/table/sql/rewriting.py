"""Makes a query calculate, compare and order through our own functions."""

import re

from sqlglot import exp

from tipeline.actions.table.sql.empties import mark_zeros, with_zeros
from tipeline.actions.table.sql.empty_factors import mark_factors
from tipeline.actions.table.sql.functions import DURATION_FUNCTIONS, FunctionCall, Functions
from tipeline.actions.table.sql.letter_case import ignore_case, is_exact
from tipeline.actions.table.sql.matching import Matching, joins_rows
from tipeline.actions.table.sql.parsing import call, function_name, is_constant, written
from tipeline.actions.table.sql.shapes import filter_first, spell_out_orders, spell_out_ranges
from tipeline.actions.table.sql.single_values import loose_columns, may_match_several, with_one_match, with_one_value
from tipeline.actions.table.sql.tables import Tables
from tipeline.sdk.durations import time_unit

_CALCULATIONS: dict[type, str] = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/", exp.Mod: "%"}
_ORDERINGS: dict[type, str] = {exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">="}
_TOTALS = {"sum": "_sum", "total": "_sum", "avg": "_average"}
_ON_NUMBERS = {"abs", "sign", "ceil", "ceiling", "floor", "trunc", "mod", "pow", "power", "sqrt", "exp", "ln", "log",
               "log2", "log10", "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "degrees", "radians"}  # fmt: skip
_ON_DATES = {"date": 0, "time": 0, "datetime": 0, "julianday": 0, "unixepoch": 0, "strftime": 1}
"""Which argument is the date."""
_HANDLE_NULL = {"coalesce", "ifnull"}
_FORMAT = re.compile(r"%(?P<flags>[-+ 0#,!]*)(?P<width>\d*)(?P<digits>[.\d]*)l*(?P<letter>[a-zA-Z%])")
_MOST_ARGUMENTS = 100


def rewritten(tree: exp.Expr, names: list[str], tables: Tables, functions: Functions) -> str:
    """`names` are those of the result's columns."""
    tree = spell_out_orders(tree, names)
    filter_first(tree)
    spell_out_ranges(tree)
    mark_zeros(tree, tables)
    mark_factors(tree, tables)
    for term in tree.find_all(exp.Add, exp.Sub):
        term.meta["unit"] = time_unit(term.expression.sql()) or ""
    matching = Matching(tree, tables)
    rewriter = _Rewriter(matching, functions)
    for select in tree.find_all(exp.Select):
        select.meta["loose"] = loose_columns(select)
    for subquery in filter(may_match_several, tree.find_all(exp.Subquery)):
        subquery.meta["value"] = subquery.selects[0].alias_or_name or "its column"
    for node in reversed(list(tree.dfs())):  # Each after its parts.
        parent, part, index = node.parent, node.arg_key, node.index
        is_test = _is_test(node)
        new = rewriter.expression(node) or node
        if is_test and isinstance(new, exp.Column):
            new = rewriter.at("_truth", new)
        if new is not node and parent and part:
            parent.set(part, new, index)
    tables.matched |= {
        matching.source(column) for test in tree.find_all(exp.EQ) for column in test.find_all(exp.Column)
    }
    ignore_case(tree)
    for column in [each for each in tree.find_all(exp.Column) if each.meta.get("strays")]:
        column.replace(rewriter.at("_fitting", column.copy()))
        functions.sites[-1].strays = column.meta["strays"]
    return written(tree)


def _is_test(node: exp.Expr) -> bool:
    if function_name(node.parent) == "iif":
        return node.index == 0
    if isinstance(node.parent, exp.If):
        return node.arg_key == "this"
    return isinstance(node.parent, exp.Where | exp.Having | exp.And | exp.Or | exp.Not)


class _Rewriter:
    def __init__(self, matching: Matching, functions: Functions) -> None:
        self._matching, self._functions = matching, functions

    def _site(self, *arguments: exp.Expr | str) -> int:
        columns = [column for each in arguments if isinstance(each, exp.Expr) for column in each.find_all(exp.Column)]
        self._functions.sites.append(FunctionCall(list(dict.fromkeys(map(self._matching.source, reversed(columns))))))
        return len(self._functions.sites) - 1

    def at(self, name: str, *arguments: exp.Expr | str) -> exp.Expr:
        return call(name, self._site(*arguments), *arguments)

    def expression(self, node: exp.Expr) -> exp.Expr | None:
        """What takes the place of a node whose parts are rewritten already. It may also change the node itself."""
        left, right = node.this, node.expression
        if type(node) in _CALCULATIONS:
            return self._calculation(node)
        if type(node) in _ORDERINGS:
            return self._ordering(node)
        match node:
            case exp.Neg() if not left.is_number:
                return self.at("_negated", left)
            case exp.EQ() | exp.NEQ():
                test = self._equality(node)
                return test and (
                    exp.paren(exp.not_(test, copy=False), copy=False) if isinstance(node, exp.NEQ) else test
                )
            case exp.In() if node.expressions and all(map(is_constant, node.expressions)):
                return self._among(left, node.expressions)
            case exp.In():
                if node.args.get("query"):
                    self._matching.subquery(node)
                return call("ifnull", node, 0)  # An empty key is in no list, so NOT IN keeps its row.
            case exp.Like():
                text = call("ifnull", left, "") if isinstance(left, exp.Column) else left
                node.set("this", call("_folded", text, right.copy()))
                node.set("expression", call("_folded", right, right.copy()))
            case exp.Glob() if isinstance(left, exp.Column):
                node.set("this", call("ifnull", left, ""))
            case exp.DPipe() if function_name(_outside(node)) not in _HANDLE_NULL:
                return exp.DPipe(this=call("ifnull", left, ""), expression=call("ifnull", right, ""))
            case exp.Cast():
                return self._cast(node)
            case exp.Ordered() if not is_exact(left):
                term = left.this if isinstance(left, exp.Collate) else left
                if not is_constant(term) and not self._matching.is_numeric(term):
                    term.replace(self.at("_rank", term.copy()))
                    self._functions.sites[-1].has_positions = self._matching.has_positions(term)
            case exp.Subquery() if name := node.meta.get("value"):
                with_one_match(node, name)
            case exp.Select():
                for column in node.meta.get("loose", ()):
                    with_one_value(node, column)
            case exp.Join():
                self._matching.check_using(node)
            case exp.CurrentDate():
                return call("date", "now", "localtime")
            case exp.Anonymous() | exp.Filter() | exp.Window() if _is_whole_aggregate(node):
                return self._aggregate(node)
            case exp.Anonymous():
                return self._function(node)
        return None

    def _calculation(self, node: exp.Expr) -> exp.Expr:
        """Jan + Feb + Mar becomes one call, since SQLite allows only a few inside each other."""
        sign, left, right = _CALCULATIONS[type(node)], node.this, node.expression
        if sign == "*" and any(side.is_number and float(side.to_py()) == 24 for side in (left, right)):
            sign = "×"
        if factors := node.meta.get("factors"):
            product, site = self.at("_product", sign, left, right), self._functions.sites[-1]
            site.factors, site.tables = factors, [table for table, _ in node.meta["rows"]]
            site.sides = node.meta["sides"]
            for _, name in node.meta["rows"]:
                product.append("expressions", exp.column("_rowid_", name, quoted=True))
            return product
        signs, operands = [], [left]
        if function_name(left) == "_calculate" and len(left.expressions) < _MOST_ARGUMENTS:
            _, written_signs, *operands = left.expressions
            signs = [written_signs.name]
        return self.at(
            "_calculate", " ".join([*signs, f"{with_zeros(sign, node)}:{node.meta.get('unit', '')}"]), *operands, right
        )

    def _ordering(self, node: exp.Expr) -> exp.Expr:
        sides, sign = (node.this, node.expression), with_zeros(_ORDERINGS[type(node)], node)
        if any(isinstance(side, exp.Collate | exp.Tuple) for side in sides):
            return node
        if not all(map(self._matching.is_numeric, sides)):
            return self.at("_compare", sign, *sides)
        if "0" in sign:  # The same as _compare, and quicker.
            for part, side, other in (("this", *sides), ("expression", *sides[::-1])):
                node.set(part, call("ifnull", side.copy(), exp.Mul(this=other.copy(), expression=exp.convert(0))))
        return node

    def _equality(self, node: exp.Expr) -> exp.Expr | None:
        left, right = node.this, node.expression
        if any(isinstance(side, exp.Collate | exp.Tuple | exp.Null) for side in (left, right)):
            return None
        if is_constant(left) or is_constant(right):
            cell, constant = (left, right) if is_constant(right) else (right, left)
            return self._among(self.at("_truth", cell) if isinstance(constant, exp.Boolean) else cell, [constant])
        if self._matching.are_days_and_times(left, right):
            return self.at("_compare", "=", left, right)
        if not joins_rows(node) and not node.find(exp.Collate):
            return self.at("_equal", with_zeros("=", node), left, right)
        if self._matching.need_keys(left, right):
            return exp.EQ(this=call("_key", left), expression=call("_key", right))
        return None

    def _among(self, cell: exp.Expr, constants: list[exp.Expr]) -> exp.Expr | None:
        if isinstance(cell, exp.Collate | exp.Tuple):
            return None
        # 0042 without quotes is that code as well as the number.
        codes = [each.name for each in constants if each.is_int and re.fullmatch(r"0\d+", each.name)]
        constants = [*map(exp.Literal.string, codes), *constants]
        starts = range(0, len(constants), _MOST_ARGUMENTS)
        tests = [self.at("_among", cell.copy(), *constants[at : at + _MOST_ARGUMENTS]) for at in starts]
        return exp.paren(exp.or_(*tests, copy=False), copy=False)

    def _cast(self, node: exp.Cast) -> exp.Expr | None:
        kind = node.to
        if kind.is_type(*exp.DataType.INTEGER_TYPES):
            return self.at("_whole", node.this)
        if kind.is_type(*exp.DataType.NUMERIC_TYPES):
            digits = [part.this for part in kind.expressions[1:]]
            return self.at("_round" if digits else "_number", node.this, *digits)
        if kind.is_type(*exp.DataType.TEMPORAL_TYPES):
            name = "date" if kind.is_type("date") else "time" if kind.is_type("time") else "datetime"
            return call(name, self.at("_moment", node.this))
        return self.at("_truth", node.this) if kind.is_type("boolean") else None

    def _function(self, node: exp.Anonymous) -> exp.Expr | None:
        name, arguments = function_name(node), list(node.expressions)
        if name == "round":
            return self.at("_round", *arguments)
        if name in _ON_NUMBERS:
            return call(name, *(self.at("_number", argument) for argument in arguments))
        if name in _ON_DATES:
            at = _ON_DATES[name]
            moment = self.at("_moment", *(arguments[at:] or ["now"]))
            return self.at("_strftime", *arguments[:at], moment) if at else call(name, moment)
        if name in DURATION_FUNCTIONS:
            return self.at(f"_{name}", *arguments)
        if name in ("printf", "format") and arguments[0].is_string:
            self._format(*arguments)
        return None

    def _format(self, pattern: exp.Expr, *arguments: exp.Expr) -> None:
        """SQLite puts commas only into whole numbers."""
        waiting = iter(arguments)

        def slot(found: re.Match[str]) -> str:
            if found["letter"] not in "%diufeEgG":
                next(waiting, None)
            elif found["letter"] != "%" and (argument := next(waiting, None)):
                number = self.at("_number", argument.copy())
                if "," in found["flags"] and found["letter"] == "f":
                    plain = f"%{found['flags'].replace(',', '')}{found['digits']}f"
                    argument.replace(call("_grouped", call("printf", plain, number)))
                    return f"%{'-' * ('-' in found['flags'])}{found['width']}s"
                argument.replace(number)
            return found[0]

        pattern.set("this", _FORMAT.sub(slot, pattern.name))

    def _aggregate(self, whole: exp.Expr) -> exp.Expr | None:
        node = _bare(whole)
        name = function_name(node)
        holder = node.expressions[0] if isinstance(node.expressions[0], exp.Distinct) else node
        values = list(holder.expressions)
        if name in _TOTALS:
            node.set("this", "_watched" * node.meta.get("watched", False) + _TOTALS[name])
        if not all(self._matching.is_numeric(value) or isinstance(value, exp.Collate) for value in values):
            if len(values) > 1:
                return self.at("_extreme", name, *values)
            site = self._site(*values)
            holder.set(
                "expressions", [call("_addend" if name in _TOTALS else "_rank", site, value) for value in values]
            )
            if name not in _TOTALS:
                return call("_unrank", site, whole)
        return call("ifnull", whole, 0) if name == "total" else whole


def _bare(node: exp.Expr) -> exp.Expr:
    """A function without its FILTER and OVER."""
    return _bare(node.this) if isinstance(node, exp.Filter | exp.Window) else node


def _is_whole_aggregate(node: exp.Expr) -> bool:
    is_part = isinstance(node.parent, exp.Filter | exp.Window) and node.arg_key == "this"
    return not is_part and function_name(_bare(node)) in (*_TOTALS, "min", "max")


def _outside(node: exp.Expr) -> exp.Expr | None:
    outer = node.parent
    while isinstance(outer, exp.DPipe | exp.Paren):
        outer = outer.parent
    return outer
