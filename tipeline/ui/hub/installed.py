"""What is installed from hubs, and what can be done with it."""

from collections.abc import Callable

from tipeline.features.hubs.schemas import InstalledRow, InstallOutcome
from tipeline.ui.access import show_access
from tipeline.ui.hub.install_dialog import kind_word
from tipeline.ui.hub.review_dialog import review_update
from tipeline.ui.session import Session
from tipeline.ui.text import tr
from tipeline.ui.widgets import Button, Cell, Column, EmptyState, Look, Table, confirm, menu_column
from tipeline.ui.widgets.controls import MenuItem


class InstalledTable(Table[InstalledRow]):
    def __init__(self, session: Session, browse: Callable[[], object]) -> None:
        columns: list[Column[InstalledRow]] = [
            Column(tr("Name"), _name),
            Column(tr("Version"), lambda item: Cell(item.version, token="muted"), 100),
            Column(tr("Status"), _status, 210),
            menu_column(),
        ]
        super().__init__(tr("Installed"), columns, row_height=58)
        self._session = session
        self.menu_for = self._menu
        self.opened.connect(self._open)
        text = tr("What you install from a hub is listed here, and kept up to date.")
        self.empty = EmptyState("tray-arrow-down", "", text, Button(tr("Browse"), on_click=browse))
        self.set_empty(self.empty)

    def _show_access(self, item: InstalledRow) -> None:
        show_access(self._session, self, item.identifier)

    def _open(self, item: InstalledRow) -> None:
        (self._show_access if item.asked else self._review if item.update else self.show_menu)(item)

    def _menu(self, item: InstalledRow) -> list[MenuItem]:
        session, key = self._session, item.identifier
        items: list[MenuItem] = []
        if item.update or item.hub_version != item.version:
            items.append((tr("Review version {}…").format(item.hub_version), "compare", lambda: self._review(item)))
        if item.type == "task":
            items.append((tr("Open"), "pencil-outline", lambda: session.open("builder", task=key, step=None)))
            items.append((tr("What it may do…"), "shield-check-outline", lambda: self._show_access(item)))
        if item.earlier_version:
            items.append((tr("Go back to {}…").format(item.earlier_version), "undo", lambda: self._go_back(item)))
        turn = tr("Turn auto-update off") if item.auto_update else tr("Turn auto-update on")
        return [
            *items,
            (turn, "update", lambda: session.call(self, lambda c: c.hubs.set_auto_update(key, not item.auto_update))),
            None,
            (tr("Remove…"), "trash-can-outline", lambda: self._remove(item)),
        ]

    def _review(self, item: InstalledRow) -> None:
        review_update(self._session, self, item.identifier)

    def _go_back(self, item: InstalledRow) -> None:
        def done(outcome: InstallOutcome) -> None:
            self._session.toast(tr("“{}” is back at {}.").format(item.name, outcome.item.version))

        confirm(
            self,
            tr("Go back to version {} of “{}”?").format(item.earlier_version, item.name),
            tr("It will be as it was before the update, and {} is not installed again on its own.").format(
                item.version
            ),
            tr("Go back"),
            lambda: self._session.call(self, lambda services: services.hubs.roll_back(item.identifier), done),
            "primary",
        )

    def _remove(self, item: InstalledRow) -> None:
        is_plugin = item.type == "plugin"
        text = tr("Workflows that use it cannot run until it is back.") if is_plugin else tr("It goes to the Trash.")
        text = tr("It is deleted. Its workflows stay.") if item.type == "app" else text
        confirm(
            self,
            tr("Remove “{}”?").format(item.name),
            text,
            tr("Remove"),
            lambda: self._session.call(self, lambda services: services.hubs.uninstall(item.identifier)),
        )


def _name(item: InstalledRow) -> Cell:
    usual = [kind_word(item.type), item.hub_name, *([] if item.auto_update else [tr("Auto-update is off")])]
    note = item.problem or " ".join(item.held) or " · ".join(usual)
    return Cell(item.name, note, strong=True, tip=note)


def _status(item: InstalledRow) -> Cell:
    if item.asked:
        look = Look(tr("Asks for more access"), "warn", "shield-alert-outline")
    elif item.status == "missing":
        look = Look(tr("No longer in the hub"), "neutral", "help-circle-outline")
    elif item.status == "error":
        look = Look(tr("Cannot be updated"), "bad", "close")
    elif item.update:
        look = Look(tr("Review {}").format(item.update), "accent", "arrow-up")
    elif item.hub_version != item.version:
        look = Look(tr("The hub has {}").format(item.hub_version), "neutral", "pin-outline")
    else:
        look = Look(tr("Up to date"), "good", "check")
    return Cell(badge=look)
