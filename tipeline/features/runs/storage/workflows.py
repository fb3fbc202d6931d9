"""Loads a run's sub-workflows, records the runs that it starts, and reads each workflow's access limits."""

from functools import cached_property

import msgspec

from tipeline.db.database import Store
from tipeline.db.hub_access import note_refusal, read_grants
from tipeline.db.models.journal import JournalRecord
from tipeline.db.models.runs import RunRecord
from tipeline.db.sources import load_source
from tipeline.features.plugins.catalog import WithPlugins
from tipeline.features.runs.history.new_runs import day_of, inherited_metadata, load_and_check, record_run
from tipeline.features.runs.history.snapshot import RunSnapshot
from tipeline.features.runs.worker_queue import assign, assignment_of
from tipeline.rpc import operation
from tipeline.sdk import Row, StepError, Value
from tipeline.sdk.models import Endpoint
from tipeline.workflow.access import Grant, Permit
from tipeline.workflow.compile import compile_workflow
from tipeline.workflow.problems import UserError
from tipeline.workflow.source import Bundle, Source


class WorkflowStorage:
    def __init__(self, store: Store, record: RunRecord, snapshot: RunSnapshot) -> None:
        self._store = store
        self._record = record
        self._snapshot = snapshot
        self.sources: dict[str, Source] = dict(snapshot.bundle.sources)

    @cached_property
    def catalog(self) -> WithPlugins:
        return WithPlugins(self._store)

    @operation("worker")
    def sub_workflow(self, caller: str, identifier: str | None, path: str | None) -> Bundle:
        """Loads a sub-workflow that a template names. The first call stores it in the run's journal for later calls."""
        store, address = self._store, self._store.vault.digest(repr((caller, identifier, path)).encode())
        place = {"pipeline": self._record.id, "address": address, "kind": "source", "inherited": False}
        with store.reading():
            entry = JournalRecord.get_or_none(**place)
        if entry:
            bundle = msgspec.convert(store.vault.unseal(bytes(entry.data)), Bundle)
        else:
            try:
                bundle = load_and_check(
                    store, self.catalog, load_source(store, self.sources[caller], identifier, path)
                ).bundle
            except UserError as refusal:
                fix = "Correct it, or its name."
                raise StepError(f"The sub-workflow cannot be used. {refusal}", fix=fix) from None
            with store.writing():
                JournalRecord.create(tick=0, state="done", data=store.vault.seal(msgspec.to_builtins(bundle)), **place)
        self.sources |= {origin: source for origin, source in bundle.sources.items() if origin not in self.sources}
        self.sources[caller].links[str(identifier or path)] = bundle.main
        return bundle

    @operation("worker")
    def start_run(self, origin: str, inputs: Row, hidden: list[Value], grants: list[Grant]) -> str:
        """Records a separate run of a sub-workflow. The new run goes to the workers if this run did."""
        snapshot = RunSnapshot(
            Bundle(origin, self.sources), inputs, self._snapshot.cache, hidden=hidden, inherited_access=grants
        )
        snapshot.day = day_of(self._record)
        main = compile_workflow(self.sources[origin], self.catalog)
        parent = self._record
        columns = {"parent_id": parent.id, "metadata": inherited_metadata(parent)}
        with self._store.writing():
            child = record_run(self._store, self.catalog, snapshot, main, "workflow", parent.started_by, **columns)
            if assignment_of(self._record.id):
                assign(child.id, main.details)
        return str(child.identifier)

    @operation("worker")
    def grants(self, origins: list[str]) -> dict[str, Grant]:
        return read_grants(self._store, origins)

    @operation("worker")
    def refused(self, grant: Grant, permit: Permit) -> None:
        note_refusal(self._store, grant, permit)

    @operation("worker")
    def model(self) -> Endpoint | None:
        from tipeline.features.language_models.endpoints import chosen_endpoint

        return chosen_endpoint(self._store)
