"""All that a run needs of the database. The storage is always on the machine that has the database.

A run on that machine simply calls it, and a run on a remote worker calls it through `process/remote_storage.py`. So
arguments and results are plain data, and the key stays here.
"""

from tipeline.db.accounts import StoredAccounts
from tipeline.db.database import Store
from tipeline.db.models.runs import RunRecord
from tipeline.features.alerts.board import AlertBoard
from tipeline.features.runs.storage.attempt_config import AttemptConfig, attempt_config_of
from tipeline.features.runs.storage.items import ItemStorage
from tipeline.features.runs.storage.memory import MemoryStorage
from tipeline.features.runs.storage.records import RecordStorage
from tipeline.features.runs.storage.recovery import RecoveryStorage
from tipeline.features.runs.storage.workflows import WorkflowStorage
from tipeline.rpc import operation


class RunStorage:
    """The storage for one attempt at one run."""

    def __init__(self, store: Store, run_pk: int) -> None:
        with store.reading():
            record = RunRecord.get_by_id(run_pk)
            self._config = attempt_config_of(store, record)
        self.records = RecordStorage(store, record)
        self.recovery = RecoveryStorage(store, run_pk)
        self.memory = MemoryStorage(store, record, self.records)
        self.items = ItemStorage(store, record, self._config.snapshot.chain)
        self.workflows = WorkflowStorage(store, record, self._config.snapshot)
        self.accounts = StoredAccounts(store)
        self.alerts = AlertBoard(store, record.flow_name, record.identifier)

    @operation("worker")
    def config(self) -> AttemptConfig:
        return self._config

    def close(self) -> None:
        self.memory.close()
        self.records.close()
