"""Drafts that could not be sent. They wait in this computer's home, also across a restart."""

import threading

from tipeline.remote.link import Link, LinkDown
from tipeline.store.database import Store
from tipeline.store.machines import UnsentDraft
from tipeline.workflow.problems import Refusal
from tipeline.workflow.source import Document


class Unsent:
    def __init__(self, store: Store, connection_id: int, link: Link) -> None:
        self._store, self._connection_id, self._link = store, connection_id, link
        self._own = UnsentDraft.connection == connection_id
        self._lock = threading.RLock()
        self._may_have_any = True

    def save_draft(self, task: str, document: Document) -> None:
        with self._lock:
            try:
                self.send()
                self._link.call("tasks.save_draft", {"task": task, "document": document})
            except LinkDown:
                sealed = self._store.vault.seal(document)
                with self._store.writing():
                    UnsentDraft.replace(connection=self._connection_id, task=task, document=sealed).execute()
                self._may_have_any = True

    def send(self) -> None:
        """Before any other call, so that none sees an older draft. Raises LinkDown."""
        if not self._may_have_any:
            return
        with self._lock:
            with self._store.reading():
                drafts = list(UnsentDraft.select().where(self._own))
            for draft in drafts:
                if self._deliver(draft.task, self._store.vault.unseal(bytes(draft.document))):
                    with self._store.writing():
                        UnsentDraft.delete().where(self._own, UnsentDraft.task == draft.task).execute()
            self._may_have_any = False

    def _deliver(self, task: str, document: Document) -> bool:
        """One that is refused, as for a workflow in the Trash, is kept for the next visit."""
        try:
            self._link.call("tasks.save_draft", {"task": task, "document": document})
        except LinkDown:
            raise
        except Refusal:
            return False
        return True
