"""Warnings about steps that do not fit the sample data. They never block a run, since its file may differ."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tipeline.features.runs.requests import Samples
from tipeline.features.workflows.actions import ActionInfo
from tipeline.sdk import display
from tipeline.sdk.errors import nearest
from tipeline.ui.builder.model.branches import IFS, own_test
from tipeline.ui.builder.model.findings import Finding
from tipeline.ui.builder.model.names import Actions, read_by
from tipeline.ui.builder.model.outline import Node, Outline
from tipeline.ui.builder.model.scopes import sole_path, walk_scopes
from tipeline.ui.fields.conditions import Check, read_condition
from tipeline.ui.fields.expressions import from_operand, read_path
from tipeline.ui.fields.scope import Name, item_of
from tipeline.ui.text import tr


def against_samples(outline: Outline, actions: Actions, samples: Samples) -> Iterator[Finding]:
    if not samples.variables:
        return
    items: set[str] = set()
    for node, names in walk_scopes(outline, actions, samples):
        if node is None or node.is_off or not (action := actions.get(node.action)):
            continue
        rows = {name: names[name] for name in items if name in names} | _own_rows(node, action, names)
        yield from _missing_columns(node, actions, rows)
        yield from _misleading_tests(node, action, rows)
        if isinstance(item := node.params.get("currentItem"), str) and not item.startswith("_"):
            items.add(item)


def _own_rows(node: Node, action: ActionInfo, names: Mapping[str, Name]) -> dict[str, Name]:
    """Returns the variables that the action provides for each row of its table, such as the `row` of a filter."""
    table = next((sole_path(node.params.get(p.name)) for p in action.parameters if p.editor == "table"), None)
    sample = names[str(table[0])].sample if table and not table[1:] and table[0] in names else None
    return {name: item_of(name, sample) for parameter in action.parameters for name in parameter.provides}


def _missing_columns(node: Node, actions: Actions, rows: Mapping[str, Name]) -> Iterator[Finding]:
    for field, (root, *rest) in read_by(node, actions):
        row, column = rows[str(root)].sample if root in rows else None, rest[0] if rest else None
        if isinstance(row, dict) and isinstance(column, str) and column not in (*row, "size"):
            message = tr("There is no column “{}”.").format(column)
            guess = nearest(column, row)
            message += f" {tr('Did you mean “{}”?').format(guess)}" if guess else ""
            yield Finding(message, False, node.identifier, field)


def _misleading_tests(node: Node, action: ActionInfo, rows: Mapping[str, Name]) -> Iterator[Finding]:
    """Finds tests that would run without a failure, but give a wrong total."""
    for field, check in _checks(node, action):
        if message := _typed_column(check, rows) or _other_spelling(check, rows):
            yield Finding(message, False, node.identifier, field)


def _typed_column(check: Check, rows: Mapping[str, Name]) -> str | None:
    columns = (column for row in rows.values() if isinstance(row.sample, dict) for column in row.sample)
    match from_operand(check.left):
        case [str(text)] if text.casefold() in map(str.casefold, columns):
            return tr("“{}” is plain text here. To test the column, choose it from the list.").format(text)
    return None


def _other_spelling(check: Check, rows: Mapping[str, Name]) -> str | None:
    """Warns if a column has the compared text in another letter case. In Excel “Paid” equals “PAID”, but not here."""
    match read_path(check.left), from_operand(check.right):
        case (str(root), str(column)), [str(text)] if root in rows and check.operator in ("eq", "neq"):
            for cell in rows[root].texts_under(column):
                if cell != text and cell.casefold() == text.casefold():
                    words = tr("“{}” has “{}”, which is not the same as “{}”. “Tidy columns” makes them alike.")
                    return words.format(column, cell, text)
    return None


def _checks(node: Node, action: ActionInfo) -> Iterator[tuple[str, Check]]:
    conditions: Sequence[tuple[str, Any]] = [
        *((p.name, node.params.get(p.name)) for p in action.parameters if p.editor == "condition"),
        ("when", node.step.get("when")),
    ]
    for field, text in conditions:
        if condition := read_condition(display(text)):
            yield from ((field, check) for check in condition.checks)
    if node.action in IFS and (test := own_test(node)):
        yield "secondOperand", test
