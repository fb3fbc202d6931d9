"""Installs an enabled plugin's libraries and reads its declarations, each in a separate process."""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from tipeline.connectors.programs import ProgramRunner
from tipeline.features.plugins.declarations import Declared
from tipeline.features.plugins.loader import LIBRARIES
from tipeline.features.plugins.manifest import MODULE, Manifest
from tipeline.sdk import StepError
from tipeline.workflow.problems import UserError

LOADING_SECONDS = 60.0
INSTALLING_SECONDS = 600.0


def prepare(folder: Path, manifest: Manifest) -> list[Declared]:
    programs = ProgramRunner(folder, lambda: None)
    try:
        _install_libraries(programs, folder, manifest)
        return _declarations(programs, folder)
    except StepError as error:
        raise UserError(f"The plugin “{manifest.name}” cannot be loaded. {error.message}") from None


def _install_libraries(programs: ProgramRunner, folder: Path, manifest: Manifest) -> None:
    """Installs only wheels, which have no install script. A plugin with a `wheels` folder needs no network."""
    libraries, wanted = folder / LIBRARIES, "\n".join(manifest.dependencies)
    stamp = libraries / "dependencies.txt"
    if (stamp.read_text("utf-8") if stamp.is_file() else "") == wanted:
        return
    with TemporaryDirectory(dir=folder, prefix=".") as scratch:
        (fresh := Path(scratch, "libraries")).mkdir()
        if wanted:
            offline = ["--no-index", "--find-links", "wheels"] if (folder / "wheels").is_dir() else []
            options = ["--quiet", "--disable-pip-version-check", "--no-input", "--only-binary=:all:", *offline]
            command = [sys.executable, "-P", "-m", "pip", "install", *options, f"--target={fresh}"]
            done = programs.run([*command, *manifest.dependencies], seconds=INSTALLING_SECONDS, name="It")
            if done.code:
                last = done.stderr.strip().rpartition("\n")[2].removeprefix("ERROR: ")
                raise StepError(f"Its libraries could not be installed: {last}")
        (fresh / stamp.name).write_text(wanted, "utf-8")
        shutil.rmtree(libraries, ignore_errors=True)
        fresh.rename(libraries)


def _declarations(programs: ProgramRunner, folder: Path) -> list[Declared]:
    with TemporaryDirectory() as scratch:
        answer = Path(scratch, "answer.json")
        command = [sys.executable, "-P", "-B", "-m", "tipeline.features.plugins.loader", str(folder), str(answer)]
        done = programs.run(command, seconds=LOADING_SECONDS, name="It")
        if not answer.exists():
            raise StepError(f"It crashed while it was imported (code {done.code}).")
        described: list[Declared] | str = msgspec.json.decode(answer.read_bytes(), type=list[Declared] | str)
    if isinstance(described, str):
        raise StepError(described)
    if not described:
        raise StepError(f"Its {MODULE} has no function that is marked @action.")
    return described
