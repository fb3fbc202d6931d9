"""What the workflows and plugins from hubs are allowed to do."""

from collections.abc import Iterable
from typing import Any

import msgspec

from tipeline.db.database import Store
from tipeline.db.models.hubs import Hub, WorkflowAccess
from tipeline.db.models.workflows import WorkflowRecord
from tipeline.db.policy import read_policy
from tipeline.db.sources import working_folder
from tipeline.workflow.access import Grant, Permit


def is_policys_own() -> Any:
    """The condition that a Hub is from this machine's policy, and not from one that a user has tried out."""
    return Hub.managed & (Hub.policy_path.is_null() | (Hub.policy_path == read_policy().path))


def permits(stored: object) -> list[Permit]:
    return msgspec.convert(stored, list[Permit])


def read_grants(store: Store, origins: Iterable[str]) -> dict[str, Grant]:
    """Returns the grants of the workflows that came from a hub, directly or as part of another workflow."""
    grants = {}
    with store.reading():
        for task in WorkflowRecord.select(WorkflowRecord.identifier, WorkflowRecord.metadata).where(
            WorkflowRecord.identifier.in_(list(origins))
        ):
            if access := access_of(task.metadata.get("partOf", task.identifier)):
                owner, folder = access.task, str(working_folder(store, access.task))
                listed = permits(access.accepted + access.allowed)
                grants[task.identifier] = Grant(owner.identifier, owner.name, folder, listed)
    return grants


def access_of(identifier: str) -> WorkflowAccess | None:
    found: WorkflowAccess | None = (
        WorkflowAccess.select().join(WorkflowRecord).where(WorkflowRecord.identifier == identifier).first()
    )
    return found


def asked_for(store: Store, access: WorkflowAccess) -> list[Permit]:
    """Returns the access that runs were refused. It is encrypted, since a path or address can hold private data."""
    return permits(store.vault.unseal(bytes(access.sealed_asked))) if access.sealed_asked else []


def note_refusal(store: Store, grant: Grant, permit: Permit) -> None:
    with store.writing():
        if access := access_of(grant.owner):
            asked = asked_for(store, access)
            if permit not in asked:
                access.sealed_asked = store.vault.seal(msgspec.to_builtins([*asked, permit][-_MOST_ASKED:]))
                access.save()


_MOST_ASKED = 50
