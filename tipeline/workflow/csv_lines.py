"""Lines of a CSV file that are put together in a variable get their values quoted, as in the step that writes them.

A text does not show that it is CSV, so this follows the variables back from that step.
"""

import re
from collections import defaultdict
from dataclasses import replace

from tipeline.sdk.quoting import language_of, outline_of, to_csv
from tipeline.workflow.data_flow import assigned_names
from tipeline.workflow.encoded import COMPOSERS
from tipeline.workflow.model import Step, Workflow
from tipeline.workflow.templates import compile_value

_WRITERS = ("file.write", "file.append")
_CSV = re.compile(r"""\.[ct]sv["'\s=}]*\Z""", re.IGNORECASE)
_VARIABLE = re.compile(r"\{[{=]-?\s*([\w-]*\w)(?:\s*\|\s*(?:[lr]?strip|safe))?\s*-?[}=]\}")
_STARTS_LINE = re.compile(rf"^(?:\{{%[^%]*%\}}|{_VARIABLE.pattern}(?![,;\t ]))+", re.MULTILINE)


def quote_csv_lines(workflow: Workflow) -> None:
    steps = [step for step in workflow.steps() if not step.disabled]
    composers: dict[str, list[Step]] = defaultdict(list)
    for step in steps:
        if step.action_name in COMPOSERS and language_of(outline_of(_text(step))) is None:
            for _, name in assigned_names(step):
                composers[name].append(step)

    def is_csv(path: object) -> bool:
        if named := _VARIABLE.fullmatch(str(path)):
            first = workflow.variables.get(named[1])
            return any(map(_CSV.search, [str(first and first.value), *map(_text, composers[named[1]])]))
        return _CSV.search(str(path)) is not None

    chain = [step for step in steps if step.action_name in _WRITERS and is_csv(step.params.get("src"))]
    followed: set[str] = set()
    for step in chain:  # It grows on the way.
        for start in _STARTS_LINE.finditer(_text(step)):
            for name in {found[1] for found in _VARIABLE.finditer(start[0])} - followed:
                followed.add(name)
                chain += composers[name]
    lines = {name for name in followed if any(re.search("[,;\t\n]", outline_of(_text(s))) for s in composers[name])}
    for name in lines:
        workflow.encoded.setdefault(name, "csv")
        for step in composers[name]:
            _quote_values(step)


def _parameter(step: Step) -> str:
    return COMPOSERS.get(step.action_name, "data")


def _text(step: Step) -> str:
    return text if isinstance(text := step.params.get(_parameter(step)), str) else ""


def _quote_values(step: Step) -> None:
    name, text = _parameter(step), _text(step)
    if name in step.dynamic and text and "{=" not in text:
        parameter = step.action.parameters[name]
        compiled = compile_value(text, replace(parameter, details=replace(parameter.details, quoting="own")))
        step.dynamic[name] = replace(compiled, evaluate=lambda names: to_csv(compiled.evaluate(names)))
