"""Finds counters: a workflow reads the last number from a register, file or global, adds to it, and writes it back."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from tipeline.workflow.data_flow import influenced_by, inputs_given, names_set, outputs_taken
from tipeline.workflow.model import GLOBAL, Step, Workflow

_READERS = ("table.read", "file.read", "file.readCSV")
WRITERS = ("table.write", "table.update", "file.write", "file.append")
_GIVING_THE_LAST = ("array.length", "math.max")
_COUNTS_ON = re.compile(
    r"(plus: *|\+ *)1(?![\d.])|\b1 *(\| *plus|\+)"
    r"|\b(size|count|max|last)\b[^,]*(plus: *|\+ *)\d|\d *\| *plus:[^,]*\.size",
    re.IGNORECASE,
)
"""Matches the last number plus one, or the number of rows plus the first number."""


@dataclass
class Counters:
    """The files and globals that are counters, each with the variables that may hold a number counted from it."""

    files: dict[Step, set[str]] = field(default_factory=dict)
    """Keyed by the step that reads the file."""
    globals: dict[str, set[str]] = field(default_factory=dict)


def counters_in(workflows: Sequence[Workflow]) -> Counters:
    """Finds the workflows' counters.

    Only a value that is calculated from the whole file counts, so values are not followed through a loop's item or a
    test.
    """
    steps = [step for workflow in workflows for step in workflow.steps() if not (step.disabled or step.body)]
    lasts = {name for step in steps if step.action_name in _GIVING_THE_LAST for name in names_set(step)}
    counting, found = [step for step in steps if _counts_on(step, lasts)], Counters()
    if not counting:
        return found

    flows = [(_values_read(step), names_set(step)) for step in steps]
    flows += [flow for step in steps for flow in inputs_given(step, _values_read(step))]
    flows += outputs_taken(workflows)

    def numbers_from(source: set[str]) -> set[str]:
        values = _reached_from(source, flows)
        takers = [step for step in counting if _values_read(step) & values]
        return _reached_from(set[str]().union(*map(names_set, takers), *map(_values_read, takers)) & values, flows)

    written = {_path_of(step) for step in steps if step.action_name in WRITERS}
    for step in steps:
        if step.action_name in _READERS and _path_of(step) in written and (names := numbers_from(names_set(step))):
            found.files[step] = names
        for name in names_set(step):
            if name.startswith(GLOBAL) and (names := numbers_from({name})):
                found.globals[name.removeprefix(GLOBAL)] = names
    return found


def written_back(name: str, reader: Step, workflow: Workflow) -> bool:
    """Whether the variable starts from what the step reads, and the workflow writes it to that file again."""
    writers = (step for step in workflow.steps() if step.action_name in WRITERS and _path_of(step) == _path_of(reader))
    values = influenced_by([name], [workflow])
    return name in influenced_by(names_set(reader), [workflow]) and any(uses_any(step, values) for step in writers)


def uses_any(step: Step, names: set[str]) -> bool:
    return bool(_values_read(step) & names)


def _path_of(step: Step) -> str:
    return str(step.params.get("path") or step.params.get("src"))


def _counts_on(step: Step, lasts: set[str]) -> bool:
    """Whether a step adds to a number as a counter does. `lasts` are variables with a maximum or a row count."""
    text = json.dumps(step.params, default=str)
    if step.action_name == "math.add":
        return any(str(value).isdecimal() for value in step.params.values())
    is_added_to = uses_any(step, lasts) and re.search(r"(plus: *|\+ *)\d", text) is not None
    return step.action_name == "math.increment" or is_added_to or bool(_COUNTS_ON.search(text))


def _values_read(step: Step) -> set[str]:
    """Returns the names that a step reads outside `when`. A global has its whole name, such as `_global.number`."""
    references = [reference for key, reference in step.reads() if key != "when"]
    return {".".join(map(str, found[:2])) if f"{found[0]}." == GLOBAL else str(found[0]) for found in references}


def _reached_from(source: set[str], flows: Sequence[tuple[set[str], set[str]]]) -> set[str]:
    names = set(source)
    while more := {name for sources, targets in flows if sources & names for name in targets} - names:
        names |= more
    return names
