"""What the hubs offer, what is installed from them, and the hubs themselves."""

from tipeline.features.hubs.schemas import CatalogRow, HubRow, InstalledRow, UpdateCheck
from tipeline.services import Services
from tipeline.ui.hub.hub_sources import HubDialog, HubsTable
from tipeline.ui.hub.install_dialog import OfferDialog, kind_word
from tipeline.ui.hub.installed import InstalledTable
from tipeline.ui.hub.review_dialog import review_update
from tipeline.ui.page import BasePage
from tipeline.ui.session import Session
from tipeline.ui.text import counted, tr
from tipeline.ui.widgets import Button, Card, Cell, Column, DropDown, EmptyState, Look, Notice, SearchBox, Table, Tabs
from tipeline.workflow.problems import UserError
from tipeline.workflow.summaries import summary_of


class HubPage(BasePage):
    topics = {"hubs", "tasks", "plugins"}

    def __init__(self, session: Session) -> None:
        super().__init__(session, tr("Hub"))
        self._search = SearchBox(tr("Search the hub"))
        self._search.setFixedWidth(260)
        self._search.searched.connect(self._query)
        self._check = Button(tr("Check now"), "refresh", on_click=self._check_now)
        self._add = Button(tr("Add a hub"), "plus", "primary", lambda: HubDialog(session, self).open())
        self.header.add(self._search, self._check, self._add)
        self._which = DropDown(tr("Which hub"), flat=True)
        self._which.currentIndexChanged.connect(self._query)
        self._waiting: list[InstalledRow] = []
        self._catalog, self._hubs = self._catalog_table(), HubsTable(session)
        self._installed = InstalledTable(session, lambda: self._tabs.select(self._catalog))
        self._tabs = Tabs()
        self._tabs.add(tr("Browse"), self._catalog)
        self._tabs.add(tr("Installed"), self._installed)
        self._tabs.add(tr("Hubs"), self._hubs)
        self._tabs.corner.addWidget(self._which)
        self._tabs.changed.connect(self._query)
        self._problems = Notice("warn")
        self.body.addWidget(self._problems)
        self.body.addWidget(Card("", self._tabs), 1)

    def enter(self) -> None:
        self._query()

    def refresh(self) -> None:
        def read(services: Services) -> tuple[list[HubRow], list[InstalledRow], list[str], bool]:
            policy = services.policy.get()
            return services.hubs.list(), services.hubs.installed(), policy.problems, "hubs" in policy.locked

        self._catalog.refresh()
        self.session.load(self, read, lambda found: self._show(*found))

    def _show(self, hubs: list[HubRow], installed: list[InstalledRow], problems: list[str], locked: bool) -> None:
        words = self._search.text().casefold().split()
        self._hubs.set_rows(hubs)
        self._waiting = [item for item in installed if item.update]
        self._catalog.viewport().update()
        self._installed.empty.title.setText(tr("Nothing matches") if words else tr("Nothing installed yet"))
        self._installed.set_rows([item for item in installed if all(word in item.name.casefold() for word in words)])
        waiting = sum(bool(item.update or item.asked) for item in installed)
        self._tabs.rename(self._installed, tr("Installed ({} waiting)").format(waiting) if waiting else tr("Installed"))
        offline = tr("“{}” is shown as it was last seen. {}")
        unread = [offline.format(hub.name, hub.problem) for hub in hubs if hub.enabled and hub.problem]
        self._problems.say("\n".join(problems + unread))
        self._add.setHidden(locked)
        self._first.setHidden(locked or bool(words))
        if self._which.offer([(tr("All hubs"), None), *((hub.name, hub.id) for hub in hubs if hub.enabled)]):
            self._query()

    def _catalog_table(self) -> Table[CatalogRow]:
        columns: list[Column[CatalogRow]] = [
            Column(tr("Name"), _name),
            Column(tr("From"), lambda item: Cell(item.hub_name, f"{kind_word(item.type)} · {item.version}"), 170),
            Column("", lambda item: _state(item, self._update_of(item)), 150),
        ]
        table = Table(tr("Catalog"), columns, row_height=58)
        table.opened.connect(self._open)
        self._first = Button(tr("Add your hub"), kind="primary", on_click=self._add.click)
        self._nothing = EmptyState("storefront-outline", "", "", self._first)
        table.set_empty(self._nothing)
        return table

    def _open(self, item: CatalogRow) -> None:
        if waiting := self._update_of(item):
            review_update(self.session, self, waiting.identifier)
        elif item.installed_version:
            self._tabs.select(self._installed)
        else:
            OfferDialog(self.session, self, item).open()

    def _update_of(self, item: CatalogRow) -> InstalledRow | None:
        key = (item.hub, item.type, item.identifier)
        return next((mine for mine in self._waiting if (mine.hub, mine.type, mine.item) == key), None)

    def _query(self) -> None:
        search, hub = self._search.text().strip(), self._which.currentData()
        self._which.setVisible(self._tabs.current() is self._catalog and self._which.count() > 2)
        self._search.setEnabled(self._tabs.current() is not self._hubs)
        if search:
            self._nothing.say(tr("Nothing matches"), tr("Try other words."))
        else:
            purpose = tr("A hub is where an office shares its workflows. Add yours, or publish to it from Workflows.")
            self._nothing.say(tr("Nothing on offer yet"), purpose)
        self._catalog.set_source(self.session, lambda services, at, most: services.hubs.catalog(hub, search, at, most))
        self.refresh()

    def _check_now(self) -> None:
        def check(services: Services) -> UpdateCheck:
            services.policy.apply()
            return services.hubs.check()

        def ended(result: UpdateCheck | UserError) -> None:
            self._check.setEnabled(True)
            if isinstance(result, UserError):
                return self.session.refuse(result)
            unread = any(hub.problem for hub in result.hubs)
            show = (tr("Show"), self._show_installed) if result.updated or result.waiting else None
            return self.session.toast(_news(result, unread), show, "warn" if unread or result.waiting else "good")

        self._check.setEnabled(False)
        self.session.call(self, check, ended, ended)

    def _show_installed(self) -> None:
        self._tabs.select(self._installed)
        self.session.open("hub")


def _news(checked: UpdateCheck, unread: bool) -> str:
    updated, waiting = len(checked.updated), len(checked.waiting)
    parts = [
        updated and counted(updated, tr("{} item was updated."), tr("{} items were updated.")),
        waiting and counted(waiting, tr("{} update waits."), tr("{} updates wait.")),
        unread and tr("Not every hub could be read."),
    ]
    return " ".join(str(part) for part in parts if part) or tr("Everything is up to date.")


def _name(item: CatalogRow) -> Cell:
    note = item.problem or summary_of(item.description[:400]).replace("**", "")
    return Cell(item.name, note, strong=True)


def _state(item: CatalogRow, waiting: InstalledRow | None) -> Cell:
    if waiting:
        look = Look(tr("Review {}").format(waiting.update), "accent", "arrow-up")
    elif item.installed_version == item.version:
        look = Look(tr("Installed"), "good", "check")
    elif item.installed_version:
        look = Look(tr("You have {}").format(item.installed_version), "neutral", "check")
    elif item.problem:
        look = Look(tr("Unavailable"), "neutral", "cancel")
    else:
        look = Look(tr("Install…"), "accent", "tray-arrow-down")
    return Cell(badge=look)
