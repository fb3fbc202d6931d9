"""All that a run needs of the database. Its clerk is always on the machine that has the database.

A run there simply calls it. One on another machine calls it through `worker.calls`. So arguments and results are plain
data, and the key stays here.
"""

from tipeline.history.alerts import AlertBoard
from tipeline.store.accounts import StoredAccounts
from tipeline.store.database import Store
from tipeline.store.runs import Pipeline
from tipeline.worker.clerk.brief import Brief, brief_of
from tipeline.worker.clerk.items import Items
from tipeline.worker.clerk.library import Library
from tipeline.worker.clerk.memory import Memory
from tipeline.worker.clerk.records import Records
from tipeline.worker.clerk.recovery import Recovery


class Clerk:
    """For one attempt at one run."""

    def __init__(self, store: Store, pipeline_id: int) -> None:
        with store.reading():
            pipeline = Pipeline.get_by_id(pipeline_id)
            self._brief = brief_of(store, pipeline)
        self.records = Records(store, pipeline)
        self.recovery = Recovery(store, pipeline_id)
        self.memory = Memory(store, pipeline, self.records)
        self.items = Items(store, pipeline, self._brief.plan.chain)
        self.library = Library(store, pipeline, self._brief.plan)
        self.accounts = StoredAccounts(store)
        self.alerts = AlertBoard(store, pipeline.flow_name, pipeline.identifier)

    def brief(self) -> Brief:
        return self._brief

    def close(self) -> None:
        self.memory.close()
        self.records.close()
