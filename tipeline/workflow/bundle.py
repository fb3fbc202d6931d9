"""Gathers a workflow's sub-workflows, and checks each call against the workflow that it calls."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeAlias

from msgspec.structs import replace

from tipeline.sdk import choices_hint
from tipeline.workflow.checks import has_effect
from tipeline.workflow.compile import compile_workflow
from tipeline.workflow.model import Catalog, Step, Workflow
from tipeline.workflow.problems import InvalidWorkflow, Problem, UserError
from tipeline.workflow.source import Bundle, Source

Loader: TypeAlias = Callable[[Source, str | None, str | None], Source]
"""Finds a sub-workflow, given the calling source and an identifier or a path. Raises a UserError if it cannot."""


@dataclass
class Gathered:
    bundle: Bundle
    workflows: dict[str, Workflow]
    problems: list[Problem]

    @property
    def main(self) -> Workflow:
        return self.workflows[self.bundle.main]

    def require(self, *severities: str) -> "Gathered":
        """Raises InvalidWorkflow when there is a problem of one of these severities."""
        if found := [problem for problem in self.problems if problem.severity in severities]:
            raise InvalidWorkflow(found)
        return self


def gather(main: Source, load: Loader, catalog: Catalog) -> Gathered:
    workflows = {main.origin: compile_workflow(main, catalog)}
    problems: list[Problem] = []
    waiting = list(workflows.values())
    for caller in waiting:
        problems += caller.problems
        for step in caller.steps():
            identifier, path = step.fixed.get("identifier"), step.fixed.get("path")
            if step.action_name != "subtask.exec" or not (identifier or path):
                continue
            try:
                source = load(caller.source, identifier, path)
            except UserError as refusal:
                found = refusal.problems if isinstance(refusal, InvalidWorkflow) else []
                if found and found[0].line:
                    problems += found
                else:
                    problem = _problem(caller, step, "", f"The sub-workflow cannot be used. {refusal}")
                    problems.append(replace(problem, code="unusable_call"))
                continue
            caller.source.links[str(identifier or path)] = source.origin
            if source.origin not in workflows:
                workflows[source.origin] = compile_workflow(source, catalog)
                waiting.append(workflows[source.origin])
            problems += _call_problems(caller, step, workflows[source.origin])
    problems += _cache_problems(workflows)
    bundle = Bundle(main.origin, {origin: workflow.source for origin, workflow in workflows.items()})
    return Gathered(bundle, workflows, list(dict.fromkeys(problems)))


def call_fault(called: Workflow, props: Iterable[str], outputs: Iterable[str]) -> str | None:
    """What is wrong with a call that gives `props` and asks for `outputs`."""
    open_to_callers = {v.name: v for v in called.variables.values() if v.visibility != "private" or v.output}
    given = list(props)
    for name in (*given, *outputs):
        if name in called.variables and name not in open_to_callers:
            return f"“{name}” is private to “{called.name}”. Give it the visibility public or protected there."
        if name not in open_to_callers:
            return f"“{called.name}” has no variable “{name}”. {choices_hint(name, open_to_callers)}"
        if name in given and open_to_callers[name].readonly:
            return f"“{name}” is read-only in “{called.name}”."
    return None


def _call_problems(caller: Workflow, step: Step, called: Workflow) -> list[Problem]:
    props, outputs = step.params.get("props"), step.fixed.get("outputs") or {}
    fault = call_fault(called, props if isinstance(props, dict) else (), outputs.values())
    return [_problem(caller, step, "/params", fault)] if fault else []


def _cache_problems(workflows: dict[str, Workflow]) -> list[Problem]:
    problems = []
    for cached in (workflow for workflow in workflows.values() if workflow.cache):
        reached = [cached]
        for workflow in reached:
            called = (workflows[origin] for origin in set(workflow.source.links.values()) if origin in workflows)
            reached += [other for other in called if other not in reached]
        if step := next((s for other in reached[1:] for s in other.steps() if not s.disabled and has_effect(s)), None):
            message = f"This workflow cannot be cached, because “{step.name}” in a sub-workflow has an effect."
            problems.append(Problem(cached.source.title, cached.source.line_of("cache"), message, place="cache"))
    return problems


def _problem(caller: Workflow, step: Step, within: str, message: str) -> Problem:
    place = step.place + within
    return Problem(caller.source.title, caller.source.line_of(place), message, place=place)
