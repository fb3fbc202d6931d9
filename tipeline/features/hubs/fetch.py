"""Fetches and checks an item with all its files, before anything is installed."""

import posixpath
from collections.abc import Callable, Iterator

from tipeline.features.hubs.catalog import CatalogItem
from tipeline.features.hubs.sources import HubSource, NoSuchFile
from tipeline.features.plugins.manifest import MANIFEST, is_own_file
from tipeline.sdk.names import slug
from tipeline.workflow.identifiers import walk_steps
from tipeline.workflow.packages import MAX_PACKAGE_BYTES, Package, check_size, checksum, inner_path, unzipped
from tipeline.workflow.problems import InvalidWorkflow, UserError
from tipeline.workflow.source import Document
from tipeline.workflow.source_files import decode_text
from tipeline.workflow.templates import has_template
from tipeline.workflow.yaml_text import dump_yaml, parse_yaml


def fetch_package(source: HubSource, item: CatalogItem, find_workflow: Callable[[str], CatalogItem | None]) -> Package:
    """`find_workflow` gives the item of the same hub that a step calls by identifier."""
    fetching = _Fetching(source, find_workflow)
    if item.type == "app":
        return Package(fetching.app(item), fetching.files)
    main = fetching.plugin(item) if item.type == "plugin" else fetching.workflow(item, "")
    return Package(main, fetching.files)


def _document(data: bytes, name: str) -> Document:
    return parse_yaml(decode_text(data, name), name)[0]


def _calls(document: Document) -> Iterator[Document]:
    for _, step, _ in walk_steps(document):
        if (step.get("group"), step.get("name")) == ("subtask", "exec") and isinstance(step.get("params"), dict):
            yield step["params"]


def beside(name: str, path: object) -> str | None:
    """Resolves a path in the workflow file `name` against the package's root. Returns None if the path is outside."""
    if not isinstance(path, str) or path.startswith("~"):
        return None
    return inner_path(posixpath.normpath(posixpath.join(posixpath.dirname(name), path.replace("\\", "/"))))


class _Fetching:
    def __init__(self, source: HubSource, find_workflow: Callable[[str], CatalogItem | None]) -> None:
        self._source = source
        self._find_workflow = find_workflow
        self._mains: dict[str, str] = {}
        self._followed: set[str] = set()
        self._size = 0
        self.files: dict[str, bytes] = {}

    def plugin(self, item: CatalogItem) -> str:
        files = self._item_files(item)
        top = min((name for name in files if posixpath.basename(name) == MANIFEST), key=len, default=MANIFEST)
        inner = {name.removeprefix(top.removesuffix(MANIFEST)): content for name, content in files.items()}
        self.files = {name: content for name, content in inner.items() if is_own_file(name)}
        return MANIFEST

    def app(self, item: CatalogItem) -> str:
        self.files = self._item_files(item)
        if len(self.files) != 1:
            raise UserError(f"“{item.name}” should be one app file, whose workflows are items of the same hub.")
        return next(iter(self.files))

    def workflow(self, item: CatalogItem, prefix: str) -> str:
        """Adds an item's files under `prefix`, and returns the main file's name.

        If the item is a single file, its sub-workflows and companion files are fetched from beside it in the hub.
        """
        files, file = self._item_files(item), str(inner_path(item.file))
        loose = [*files] == [posixpath.basename(file)]
        self._mains[item.identifier] = main = prefix + (next(iter(files)) if loose else _main_of(files, item))
        for name, content in files.items():
            self._add(item, prefix + name, content)

        def bring(name: str) -> None:
            if loose and name not in self.files:
                there = posixpath.join(posixpath.dirname(file), name.removeprefix(prefix))
                for inner in self._source.files_in(there) or [there]:
                    content = self._source.read(inner, MAX_PACKAGE_BYTES)
                    self._add(item, name + inner.removeprefix(there), content)

        self._follow(item, main, prefix, bring)
        return main

    def _follow(self, item: CatalogItem, main: str, prefix: str, bring: Callable[[str], None]) -> None:
        waiting = [main]
        for name in waiting:
            if name in self._followed or name not in self.files:
                continue
            self._followed.add(name)
            document = _document(self.files[name], name)
            listed = document.get("files") or []
            companions = listed if isinstance(listed, list) else [listed]
            by_path = [call["path"] for call in _calls(document) if call.get("path") and not call.get("identifier")]
            for path in companions + [path for path in by_path if not has_template(path)]:
                if (inner := beside(name, path)) is None or not inner.startswith(prefix):
                    raise UserError(f"“{item.name}” needs the file “{path}”, which lies outside its folder.")
                try:
                    bring(inner)
                except NoSuchFile as missing:
                    raise UserError(f"“{item.name}” is not complete. {missing}") from None
                waiting += [inner] if path in by_path else []
            if sum([self._take_along(item, name, call) for call in _calls(document)]):
                self.files[name] = dump_yaml(document).encode()

    def _take_along(self, item: CatalogItem, caller: str, call: Document) -> bool:
        """Turns a call to another item of the hub into a call to a file of this package."""
        called = self._find_workflow(str(call["identifier"])) if call.get("identifier") else None
        if called is None:
            return False
        folder = posixpath.join(posixpath.dirname(caller), "")
        if (
            posixpath.dirname(called.file) != posixpath.dirname(item.file)
            or ".zip" in (called.file + item.file).lower()
        ):
            # The called item's files could have the same names as the caller's.
            folder += f"{slug(called.identifier)}/"
        main = self._mains.get(called.identifier) or self.workflow(called, folder)
        del call["identifier"]
        call["path"] = posixpath.relpath(f"/{main}", f"/{posixpath.dirname(caller)}")
        return True

    def _item_files(self, item: CatalogItem) -> dict[str, bytes]:
        if item.problem:
            raise UserError(item.problem)
        file = str(inner_path(item.file))
        if not item.checksum and (names := self._source.files_in(file)) is not None:
            files: dict[str, bytes] = {}
            for name in names:
                files[name.removeprefix(f"{file}/")] = self._source.read(name, MAX_PACKAGE_BYTES)
                check_size(item.name, len(names), sum(map(len, files.values())))
            return files
        data = self._source.read(file, MAX_PACKAGE_BYTES)
        if item.checksum and checksum(data) != item.checksum.lower():
            raise UserError(
                f"“{item.name}” does not match its checksum in the catalog: {file} was changed or damaged. "
                "Ask the hub's owner to publish it again."
            )
        return unzipped(data, item.name) if file.lower().endswith(".zip") else {posixpath.basename(file): data}

    def _add(self, item: CatalogItem, name: str, content: bytes) -> None:
        self.files[name] = content
        self._size += len(content)
        check_size(item.name, len(self.files), self._size)


def _main_of(files: dict[str, bytes], item: CatalogItem) -> str:
    """Returns the main file: the workflow with the item's name, or else the first that no other workflow calls."""
    documents, faults = {}, []
    for name in (name for name in files if name.lower().endswith((".yaml", ".yml", ".json"))):
        try:
            documents[name] = _document(files[name], name)
        except InvalidWorkflow as fault:  # The file may be a companion file.
            faults.append(fault)
    workflows = [name for name, document in documents.items() if "pipeline" in document]
    if not workflows:
        raise faults[0] if faults else UserError(f"“{item.name}” holds no workflow file.")
    called = {beside(name, call.get("path")) for name in workflows for call in _calls(documents[name])}
    named = [name for name in workflows if documents[name].get("name") == item.name]
    return (named or [name for name in workflows if name not in called] or workflows)[0]
