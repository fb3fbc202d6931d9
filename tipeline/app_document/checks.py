"""Finds the problems of an app. The app still opens: each fault is shown in its place, and the rest works."""

from collections.abc import Iterator, Mapping
from typing import Any

from tipeline.app_document.access import AppWorkflow, off_limits
from tipeline.app_document.bindings import AT_REST, RESERVED, compile_binding, outer_reads
from tipeline.app_document.document import AppDocument, AppPage, Component, Reaction, Runnable, reactions_of
from tipeline.app_document.kinds import KINDS, REACTIONS
from tipeline.app_document.passwords import has_typed_default, password_fields
from tipeline.app_document.props import unknown_names, wrong_choices
from tipeline.sdk import StepError, choices_hint
from tipeline.workflow.problems import Problem
from tipeline.workflow.templates import Reference


def check_app(app: AppDocument, workflows: Mapping[str, AppWorkflow]) -> list[Problem]:
    """A problem's place is PAGE/components/ID or PAGE/runnables/NAME."""
    problems = []
    for page in app.pages:
        checker = _Checker(app, page, workflows)
        found = [(f"runnables/{name}", checker.runnable(name, part)) for name, part in page.runnables.items()]
        found += [(f"components/{part.id}", checker.component(part)) for part in page.components]
        for place, messages in found:
            problems += [Problem(app.name, None, text, place=f"{page.id}/{place}") for text in dict.fromkeys(messages)]
    return problems


def starting_state(app: AppDocument) -> dict[str, Any]:
    """Returns the app's first state. A key that an event will set is there from the start, as None."""
    later = (reaction.key for page in app.pages for reaction in reactions_of(page) if reaction.type == "setState")
    return dict.fromkeys(later) | app.state


class _Checker:
    def __init__(self, app: AppDocument, page: AppPage, workflows: Mapping[str, AppWorkflow]) -> None:
        self._app, self._page, self._workflows = app, page, workflows
        given = {c.id: KINDS[c.type].gives for c in page.components if c.type in KINDS}
        self._known: dict[str, Any] = {name: {gives: None} for name, gives in given.items() if gives} | {
            "state": dict.fromkeys(starting_state(app)),
            "page": {"params": None},
            "runnables": {name: AT_REST | {"outputs": self._outputs(part)} for name, part in page.runnables.items()},
        }
        """The tree of names that bindings may read. Below a None, any name is allowed."""

    def runnable(self, name: str, runnable: Runnable) -> Iterator[str]:
        if (workflow := self._workflows.get(runnable.workflow)) is None:
            yield _missing("workflow", runnable.workflow, self._workflows)
        elif workflow.problem:
            yield workflow.problem
        else:
            yield from off_limits(runnable.inputs, workflow.inputs, "set")
            yield from off_limits(runnable.output_names.values(), workflow.outputs, "read")
        yield from self._bindings([runnable.inputs, runnable.confirm])
        yield from self._reactions(runnable.on_success, result=None)
        yield from self._reactions(runnable.on_error, error=None)
        if name in self._page.started_by(runnable.on_success + runnable.on_error):
            yield "It starts itself again when it ends. It will run only once."

    def component(self, component: Component) -> Iterator[str]:
        if (kind := KINDS.get(component.type)) is None:
            yield f"This version cannot show a “{component.type}”. It is kept as it is."
            return
        if component.id in RESERVED and kind.gives:
            yield f"Bindings cannot read it, because the id “{component.id}” is reserved."
        if (followed := component.props.get("runnable")) and str(followed) not in self._page.runnables:
            yield _missing("runnable", str(followed), self._page.runnables)
        if (alias := component.props.get("workflow")) and str(alias) not in self._workflows:
            yield _missing("workflow", str(alias), self._workflows)
        yield from wrong_choices(component.props, kind.props)
        yield from unknown_names(component.props, kind.props)
        if any(has_typed_default(field) for _, field in password_fields(component.type, component.props)):
            yield "A password is not saved with the app, so this field starts empty."
        yield from self._bindings(component.props)
        for event, reactions in component.events.items():
            if event != kind.event:
                yield f"It has no event “{event}”." + (f" Its event is “{kind.event}”." if kind.event else "")
            yield from self._reactions(reactions)

    def _outputs(self, runnable: Runnable) -> dict[str, None] | None:
        if (workflow := self._workflows.get(runnable.workflow)) is None or workflow.problem:
            return None
        return dict.fromkeys(runnable.output_names or (variable.name for variable in workflow.outputs))

    def _reactions(self, reactions: list[Reaction], **extra: None) -> Iterator[str]:
        for reaction in reactions:
            if reaction.type not in REACTIONS:
                yield f"An event cannot “{reaction.type}”. {choices_hint(reaction.type, REACTIONS)}"
            elif reaction.type == "run" and reaction.runnable not in self._page.runnables:
                yield _missing("runnable", reaction.runnable, self._page.runnables)
            elif reaction.type == "navigate" and not self._app.page(reaction.page):
                yield _missing("page", reaction.page, {page.id: page for page in self._app.pages})
            elif reaction.type == "setState" and not reaction.key:
                yield "Give the value to remember a name."
            yield from self._bindings([reaction.message, reaction.params, reaction.value], **extra)

    def _bindings(self, value: Any, **extra: None) -> Iterator[str]:
        try:
            compile_binding(value)
        except StepError as error:
            yield error.message
        else:
            yield from filter(None, (_unknown(self._known | extra, reference) for reference in outer_reads(value)))


def _missing(what: str, name: str, known: Mapping[str, Any]) -> str:
    if not name:
        return f"Choose a {'page' if what == 'page' else 'workflow'}."
    return f"There is no {what} “{name}” here. {choices_hint(name, known)}".strip()


def _unknown(known: Any, reference: Reference) -> str | None:
    for depth, step in enumerate(reference):
        if not isinstance(known, dict):
            break
        if step not in known:
            owner = f"{'.'.join(map(str, reference[:depth]))} has no" if depth else "There is no"
            return f"{owner} “{step}”. {choices_hint(str(step), known)}".strip()
        known = known[step]
    return None
