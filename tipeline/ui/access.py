"""The permissions of an item from a hub: a list to read, and a dialog in which to allow more."""

from PySide6.QtWidgets import QCheckBox, QWidget

from tipeline.features.hubs.schemas import FULL_RIGHTS, AccessRow, Permissions
from tipeline.services import Services
from tipeline.ui.session import Session
from tipeline.ui.text import tr
from tipeline.ui.widgets import Dialog, IconTile, Label, Notice, column, holding, row, scrolling
from tipeline.workflow.access import Permit
from tipeline.workflow.problems import UserError

_ICONS = {
    "read": "folder-eye-outline",
    "change": "folder-edit-outline",
    "host": "web",
    "secret": "key-outline",
    "variable": "variable",
    "program": "console",
    "code": "code-tags",
    "plugin": "puzzle-outline",
    "library": "package-variant",
}
_MOST_UNSCROLLED = 7


def access_list(title: str, rows: list[AccessRow]) -> QWidget:
    lines = column(spacing=6)
    for each in rows:
        tile = IconTile(_ICONS[each.kind], "warn" if each.unlimited else "neutral", 26)
        lines.addLayout(line := row(tile, Label(_sentence(each), wrap=True), spacing=10))
        line.setStretch(1, 1)
    listed = scrolling(lines) if len(rows) > _MOST_UNSCROLLED else holding(lines)
    listed.setMinimumHeight(220 if len(rows) > _MOST_UNSCROLLED else 0)
    return holding(column(Label(title, "caption"), listed, _warning(rows), spacing=8))


def show_access(session: Session, parent: QWidget, task: str, caller: str | None = None) -> None:
    """Opens a workflow's permissions. A workflow with none of its own is bound by those of its `caller`."""

    def read(services: Services) -> Permissions:
        try:
            return services.hubs.permissions(task)
        except UserError:
            if not caller:
                raise
            return services.hubs.permissions(caller)

    session.call(parent, read, lambda found: _AccessDialog(session, parent, found).open())


class _AccessDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget, found: Permissions) -> None:
        super().__init__(parent, tr("What “{}” may do").format(found.name), width=560)
        self._session, self._workflow = session, found.workflow
        self._boxes: dict[QCheckBox, AccessRow] = {}
        self._add_boxes(tr("It was refused this. Leave ticked what you allow"), found.asked)
        self._add_boxes(tr("You have also allowed it to"), found.allowed)
        self.body.addWidget(access_list(tr("Accepted with the install"), found.accepted))
        if self._boxes:
            self.add_button(tr("Allow") if found.asked else tr("Save"), self._save)
        else:
            self.cancel.set_text(tr("Close"))

    def _add_boxes(self, title: str, rows: list[AccessRow]) -> None:
        boxes = column(Label(title, "caption"), spacing=8)
        for each in rows:
            box = QCheckBox()
            box.setChecked(True)
            box.setAccessibleName(_sentence(each))
            boxes.addLayout(line := row(box, Label(_sentence(each), wrap=True), spacing=4))
            line.setStretch(1, 1)
            self._boxes[box] = each
        if rows:
            self.body.addWidget(holding(column(boxes, _warning(rows), spacing=8)))

    def _save(self) -> None:
        workflow = self._workflow
        allowed = [Permit(each.kind, each.target) for box, each in self._boxes.items() if box.isChecked()]
        said = tr("Saved. Resume or retry a run that was refused.")
        self.submit(
            self._session,
            lambda services: services.hubs.set_allowed(workflow, allowed),
            lambda _: self._session.toast(said),
        )


def _sentence(access: AccessRow) -> str:
    return access.words[:1].upper() + access.words[1:]


def _warning(rows: list[AccessRow]) -> Notice:
    notice = Notice("warn")
    if any(each.unlimited for each in rows):
        notice.setText(tr(FULL_RIGHTS))
        notice.setHidden(False)
    return notice
