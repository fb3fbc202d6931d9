"""A workflow with its sub-workflows and companion files as one zip file, without secrets."""

import itertools
import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from tipeline.connectors.atomic_files import replacing
from tipeline.features.workflows.installation import place_within
from tipeline.features.workflows.schemas import Exported
from tipeline.sdk import to_json
from tipeline.sdk.names import slug
from tipeline.workflow.bundle import Gathered
from tipeline.workflow.bundled_files import companions
from tipeline.workflow.identifiers import walk_steps
from tipeline.workflow.model import Catalog, Workflow
from tipeline.workflow.problems import InvalidWorkflow, UserError
from tipeline.workflow.secrets import split_secrets
from tipeline.workflow.source import Document
from tipeline.workflow.source_files import read_source
from tipeline.workflow.yaml_text import dump_yaml

MAX_PACKAGE_BYTES = 500_000_000
MAX_PACKAGE_FILES = 5_000
_WORKFLOW_SUFFIXES = (".yaml", ".yml", ".json")


def exported_document(workflow: Workflow, catalog: Catalog) -> tuple[Document, int]:
    """Returns the document without its secrets, and the number of secrets that were left out."""
    document, secrets = split_secrets(workflow.source.document, catalog)
    own = {"identifier": workflow.source.origin} if workflow.source.installed else {}
    return {"name": workflow.name} | own | document, len(secrets)


def export_to(gathered: Gathered, catalog: Catalog, path: Path) -> Exported:
    path = path.expanduser().resolve()
    try:
        with replacing(path) as whole:
            if (suffix := path.suffix.lower()) == ".zip":
                exported = _write_package(gathered, catalog, whole)
            else:
                exported = _write_document(gathered, catalog, whole, as_json=suffix == ".json")
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}.") from error
    exported.path = str(path)
    return exported


def _write_document(gathered: Gathered, catalog: Catalog, target: Path, *, as_json: bool) -> Exported:
    document, left_out = exported_document(gathered.main, catalog)
    target.write_text(to_json(document, 2) if as_json else dump_yaml(document), "utf-8")
    return Exported(str(target), [gathered.main.name], [], left_out)


def _write_package(gathered: Gathered, catalog: Catalog, target: Path) -> Exported:
    if missing := [problem for problem in gathered.problems if problem.code == "unusable_call"]:
        raise InvalidWorkflow(missing)
    files = {
        place_within(workflow, gathered.main) / name: file
        for workflow in gathered.workflows.values()
        for file, name in companions(workflow)
        if name.name != ".env"
    }
    names: dict[str, PurePosixPath] = {}
    for origin, workflow in gathered.workflows.items():
        folder, stem = place_within(workflow, gathered.main), slug(workflow.name)
        options = (folder / f"{stem}{f'_{number}' if number > 1 else ''}.yaml" for number in itertools.count(1))
        names[origin] = next(name for name in options if name not in files and name not in names.values())
    left_out = 0
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as package:
        for origin, workflow in gathered.workflows.items():
            document, secrets = exported_document(workflow, catalog)
            left_out += secrets
            for params in _calls(document):
                if called := workflow.source.links.get(str(params.get("identifier") or params.get("path"))):
                    params.pop("identifier", None)
                    params["path"] = posixpath.relpath(f"/{names[called]}", f"/{names[origin].parent}")
            package.writestr(str(names[origin]), dump_yaml(document))
        for name, file in files.items():
            package.write(file, str(name))
    workflows = [workflow.name for workflow in gathered.workflows.values()]
    return Exported(str(target), workflows, [str(name) for name in files], left_out)


def _calls(document: Document) -> Iterator[Document]:
    for _, step, _ in walk_steps(document):
        if (step.get("group"), step.get("name")) == ("subtask", "exec") and isinstance(step.get("params"), dict):
            yield step["params"]


@contextmanager
def main_file(path: Path, scratch: Path) -> Iterator[Path]:
    """Yields the path of the main workflow file. A zip file is unpacked into a temporary folder first."""
    path = path.expanduser()
    if path.suffix.lower() != ".zip" or not path.is_file():
        yield path
        return
    with TemporaryDirectory(dir=scratch) as folder:
        try:
            with zipfile.ZipFile(path) as package:
                members = package.infolist()
                if len(members) > MAX_PACKAGE_FILES or sum(m.file_size for m in members) > MAX_PACKAGE_BYTES:
                    raise UserError(f"{path} holds more than the limit of 500 MB or 5,000 files for a workflow.")
                files = [Path(package.extract(member, folder)).resolve() for member in members]
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise UserError(f"{path} cannot be unpacked: it is damaged, has a password, or is no zip file.") from error
        yield _main_of(path, [file for file in files if file.is_file() and not file.name.startswith(".")])


def _main_of(package: Path, files: list[Path]) -> Path:
    """The workflow that no other one calls. When they call each other, the first."""
    documents, faults = {}, []
    for file in (file for file in files if file.suffix.lower() in _WORKFLOW_SUFFIXES):
        try:
            documents[file] = read_source(file).document
        # The file may be a companion file. If a step calls it, `gather` reports the fault.
        except InvalidWorkflow as fault:
            faults.append(fault)
    documents = {file: document for file, document in documents.items() if "pipeline" in document}
    if not documents:
        raise faults[0] if faults else UserError(f"{package} holds no workflow file.")
    called = {
        other
        for file, document in documents.items()
        for params in _calls(document)
        if (other := (file.parent / str(params.get("path"))).resolve()) != file
    }
    mains = [file for file in documents if file not in called] or list(documents)[:1]
    if len(mains) > 1:
        names = ", ".join(file.name for file in mains)
        raise UserError(f"{package} holds several workflows ({names}). Unpack it, and install them one by one.")
    return mains[0]
