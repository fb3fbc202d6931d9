"""The built-in actions. Each public module or folder here is a group, imported when first used."""

import importlib
import pkgutil
from functools import cache

from tipeline.sdk import Action


class BuiltIn:
    """The catalog of built-in actions."""

    def groups(self) -> list[str]:
        return _groups()

    def actions(self, group: str) -> dict[str, Action]:
        return _actions(group) if group in _groups() else {}


@cache
def _groups() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")]


@cache
def _actions(group: str) -> dict[str, Action]:
    module = importlib.import_module(f"{__name__}.{group}")
    return {found.name: found for found in vars(module).values() if isinstance(found, Action)}
