"""What a run changed, or what a preview says that it would."""

from collections.abc import Iterable, Mapping
from pathlib import PurePath

from PySide6.QtGui import QGuiApplication

from tipeline.features.runs.schemas import ChangeNote, ChangeRow
from tipeline.ui.text import counted, tr
from tipeline.ui.widgets import Cell, Column
from tipeline.ui.widgets.controls import MenuItem
from tipeline.ui.widgets.dialogs import open_folder

_ICONS = {
    "create": "file-plus-outline",
    "replace": "file-edit-outline",
    "move": "file-move-outline",
    "delete": "file-remove-outline",
    "external": "send-outline",
}


def change_columns(preview: bool) -> list[Column[ChangeRow]]:
    would = (tr("Create"), tr("Replace"), tr("Move"), tr("Delete"), tr("Do"))
    did = (tr("Created"), tr("Replaced"), tr("Moved"), tr("Deleted"), tr("Done"))
    words = dict(zip(_ICONS, would if preview else did, strict=True))

    def kind(change: ChangeRow) -> Cell:
        if change.undone:
            return Cell(tr("Undone"), icon="undo")
        appended = tr("Add to") if preview else tr("Added to")
        return Cell(appended if change.note == ChangeNote.APPENDED else words[change.kind], icon=_ICONS[change.kind])

    return [
        Column(tr("Would") if preview else tr("Change"), kind, 120),
        Column(tr("What"), _what, share=3),
        Column(tr("Step"), _step, share=2),
    ]


def change_menu(change: ChangeRow) -> list[MenuItem]:
    """Returns the menu of a change. The menu never opens the file itself, which could be a program."""
    items: list[MenuItem] = [(tr("Copy"), "content-copy", lambda: QGuiApplication.clipboard().setText(change.target))]
    if change.kind != "external":
        items.insert(0, (tr("Open its folder"), "folder-outline", lambda: open_folder(PurePath(change.target).parent)))
    return items


def _step(change: ChangeRow) -> Cell:
    return Cell(" · ".join(filter(None, [change.item, change.step])), token="muted")


def _what(change: ChangeRow) -> Cell:
    if change.kind == "external":
        text = whole = change.target
    else:
        paths = [path for path in (change.source, change.target) if path]
        text, whole = " → ".join(str(PurePath(*PurePath(path).parts[-2:])) for path in paths), " → ".join(paths)
    note = f" · {change.note}" if change.note and change.note != ChangeNote.APPENDED else ""
    return Cell(text + note, tip=whole + note)


def written_files(changes: Iterable[ChangeRow]) -> list[PurePath]:
    """Returns the files that the run wrote and did not later move, delete or undo, each once."""
    files: dict[str, None] = {}
    for change in changes:
        if change.kind in ("move", "delete"):
            files.pop(change.source or change.target, None)
        if change.kind in ("create", "replace", "move") and not change.undone and change.note != ChangeNote.FOLDER:
            files[change.target] = None
    return list(map(PurePath, files))


def summarize(counts: Mapping[str, int], preview: bool) -> str:
    """Sums up the changes: a sentence for a preview, and for a run a few words such as “15 files written”, or ""."""
    amounts = (
        counts.get("create", 0) + counts.get("replace", 0),
        *(counts.get(k, 0) for k in ("move", "delete", "external")),
    )
    if preview:
        phrases = [
            (tr("write {} file"), tr("write {} files")),
            (tr("move {} file"), tr("move {} files")),
            (tr("delete {} file"), tr("delete {} files")),
            (tr("take {} outside action"), tr("take {} outside actions")),
        ]
    else:
        phrases = [
            (tr("{} file written"), tr("{} files written")),
            (tr("{} file moved"), tr("{} files moved")),
            (tr("{} file deleted"), tr("{} files deleted")),
            (tr("{} outside action"), tr("{} outside actions")),
        ]
    parts = [counted(amount, *phrase) for amount, phrase in zip(amounts, phrases, strict=True) if amount]
    if not preview:
        return " · ".join(parts)
    if not parts:
        return tr("A real run would change nothing either.")
    listed = tr("{} and {}").format(", ".join(parts[:-1]), parts[-1]) if parts[1:] else parts[0]
    return tr("A real run would {}.").format(listed)
