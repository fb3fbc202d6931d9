"""Chips, conditions and choices in words."""

import re
from functools import cache, lru_cache
from typing import Any, NamedTuple

from tipeline.sdk import display
from tipeline.ui.fields.expressions import STRING, Calculation, Filter, read_path, unbracketed
from tipeline.ui.fields.scope import UNKNOWN, Name
from tipeline.ui.text import brief, counted, tr
from tipeline.workflow.templates import Reference


class CalculationStep(NamedTuple):
    title: str
    short: str
    """The operation's text in a chip, before the argument."""
    argument: str | None = None
    """The argument's starting value. None if the operation takes no argument."""


@cache
def operations() -> dict[str, CalculationStep]:
    """The filters that the calculation editor offers."""
    return {
        "times": CalculationStep(tr("× Multiply by"), "×", ""),
        "divided_by": CalculationStep(tr("÷ Divide by"), "÷", ""),
        "plus": CalculationStep(tr("+ Add"), "+", ""),
        "minus": CalculationStep(tr("− Subtract"), "−", ""),
        "round": CalculationStep(tr("Round to decimals"), tr("· rounded to"), "2"),
        "at_least": CalculationStep(tr("Raise to at least"), tr("· at least"), "0"),
        "at_most": CalculationStep(tr("Limit to at most"), tr("· at most"), ""),
        "abs": CalculationStep(tr("Drop the minus sign"), tr("· without sign")),
        "money": CalculationStep(tr("Write as money"), tr("· as money")),
        "sum": CalculationStep(tr("Add up the column"), tr("· total of"), ""),
        "map": CalculationStep(tr("Take the column"), tr("· column"), ""),
        "size": CalculationStep(tr("Count the items"), tr("· count")),
        "first": CalculationStep(tr("Take the first item"), tr("· first")),
        "last": CalculationStep(tr("Take the last item"), tr("· last")),
        "join": CalculationStep(tr("List the items"), tr("· listed with"), '", "'),
        "add_days": CalculationStep(tr("Add days"), tr("· days later:"), "1"),
        "add_months": CalculationStep(tr("Add months"), tr("· months later:"), "1"),
        "start_of": CalculationStep(tr("Go to the start of the"), tr("· start of"), '"month"'),
        "end_of": CalculationStep(tr("Go to the end of the"), tr("· end of"), '"month"'),
        "date": CalculationStep(tr("Write the date as"), tr("· as"), '"%d/%m/%Y"'),
        "upcase": CalculationStep(tr("Make upper case"), tr("· upper case")),
        "downcase": CalculationStep(tr("Make lower case"), tr("· lower case")),
        "strip": CalculationStep(tr("Trim spaces"), tr("· trimmed")),
        "append": CalculationStep(tr("Put text after it"), "&", ""),
        "filename": CalculationStep(tr("Make fit for a file name"), tr("· as a file name")),
        "default": CalculationStep(tr("If empty, use"), tr("· or else"), ""),
    }


def path_label(path: Reference) -> str:
    if path in (("_run", "today"), ("_today",)):
        return tr("today")
    if path[0] == "runnables" and len(path) > 2:  # In an app.
        path = (path[1], *(path[3:] if path[2] == "outputs" and path[3:] else path[2:]))
    roots = {"_global": tr("global"), "_run": tr("run"), "_error": tr("failure"), "_trigger": tr("trigger")}
    return " › ".join([roots.get(str(path[0]), str(path[0])), *map(str, path[1:])])


@lru_cache(maxsize=2048)
def chip_label(source: str, *, short: bool = False) -> str:
    """Returns a chip's text. Brackets are added where the order differs from that of school arithmetic."""
    if source == '""':
        return tr("nothing")
    calculation, known = Calculation.read(source), operations()
    label, has_sum = _operand_label(calculation.start), False
    for used in calculation.filters:
        if short and used.name == "filename":
            continue
        if has_sum and used.name in ("times", "divided_by"):
            label, has_sum = f"({label})", False
        has_sum |= used.name in ("plus", "minus")
        label += f" {known[used.name].short if used.name in known else f'· {used.name}'} {_arguments(used)}".rstrip()
    return label


def _arguments(used: Filter) -> str:
    text = ", ".join(map(_operand_label, used.arguments))
    return date_pattern_label(text) if used.name == "date" else text


def date_pattern_label(pattern: str) -> str:
    letters = {"d": "dd", "m": "mm", "Y": "yyyy", "y": "yy", "B": "mmmm", "b": "mmm", "A": "dddd", "H": "hh", "M": "mm"}
    return re.sub(r"%(\w)", lambda found: letters.get(found[1], found[0]), pattern)


def _operand_label(source: str) -> str:
    if (inside := unbracketed(source)) != source:
        return f"({chip_label(inside)})"
    if path := read_path(source):
        return path_label(path)
    return source[1:-1] if re.fullmatch(STRING, source) else source


def sample_label(name: Name) -> str:
    if name.sample is UNKNOWN:
        return name.note
    if isinstance(name.sample, list):
        return size_label(name.sample, name.size)
    if isinstance(name.sample, dict):
        return counted(len(name.sample), tr("{} field"), tr("{} fields"))
    return brief(name.sample) or tr("empty")


def size_label(items: list[Any], size: int | None) -> str:
    words = (tr("{} row"), tr("{} rows")) if items and isinstance(items[0], dict) else (tr("{} item"), tr("{} items"))
    return counted(len(items) if size is None else size, *words)


def choice_label(choice: Any) -> str:
    """Turns `keepBoth` into “Keep both”. Codes such as GET and sha256 stay as they are."""
    text = brief(choice) if isinstance(choice, bool) else display(choice)
    if not re.fullmatch(r"[a-z]+([A-Z][a-z]+)*", text):
        return text
    return re.sub(r"(?=[A-Z])", " ", text).capitalize()


def operator_labels() -> dict[str, str]:
    """Returns the labels of a condition's operators, in the order of the menu."""
    return {
        "eq": tr("is"),
        "neq": tr("is not"),
        "gt": tr("is more than"),
        "gte": tr("is at least"),
        "lt": tr("is less than"),
        "lte": tr("is at most"),
        "contains": tr("contains"),
        "notContains": tr("does not contain"),
        "empty": tr("is empty"),
        "notEmpty": tr("is not empty"),
        "isTrue": tr("is yes"),
        "isFalse": tr("is no"),
    }
