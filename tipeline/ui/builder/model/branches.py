"""An If step with several tests.

The action takes only one test, so its own test is made always true, and the real tests go in the step's `when`. An If
that is skipped lets its Otherwise steps run, just like an If whose own test fails.
"""

from typing import Any

from tipeline.sdk import display
from tipeline.ui.builder.model.edits import merged
from tipeline.ui.builder.model.outline import Node
from tipeline.ui.fields.conditions import FORMS, Check, read_condition
from tipeline.ui.fields.expressions import Chip, lone_chip, split, to_operand
from tipeline.workflow.source import Document

IFS = ("flow.ifConditional", "flow.elseIfConditional")

_NO_TEST = dict.fromkeys(("firstOperand", "compareAs", "operator", "secondOperand", "ignoreCase"))
_ALWAYS = {"firstOperand": True, "compareAs": "boolean", "operator": "isTrue"}
_FOR_DATES = {"after": "gt", "afterOrEqual": "gte", "before": "lt", "beforeOrEqual": "lte"}


def has_several_tests(node: Node) -> bool:
    return node.action in IFS and "when" in node.step and all(node.params.get(k) == v for k, v in _ALWAYS.items())


def own_test(node: Node) -> Check | None:
    """Returns an If step's own test as a `Check`. None if no condition can express it, as with `ignoreCase`."""
    given = str(node.params.get("operator"))
    operator = _FOR_DATES.get(given, given)
    left, right = (_operand(node.params.get(name)) for name in ("firstOperand", "secondOperand"))
    if operator not in FORMS or node.params.get("ignoreCase") is not None or left is None or right is None:
        return None
    return Check(left, operator, right)


def with_another_test(node: Node) -> Document | None:
    """Returns the changes that add an empty test to the step. None if the step's own test cannot be combined."""
    if (test := own_test(node)) is None:
        return None
    tests = [str(test), str(Check())]
    if earlier := display(node.step.get("when")):
        condition = read_condition(earlier)
        tests.insert(0, earlier if condition and condition.joint == "and" else f"({earlier})")
    return {"params": merged(node.params, _NO_TEST | _ALWAYS), "when": " and ".join(tests)}


def with_one_test(node: Node) -> Document:
    """Returns the changes that reset the step to one empty test."""
    return {"params": merged(node.params, _NO_TEST | {"compareAs": "string", "operator": "eq"}), "when": None}


def _operand(value: Any) -> str | None:
    parts = split(display(value))
    is_mixed = any(isinstance(part, Chip) or "{%" in part for part in parts) and not lone_chip(parts)
    return None if is_mixed or isinstance(value, list | dict) else to_operand(parts)
