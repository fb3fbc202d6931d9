"""Hubs and their items as front ends see them."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal, TypeAlias

from tipeline.db.paging import Schema
from tipeline.workflow.access import Kind, Permit
from tipeline.workflow.diff import Difference

Resolution: TypeAlias = Literal["merge", "mine", "theirs"]

FULL_RIGHTS = (
    "Programs and Python code run with all your rights: no list limits what they do. "
    "Go on only if you trust where this comes from."
)


class HubRow(Schema):
    id: int
    name: str
    type: str
    target: str
    enabled: bool
    managed: bool
    """True if the machine's policy names the hub, which then cannot be changed here."""
    has_token: bool
    can_publish: bool
    item_count: int
    last_checked_at: datetime | None
    problem: str | None
    """Why the last check failed. The previous catalog stays in use."""


class CatalogRow(Schema):
    hub: int
    hub_name: str
    type: str
    identifier: str
    name: str
    version: str
    description: str
    author: str
    group: str
    problem: str | None
    installed_version: str | None


class AccessRow(Schema):
    kind: Kind
    target: str
    words: str
    """A phrase that completes the sentence "It may …"."""
    unlimited: bool
    """If true, show FULL_RIGHTS with this row."""


def access_rows(permits: Iterable[Permit]) -> list[AccessRow]:
    return [AccessRow(permit.kind, permit.target, permit.words, permit.is_unlimited) for permit in permits]


class InstallOffer(Schema):
    item: CatalogRow
    access: list[AccessRow]
    sub_workflows: list[str]
    files: list[str]
    plugins: list[str]
    """The plugins that are installed with the item. They start disabled."""
    needs: list[str]
    """Global variables and accounts that have no value yet."""
    digest: str
    """Identifies exactly this content. Pass the digest to `install` as the user's consent."""


class InstalledRow(Schema):
    type: str
    identifier: str
    """The identifier of the workflow, app or plugin in this home."""
    name: str
    version: str
    hub: int
    hub_name: str
    item: str
    """The item's identifier in the catalog."""
    hub_version: str | None
    status: str
    """ok, missing (gone from the catalog) or error."""
    problem: str | None
    auto_update: bool
    update: str | None
    """The newer version, unless the user has turned it down."""
    held: list[str]
    """The reasons why the update waits for a review."""
    earlier_version: str | None
    """The version that a rollback would restore."""
    asked: list[AccessRow]
    """The access that the workflow's runs were refused."""


class Permissions(Schema):
    workflow: str
    name: str
    accepted: list[AccessRow]
    allowed: list[AccessRow]
    asked: list[AccessRow]


class InstallOutcome(Schema):
    """The result of an install or an update, with what is left to do before the item can run."""

    item: InstalledRow
    needs: list[str]
    disabled_plugins: list[str]


class Changes(Schema):
    workflow: str
    differences: list[Difference]


class Conflict(Schema):
    key: str
    subject: str
    """The step, variable or file."""
    field: str
    mine: Any
    theirs: Any


class Review(Schema):
    item: InstalledRow
    version: str
    reasons: list[str]
    """The reasons why the update does not install automatically."""
    new_access: list[AccessRow]
    digest: str
    edited: bool = False
    theirs: list[Changes] = []
    mine: list[Changes] = []
    files: list[str] = []
    """The files that the update adds, changes or removes."""
    conflicts: list[Conflict] = []
    affected: list[str] = []
    """Workflows that use an action which this version of a plugin drops."""

    @property
    def access_reason(self) -> str:
        """The sentence in `reasons` that describes `new_access`."""
        return f"It asks for more access: to {'; to '.join(row.words for row in self.new_access)}."


class UpdateCheck(Schema):
    hubs: list[HubRow]
    updated: list[InstalledRow]
    waiting: list[InstalledRow]
    """Updates that are held or have failed, or whose auto-update is off."""


class Publication(Schema):
    hub: str
    type: str
    identifier: str
    name: str
    version: str
    file: str
    checksum: str
