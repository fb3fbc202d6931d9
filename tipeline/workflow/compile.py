"""Compiles a source into a workflow that is ready to run, and collects all its problems."""

import re
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any

from tipeline.sdk import choices_hint
from tipeline.workflow.checks import check, name_problem
from tipeline.workflow.csv_lines import quote_csv_lines
from tipeline.workflow.encoded import encoded_variables
from tipeline.workflow.first_values import settle_first_value
from tipeline.workflow.identifiers import with_identifiers
from tipeline.workflow.item_variables import mark_item_variables
from tipeline.workflow.model import Caching, Catalog, Workflow
from tipeline.workflow.passwords import password_names, typed_passwords
from tipeline.workflow.prose import mark_prose
from tipeline.workflow.reading import Reading
from tipeline.workflow.schema import SECTIONS, PipelineKeys, TopLevel, WorkflowCacheKeys
from tipeline.workflow.source import Source
from tipeline.workflow.steps import StepCompiler
from tipeline.workflow.variables import Variable


def compile_workflow(source: Source, catalog: Catalog) -> Workflow:
    """Compiles a source, and never raises. A workflow with errors in `problems` is incomplete, and must not be run."""
    reading = Reading(source)
    document = with_identifiers(source.document)
    details = reading.keys("", document, TopLevel, "A workflow") or TopLevel("Workflow", {})
    _check_details(details, reading)
    pipeline = PipelineKeys()
    if isinstance(document.get("pipeline"), dict):
        pipeline = reading.keys("pipeline", document["pipeline"], PipelineKeys, "“pipeline”") or pipeline
    declared = _variables(pipeline.variables, reading)
    variables = {variable.name: variable for variable in declared.values()}
    compiler = StepCompiler(reading, catalog)
    lists = (pipeline.actions, pipeline.on_error, pipeline.finally_)
    sections = {
        section: compiler.section(f"pipeline/{key}", steps)
        for (key, section), steps in zip(SECTIONS.items(), lists, strict=True)
    }
    timeout = reading.seconds("timeout", details.timeout) or None
    cache = _caching(details, variables, reading)
    workflow = Workflow(source, details, variables, sections, timeout, cache, reading.problems)
    _mark_passwords(workflow)
    for place, variable in declared.items():
        settle_first_value(workflow, variable, f"{place}/value", reading)
    workflow.encoded.update(encoded_variables(workflow))
    mark_prose(workflow)
    quote_csv_lines(workflow)
    mark_item_variables(workflow, reading)
    check(workflow, reading)
    workflow.problems.sort(key=lambda problem: problem.line or 0)
    return workflow


def _mark_passwords(workflow: Workflow) -> None:
    """Marks the values that will be typed into a password field as secret, so that they are hidden from the start."""
    passwords = typed_passwords(workflow.source.document)
    for step in workflow.steps():
        step.password = passwords.get(step.place)
    variables, keys = password_names(workflow.source.document)
    for name in variables & workflow.variables.keys():
        workflow.variables[name].secret = True
    workflow.details.redact = list(dict.fromkeys([*workflow.details.redact, *sorted(variables | keys)]))


def _check_details(details: TopLevel, reading: Reading) -> None:
    if not details.name.strip():
        reading.report("name", "A workflow needs a name.")
    if not re.fullmatch(r"\d+\.\d+\.\d+([-+][\w.+-]+)?", details.version):
        reading.report("version", f"The version should be three numbers, such as 1.0.0, not “{details.version}”.")
    for index, name in enumerate(details.files):
        if any(path.anchor or ".." in path.parts for path in (PurePosixPath(name), PureWindowsPath(name))):
            reading.report(f"files/{index}", f"A companion file lies in the workflow's folder or below it: “{name}”.")


def _variables(declarations: list[Any], reading: Reading) -> dict[str, Variable]:
    """Returns the declared variables by their places in the document."""
    variables: dict[str, Variable] = {}
    names: set[str] = set()
    for index, declaration in enumerate(declarations):
        place = f"pipeline/variables/{index}"
        variable = reading.keys(place, declaration, Variable, "A variable")
        if variable is None:
            continue
        if problem := name_problem(variable.name):
            reading.report(f"{place}/name", problem)
        elif variable.name in names:
            reading.report(f"{place}/name", f"The variable “{variable.name}” is declared twice.")
        names.add(variable.name)
        variables[place] = variable
    return variables


def _caching(details: TopLevel, variables: dict[str, Variable], reading: Reading) -> Caching | None:
    if details.cache is None or not (keys := reading.keys("cache", details.cache, WorkflowCacheKeys, "“cache”")):
        return None
    for name in keys.inputs or ():
        if name not in variables:
            reading.report("cache/inputs", f"There is no variable “{name}”. {choices_hint(name, variables)}")
    return Caching(reading.seconds("cache/ttl", keys.ttl) or 0, inputs=keys.inputs)
