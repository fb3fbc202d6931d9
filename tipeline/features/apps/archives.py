"""An app with its workflows as one zip file: app.yaml, and a folder for each workflow."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from tipeline.app_document.document import read_app
from tipeline.app_document.passwords import without_passwords
from tipeline.db.database import Store
from tipeline.db.models.apps import App
from tipeline.features.apps.repository import workflow_behind
from tipeline.features.workflows.service import Workflows
from tipeline.workflow.packages import MAX_PACKAGE_BYTES, Package, unzipped, zipped
from tipeline.workflow.problems import InvalidWorkflow, UserError
from tipeline.workflow.source_files import read_source
from tipeline.workflow.yaml_text import dump_yaml

_APP_FILE = "app.yaml"


def workflow_files(store: Store, workflows: Workflows, task: str) -> dict[str, bytes]:
    """Returns the workflow's exported files, without secrets. The first file is the workflow itself."""
    with TemporaryDirectory(dir=store.home.scratch) as scratch:
        exported = workflows.export_file(task, str(Path(scratch, "workflow.zip")))
        return unzipped(Path(exported.path).read_bytes(), exported.workflows[0])


def pack_app(store: Store, workflows: Workflows, row: App) -> bytes:
    files: dict[str, bytes] = {}
    refs = {}
    for number, (alias, ref) in enumerate(read_app(row.source).workflows.items(), 1):
        own = workflow_files(store, workflows, workflow_behind(row, ref).identifier)
        files |= {f"workflow{number}/{name}": content for name, content in own.items()}
        refs[alias] = {"file": f"workflow{number}/{next(iter(own))}"}
    return zipped(files | {_APP_FILE: dump_yaml(without_passwords(row.source) | {"workflows": refs}).encode()})


@contextmanager
def app_file(path: Path, scratch: Path) -> Iterator[Path]:
    """Yields the path of the app file. A zip file is unpacked into a temporary folder first."""
    if path.suffix.lower() != ".zip" or not path.is_file():
        yield path
        return
    if path.stat().st_size > MAX_PACKAGE_BYTES:
        raise UserError(f"{path} is larger than the limit of {MAX_PACKAGE_BYTES // 1_000_000} MB for an app.")
    files = unzipped(path.read_bytes(), path.name)
    with Package("", files).unpacked(scratch) as folder:
        if not (main := next(filter(_is_app, (folder / name for name in sorted(files, key=len))), None)):
            raise UserError(f"{path} holds no app.")
        yield main


def _is_app(file: Path) -> bool:
    if file.name == _APP_FILE:
        return True
    with suppress(InvalidWorkflow):  # The file may be a workflow's companion file.
        return file.suffix.lower() in (".yaml", ".yml", ".json") and "pages" in read_source(file).document
    return False
