"""Lists, raises and closes the alerts of workflows and of the scheduler."""

from tipeline.db.database import Store
from tipeline.db.models.journal import Alert
from tipeline.db.times import now
from tipeline.features.alerts.board import AlertBoard
from tipeline.features.alerts.schemas import AlertRow
from tipeline.redaction.redactor import Redactor
from tipeline.rpc import operation


class AlertService:
    def __init__(self, store: Store) -> None:
        self._store = store

    @operation("view")
    def list(self) -> list[AlertRow]:
        """Returns the open alerts, newest first."""
        with self._store.reading():
            newest = Alert.select().where(Alert.resolved_at.is_null()).order_by(Alert.updated_at.desc())
            return [
                AlertRow(
                    row.id, row.title, row.message, row.level, row.count, row.flow_name, row.pipeline_identifier,
                    row.updated_at,
                )
                for row in newest.limit(500)
            ]  # fmt: skip

    def id_of(self, key: str) -> int | None:
        """Returns the id of the open alert with this key, or None."""
        return AlertBoard(self._store).id_of(key)

    @operation("run")
    def dismiss(self, id: int) -> None:
        with self._store.writing():
            Alert.update(resolved_at=now()).where((Alert.id == id) & Alert.resolved_at.is_null()).execute()

    def raise_(
        self, key: str, title: str, message: str = "", level: str = "warning", workflow: str | None = None
    ) -> None:
        hide = Redactor().preview
        AlertBoard(self._store, workflow).raise_(key, hide(title), hide(message), level)

    def resolve(self, key: str) -> bool:
        return AlertBoard(self._store).resolve(key)
