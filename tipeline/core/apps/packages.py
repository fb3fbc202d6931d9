"""An app with its workflows as one zip file: app.yaml, and a folder for each workflow."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from tipeline.apps.document import read_app
from tipeline.core.apps.records import task_behind
from tipeline.hubs.packages import MAX_PACKAGE_BYTES, Package, unzipped, zipped
from tipeline.store.apps import App
from tipeline.workflow.problems import Refusal
from tipeline.workflow.yaml_text import dump_yaml

if TYPE_CHECKING:
    from tipeline.core.core import Core

APP_FILES = ("app.yaml", "app.yml", "app.json")


def pack_app(core: "Core", row: App) -> bytes:
    """Without the workflows' secrets."""
    files, refs = {}, {}
    with TemporaryDirectory(dir=core.home.scratch) as scratch:
        for number, (alias, ref) in enumerate(read_app(row.source).workflows.items(), 1):
            exported = core.tasks.export_file(task_behind(row, ref).identifier, str(Path(scratch, "workflow.zip")))
            with zipfile.ZipFile(exported.path) as package:
                inner = {f"workflow{number}/{name}": package.read(name) for name in package.namelist()}
            refs[alias] = {"file": next(iter(inner))}
            files |= inner
    return zipped(files | {APP_FILES[0]: dump_yaml(row.source | {"workflows": refs}).encode()})


@contextmanager
def app_file(path: Path, scratch: Path) -> Iterator[Path]:
    """The file itself or, of a zip file, the app in it, unpacked for the time being."""
    if path.suffix.lower() != ".zip" or not path.is_file():
        yield path
        return
    if path.stat().st_size > MAX_PACKAGE_BYTES:
        raise Refusal(f"{path} is larger than the limit of {MAX_PACKAGE_BYTES // 1_000_000} MB for an app.")
    files = unzipped(path.read_bytes(), path.name)
    if not (main := min((name for name in files if Path(name).name.lower() in APP_FILES), key=len, default="")):
        raise Refusal(f"{path} holds no {APP_FILES[0]}, so it is not an app.")
    with Package(main, files).unpacked(scratch) as folder:
        yield folder / main
