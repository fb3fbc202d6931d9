"""What can be known about a plugin without running any of it."""

import ast
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from tipeline.actions import BuiltIn
from tipeline.sdk.parameters import camel_case
from tipeline.workflow.problems import InvalidWorkflow, UserError
from tipeline.workflow.reading import Reading
from tipeline.workflow.source_files import read_source
from tipeline.workflow.versions import version_key

MANIFEST, MODULE = "plugin.yaml", "actions.py"
NO_JAVASCRIPT = "is a JavaScript plugin, made for the TypeScript program. Plugins here are written in Python"

_REQUIREMENT = re.compile(r"[A-Za-z0-9][\w.-]*(\[[\w, -]+\])?[\w\s.,*<>=!~+]*(;[^@\n]*)?")


class Manifest(msgspec.Struct):
    identifier: str
    group: str
    name: str
    version: str
    description: str = ""
    author: str = ""
    image: str | None = None
    dependencies: list[str] = []


def read_manifest(folder: Path, title: str = "") -> Manifest:
    title = title or folder.name
    if not (folder / MANIFEST).is_file():
        is_script = any(folder.glob("*.js")) or (folder / "package.json").exists()
        raise UserError(f"“{title}” {NO_JAVASCRIPT}." if is_script else f"The plugin “{title}” has no {MANIFEST}.")
    try:
        reading = Reading(read_source(folder / MANIFEST))
        manifest = reading.keys("", reading.source.document, Manifest, "A plugin")
        faults = [problem.message for problem in reading.problems] + (list(_faults(manifest)) if manifest else [])
    except InvalidWorkflow as invalid:
        manifest, faults = None, [problem.message for problem in invalid.problems]
    if manifest is None or faults:
        raise UserError(f"The {MANIFEST} of “{title}” is not right. {' '.join(faults)}")
    if not (folder / MODULE).is_file():
        raise UserError(f"The plugin “{title}” has no {MODULE}.")
    return manifest


def group_fault(group: str) -> str | None:
    if not re.fullmatch(r"[a-z][A-Za-z0-9]{0,39}", group):
        return f"A group is letters and digits, and starts with a small letter, unlike “{group}”."
    return f"The group “{group}” belongs to the built-in actions." if group in BuiltIn().groups() else None


def _faults(manifest: Manifest) -> Iterator[str]:
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,63}", manifest.identifier, re.ASCII):
        yield "An identifier is up to 64 letters, digits, dots, - and _."
    if fault := group_fault(manifest.group):
        yield fault
    if version_key(manifest.version) is None:
        yield f"The version should be three numbers, such as 1.0.0, not “{manifest.version}”."
    for dependency in manifest.dependencies:
        if not _REQUIREMENT.fullmatch(dependency) or dependency.endswith((".whl", ".gz", ".zip")):
            yield f"A dependency is a library's name with its versions, such as pandas>=2, not “{dependency}”."


def is_own_file(name: str) -> bool:
    """Returns False for a plugin's installed libraries, and for hidden files and caches that tools leave."""
    return not any(part.startswith(".") or part == "__pycache__" for part in name.split("/"))


def own_files(folder: Path) -> dict[str, bytes]:
    tops = (top for top in folder.iterdir() if is_own_file(top.name))
    paths = (path for top in tops for path in (top, *top.rglob("*")) if path.is_file())
    named = {path.relative_to(folder).as_posix(): path for path in paths}
    return {name: path.read_bytes() for name, path in named.items() if is_own_file(name)}


def written_actions(files: Mapping[str, bytes]) -> set[str]:
    """The names of the functions that are marked `@action`, read from the source."""
    names = set()
    for name in (name for name in files if name.endswith(".py")):
        try:
            tree = ast.parse(files[name], name)
        except (SyntaxError, ValueError, RecursionError) as error:
            raise UserError(f"The plugin's {name} is not valid Python: {error}.") from None
        for function in (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)):
            for call in (mark for mark in function.decorator_list if isinstance(mark, ast.Call)):
                if ast.unparse(call.func).rpartition(".")[2] == "action":
                    given = (word.value for word in call.keywords if word.arg == "name")
                    named = (str(value.value) for value in given if isinstance(value, ast.Constant))
                    names.add(next(named, camel_case(function.name)))
    return names
