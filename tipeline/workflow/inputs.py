"""The values that a run is started with."""

import re
from collections.abc import Mapping
from pathlib import Path

from tipeline.sdk import Row, StepError, Value, choices_hint, is_empty
from tipeline.sdk.parameters import to_path
from tipeline.workflow.data_flow import influenced_by, names_read
from tipeline.workflow.model import Workflow
from tipeline.workflow.problems import UserError
from tipeline.workflow.variables import Variable, has_percent_sign, percent_sign_error

_OF_A_HUNDRED = re.compile(r"(?:divided_by:|/)\s*100(?![\d.]*[1-9]|0)|(?<![\d.])100\s*(?:\|\s*(?:plus|minus)|[-+])")


def accept_inputs(workflow: Workflow, given: Mapping[str, Value], base: Path | None) -> Row:
    """Check and convert a person's values. A relative file or folder starts at `base`, if there is one."""
    inputs = {v.name: v for v in workflow.variables.values() if v.visibility != "private" and not v.readonly}
    accepted, faults = {}, []
    for name, value in given.items():
        if name in inputs:
            try:
                if value is not None and (value != "" or inputs[name].type == "string"):
                    check_percent_sign(workflow, inputs[name], value)
                    accepted[name] = accept_value(inputs[name], value, base)
            except StepError as error:
                faults.append(f"The input “{name}” has a wrong value. {error.message} {error.fix}".strip())
                accepted[name] = value
        elif name in workflow.variables:
            faults.append(
                f"“{name}” is not an input: it is {'read-only' if workflow.variables[name].readonly else 'private'}."
            )
        else:
            faults.append(f"“{workflow.name}” has no input “{name}”. {choices_hint(name, inputs)}")
    for name, variable in inputs.items():
        if variable.required and is_empty(accepted.get(name, variable.value)) and not variable.has_outside_source:
            faults.append(f"The input “{name}”{f' ({variable.label})' if variable.label else ''} needs a value.")
    if faults:
        raise UserError("\n".join(faults))
    return accepted


def check_percent_sign(workflow: Workflow, variable: Variable, value: Value) -> None:
    """Without a usual value, the formulas show whether 10% is meant as 10. Those of a sub-workflow may, unseen."""
    if variable.value or not has_percent_sign(variable.type, value):
        return
    reached = influenced_by([variable.name], [workflow])
    for step in workflow.steps():
        if names_read(step) & reached and (
            step.action_name == "subtask.exec" or _OF_A_HUNDRED.search(str(step.params))
        ):
            raise percent_sign_error(variable.title, value)


def accept_value(variable: Variable, value: Value, base: Path | None) -> Value:
    accepted = variable.accept(value)
    if base and variable.format in ("file", "folder") and isinstance(accepted, str) and accepted:
        return str(to_path(accepted, base))
    return accepted
