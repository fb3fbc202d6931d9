"""Steps and sub-workflows whose results are cached, and what makes two calls the same."""

from collections.abc import Iterable
from pathlib import Path

from tipeline.engine.basics.frames import Execution
from tipeline.engine.effects.context import StepContext, Work
from tipeline.engine.files.filesystem import Volume
from tipeline.engine.state.shared import SharedState
from tipeline.sdk import Handle, Row, Value
from tipeline.workflow.serialization import pack


def through_cache(shared: SharedState, execution: Execution, given: Row, arguments: Row, work: Work) -> Work:
    step, workflow, memory = execution.site.step, execution.site.workflow, shared.host.memory
    caching = step.cache
    assert caching
    same = caching.key.evaluate(execution.block.scope) if caching.key else sorted((step.params | given).items())

    def from_cache(context: StepContext) -> Value:
        marks = file_marks(shared.volume, _paths_among(arguments))
        key = shared.host.journal.digest(pack([workflow.source.origin, step.action_name, same, marks]))
        if found := memory.cached(key):
            execution.note, execution.warnings = "cached", found["warnings"]
            context.hide(found["hidden"])
            context.amounts = found.get("amounts", {})
            context.files.inputs |= found.get("inputs", {})
            return found["result"]
        result = work(context)
        if not isinstance(result, Handle) and not context.has_asked:  # The next run may answer otherwise.
            hidden = [*context.hidden, *shared.host.secrets.secrets_in(result)]
            data = {"result": result, "hidden": hidden, "warnings": execution.warnings}
            data |= {"amounts": context.amounts, "inputs": context.files.inputs}
            memory.cache(key, "action", workflow.name, step.name, caching.seconds, data)
        return result

    return from_cache


def _paths_among(arguments: Row) -> list[Path]:
    values = [item for value in arguments.values() for item in (value[:1000] if isinstance(value, list) else [value])]
    return [value for value in values if isinstance(value, Path)]


def file_marks(volume: Volume, paths: Iterable[Path]) -> list[Value]:
    """A file counts by its size and the time of its last change."""
    marks: list[Value] = []
    for path in (path.expanduser().resolve() for path in paths):
        stat = volume.real(path).stat() if volume.kind(path) else None
        marks.append([str(path), stat and stat.st_size, stat and stat.st_mtime_ns])
    return marks
