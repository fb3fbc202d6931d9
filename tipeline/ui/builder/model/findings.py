"""A document's problems, each on its step and field, in the words of the form."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tipeline.ui.builder.model.names import Actions
from tipeline.ui.builder.model.outline import Node, Outline
from tipeline.ui.text import tr
from tipeline.workflow.problems import Problem

QUESTION = "?"
"""The `field` of a finding that is the step's question about its data."""


class Finding(NamedTuple):
    message: str
    blocks: bool
    """It stops the workflow from running."""
    step: str | None = None
    field: str = ""
    """A parameter, or another key of the step."""
    place: str = ""

    @property
    def headline(self) -> str:
        """Its last sentence where that is the way out, as in “Did you mean …?”."""
        return self.message.rpartition(". ")[2] if self.message.endswith("?") else self.message.rstrip(".")


def locate(outline: Outline, actions: Actions, problems: Sequence[Problem]) -> list[Finding]:
    by_place = {"/".join(map(str, node.path)): node for node in outline.nodes.values()} if problems else {}
    findings = []
    for problem in problems:
        place = problem.place
        while place and place not in by_place:
            place = place.rpartition("/")[0]
        node = by_place.get(place)
        field = problem.place.removeprefix(place).removeprefix("/params").strip("/").partition("/")[0] if node else ""
        message, step = _reworded(problem.message, node, field, actions), node.identifier if node else None
        findings.append(Finding(message, problem.severity != "warning", step, field, problem.place))
    return list(dict.fromkeys(findings))


def _reworded(message: str, node: Node | None, field: str, actions: Actions) -> str:
    action = actions.get(node.action) if node else None
    labels = {parameter.name: parameter.label for parameter in action.parameters} if action else {}
    if node and field in labels and field not in node.params:
        return tr("Fill in “{}”.").format(labels[field])
    if "cannot be read: a value is missing" in message:
        return tr("Finish the condition.")
    if node and node.action == "subtask.exec" and not node.params.keys() & {"identifier", "path"}:
        return tr("Choose a workflow.")
    if field == "onError" and "nextItem" in message:
        return tr("Going to the next item only works inside a loop, or on a loop that names its items.")
    message = re.sub(
        r"(?<!“)\b\w+\.\w+\b", lambda key: f"“{actions[key[0]].title}”" if key[0] in actions else key[0], message
    )
    return re.sub(r"“(\w+)”(?= needs|, by which| must)", lambda name: f"“{labels.get(name[1], name[1])}”", message)
