"""The plugins on this computer, and which of them may run."""

from PySide6.QtWidgets import QLineEdit

from tipeline.features.plugins.service import PluginRow
from tipeline.ui.page import BasePage
from tipeline.ui.plugins.enable_dialog import confirm_enabling
from tipeline.ui.session import Session
from tipeline.ui.text import counted, tr
from tipeline.ui.widgets import (
    Button,
    Card,
    Cell,
    Column,
    Dialog,
    EmptyState,
    Look,
    Notice,
    Table,
    confirm,
    field,
    menu_column,
)
from tipeline.ui.widgets.controls import MenuItem
from tipeline.ui.widgets.dialogs import open_folder


class PluginsPage(BasePage):
    topics = {"plugins", "tasks"}

    def __init__(self, session: Session) -> None:
        super().__init__(session, tr("Plugins"))
        self._new = Button(tr("New plugin"), "plus", on_click=self._ask_for_name)
        self.header.add(Button(tr("Rescan"), "refresh", on_click=self._rescan), self._new)
        columns: list[Column[PluginRow]] = [
            Column(tr("Name"), _name, share=3),
            Column(tr("Steps"), _steps, share=2),
            Column(tr("Version"), lambda plugin: Cell(plugin.version, plugin.hub or ""), 110),
            Column(tr("Status"), _status, 170),
            menu_column(),
        ]
        self._table = Table(tr("Plugins"), columns, row_height=58)
        self._table.menu_for = self._menu
        self._table.opened.connect(self._table.show_menu)
        text = tr("A plugin adds steps that are written in Python. Get one from a hub, or write your own.")
        to_hub = Button(tr("Look in the hub"), kind="primary", on_click=lambda: session.open("hub"))
        self._table.set_empty(EmptyState("puzzle-outline", tr("No plugins yet"), text, to_hub))
        self._locked = Notice("warn")
        self.body.addWidget(self._locked)
        self.body.addWidget(Card("", self._table), 1)

    def enter(self) -> None:
        self.session.load(self, lambda services: services.plugins.rescan(), lambda _: self.refresh(), key="rescan")

    def _rescan(self) -> None:
        def done(_: object) -> None:
            self.refresh()
            self.session.toast(tr("The plugins folder has been read again."))

        self.session.call(self, lambda services: services.plugins.rescan(), done)

    def refresh(self) -> None:
        def show(found: tuple[list[PluginRow], bool]) -> None:
            plugins, locked = found
            self._table.set_rows(plugins)
            self._new.setHidden(locked)
            self._locked.say(tr("Your administrator allows only plugins from the office's hubs.") if locked else "")

        self.session.load(
            self, lambda services: (services.plugins.list(), "plugins" in services.policy.get().locked), show
        )

    def _menu(self, plugin: PluginRow) -> list[MenuItem]:
        items: list[MenuItem] = []
        if plugin.status != "missing" and (not plugin.enabled or plugin.problem):
            items.append(
                (tr("Enable…"), "power", lambda: confirm_enabling(self.session, self, plugin.identifier, plugin.name))
            )
        if plugin.enabled:
            items.append((tr("Disable"), "power-off", lambda: self._disable(plugin)))
        if plugin.status != "missing":
            items.append((tr("Open its folder"), "folder-open-outline", lambda: open_folder(plugin.path)))
        if plugin.hub or plugin.status == "missing":
            items.append((tr("Remove…"), "trash-can-outline", lambda: self._remove(plugin)))
        return items

    def _disable(self, plugin: PluginRow) -> None:
        def disable() -> None:
            self.session.call(self, lambda services: services.plugins.disable(plugin.identifier))

        if not plugin.used_by:
            return disable()
        return confirm(self, tr("Disable “{}”?").format(plugin.name), _consequence(plugin), tr("Disable"), disable)

    def _remove(self, plugin: PluginRow) -> None:
        confirm(
            self,
            tr("Remove “{}”?").format(plugin.name),
            _consequence(plugin) if plugin.used_by else tr("No workflow uses it."),
            tr("Remove"),
            lambda: self.session.call(self, lambda services: services.plugins.remove(plugin.identifier)),
        )

    def _ask_for_name(self) -> None:
        dialog = Dialog(self, tr("New plugin"), tr("You get a folder with a working action and a test, to build on."))
        name = QLineEdit(placeholderText="acme")
        dialog.body.addWidget(field(tr("Name"), name, tr("One word of letters and digits.")))

        def made(plugin: PluginRow) -> None:
            self.session.toast(tr("The plugin is made."), (tr("Open its folder"), lambda: open_folder(plugin.path)))

        def make() -> None:
            word = name.text().strip()
            dialog.submit(self.session, lambda services: services.plugins.new(word[:1].lower() + word[1:]), made)

        dialog.add_button(tr("Make it"), make)
        dialog.open()


def _consequence(plugin: PluginRow) -> str:
    return tr("These workflows keep their steps, but cannot run without it: {}.").format(", ".join(plugin.used_by))


def _name(plugin: PluginRow) -> Cell:
    note = plugin.problem or " ".join(plugin.description.split())
    return Cell(plugin.name, note, strong=True, tip=note)


def _steps(plugin: PluginRow) -> Cell:
    used = counted(len(plugin.used_by), tr("Used by {} workflow"), tr("Used by {} workflows")) if plugin.used_by else ""
    titles = ", ".join(plugin.actions)
    unknown = "" if plugin.problem else tr("Known once it is enabled")
    return Cell(titles or unknown, used, token="text" if titles else "muted", tip=titles)


def _status(plugin: PluginRow) -> Cell:
    look = {
        "missing": Look(tr("Folder is gone"), "warn", "help-circle-outline"),
        "error": Look(tr("Cannot be loaded"), "bad", "close"),
    }.get(plugin.status) or (
        Look(tr("Enabled"), "good", "check") if plugin.enabled else Look(tr("Disabled"), icon="power")
    )
    return Cell(badge=look)
