"""Loops that take each item off their own list, by filling in its row or moving its file or mail away.

Such a loop means to do each item once, although it does not say so.
"""

import json

from tipeline.workflow.data_flow import influenced_by, names_read, names_set
from tipeline.workflow.model import Step, Workflow, descend

_LISTS_OF = {
    "table.update": ("table.read",),
    "file.move": ("file.find", "folder.getFiles"),
    "file.remove": ("file.find", "folder.getFiles"),
    "email.move": ("email.search",),
    "email.markRead": ("email.search",),
}
"""For each step that can take an item off a list, the steps that make such a list."""
_TESTS = ("where", "sql", "firstOperand", "key", "iterable", "value")


def note_marking_loops(workflow: Workflow) -> None:
    for loop in workflow.steps():
        if loop.is_labelled_loop and loop.action_name == "flow.forEachLoop":
            marks = (step for step in descend(loop.body) if step.action_name in _LISTS_OF and not step.disabled)
            loop.marks_items = any(_takes_off_list(mark, loop, workflow) for mark in marks)


def _takes_off_list(mark: Step, loop: Step, workflow: Workflow) -> bool:
    listed = {str(reference[0]) for key, reference in loop.reads() if key == "iterable"}
    lists = [
        step
        for step in workflow.steps()
        if step.action_name in _LISTS_OF[mark.action_name] and influenced_by(names_set(step), [workflow]) & listed
    ]
    if mark.action_name != "table.update":
        return bool(lists and names_read(mark) & influenced_by(names_set(loop), [workflow]))
    columns = mark.params.get("values")
    is_same_file = any(step.params.get("path") == mark.params.get("path") for step in lists)
    return is_same_file and isinstance(columns, dict) and any(_is_tested(name, workflow) for name in columns)


def _is_tested(column: str, workflow: Workflow) -> bool:
    steps = [step for step in workflow.steps() if step.action_name != "table.update"]
    tests = [step.params.get(name) for step in steps for name in _TESTS] + [s.when.source for s in steps if s.when]
    return column.casefold() in json.dumps(tests, ensure_ascii=False, default=str).casefold()
