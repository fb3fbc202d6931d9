"""Imports a plugin's code. As a program, it writes the plugin's declarations to a file."""

import dataclasses
import functools
import hashlib
import importlib.util
import os
import site
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from tipeline.features.plugins.declarations import declare
from tipeline.sdk import Action, StepError

LIBRARIES = ".libraries"


def load_actions(folder: Path, plugin: str) -> dict[str, Action]:
    """Imports actions.py as a package, so that `from . import x` finds this plugin's modules and no other's."""
    if (folder / LIBRARIES).is_dir():
        site.addsitedir(str(folder / LIBRARIES))
    name = f"tipeline_plugin_{hashlib.sha256(os.fsencode(folder)).hexdigest()[:12]}"
    spec = importlib.util.spec_from_file_location(name, folder / "actions.py", submodule_search_locations=[str(folder)])
    assert spec
    assert spec.loader
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    actions = {
        found.name: dataclasses.replace(found, function=_staying(found.function, plugin), plugin=plugin)
        for found in vars(module).values()
        if isinstance(found, Action)
    }
    for action in actions.values():
        _ = action.parameters  # Makes a faulty annotation fail now, at loading.
    return actions


def explain(error: BaseException, folder: Path) -> str:
    """Describes an error, with the plugin's last line in the traceback."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if folder in Path(frame.filename).parents]
    where = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{where}"


def _staying(function: Callable[..., Any], plugin: str) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*arguments: Any, **named: Any) -> Any:
        try:
            return function(*arguments, **named)
        except SystemExit as ending:
            message = f"The plugin “{plugin}” tried to end the program ({ending.code})."
            raise StepError(message, fix="Tell its author.", maybe_sent=True) from None

    return call


def _describe(folder: Path, answer: Path) -> None:
    try:
        described = msgspec.json.encode([declare(action) for action in load_actions(folder, "").values()])
    except BaseException as error:  # noqa: BLE001  Whatever it raises is the plugin's fault.
        described = msgspec.json.encode(explain(error, folder))
    answer.write_bytes(described)
    os._exit(0)  # Exit at once, even if the plugin has started a thread.


if __name__ == "__main__":
    _describe(Path(sys.argv[1]), Path(sys.argv[2]))
