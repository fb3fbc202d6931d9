"""The editor of a file or a folder."""

import os
import re
from pathlib import Path
from typing import Any

from tipeline.features.workflows.actions import ParameterInfo
from tipeline.ui.fields.completion import GetScope
from tipeline.ui.fields.expressions import Chip, lone_chip, write_path
from tipeline.ui.fields.scope import Name
from tipeline.ui.fields.text import TextEditor
from tipeline.ui.text import tr
from tipeline.ui.widgets import choose_path, menu


class PathEditor(TextEditor):
    def __init__(self, parameter: ParameterInfo, scope: GetScope) -> None:
        super().__init__(parameter, scope)
        self._title = parameter.label
        self.edit.add_button(tr("Browse"), "folder-outline", self._browse)
        if self._kind != "inputFile":
            self.edit.chip_for = self._as_file_name

    def value(self) -> Any:
        """Returns the path without the quotation marks that Windows' “Copy as path” adds."""
        value = super().value()
        return value[1:-1] if value and len(value) > 2 and value[0] == value[-1] == '"' else value

    def refresh(self) -> None:
        """Shows the working folder under a relative path, which alone does not say where the file will be."""
        super().refresh()
        path, folder = self.value(), self._scope().folder
        if path and folder and "{" not in path and not Path(path).anchor and not path.startswith("~"):
            self._sample.say(tr("In {}").format(folder))

    def _as_file_name(self, name: Name) -> Chip:
        """Returns a chip with the `filename` filter, so that “A/S” makes no folder. Columns of paths get no filter."""
        is_path = re.search("path|folder|file|dir", str(name.path[-1]), re.IGNORECASE)
        is_cell = len(name.path) > 1 and not str(name.path[0]).startswith("_")
        return Chip(write_path(name.path) + (" | filename" if is_cell and not is_path else ""))

    def _browse(self) -> None:
        if self._kind == "path":
            choices = (tr("A file…"), "file-outline", "any"), (tr("A folder…"), "folder-outline", "folder")
            items = ((text, icon, lambda mode=mode: self._choose(mode)) for text, icon, mode in choices)
            menu(self, *items).popup(self.edit.mapToGlobal(self.edit.rect().bottomLeft()))
        else:
            self._choose({"inputFile": "open", "outputFile": "any", "folder": "folder"}[self._kind])

    def _choose(self, mode: Any) -> None:
        folder, parts = self._scope().folder, self.edit.parts()
        typed = "" if lone_chip(parts) or not parts or isinstance(parts[0], Chip) else parts[0]
        choose_path(self, self._title, self._take, mode, start=os.path.join(folder, typed))  # noqa: PTH118

    def _take(self, path: str) -> None:
        self.edit.selectAll()
        self.edit.put([shortest_path(path, self._scope().folder)])


def shortest_path(path: str, folder: str) -> str:
    """Returns a relative path if the file is in the working folder, so that the two can move together."""
    return Path(path).relative_to(folder).as_posix() if folder and Path(path).is_relative_to(folder) else path
