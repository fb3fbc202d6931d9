"""Which variables hold text that is encoded already, and must not be encoded again."""

import re
from collections import defaultdict
from collections.abc import Iterator

from tipeline.sdk.quoting import Language, language_of, outline_of
from tipeline.workflow.data_flow import assigned_names
from tipeline.workflow.model import Step, Workflow
from tipeline.workflow.templates import ENCODERS, has_template

_LAST_WORD = re.compile(r"\{[{=][^{}]*?(\|\s*)?([\w-]+?)\s*-?[}=]\}")
COMPOSERS = {"variable.set": "value", "string.template": "content"}


def encoded_variables(workflow: Workflow) -> dict[str, Language]:
    """Returns the variables that every step sets to the same kind of encoded text: HTML, JSON or URL-encoded.

    This follows from the workflow and not from the values, so a resumed run gets the same result.
    """
    found: dict[str, set[Language | None]] = defaultdict(set)
    for name, variable in workflow.variables.items():
        if variable.has_outside_source or variable.visibility != "private" or has_template(variable.value):
            found[name].add(None)
    for step in (step for step in workflow.steps() if not step.disabled):
        for _, name in assigned_names(step):
            found[name].update(_languages(step, name))
    return {name: language for name, all_ in found.items() if len(all_) == 1 and (language := next(iter(all_)))}


def _languages(step: Step, name: str) -> Iterator[Language | None]:
    """Yields the encodings of what a step puts in a variable. Text without templates, such as "", yields none."""
    if step.action_name not in COMPOSERS:
        yield step.action.encodes
        return
    text, format_ = step.params.get(COMPOSERS[step.action_name]), step.params.get("format")
    if not isinstance(text, str):
        yield None
    elif format_ == "html":
        yield "html"
    elif not has_template(text):
        return
    elif language := language_of(outline_of(text)):
        # A whole address must be encoded like any other value when it goes inside another address.
        is_whole = language == "url" and not outline_of(text).startswith(("/", "?", "&"))
        yield language if not is_whole and format_ in (None, "plain") else None
    elif words := _LAST_WORD.findall(text):
        yield from (ENCODERS.get(word) if bar else None for bar, word in words if bar or word != name)
    else:
        yield None
