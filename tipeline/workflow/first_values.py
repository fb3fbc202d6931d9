"""The `value` of declared variables, which may hold a template."""

from typing import Annotated

from tipeline.sdk import Field, StepError, Value
from tipeline.sdk.parameters import read_parameter
from tipeline.workflow.checks import BUILT_IN_NAMES
from tipeline.workflow.model import Workflow
from tipeline.workflow.reading import Reading
from tipeline.workflow.secrets import looks_secret
from tipeline.workflow.templates import Compiled, compile_value, has_template
from tipeline.workflow.variables import Variable

_KNOWN_AT_THE_START = BUILT_IN_NAMES - {"_previous", "_error"}
_VALUE = read_parameter("value", Annotated[Value, Field(quoting="detected")])
_AS_TYPED = "To keep the braces as text, put {% raw %} and {% endraw %} around the value."


def settle_first_value(workflow: Workflow, variable: Variable, place: str, reading: Reading) -> None:
    """Convert a value that is written out, or compile it into `workflow.first_values`."""
    if variable.value == "" and variable.type != "string":
        variable.value = None
    if has_template(variable.value) and not _is_kept_for_later(workflow, variable):
        try:
            workflow.first_values[variable.name] = _compiled(workflow, variable)
            return
        except StepError as error:
            # A password may have braces in it, and no message may show it.
            if not (variable.secret or looks_secret(variable.name)):
                reading.report(place, f"The first value of “{variable.name}” holds a template. {error.message}")
                return
    variable.value = reading.attempt(place, lambda: variable.accept(variable.value))


def _is_kept_for_later(workflow: Workflow, variable: Variable) -> bool:
    steps = (step for step in workflow.steps() if step.action_name == "string.renderTemplate")
    return any(key == "template" and used[0] == variable.name for step in steps for key, used in step.references())


def _compiled(workflow: Workflow, variable: Variable) -> Compiled:
    compiled = compile_value(variable.value, _VALUE)
    names = list(workflow.variables)
    known = {*_KNOWN_AT_THE_START, *names[: names.index(variable.name)]}
    for name, *_ in compiled.references:
        if name not in known:
            raise StepError(f"It needs “{name}”, which no variable above it gives. {_AS_TYPED}")
    if variable.is_asked_for:
        raise StepError(
            "The run form would show the braces, and take what is typed there as it is. Leave the value empty, "
            f"and write {{{{ {variable.name} | default: … }}}} in the step that uses it."
        )
    return compiled
