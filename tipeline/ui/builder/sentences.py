"""How a step reads and looks."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PureWindowsPath
from typing import Any, Literal, NamedTuple

from tipeline.features.workflows.actions import ActionInfo, ParameterInfo
from tipeline.ui.builder.model.branches import has_several_tests
from tipeline.ui.builder.model.outline import Node
from tipeline.ui.builder.model.scopes import sole_path
from tipeline.ui.fields.conditions import read_condition
from tipeline.ui.fields.descriptions import chip_label, choice_label, operator_labels
from tipeline.ui.fields.expressions import Chip, Part, from_operand, lone_chip, split
from tipeline.ui.text import brief, tr
from tipeline.ui.theme import Tone
from tipeline.workflow.model import LOOPS
from tipeline.workflow.secrets import looks_secret
from tipeline.workflow.templates import has_template

_TOPICS: dict[str, tuple[str, Tone]] = {
    "Spreadsheets": ("table", "good"),
    "E-mail": ("email-outline", "accent"),
    "Files and folders": ("file-outline", "accent"),
    "PDF and Word": ("file-pdf-box", "bad"),
    "Web browser": ("web", "accent"),
    "Conditions and loops": ("source-branch", "warn"),
    "Text, numbers, dates": ("format-text", "neutral"),
    "Lists and objects": ("format-list-bulleted", "neutral"),
    "Web services": ("cloud-outline", "accent"),
    "Databases": ("database-outline", "good"),
    "Pictures": ("image-outline", "bad"),
    "AI": ("creation", "accent"),
    "This computer": ("laptop", "neutral"),
}
_GROUP_ICONS = {
    "variable": "variable",
    "subtask": "sitemap-outline",
    "approval": "account-check-outline",
    "alert": "bell-outline",
    "folder": "folder-outline",
    "math": "calculator-variant-outline",
    "datetime": "calendar-blank-outline",
    "document": "file-word-box",
    "chart": "chart-bar",
}
_JOINING = "and|as|at|by|for|from|in|of|on|to|where|with"
"""Words that are dropped from a sentence when the optional value after them is not given."""
_MOST_ENTRIES = 6
_LONGEST_TEXT = 40


class SentenceWord(NamedTuple):
    text: str
    style: Literal["text", "chip", "gap"] = "text"
    """A gap is something still to fill in."""


def topic_icon(topic: str) -> str:
    return _TOPICS.get(topic, ("puzzle-outline",))[0]


def action_icon(action: ActionInfo | None) -> tuple[str, Tone]:
    if action is None:
        return "help", "neutral"
    icon, tone = _TOPICS.get(action.topic, ("puzzle-outline", "neutral"))
    return "repeat" if action.key in LOOPS else _GROUP_ICONS.get(action.group, icon), tone


def title_of(node: Node, action: ActionInfo | None) -> str:
    return str(node.step.get("label") or (action.title if action else node.action))


def sentence(node: Node, action: ActionInfo | None, wordings: Mapping[str, str]) -> list[SentenceWord]:
    """`wordings` has the words for operators and the names of workflows."""
    if action is None:
        return [SentenceWord(tr("This kind of step is not installed"))]
    is_all_tests = has_several_tests(node)
    words = list(condition_words(node.step["when"]) if is_all_tests else _filled(node, action, wordings))
    destination = node.step.get("destination")
    goes_back = sole_path(node.params.get(action.updates or "")) == (destination,)
    if destination and not goes_back and action.result != "path":
        words += [SentenceWord(f" {tr('into')} "), SentenceWord(chip_label(str(destination)), "chip")]
    if node.step.get("when") not in (None, "") and not is_all_tests:
        words += [SentenceWord(f"; {tr('only if')} "), *condition_words(node.step["when"])]
    after = {"nextItem": tr("on a failure, go to the next item"), "continue": tr("on a failure, carry on")}
    return words + ([SentenceWord(f"; {after[choice]}")] if (choice := str(node.step.get("onError"))) in after else [])


def _filled(node: Node, action: ActionInfo, wordings: Mapping[str, str]) -> Iterator[SentenceWord]:
    parameters = {parameter.name: parameter for parameter in action.parameters}
    repeats_title = action.sentence == title_of(node, action)
    text = action.help.partition("\n")[0].rstrip(".") if repeats_title else action.sentence
    if action.title.startswith(lead := text.partition(" {firstOperand}")[0]) and not node.step.get("label"):
        text = text.removeprefix(lead).lstrip() or text
    for name, parameter in parameters.items():
        is_compared = name in ("secondOperand", "value") and "operator" in parameters
        if not parameter.required and not is_compared and node.params.get(name, parameter.default) in (None, "", []):
            text = re.sub(rf"(?:,? (?:{_JOINING}))? \{{{name}\}}(?!\{{)", "", text)
    for place, piece in enumerate(re.split(r"\{(\w+)\}", text)):
        if place % 2 == 0 or piece not in parameters:
            yield SentenceWord(piece)
        elif (value := node.params.get(piece, parameters[piece].default)) not in (None, ""):
            yield from _value(value, parameters[piece], wordings)
        elif parameters[piece].required:
            yield SentenceWord("…", "gap")


def _value(value: Any, parameter: ParameterInfo, wordings: Mapping[str, str]) -> Iterator[SentenceWord]:
    kind, is_plain = parameter.editor, isinstance(value, str) and "{" not in value
    if kind == "condition":
        yield from condition_words(value)
    elif is_plain and kind == "variable":
        yield SentenceWord(chip_label(value), "chip")
    elif (is_plain and kind == "secret") or (looks_secret(parameter.name) and not has_template(value)):
        yield SentenceWord("••••")
    elif is_plain and kind in ("operator", "workflow"):
        yield SentenceWord(wordings.get(value, value))
    elif is_plain and kind == "choice":
        yield SentenceWord(label.lower() if (label := choice_label(value)) != value else label)
    elif is_plain and kind in ("inputFile", "outputFile", "folder", "path") and PureWindowsPath(value).root:
        yield SentenceWord(PureWindowsPath(value).name or value)  # PureWindowsPath reads both kinds of slash.
    elif isinstance(value, str) and kind in ("text", "multiline", "html", "sql") and not lone_chip(split(value)):
        yield from (SentenceWord("“"), *_shortened(value_words(value)), SentenceWord("”"))
    else:
        yield from value_words(value, counts=kind == "options")


def _shortened(words: Iterator[SentenceWord]) -> Iterator[SentenceWord]:
    """Shortens a long text, so that it leaves room for the rest of the sentence."""
    room = _LONGEST_TEXT
    for word in words:
        if len(word.text) > room and (word.style == "text" or room < 10):
            yield SentenceWord(word.text[:room].rstrip() + "…" if word.style == "text" else "…")
            return
        yield word
        room = max(room - len(word.text), 0)


def value_words(value: Any, *, counts: bool = False) -> Iterator[SentenceWord]:
    """With `counts`, a mapping such as {days: 3} reads “3 days”."""
    if isinstance(value, str):
        yield from _parts(split(value[:2000]))
    elif isinstance(value, list | dict):
        entries = value.items() if isinstance(value, dict) else [("", item) for item in value]
        for place, (key, item) in enumerate(list(entries)[:_MOST_ENTRIES]):
            yield SentenceWord(", " * bool(place) + (f"{key}: " if key and not counts else ""))
            is_secret = looks_secret(str(key)) and not has_template(item)
            yield from [SentenceWord("••••")] if is_secret else value_words(item)
            yield SentenceWord(f" {key}" if key and counts else "")
        yield SentenceWord(" …" * (len(value) > _MOST_ENTRIES))
    else:
        yield SentenceWord(brief(value))


def _parts(parts: list[Part]) -> Iterator[SentenceWord]:
    for part in parts:
        if isinstance(part, Chip):
            yield SentenceWord(chip_label(part.source, short=True), "chip")
        else:
            yield SentenceWord(re.sub(r"\s+", " ", part))


def condition_words(value: Any) -> Iterator[SentenceWord]:
    condition = read_condition(value) if isinstance(value, str) else None
    if condition is None:
        yield SentenceWord(brief(value))
        return
    for place, check in enumerate(condition.checks):
        yield SentenceWord(f" {tr('or') if condition.joint == 'or' else tr('and')} " * bool(place))
        yield from _operand(check.left)
        yield SentenceWord(f" {operator_labels()[check.operator]}{'' if check.unary else ' '}")
        yield from () if check.unary else _operand(check.right)


def _operand(source: str) -> Iterable[SentenceWord]:
    return _parts(from_operand(source)) if source else [SentenceWord("…", "gap")]


def plain_text(words: list[SentenceWord]) -> str:
    return "".join(word.text for word in words).strip()
