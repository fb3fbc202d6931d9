"""Stores alerts. Each key has at most one open alert, whose count goes up when the key is raised again."""

from typing import Any

from tipeline.db.database import Store
from tipeline.db.models.journal import Alert
from tipeline.db.times import now
from tipeline.rpc import operation
from tipeline.sdk import Row


class AlertBoard:
    """Implements `sdk.context.Alerts`. The caller must have redacted the texts."""

    def __init__(self, store: Store, workflow: str | None = None, run: str | None = None) -> None:
        self._store = store
        self._origin = {"flow_name": workflow, "pipeline_identifier": run}

    @operation("worker")
    def raise_(self, key: str, title: str, message: str, level: str) -> Row:
        hashed = self._store.vault.digest(key.encode())
        texts = {"title": title, "message": message, "level": level}
        with self._store.writing():
            alert = Alert.get_or_none((Alert.key == hashed) & Alert.resolved_at.is_null()) or Alert(key=hashed, count=0)
            for name, value in (texts | self._origin | {"count": alert.count + 1, "updated_at": now()}).items():
                setattr(alert, name, value)
            alert.save()
        return {"id": alert.id, "key": key, "count": alert.count, "isNew": alert.count == 1}

    def id_of(self, key: str) -> int | None:
        """Returns the id of the open alert with this key, or None."""
        with self._store.reading():
            found: int | None = Alert.select(Alert.id).where(self._is_open(key)).scalar()
        return found

    @operation("worker")
    def resolve(self, key: str) -> bool:
        with self._store.writing():
            return bool(Alert.update(resolved_at=now()).where(self._is_open(key)).execute())

    def _is_open(self, key: str) -> Any:
        return (Alert.key == self._store.vault.digest(key.encode())) & Alert.resolved_at.is_null()
