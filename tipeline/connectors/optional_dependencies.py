"""Optional programs and packages that steps use, and the errors for missing ones."""

import importlib
import os
import shutil
from dataclasses import dataclass
from types import ModuleType

from tipeline.sdk import StepError


@dataclass(frozen=True)
class Program:
    name: str
    command: str
    folders: tuple[str, ...]
    """The folders where installers put the program without adding it to the PATH."""
    advice: str

    def path(self) -> str:
        usual = os.pathsep.join(os.path.expandvars(folder) for folder in self.folders)
        found = shutil.which(self.command) or shutil.which(self.command, path=usual)
        if found is None:
            raise StepError(
                f"This step needs {self.name}, which is not installed.",
                cause=f"The program {self.command} was not found on this computer.",
                fix=f"{self.advice} Then resume the run.",
            )
        return found


def optional_package(name: str, *, extra: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        message = f"This step needs the Python package {name.partition('.')[0]}, which is not installed."
        raise StepError(message, fix=f'Run: pip install "tipeline[{extra}]"') from error
