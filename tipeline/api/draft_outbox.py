"""Drafts that could not be sent. They wait in this computer's home, also across a restart."""

import logging
import threading

from tipeline.api.rpc_client import LinkDown, RpcClient
from tipeline.db.database import Store
from tipeline.db.models.machines import UnsentDraft
from tipeline.workflow.problems import UserError
from tipeline.workflow.source import Document

logger = logging.getLogger(__name__)


class DraftOutbox:
    def __init__(self, store: Store, connection_id: int, link: RpcClient) -> None:
        self._store, self._connection_id, self._link = store, connection_id, link
        self._own = UnsentDraft.connection == connection_id
        self._lock = threading.RLock()
        self._may_have_any = True

    def save_draft(self, part: str, owner: str, document: Document) -> None:
        with self._lock:
            try:
                self.send()
                self._deliver(part, owner, document)
            except LinkDown:
                sealed = self._store.vault.seal(document)
                with self._store.writing():
                    UnsentDraft.replace(
                        connection=self._connection_id, part=part, owner=owner, document=sealed
                    ).execute()
                self._may_have_any = True
            else:
                self._forget(part, owner)

    def send(self) -> None:
        """Sends the stored drafts. Call it before other calls, so that none sees an old draft. Raises LinkDown."""
        if not self._may_have_any:
            return
        with self._lock:
            with self._store.reading():
                drafts = list(UnsentDraft.select().where(self._own))
            for draft in drafts:
                try:
                    self._deliver(draft.part, draft.owner, self._store.vault.unseal(bytes(draft.document)))
                except LinkDown:
                    raise
                except UserError as refusal:  # The workflow may be in the Trash. Keep the draft for next time.
                    logger.warning("A draft that was made offline has been refused: %s", refusal)
                else:
                    self._forget(draft.part, draft.owner)
            self._may_have_any = False

    def _deliver(self, part: str, owner: str, document: Document) -> None:
        self._link.call(f"{part}.save_draft", {part.removesuffix("s"): owner, "document": document})

    def _forget(self, part: str, owner: str) -> None:
        with self._store.writing():
            UnsentDraft.delete().where(self._own, UnsentDraft.part == part, UnsentDraft.owner == owner).execute()
