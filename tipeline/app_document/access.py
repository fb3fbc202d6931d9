"""What an app may know of a workflow: its public and protected variables, and never a secret."""

from collections.abc import Iterable

import msgspec

from tipeline.workflow.model import Workflow
from tipeline.workflow.secrets import is_secret_declaration
from tipeline.workflow.variables import Variable


class AppWorkflow(msgspec.Struct, rename="camel"):
    identifier: str = ""
    name: str = ""
    folder: str = ""
    inputs: list[Variable] = []
    outputs: list[Variable] = []
    problem: str = ""
    """Why the workflow cannot be used, such as that it is not installed."""


def open_to_apps(workflow: Workflow) -> AppWorkflow:
    variables, results = workflow.variables.values(), workflow.output_names()
    shown = [v for v in variables if v.visibility != "private" and not is_secret_declaration(msgspec.to_builtins(v))]
    inputs, outputs = [v for v in shown if not (v.readonly or v.output)], [v for v in shown if v.name in results]
    return AppWorkflow(workflow.source.origin, workflow.name, workflow.source.folder, inputs, outputs)


def off_limits(names: Iterable[str], allowed: list[Variable], verb: str) -> list[str]:
    """Returns a message for each name that is not allowed. No message reveals whether such a variable exists."""
    known = [variable.name for variable in allowed]
    choices = f"It can {verb} {', '.join(known)}." if known else f"There is nothing that it can {verb}."
    return [
        f"An app cannot {verb} “{name}”: only public and protected variables, and never a secret. {choices}"
        for name in names
        if name not in known
    ]
