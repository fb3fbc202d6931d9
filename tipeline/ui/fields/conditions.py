"""A condition such as `row.amount > 100 and row.paid == false` as a list of tests. Nothing here imports Qt."""

import re
from typing import NamedTuple

from tipeline.ui.fields.expressions import STRING, split_outside_quotes

FORMS = {
    "empty": "{left} == empty",
    "notEmpty": "{left} != empty",
    "isTrue": "{left} == true",
    "isFalse": "{left} == false",
    "notContains": "not {left} contains {right}",
    "contains": "{left} contains {right}",
    "eq": "{left} == {right}",
    "neq": "{left} != {right}",
    "gte": "{left} >= {right}",
    "lte": "{left} <= {right}",
    "gt": "{left} > {right}",
    "lt": "{left} < {right}",
}
"""Condition patterns by the If step's operator names. A pattern comes before looser patterns that would also match."""

_OPERAND = rf"""(?:{STRING}|(?!\b(?:not|contains)\b(?!\S))[^"'<>=!(){{}}])*?"""
_PATTERNS = {
    name: re.compile(form.replace(" ", r"\s*").format(left=f"(?P<left>{_OPERAND})", right=f"(?P<right>{_OPERAND})"))
    for name, form in ((name, re.sub(r"(not|contains)", r"(?<!\\S)\1(?!\\S)", form)) for name, form in FORMS.items())
}
_LONGEST = 2000


class Check(NamedTuple):
    left: str = ""
    operator: str = "eq"
    right: str = ""

    @property
    def unary(self) -> bool:
        return "{right}" not in FORMS[self.operator]

    def __str__(self) -> str:
        return FORMS[self.operator].format(left=self.left, right=self.right).strip()


class Condition(NamedTuple):
    checks: tuple[Check, ...] = ()
    joint: str = "and"

    def __str__(self) -> str:
        """Writes the condition. A half-filled check is included, so that it is reported instead of being left out."""
        return f" {self.joint} ".join(str(check) for check in self.checks if check.left or check.right)


def read_condition(text: str) -> Condition | None:
    """Parses a condition. Returns None if rows cannot show it, as with parentheses."""
    if not text.strip():
        return Condition()
    if len(text) > _LONGEST:
        return None
    joint = "or" if len(split_outside_quotes(text, r"\sor\s")) > 1 else "and"
    if joint == "or" and len(split_outside_quotes(text, r"\sand\s")) > 1:
        return None
    checks = [_read_check(piece) for piece in split_outside_quotes(text, rf"\s{joint}\s")]
    return Condition(tuple(check for check in checks if check), joint) if all(checks) else None


def _read_check(text: str) -> Check | None:
    for name, pattern in _PATTERNS.items():
        if found := pattern.fullmatch(text):
            return Check(found["left"].strip(), name, found.groupdict().get("right", "").strip())
    return None
