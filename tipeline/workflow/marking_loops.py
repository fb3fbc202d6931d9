"""Loops whose workflow notes which items are done: in a Status column or a register, or by moving their files away.

Such a loop is meant to do each item once, even without the `once` option.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Literal, TypeAlias

from tipeline.sdk import Effect
from tipeline.workflow.data_flow import called_by, influenced_by, names_read, names_set, with_conditions
from tipeline.workflow.model import Step, Workflow, descend

Marking: TypeAlias = Literal["inside", "after"]
"""Where the step that notes an item as done is: among the loop's steps, or elsewhere."""

_TABLES = ("table.read", "file.readCSV", "file.read", "spreadsheet.open")
_FOLDERS = ("file.find", "folder.getFiles", "table.readFolder")
_LISTS_OF = {
    **dict.fromkeys(("table.update", "table.write", "file.append", "spreadsheet.save"), _TABLES),
    **dict.fromkeys(("file.move", "file.remove", "file.rename", "folder.empty"), _FOLDERS + _TABLES),
    **dict.fromkeys(("email.move", "email.markRead"), ("email.search",)),
    **dict.fromkeys(("database.query", "database.insertRows"), ("database.query",)),
}
"""For each action that can note an item as done, the actions that would read that note."""
_TESTS = ("where", "sql", "firstOperand", "key", "iterable", "value")


def marking_loops(workflows: Sequence[Workflow]) -> dict[Step, Marking]:
    by_origin, found = {workflow.source.origin: workflow for workflow in workflows}, dict[Step, Marking]()
    for workflow in workflows:
        for loop in workflow.steps():
            if loop.is_labelled_loop and loop.action_name == "flow.forEachLoop":
                inside = set(descend(loop.body))
                called = [one for step in inside for one in called_by(step, workflow, by_origin)]
                inside.update(step for one in called for step in one.steps())
                if marks := set(_marks(loop, called, workflows)):
                    found[loop] = "inside" if marks & inside else "after"
    return found


def _marks(loop: Step, called: Sequence[Workflow], workflows: Sequence[Workflow]) -> Iterator[Step]:
    steps = [(step, workflow) for workflow in workflows for step in workflow.steps() if not step.disabled]
    candidates = [(step, workflow) for step, workflow in steps if step.action_name in _LISTS_OF and _changes(step)]
    if not candidates:
        return
    deciding = {str(reference[0]) for key, reference in loop.reads() if key == "iterable"}
    for section in (loop.body, *(workflow.sections["steps"] for workflow in called)):
        deciding.update(
            *(conditions for step, conditions in with_conditions(section) if step.action_name != "flow.fail")
        )
    kinds = {name for step, _ in candidates for name in _LISTS_OF[step.action_name]}
    for reader, its_workflow in steps:
        if reader.action_name in kinds and not _changes(reader):
            read = influenced_by(names_set(reader), workflows)
            for mark, workflow in candidates if read & deciding else ():
                is_kind = reader.action_name in _LISTS_OF[mark.action_name]
                if is_kind and _is_read_by(mark, reader, read, workflow is not its_workflow, workflows):
                    yield mark


def _changes(step: Step) -> bool:
    return step.action.effect_of(step.fixed) in (Effect.FILES, Effect.EXTERNAL)


def _is_read_by(mark: Step, reader: Step, read: set[str], is_apart: bool, workflows: Sequence[Workflow]) -> bool:
    if reader.action_name not in _TABLES:
        return bool(names_read(mark) & read) or mark.action_name == "folder.empty"
    paths = [str(step.params.get("path") or step.params.get("src")) for step in (mark, reader)]
    if paths[0] != paths[1] and not (is_apart and any("{" in path for path in paths)):
        return False
    columns = mark.params.get("values") if mark.action_name == "table.update" else None
    return not isinstance(columns, dict) or any(_is_tested(name, workflows) for name in columns)


def _is_tested(column: str, workflows: Sequence[Workflow]) -> bool:
    steps = [step for workflow in workflows for step in workflow.steps() if step.action_name != "table.update"]
    tests = [step.params.get(name) for step in steps for name in _TESTS] + [s.when.source for s in steps if s.when]
    return column.casefold() in json.dumps(tests, ensure_ascii=False, default=str).casefold()
