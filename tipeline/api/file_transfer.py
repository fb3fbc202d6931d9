"""Files that the caller names, on their way to or from a server."""

import io
import os
import zipfile
from contextlib import suppress
from pathlib import Path

from tipeline.api.wire import MOST_CALL_BYTES, AttachedFile
from tipeline.app_document.document import read_app
from tipeline.connectors.atomic_files import write_atomically
from tipeline.features.workflows.installation import gather_file
from tipeline.services import Services
from tipeline.workflow.bundled_files import companions
from tipeline.workflow.problems import InvalidWorkflow, UserError
from tipeline.workflow.source_files import read_source


def wrap(here: Services, path: Path, *, is_app: bool) -> AttachedFile:
    """Prepares a file for upload. If it names workflow files or companion files, all are sent as one zip file."""
    path = path.expanduser().resolve()
    files = [path] if path.suffix.lower() == ".zip" else (_app_files if is_app else _belongings)(here, path)
    try:
        if sum(file.stat().st_size for file in files) > MOST_CALL_BYTES:
            raise UserError(f"{path} and its files are too large to send. Install it on the server itself.")
        if len(files) == 1:
            return AttachedFile(path.name, path.read_bytes())
        root, content = os.path.commonpath(files), io.BytesIO()
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as package:
            for file in files:
                name = file.relative_to(root)
                package.write(file, name.with_stem("app") if is_app and file == path else name)
    except OSError as error:
        raise UserError(f"{error.filename} cannot be read: {error.strerror}.") from error
    return AttachedFile(f"{path.stem}.zip", content.getvalue())


def unwrap(attachment: AttachedFile, path: Path) -> None:
    path = path.expanduser()
    try:
        write_atomically(path, attachment.content)
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}.") from error


def _app_files(here: Services, path: Path) -> list[Path]:
    named = read_app(read_source(path).document, path.name).workflows.values()
    workflows = [
        (path.parent / ref.file.replace("\\", "/")).resolve() for ref in named if ref.file and ref.file == ref.key
    ]
    return list(dict.fromkeys([path, *(file for workflow in workflows for file in _belongings(here, workflow))]))


def _belongings(here: Services, path: Path) -> list[Path]:
    files = [path]
    with suppress(InvalidWorkflow):  # The server finds the same fault, and reports it as the operation would.
        for origin, workflow in gather_file(here.store, here.catalog, path).workflows.items():
            if not workflow.source.installed:
                files.append(Path(origin).resolve())
                files += [file for file, name in companions(workflow) if name.name != ".env"]
    return list(dict.fromkeys(files))
