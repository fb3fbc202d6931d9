"""Has a model write a workflow from the declarations of actions, and repair it until it is valid."""

from collections.abc import Callable, Sequence

from tipeline.features.assistant.conversation import Conversation
from tipeline.features.assistant.privacy import Veiled
from tipeline.features.language_models.providers import Nonsense
from tipeline.sdk import Action, display
from tipeline.sdk.parameters import Parameter
from tipeline.workflow.identifiers import walk_steps
from tipeline.workflow.problems import InvalidWorkflow, Problem
from tipeline.workflow.schema import DRAFT_TAG
from tipeline.workflow.source import Document
from tipeline.workflow.summaries import summary_of
from tipeline.workflow.yaml_text import parse_yaml

REPAIRS = 2
ALWAYS_OFFERED = ("flow.forEachLoop", "variable.set", "table.read", "table.write", "folder.getFiles")

_FORMAT = """\
Write a Tipeline workflow in YAML that does what the user requests. Copy placeholders such as [email 1] as they are.
An example of the format:

name: Copy large orders
description: Saves each large order in a file of its own.
pipeline:
  variables:
    - {name: source, type: string, format: file, label: Orders, visibility: public, value: orders.csv}
  actions:
    - {label: Read the orders, group: table, name: read, params: {path: "{{ source }}"}, destination: orders}
    - label: For each order
      group: flow
      name: forEachLoop
      onError: nextItem
      params:
        iterable: "{= orders =}"
        currentItem: order
        itemLabel: "{{ order.Number }}"
        actions:
          - label: Save it
            group: table
            name: write
            when: order.Amount > 100
            params: {path: "{{ order.Number }}.xlsx", rows: ["{= order =}"]}

{{ x }} gives text, and {= x =} a value of any type. Use only these actions (group.name; * marks what is required):
"""


def draft(
    model: Conversation,
    request: Veiled,
    actions: Sequence[tuple[str, Action]],
    validate: Callable[[Document], list[Problem]],
) -> Document:
    system = _FORMAT + "\n".join(_declared(group, action) for group, action in actions)
    text, faults = request.text, [""]
    for _ in range(1 + REPAIRS):
        (yaml,) = model.words(system, text, "yaml", tokens=1500)
        try:
            document = _as_draft(parse_yaml(yaml.strip("`").removeprefix("yaml"), "Workflow")[0], request)
            faults = [f"{p.place}: {p.message}".lstrip(": ") for p in validate(document) if p.severity != "warning"]
        except InvalidWorkflow as invalid:
            faults = list(map(str, invalid.problems))
        else:
            if not (faults := faults or ["It has no steps."] * (not any(walk_steps(document)))):
                return document
        text = f"{request.text}\n\nYour workflow was:\n{yaml}\n\nCorrect these problems:\n" + "\n".join(faults[:10])
    raise Nonsense(f"its workflow was still not valid after {REPAIRS} repairs ({faults[0][:200].rstrip('.')})")


def _as_draft(written: Document, request: Veiled) -> Document:
    """Keeps only the model's name, description and pipeline: a model may not set tags, files or redaction rules."""

    def restored(value: object) -> object:
        if isinstance(value, dict):
            return {key: restored(part) for key, part in value.items()}
        if isinstance(value, list):
            return list(map(restored, value))
        return request.restore(value) if isinstance(value, str) else value

    kept = {key: restored(written[key]) for key in ("name", "description", "pipeline") if key in written}
    return kept | {"tags": [DRAFT_TAG]}


def _declared(group: str, action: Action) -> str:
    shown = (p for p in action.parameters.values() if p.required or not p.details.advanced)
    return f"- {group}.{action.name}({', '.join(map(_parameter, shown))}): {summary_of(action.help)}"


def _parameter(parameter: Parameter) -> str:
    kind = "|".join(map(display, parameter.choices)) or parameter.editor
    return f"{parameter.name}{'*' * parameter.required}: {kind}"
