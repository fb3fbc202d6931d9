"""Quotes the values in CSV lines that a workflow builds in a variable, as the step that writes the file would.

A text does not show that it is CSV, so this module follows the variables back from the writing step.
"""

import re
from collections import defaultdict
from dataclasses import replace

from tipeline.sdk.quoting import CsvPattern, language_of, outline_of, to_csv
from tipeline.workflow.data_flow import names_set
from tipeline.workflow.encoded import COMPOSERS
from tipeline.workflow.model import Step, Workflow
from tipeline.workflow.templates import compile_value

_WRITERS = ("file.write", "file.append")
_TEXTS = COMPOSERS | dict.fromkeys(_WRITERS, "data") | {"array.push": "value", "flow.forEachLoop": "iterable"}
_PATTERNS = {"string.format": "template", "array.join": "separator"}
_CSV = re.compile(r"""\.[ct]sv["'\s=}]*\Z""", re.IGNORECASE)
_VARIABLE = re.compile(r"\{[{=]-?\s*([\w-]*\w)(?:\s*\|\s*(?:[lr]?strip|safe))?\s*-?[}=]\}")
_STARTS_LINE = re.compile(rf"^(?:\{{%[^%]*%\}}|{_VARIABLE.pattern}(?![,;\t ]))+", re.MULTILINE)
_OPERAND = r"""(?:"[^"]*"|'[^']*'|[\w.-]+(?:\[[^\]]*\])*|\([^()]*\))"""
_JOINED = re.compile(rf"\{{[{{=]-?\s*({_OPERAND})((?:\s*\|\s*(?:append|prepend|join):\s*{_OPERAND})+)\s*-?[}}=]\}}")
_LOOP = re.compile(r"\{%-?\s*for\s+([\w-]+)\s+in\s+([\w-]+)\s*-?%\}")


def quote_csv_lines(workflow: Workflow) -> None:
    steps = [step for step in workflow.steps() if not step.disabled]
    composers: dict[str, list[Step]] = defaultdict(list)
    for step in steps:
        if step.action_name in (*_TEXTS, *_PATTERNS) and language_of(outline_of(_text(step))) is None:
            for name in names_set(step):
                composers[name].append(step)

    def is_csv(path: object) -> bool:
        if named := _VARIABLE.fullmatch(str(path)):
            first = workflow.variables.get(named[1])
            return any(map(_CSV.search, [str(first and first.value), *map(_text, composers[named[1]])]))
        return _CSV.search(str(path)) is not None

    chain = [step for step in steps if step.action_name in _WRITERS and is_csv(step.params.get("src"))]
    for step in chain:
        _quote_values(step)
    followed: set[str] = set()
    for step in chain:  # `chain` grows during the loop.
        lists: dict[str, str] = dict(_LOOP.findall(text := _text(step)))
        for start in _STARTS_LINE.finditer(text):
            names: list[str] = _VARIABLE.findall(start[0])
            for name in {lists.get(name, name) for name in names} - followed:
                followed.add(name)
                chain += composers[name]
    lines = {name for name in followed if any(re.search("[,;\t\n]", outline_of(_text(s))) for s in composers[name])}
    for name in lines:
        workflow.encoded.setdefault(name, "csv")
        for step in composers[name]:
            _quote_values(step)


def _text(step: Step) -> str:
    """Returns the text that a step builds, rewritten as a template that only prints values."""
    text = step.params.get((_TEXTS | _PATTERNS)[step.action_name], ",")
    if not isinstance(text, str):
        return ""
    if step.action_name == "string.format":
        return re.sub(r"\{[^{}]+\}", "{{ . }}", text)
    if step.action_name == "array.join":
        return _as_lines(str(step.params.get("array")), text)
    return _JOINED.sub(_spelled_out, text)


def _spelled_out(found: re.Match[str]) -> str:
    def printed(operand: str) -> str:
        return operand[1:-1] if operand[0] in "\"'" else f"{{{{ {operand} }}}}"

    text = printed(found[1])
    for name, operand in re.findall(rf"(\w+):\s*({_OPERAND})", found[2]):
        other = printed(operand)
        text = {"append": text + other, "prepend": other + text, "join": _as_lines(text, other)}[name]
    return text


def _as_lines(items: str, separator: str) -> str:
    """Returns a template for a joined list. The items are lines if line breaks join them, and otherwise cells."""
    return f"{items}\n" if "\n" in separator else f"{{{{ . }}}}{separator}{{{{ . }}}}"


def _quote_values(step: Step) -> None:
    if step.action_name in _PATTERNS:
        if (name := _PATTERNS[step.action_name]) not in step.dynamic:
            step.fixed[name] = CsvPattern(step.fixed.get(name, ","))
        return
    name = _TEXTS[step.action_name]
    text = step.params.get(name)
    if not isinstance(text, str) or name not in step.dynamic or name == "iterable":
        return
    if "{=" in text and _JOINED.fullmatch(text.strip()):
        text = f"{{{{{text.strip()[2:-2]}}}}}"
    elif "{=" in text or (step.action_name in _WRITERS and not _JOINED.search(text)):
        return
    parameter = step.action.parameters[name]
    compiled = compile_value(text, replace(parameter, details=replace(parameter.details, quoting="own")))
    step.dynamic[name] = replace(compiled, evaluate=lambda names: to_csv(compiled.evaluate(names)))
