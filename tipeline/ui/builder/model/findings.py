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
    """Whether the problem stops the workflow from running."""
    step: str | None = None
    field: str = ""
    """A parameter, or another key of the step."""
    place: str = ""
    is_missing: bool = False
    """The field has not been filled in."""

    @property
    def headline(self) -> str:
        """The message for a badge: only its last sentence if that is a question, such as “Did you mean …?”."""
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
        action = actions.get(node.action) if node else None
        labels = {parameter.name: parameter.label for parameter in action.parameters} if action else {}
        is_missing = node is not None and field in labels and field not in node.params
        if is_missing:
            message = tr("Fill in “{}”.").format(labels[field])
        else:
            message = _own_wording(problem, node, field) or _with_titles(problem, actions, labels)
        step = node.identifier if node else None
        findings.append(Finding(message, problem.severity != "warning", step, field, problem.place, is_missing))
    return list(dict.fromkeys(findings))


def _own_wording(problem: Problem, node: Node | None, field: str) -> str | None:
    if problem.code == "unfinished_condition":
        return tr("Finish the condition.")
    if node and node.action == "subtask.exec" and not node.params.keys() & {"identifier", "path"}:
        return tr("Choose a workflow.")
    if node and field == "onError" and node.step.get("onError") == "nextItem":
        return tr("Going to the next item only works inside a loop, or on a loop that names its items.")
    return None


def _with_titles(problem: Problem, actions: Actions, labels: dict[str, str]) -> str:
    """Returns the problem's message with the titles that the form shows in place of action and parameter keys."""
    message = re.sub(
        r"(?<!“)\b\w+\.\w+\b",
        lambda key: f"“{actions[key[0]].title}”" if key[0] in actions else key[0],
        problem.message,
    )
    if problem.code == "about_parameters":
        return re.sub(r"“(\w+)”", lambda name: f"“{labels.get(name[1], name[1])}”", message)
    return message
