"""Writing an answer into the step that asked, so that later runs do not ask."""

import codecs
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from tipeline.db.database import Store
from tipeline.db.sources import find_workflow, workflow_source
from tipeline.engine.files.filesystem import Disk
from tipeline.features.runs.history.snapshot import RunSnapshot
from tipeline.features.runs.schemas import RunChoice, RunQuestion
from tipeline.features.workflows.versions import read_draft, save_draft, save_version
from tipeline.sdk import Row
from tipeline.workflow.compile import compile_workflow
from tipeline.workflow.identifiers import walk_steps
from tipeline.workflow.model import Catalog, Step, Workflow
from tipeline.workflow.problems import InvalidWorkflow, UserError
from tipeline.workflow.source import Document, Source
from tipeline.workflow.source_files import decode_text, read_source
from tipeline.workflow.step_edits import merged, step_content, with_params

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be", b"": "utf-8"}
_BY_HAND = "Answer without remembering, and change the step yourself."


def remember(store: Store, catalog: Catalog, snapshot: RunSnapshot, question: RunQuestion, choice: RunChoice) -> None:
    """Writes the choice's parameters into the step, or raises a UserError and changes nothing."""
    if not choice.params:
        raise UserError(f"The answer “{choice.label}” cannot be written into the step. Answer without remembering.")
    installed = not Path(question.origin).is_absolute()
    with store.writing():
        source = (
            workflow_source(store, find_workflow(question.origin)) if installed else read_source(Path(question.origin))
        )
        step = _step_of(compile_workflow(source, catalog), question)
        if step and merged(step.params, choice.params) == step.params:
            return
        as_asked = (question.step_digest, snapshot.remembered.get(question.step_digest))
        if step is None or _digest(store, step) not in as_asked:
            raise UserError(f"The step “{question.step}” has been changed or removed since it asked. {_BY_HAND}")
        document = with_params(source.document, step.place, choice.params)
        workflow = compile_workflow(msgspec.structs.replace(source, document=document), catalog)
        if faults := [problem for problem in workflow.problems if problem.severity == "error"]:
            raise InvalidWorkflow(faults)
        if installed:
            save_version(store, catalog, find_workflow(source.origin), workflow, f"Answered “{choice.label}”")
            _follow_in_draft(store, catalog, source, step, choice.params)
        else:
            _edit_file(store, Path(source.origin), step.place, choice.params, document)
        snapshot.remembered[question.step_digest] = _digest(store, _step_of(workflow, question) or step)


def _step_of(workflow: Workflow, question: RunQuestion) -> Step | None:
    return next((step for step in workflow.steps() if step.identifier == question.step_id), None)


def _digest(store: Store, step: Step) -> str:
    return store.vault.digest(step_content(step)).hex()


def _follow_in_draft(store: Store, catalog: Catalog, saved: Source, step: Step, changes: Row) -> None:
    """Writes the answer into the draft too, or saving the draft would lose it. Parameters edited in the draft stay."""
    task = find_workflow(saved.origin)
    draft = read_draft(store, task)
    for place, drafted, _ in walk_steps(draft or {}):
        action, params = f"{drafted.get('group')}.{drafted.get('name')}", drafted.get("params") or {}
        if draft and (drafted.get("identifier"), action) == (step.identifier, step.action_name):
            untouched = {name: value for name, value in changes.items() if params.get(name) == step.params.get(name)}
            save_draft(store, catalog, task, with_params(draft, place, untouched))


def _edit_file(store: Store, path: Path, place: str, changes: Row, wanted: Document) -> None:
    from tipeline.workflow.yaml_edits import merge_into
    from tipeline.workflow.yaml_text import parse_yaml

    data = path.read_bytes()
    try:
        text = merge_into(decode_text(data, str(path)), place, {"params": changes})
        is_right = parse_yaml(text, str(path))[0] == wanted
    except (LookupError, InvalidWorkflow):
        is_right = False
    if not is_right:
        raise UserError(f"In {path.name} the step shares its text with others, as through an alias. {_BY_HAND}")
    if not os.access(path, os.W_OK):
        raise UserError(f"{path} is read-only. {_BY_HAND}")
    mark = next(mark for mark in _MARKS if data.startswith(mark))
    try:
        with TemporaryDirectory(dir=store.home.scratch) as folder:
            (edited := Path(folder, path.name)).write_bytes(mark + text.encode(_MARKS[mark]))
            Disk().put(path, edited)
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}. {_BY_HAND}") from error
