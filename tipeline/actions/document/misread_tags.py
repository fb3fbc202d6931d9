"""Where a tag in a Word template is read as a workflow would read it, and not as Jinja does."""

from functools import reduce

from jinja2 import nodes
from jinja2.parser import Parser
from jinja2.visitor import NodeTransformer

COMPARED, IN_BRACKETS, TEXT, TRUTH = "_compared", "_in_brackets", "_text", "_truth"
"""The filters that are put in."""
SIGNS = {"eq": "==", "ne": "!=", "gt": ">", "gteq": ">=", "lt": "<", "lteq": "<=", "in": "in", "notin": "not in"}

_ROUNDING = ("round", "number", "money")


def _filtered(node: nodes.Node, name: str, *arguments: nodes.Expr) -> nodes.Filter:
    return nodes.Filter(node, name, list(arguments), [], None, None, lineno=node.lineno)


class LeftToRight(Parser):
    """Net * 1.19 | round(1) rounds the product. Jinja would round 1.19."""

    def parse_primary(self, *args: bool, **kwargs: bool) -> nodes.Expr:
        has_brackets = self.stream.current.type == "lparen"
        node = super().parse_primary(*args, **kwargs)
        return _filtered(node, IN_BRACKETS) if has_brackets and isinstance(node, nodes.Filter | nodes.BinExpr) else node

    def parse_math1(self) -> nodes.Expr:
        whole = last = super().parse_math1()
        while isinstance(last, nodes.BinExpr) and isinstance(last.right, nodes.BinExpr):
            last = last.right
        if not isinstance(last, nodes.BinExpr):
            return whole
        lifted: list[nodes.Filter] = []
        operand = last.right
        while isinstance(operand, nodes.Filter) and operand.name in _ROUNDING and operand.node:
            lifted.append(operand)
            operand = operand.node
        if not lifted or sum(each.name in _ROUNDING for each in whole.find_all(nodes.Filter)) > len(lifted):
            return whole  # Each part is rounded by itself.
        last.right, lifted[-1].node = operand, whole
        return lifted[0]


class ByMeaning(NodeTransformer):
    """Has each test made as in a workflow's condition."""

    def visit_Compare(self, node: nodes.Compare) -> nodes.Node:
        self.generic_visit(node)
        tests: list[nodes.Expr] = []
        for left, right in zip([node.expr, *(each.expr for each in node.ops)], node.ops, strict=False):
            first, second, sign = left, right.expr, SIGNS[right.op]
            if isinstance(first, nodes.Const) and sign in ("==", "!="):
                first, second = second, first
            arguments = [nodes.Const(sign), second, nodes.Const(isinstance(second, nodes.Const))]
            tests.append(_filtered(first, COMPARED, *arguments))
        return reduce(nodes.And, tests).set_lineno(node.lineno)

    def visit_Concat(self, node: nodes.Concat) -> nodes.Node:
        node.nodes = [_filtered(self.visit(part), TEXT) for part in node.nodes]
        return node

    def visit_If(self, node: nodes.If | nodes.CondExpr) -> nodes.Node:
        self.generic_visit(node)
        node.test = _as_test(node.test)
        return node

    visit_CondExpr = visit_If


def _as_test(node: nodes.Node) -> nodes.Expr:
    if isinstance(node, nodes.And | nodes.Or):
        node.left, node.right = _as_test(node.left), _as_test(node.right)
    elif isinstance(node, nodes.Not | nodes.Filter) and node.node and getattr(node, "name", IN_BRACKETS) == IN_BRACKETS:
        node.node = _as_test(node.node)
    else:
        return _filtered(node, TRUTH)
    return node
