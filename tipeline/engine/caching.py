"""Steps and sub-workflows whose results are cached, and what makes two calls the same."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from tipeline.engine.context import StepContext, Work
from tipeline.engine.files.filesystem import Volume
from tipeline.engine.frames import Execution
from tipeline.engine.scope import Scope
from tipeline.engine.sections import run_sections
from tipeline.sdk import Handle, Row, Value
from tipeline.workflow.serialization import pack

if TYPE_CHECKING:
    from tipeline.engine.run import Run


def through_cache(run: "Run", execution: Execution, given: Row, arguments: Row, work: Work) -> Work:
    step, workflow, memory = execution.site.step, execution.site.workflow, run.host.memory
    caching = step.cache
    assert caching
    same = caching.key.evaluate(execution.block.scope) if caching.key else sorted((step.params | given).items())

    def from_cache(context: StepContext) -> Value:
        marks = _file_marks(run.volume, _paths_among(arguments))
        key = run.host.journal.digest(pack([workflow.source.origin, step.action_name, same, marks]))
        if found := memory.cached(key):
            execution.note, execution.warnings = "cached", found["warnings"]
            context.hide(found["hidden"])
            context.amounts = found.get("amounts", {})
            context.files.inputs |= found.get("inputs", {})
            return found["result"]
        result = work(context)
        if not isinstance(result, Handle) and not context.has_asked:  # The next run may answer otherwise.
            data = {"result": result, "hidden": context.hidden, "warnings": execution.warnings}
            data |= {"amounts": context.amounts, "inputs": context.files.inputs}
            memory.cache(key, "action", workflow.name, step.name, caching.seconds, data)
        return result

    return from_cache


def run_cached(run: "Run", execution: Execution, scope: Scope) -> None:
    workflow, memory = scope.workflow, run.host.memory
    assert workflow.cache
    open_to_callers = [v for v in workflow.variables.values() if v.visibility != "private" or v.output]
    names = workflow.cache.inputs or [variable.name for variable in open_to_callers if not variable.output]
    paths = [workflow.folder / scope[name] for name in names if workflow.variables[name].format in ("file", "folder")]
    same_call = [workflow.source.document, [scope[name] for name in names], _file_marks(run.volume, paths)]
    key = run.host.journal.digest(pack(same_call))
    if found := run.replay.recall(execution, f"cache{execution.retries}", lambda: memory.cached(key) or {}):
        execution.note = "cached"
        run.host.secrets.remember(found["hidden"])
        for name, value in found["result"].items():
            scope.start(name, value)
        return
    unmended = run.tally.unmended
    run_sections(run, scope, execution)
    values = {variable.name: scope.get(variable.name) for variable in open_to_callers}
    whole = run.tally.unmended == unmended and not any(isinstance(value, Handle) for value in values.values())
    # An answer may have gone into it, in a step that was replayed from the journal and so has not asked again.
    if whole and not (run.timeline.replaying or execution.block.trusted or run.setting.chosen):
        hidden = [value for value in values.values() if isinstance(value, str) and run.host.secrets.knows(value)]
        data = {"result": values, "hidden": hidden}
        memory.cache(key, "workflow", workflow.name, workflow.name, workflow.cache.seconds, data)


def _paths_among(arguments: Row) -> list[Path]:
    values = [item for value in arguments.values() for item in (value[:1000] if isinstance(value, list) else [value])]
    return [value for value in values if isinstance(value, Path)]


def _file_marks(volume: Volume, paths: Iterable[Path]) -> list[Value]:
    """A file counts by its size and the time of its last change."""
    marks: list[Value] = []
    for path in (path.expanduser().resolve() for path in paths):
        stat = volume.real(path).stat() if volume.kind(path) else None
        marks.append([str(path), stat and stat.st_size, stat and stat.st_mtime_ns])
    return marks
