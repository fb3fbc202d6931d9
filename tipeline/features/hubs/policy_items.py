"""The items that the machine's policy installs."""

from tipeline.db.policy import PolicyItem, read_policy
from tipeline.db.sources import folded


def is_required(hub: str, kind: str, item: str) -> bool:
    return bool(_entries(hub, kind, item))


def accepts_updates(hub: str, kind: str, item: str) -> bool:
    return any(entry.accept_updates for entry in _entries(hub, kind, item))


def kind_of_entry(entry: PolicyItem) -> str:
    return "task" if entry.type == "workflow" else entry.type


def _entries(hub: str, kind: str, item: str) -> list[PolicyItem]:
    wanted = (folded(hub), kind, item)
    return [entry for entry in read_policy().install if (folded(entry.hub), kind_of_entry(entry), entry.item) == wanted]
