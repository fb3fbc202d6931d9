"""Finds the texts that are written for people: those of mails and of text files, and the texts that go into them."""

import re
from dataclasses import replace

from tipeline.workflow.data_flow import names_set
from tipeline.workflow.model import Step, Workflow
from tipeline.workflow.steps import as_formatted
from tipeline.workflow.templates import compile_prose
from tipeline.workflow.templates.compiled import Prose

_MAIL_TEXTS = ("subject", "text", "html")
_MAKERS = {"string.template": "content", "variable.set": "value", "string.renderTemplate": "data"}
_TEXT_FILE = re.compile(r"\.(txt|md)$", re.IGNORECASE)
_TAG = re.compile(r"\{\{[^{}]*\}\}|\{%[^{}]*%\}")
_WORD = re.compile(r"[^\W\d_]{2}")


def mark_prose(workflow: Workflow) -> None:
    steps = list(workflow.steps())
    makers = [step for step in steps if step.action_name in _MAKERS]
    mails = [(step, name) for step in steps if step.action_name == "email.send" for name in _MAIL_TEXTS]
    files = [(step, "data") for step in steps if _writes_text_file(step)]
    _mark(files, makers, "file")
    _mark(mails, makers, "mail")


def _writes_text_file(step: Step) -> bool:
    return step.action_name in ("file.write", "file.append") and bool(_TEXT_FILE.search(str(step.params.get("src"))))


def _mark(texts: list[tuple[Step, str]], makers: list[Step], prose: Prose) -> None:
    seen = set(texts)
    while texts:
        step, name = texts.pop()
        step.writes_mail = prose == "mail"
        if not (compiled := step.dynamic.get(name)) or not isinstance(text := compiled.source, str):
            continue
        # Without words, it is a value for later steps or a line of data.
        if step.action_name == "email.send" or _WORD.search(_TAG.sub("", text)):
            parameter = as_formatted(step, step.action.parameters[name])
            if evaluate := compile_prose(text, parameter, prose):
                step.dynamic[name] = replace(compiled, evaluate=evaluate)
        read = {reference[0] for reference in compiled.reads}
        found = {(maker, _MAKERS[maker.action_name]) for maker in makers if read & names_set(maker)} - seen
        seen |= found
        texts += found
