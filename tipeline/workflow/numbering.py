"""Steps that read the last number from a register or a file, to which the workflow then writes the next."""

import json
import re
from collections.abc import Sequence

from tipeline.workflow.data_flow import names_read, names_set
from tipeline.workflow.model import Step, Workflow

_READERS = ("table.read", "file.read", "file.readCSV")
_WRITERS = ("table.write", "table.update", "file.write", "file.append")
_ADDS_ONE = re.compile(r"(plus: *|\+ *)1(?![\d.])")


def numbering_reads(workflows: Sequence[Workflow]) -> set[Step]:
    steps = [step for workflow in workflows for step in workflow.steps() if not step.disabled]
    written = {_path_of(step) for step in steps if step.action_name in _WRITERS}
    readers = [step for step in steps if step.action_name in _READERS and _path_of(step) in written]
    counting = [step for step in steps if not step.body and _adds_one(step)] if readers else []
    return {reader for reader in readers if any(_takes_from(reader, step, steps) for step in counting)}


def _path_of(step: Step) -> str:
    return str(step.params.get("path") or step.params.get("src"))


def _adds_one(step: Step) -> bool:
    return step.action_name == "math.increment" or bool(_ADDS_ONE.search(json.dumps(step.params, default=str)))


def _takes_from(reader: Step, counting: Step, steps: Sequence[Step]) -> bool:
    """Not through a loop's item, nor through a test: only a value that is worked out from the whole file counts."""
    flows = [(names_read(step), names_set(step)) for step in steps if not step.body]
    names = names_set(reader)
    while more := {name for sources, targets in flows if sources & names for name in targets} - names:
        names |= more
    return any(reference[0] in names for key, reference in counting.reads() if key != "when")
