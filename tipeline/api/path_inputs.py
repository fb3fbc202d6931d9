"""Keeps the paths that the role `run` gives away from other workflows' files, and from the rest of the server."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import takewhile
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from tipeline.db.models.workflows import WorkflowRecord
from tipeline.db.sources import load_source, working_folder
from tipeline.sdk import Effect, Row, is_empty
from tipeline.services import Services
from tipeline.workflow.access import path_parameters
from tipeline.workflow.bundle import gather
from tipeline.workflow.model import Step, Workflow
from tipeline.workflow.problems import UserError
from tipeline.workflow.source import Source

_TEMPLATE = re.compile(r"\{[{=].*?[}=]\}", re.S)
_NAME = re.compile(r"[^\W\d]\w*")
_ENDING = re.compile(r"\.\w{1,5}")
_WILDCARD = re.compile(r"[*?\[]")


class _Use(NamedTuple):
    workflow: Workflow
    is_whole: bool
    """The input chooses the file by itself, and is not just a part of a name that the author has written."""


def check_paths(services: Services, source: Source, values: Row) -> None:
    with services.store.reading():
        gathered = gather(source, partial(load_source, services.store), services.catalog)
        folders = WorkflowRecord.select(WorkflowRecord.identifier, WorkflowRecord.folder).where(
            WorkflowRecord.identifier.not_in([*gathered.workflows])
        )
        others = {services.home.files.resolve(), *(working_folder(services.store, task).resolve() for task in folders)}
    main = gathered.main
    for name, value in values.items():
        variable = main.variables.get(name)
        if variable is None or is_empty(value) or value == variable.value:
            continue
        uses = {*_uses(name, [*gathered.workflows.values()])}
        uses |= {_Use(main, True)} if variable.format in ("file", "folder") else set()
        for text in _texts(value):
            if fault := next(filter(None, (_fault(services, text, use, others) for use in uses)), None):
                raise UserError(f"For “{name}”, “{text[:200]}” is not a path within the workflow’s folder. {fault}")


def _fault(services: Services, text: str, use: _Use, others: set[Path]) -> str | None:
    needs_admin = "Other paths need the role admin."
    written = PureWindowsPath(text.strip())  # Windows' rules know both separators.
    if written.anchor:
        return f"Give the path from that folder on, such as {written.name or 'list.csv'}. {needs_admin}"
    if text.strip().startswith("~") or ".." in map(str.strip, written.parts) or "\0" in text:
        return needs_admin
    if not use.is_whole and len(written.parts) < 2:
        return None
    own = use.workflow.folder.resolve()
    fixed = [*takewhile(lambda part: not _WILDCARD.search(part), written.parts)]
    path = own.joinpath(*fixed).resolve()
    if use.is_whole and own in others and not _is_companion(path, use.workflow):
        return (
            f"“{use.workflow.name}” works in a folder that other workflows use too, so choosing a file there needs "
            "the role admin. An admin can give it a working folder of its own."
        )
    nested = (folder for folder in (*others, services.home.root) if folder != own and folder.is_relative_to(own))
    crosses = any(path.is_relative_to(folder) or folder.is_relative_to(path) for folder in nested)
    return needs_admin if crosses or not path.is_relative_to(own) else None


def _is_companion(path: Path, workflow: Workflow) -> bool:
    return any(path.is_relative_to((workflow.folder / name).resolve()) for name in workflow.details.files)


def _uses(name: str, workflows: list[Workflow]) -> Iterator[_Use]:
    """Yields each use of the input in a path. To be safe, a variable name matches in every sub-workflow."""
    handed_on = [each for workflow in workflows for each in _assignments(workflow)]
    whole, part = {name}, {name}
    for _ in handed_on:
        before = len(whole) + len(part)
        part |= {target for target, value in handed_on if _mentions(value, part)}
        whole |= {target for target, value in handed_on if _is_all_of(value, whole, or_ending=True)}
        if len(whole) + len(part) == before:
            break
    for workflow in workflows:
        for step in workflow.steps():
            for parameter, kind in path_parameters(step):
                if _mentions(value := step.params.get(parameter.name), part):
                    yield _Use(workflow, _is_all_of(value, whole, or_ending=kind == "read"))


def _assignments(workflow: Workflow) -> Iterator[tuple[str, Any]]:
    """Yields each variable that gets a value, with the value or template that is assigned."""
    yield from ((variable.name, variable.value) for variable in workflow.variables.values())
    for step in workflow.steps():
        yield from _assigned_by(step)


def _assigned_by(step: Step) -> Iterator[tuple[str, Any]]:
    params = step.params
    if step.action_name == "variable.set":
        yield str(params.get("name")), params.get("value")
    elif step.action_name == "flow.forEachLoop":
        yield str(params.get("currentItem")), params.get("iterable")
    elif step.action_name == "subtask.exec" and isinstance(params.get("props"), dict):
        yield from params["props"].items()
    elif step.destination and step.action.effect is Effect.PURE:
        # A text result, as after trimming, counts as choosing the same file.
        is_text = step.action_name.startswith("string.")
        yield step.destination, [*params.values()] if is_text else f"part of {[*params.values()]}"


def _mentions(value: Any, names: set[str]) -> bool:
    return any(names.intersection(_NAME.findall(code)) for text in _texts(value) for code in _TEMPLATE.findall(text))


def _is_all_of(value: Any, names: set[str], *, or_ending: bool) -> bool:
    """Whether one of `names` forms the whole path, as in "{{ source }}" or, with `or_ending`, "{{ name }}.csv"."""
    for text in map(str.strip, _texts(value)):
        if (first := _TEMPLATE.match(text.removeprefix("./"))) and _mentions(first[0], names):
            rest = _TEMPLATE.sub("", text.removeprefix("./"))
            if not rest.strip("./\\") or (or_ending and _ENDING.fullmatch(rest)):
                return True
    return False


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part)
    elif isinstance(value, str):
        yield value
