"""The files that belong to a workflow, and travel with it."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from tipeline.workflow.model import Workflow
from tipeline.workflow.problems import InvalidWorkflow, Problem


def companions(workflow: Workflow) -> Iterator[tuple[Path, PurePosixPath]]:
    """Yields each companion file, with its path from the workflow's folder. A listed folder gives all its files."""
    folder = workflow.folder.resolve()
    for index, name in enumerate(workflow.details.files):
        path = folder / name.replace("\\", "/")
        for file in sorted(inner for inner in path.rglob("*") if inner.is_file()) if path.is_dir() else [path]:
            if not file.is_file() or not file.resolve().is_relative_to(folder):
                fault = "is a link to somewhere outside" if file.is_file() else "is not in"
                message, place = f"The companion file “{name}” {fault} {folder}.", f"files/{index}"
                problem = Problem(workflow.source.title, workflow.source.line_of(place), message, place=place)
                raise InvalidWorkflow([problem])
            yield file, PurePosixPath(file.relative_to(folder).as_posix())
