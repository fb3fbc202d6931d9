"""The part of a workflow that is safe to preview without being asked, so that the builder knows its columns."""

import itertools
from collections.abc import Collection, Iterable

from tipeline.features.runs.history.step_pages import StepLine
from tipeline.features.runs.requests import Samples
from tipeline.ui.builder.model.edits import merged
from tipeline.ui.builder.model.findings import Finding
from tipeline.ui.builder.model.names import Actions
from tipeline.ui.builder.model.outline import Node, Outline
from tipeline.ui.fields.expressions import Chip, split
from tipeline.workflow.source import Document

_QUICK_READERS = frozenset({
    "table.read", "table.readFolder", "file.read", "file.readCSV", "file.find", "file.fileExists", "folder.exists",
    "folder.getFiles", "folder.getSubfolders", "spreadsheet.open",
})  # fmt: skip
_CALCULATING = ("table", "datetime", "math", "array")
"""Groups whose other "reads" actions read only the clock, random numbers or tables in memory."""
_MOST_STEPS = 100
_SECONDS = 15


def sampling_document(outline: Outline, actions: Actions, faulty: Collection[str | None]) -> Document | None:
    """Returns a flat workflow of the steps that only calculate or read a local file.

    Each loop is cut to its first item. Returns None if no step reads a file, since there is then nothing to learn.
    """
    nodes = (node for node in outline.nodes.values() if node.section == "actions" and not node.is_off)
    found = ((node, _flat(node, actions)) for node in nodes if node.identifier not in faulty)
    steps = [step | {"label": f"Step {node.number}", "onError": "continue"} for node, step in found if step]
    del steps[_MOST_STEPS:]
    if not any(f"{step['group']}.{step['name']}" in _QUICK_READERS for step in steps):
        return None
    kept = {key: outline.document[key] for key in ("redact", "redactContacts") if key in outline.document}
    variables = [
        merged(variable, dict.fromkeys(("required", "label", "description"))) for variable in outline.variables
    ]
    return kept | {"name": "Sample data", "timeout": _SECONDS, "pipeline": {"variables": variables, "actions": steps}}


def _flat(node: Node, actions: Actions) -> Document | None:
    action, step = actions.get(node.action), node.step
    if node.action == "flow.forEachLoop":
        match split(str(node.params.get("iterable"))), node.params.get("currentItem"):
            case [Chip(source)], str(name):
                params = {"name": name, "value": f"{{= {source} | first =}}"}
                return {"group": "variable", "name": "set", "params": params, "identifier": node.identifier}
    if action is None or action.group in ("flow", "subtask") or step.get("source"):
        return None
    is_quick = node.action in _QUICK_READERS or (action.effect == "reads" and action.group in _CALCULATING)
    if action.effect != "pure" and not is_quick:
        return None
    if not step.get("destination") and action.group != "variable":
        return None
    return {key: step[key] for key in ("group", "name", "params", "destination", "identifier") if key in step}


def warnings_by_step(document: Document, lines: Iterable[StepLine]) -> list[Finding]:
    """Returns the warnings of a sampling run as findings. Steps are matched by label, which is unique there."""
    steps = {step["label"]: step["identifier"] for step in document["pipeline"]["actions"]}
    found = (Finding(text, False, steps[line.name]) for line in lines if line.name in steps for text in line.warnings)
    return list(dict.fromkeys(found))


def rough_steps(outline: Outline) -> set[str]:
    """Returns the steps from the first loop or condition on. Their samples have the right columns, but not all rows."""
    rest = itertools.dropwhile(lambda n: n.step.get("group") != "flow" and "when" not in n.step, outline.nodes.values())
    return {node.identifier for node in rest}


def overlaid(old: Samples, new: Samples, steps: Collection[str]) -> Samples:
    """Merges new samples into old samples. The old results of `steps`, which were sampled again, are dropped."""
    variables = {sample.name: sample for sample in (*old.variables, *new.variables)}
    results = {step: sample for step, sample in old.results.items() if step not in steps}
    return Samples(list(variables.values()), results | new.results)
