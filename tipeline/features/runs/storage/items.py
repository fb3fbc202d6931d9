"""The items of loops with `once`, in the database."""

from typing import Literal

import msgspec
from peewee import ModelSelect, fn

from tipeline.db.database import Store
from tipeline.db.globals import value_of
from tipeline.db.models.journal import ChangeRecord, DoneItem, JournalRecord, SnapshotRecord
from tipeline.db.models.runs import RunRecord, VariableRecord
from tipeline.db.models.workflows import GlobalVariable
from tipeline.engine.basics.remembered import (
    Claim,
    DoneBy,
    DoneStep,
    Fields,
    Force,
    HalfDone,
    Identity,
    ItemMarks,
    ItemProgress,
    Remembered,
    StoppedRun,
    input_digests,
)
from tipeline.engine.files.changes import Change, changes_in
from tipeline.features.runs.history.changes import unseal
from tipeline.features.runs.history.item_progress import (
    deleted_by,
    progress_of,
    put_back_after_sending,
    sealed_progress,
)
from tipeline.features.runs.history.lookup import can_retry, retry_of, standing_retry
from tipeline.rpc import operation
from tipeline.workflow.model import GLOBAL
from tipeline.workflow.serialization import unpack

_LOST_WRITES = "lost_writes"


class ItemStorage:
    def __init__(self, store: Store, record: RunRecord, chain: list[str]) -> None:
        self._store = store
        self._record = record
        self._chain = (record.identifier, *chain)
        self._mine = DoneItem.origin == record.origin
        self._put_back: dict[tuple[str, str | int], str] | None = None
        self._cleared: dict[str, set[str]] = {}
        self._inputs_by_run: dict[str, Fields] = {}
        self._changes: dict[int, Change | None] = {}

    @operation("worker")
    def remembered(self, name: bytes) -> list[Remembered]:
        """Returns this workflow's stored items with this name, oldest first."""
        with self._store.reading():
            rows = DoneItem.select().where(self._mine & (DoneItem.name == name)).order_by(DoneItem.id)
            return [self._remembered(row, self._done_by(row) if row.finished else None) for row in rows]

    @operation("worker")
    def remembered_by(self, workflow: str, with_done: bool) -> list[Remembered]:
        with self._store.reading():
            of_copies = fn.json_extract(DoneItem.marks, "$.workflow") == workflow
            rows = DoneItem.select().where(self._mine | of_copies).order_by(DoneItem.id)
            return list(map(self._remembered, rows if with_done else rows.where(~DoneItem.finished)))

    @operation("worker")
    def half_done(self, key: bytes | None) -> list[HalfDone]:
        """Includes an item that an earlier run of this chain had taken over when it was killed."""
        with self._store.reading():
            is_free = DoneItem.failed | DoneItem.pipeline_identifier.in_(self._chain[1:])
            failed = DoneItem.select().where(self._mine & is_free & ~DoneItem.finished).order_by(DoneItem.id)
            rows = list(failed if key is None else failed.where(DoneItem.key == key))
        return [HalfDone(_identity(row), progress) for row in rows if (progress := progress_of(self._store, row))]

    @operation("worker")
    def leave_half_done(self, key: bytes) -> None:
        with self._store.writing():
            for item in self.half_done(key):
                item.progress.listing = None
                left = DoneItem.update(progress=sealed_progress(self._store, item.progress))
                left.where(self._mine & (DoneItem.key == key)).execute()

    @operation("worker")
    def other_sender(self, address: bytes, item: bytes | None) -> str | None:
        with self._store.reading():
            unfinished = JournalRecord.pipeline.in_(SnapshotRecord.select(SnapshotRecord.pipeline))
            entries = JournalRecord.select(JournalRecord.pipeline).where(
                unfinished & JournalRecord.inherited.in_((False, True))
            )
            entries = entries.where(JournalRecord.address == address)
            if item != self._store.vault.digest(b""):  # Outside a loop, each run is an item of its own.
                entries = entries.where(JournalRecord.item != item)
            others = (
                RunRecord.id.in_(entries) & RunRecord.identifier.not_in(self._chain) & (RunRecord.state != "success")
            )
            run: str | None = RunRecord.select(RunRecord.run_id).where(others).scalar()
        return run

    @operation("worker")
    def undone_sender(self, path: str, digest: str, size: int) -> str | None:
        if self._put_back is None:
            self._put_back = put_back_after_sending(self._store, self._record.origin)
        return self._put_back.get((path, digest)) or self._put_back.get((path, size))

    @operation("worker")
    def updated_cells(self, run: str, path: str) -> list[Change]:
        with self._store.reading():
            first = RunRecord.select(RunRecord.id).where(RunRecord.identifier == run)
            since = RunRecord.select(RunRecord.id).where((RunRecord.id >= first) & ~RunRecord.preview)
            rows = ChangeRecord.select(ChangeRecord.id, ChangeRecord.data).order_by(
                ChangeRecord.pipeline, ChangeRecord.id
            )
            rows = rows.where(
                ChangeRecord.pipeline.in_(since)
                & ChangeRecord.kind.in_(("replace", "append"))
                & ~ChangeRecord.taken_back
            )
            found = []
            for identifier, data in rows.tuples():
                if identifier not in self._changes:
                    self._changes[identifier] = unseal(self._store, data).change
                if (change := self._changes[identifier]) and change.cells and change.target == path:
                    found.append(change)
        return found

    @operation("worker")
    def stopped_in(self, loop: str) -> StoppedRun | None:
        with self._store.reading():
            since = self._since_last_completed().select(RunRecord.identifier)
            done = self._mine & DoneItem.finished & (DoneItem.loop == loop) & DoneItem.pipeline_identifier.in_(since)
            doers = DoneItem.select(DoneItem.pipeline_identifier).where(done).distinct().scalars()
            return next(filter(None, map(self._stopped, list(doers))), None)

    @operation("worker")
    def failed_around(self, item: bytes, labels: bytes) -> str | None:
        with self._store.reading():
            run = self._runs().where(RunRecord.status == "completed").order_by(RunRecord.id.desc()).first()
            if run is None or run.identifier in self._chain or not can_retry(run):
                return None
            own = (JournalRecord.pipeline == run.id) & ~JournalRecord.inherited & (JournalRecord.kind == "item")
            items = JournalRecord.select().where(own)
            has_failed = items.where(JournalRecord.address == item, JournalRecord.state == "failed").exists()
            is_lacking = (
                has_failed and items.where(JournalRecord.item == labels, JournalRecord.state == "done").exists()
            )
            return run.run_id if is_lacking else None

    @operation("worker")
    def has_other_runs(self) -> bool:
        with self._store.reading():
            is_own = RunRecord.identifier.in_(self._chain)
            began = self._runs().where(is_own).order_by(RunRecord.id).first().started_at
            is_recent = RunRecord.finished_at.is_null() | (RunRecord.finished_at >= began)
            return bool(self._runs().where(~is_own & is_recent).exists())

    @operation("worker")
    def unfinished_retry(self) -> str | None:
        with self._store.reading():
            is_stopped = RunRecord.status.in_(("failed", "canceled", "paused")) & RunRecord.undone_at.is_null()
            for run in self._since_last_completed().where(is_stopped & RunRecord.retry_of_id.is_null(False)):
                if run.identifier in self._chain or retry_of(run):
                    continue
                files = (JournalRecord.pipeline == run.id) & (JournalRecord.kind == "files")
                entries = JournalRecord.select(JournalRecord.address).where(files)
                undone = entries.where(
                    JournalRecord.state == "undone", JournalRecord.item != self._store.vault.digest(b"")
                )
                lost = set(map(bytes, undone.scalars())) - set(
                    map(bytes, entries.where(~JournalRecord.inherited).scalars())
                )
                if lost and lost.difference(
                    *(
                        (step.address, step.later_address)
                        for item in self.half_done(None)
                        for step in item.progress.steps
                    )
                ):
                    return str(run.run_id)
        return None

    @operation("worker")
    def note_lost_writes(self) -> None:
        """Notes it for each run of the chain, since the lost writes may be those of a run that this one retries."""
        with self._store.writing():
            noted = fn.json_set(RunRecord.metadata, f"$.{_LOST_WRITES}", 1)
            RunRecord.update(metadata=noted).where(RunRecord.identifier.in_(self._chain)).execute()

    @operation("worker")
    def claim(self, identity: Identity, label: str, force: Force) -> Claim:
        record, marks = self._record, msgspec.to_builtins(identity.marks)
        about = {"name": identity.name, "loop": identity.loop, "fields": identity.fields, "marks": marks}
        with self._store.writing():
            same_key = DoneItem.select().where(DoneItem.key == identity.key)
            row = same_key.where(self._mine).first()
            if row is None and identity.is_adopted:
                row = same_key.order_by(DoneItem.finished.desc()).first()
            if row and force == "no":
                if row.finished:
                    is_known = (row.origin, row.fields, row.marks) == (record.origin, identity.fields, marks)
                    if not (is_known or record.preview):  # Store the match, so the user is not asked again.
                        own_id = {"id": row.id if row.origin == record.origin else None, "origin": record.origin}
                        DoneItem.replace(**row.__data__ | about | own_id).execute()
                    done = f"It was done on {row.done_at.astimezone():%Y-%m-%d at %H:%M}."
                    return Claim(done, is_done=True, done_by=self._done_by(row))
                if not row.failed and row.pipeline_identifier not in self._chain:
                    holder = RunRecord.get_or_none(RunRecord.identifier == row.pipeline_identifier)
                    if holder and holder.status == "running":
                        return Claim("Another run is at work on it.", is_held=True)
                    other = f"Another run has begun it and not finished{f' ({holder.run_id})' if holder else ''}."
                    sends = (JournalRecord.kind == "external") & (JournalRecord.state != "failed")
                    if holder and JournalRecord.select().where(sends & (JournalRecord.pipeline == holder)).exists():
                        other += " It may have sent something for the item, which a new start would send again."
                    return Claim(f"{other} Go on with that run, or forget the item.", is_held=True)
                if row.progress and self._is_being_retried(row.pipeline_identifier):
                    return Claim("Another run has begun it, and is being retried just now.")
            found = progress_of(self._store, row) if row and force != "anew" else None
            progress = self._taken_over(found) if found else None
            if not record.preview:
                DoneItem.replace(
                    origin=record.origin, key=identity.key, label=self._store.vault.seal(label), finished=False,
                    pipeline_identifier=record.identifier, progress=sealed_progress(self._store, progress), **about,
                ).execute()  # fmt: skip
        return Claim(None, progress)

    @operation("worker")
    def release(self, key: bytes, progress: ItemProgress | None) -> None:
        """Adds to the stored progress, unless the item has gone to another run."""
        held = (DoneItem.key == key) & (DoneItem.pipeline_identifier == self._record.identifier) & ~DoneItem.finished
        with self._store.writing():
            if (row := DoneItem.get_or_none(self._mine & held)) is None:
                return
            stored = progress_of(self._store, row)
            if stored and progress:
                known = {(step.place, step.state, step.fingerprint) for step in stored.steps if step.handed_on}
                new = [step for step in progress.steps if (step.place, step.state, step.fingerprint) not in known]
                stored.steps = list({step.place: step for step in (*stored.steps, *new)}.values())
            row.failed, row.progress = True, sealed_progress(self._store, stored or progress)
            row.save() if row.progress else row.delete_instance()

    def _runs(self) -> ModelSelect:
        return RunRecord.select().where((RunRecord.origin == self._record.origin) & ~RunRecord.preview)

    def _since_last_completed(self) -> ModelSelect:
        runs = self._runs()
        completed = runs.select(fn.max(RunRecord.id)).where(RunRecord.status == "completed").scalar() or 0
        return runs.where(RunRecord.id > completed)

    def _remembered(self, row: DoneItem, done_by: DoneBy | None = None) -> Remembered:
        label, is_elsewhere = self._store.vault.unseal(bytes(row.label)), row.origin != self._record.origin
        old_inputs = self._old_inputs(row.pipeline_identifier) if row.finished and not row.marks else None
        return Remembered(_identity(row), row.finished, row.done_at, label, is_elsewhere, done_by, old_inputs)

    def _old_inputs(self, identifier: str) -> Fields:
        """Returns the digests of that run's final variables, and of the globals that have not changed since."""
        if identifier not in self._inputs_by_run:
            run = RunRecord.get_or_none(RunRecord.identifier == identifier)
            items = DoneItem.select().where(DoneItem.pipeline_identifier == identifier).order_by(DoneItem.done_at)
            since = run.started_at if run else items.get().done_at
            unchanged = GlobalVariable.select().where((GlobalVariable.updated_at <= since) & ~GlobalVariable.secret)
            values = {f"{GLOBAL}{one.name}": value_of(self._store, one) for one in unchanged}
            variables = VariableRecord.select().where(VariableRecord.pipeline == run.id) if run else ()
            values |= {one.name: msgspec.json.decode(one.value) for one in variables if one.value}
            self._inputs_by_run[identifier] = input_digests(self._store.vault.digest, values)
        return self._inputs_by_run[identifier]

    def _done_by(self, row: DoneItem) -> DoneBy | None:
        if row.pipeline_identifier in self._chain:
            return DoneBy(self._record.run_id, is_own=True)
        if (run := RunRecord.get_or_none(RunRecord.identifier == row.pipeline_identifier)) is None:
            return None
        has_ended_well = run.state == "success" or (standing_retry(run.identifier) or run).state == "success"
        is_since, stopped = row.done_at >= self._record.started_at, self._stopped(run.identifier)
        is_undone, has_lost_writes = run.undone_at is not None, _LOST_WRITES in run.metadata
        return DoneBy(run.run_id, False, is_since, is_undone, has_ended_well, stopped, has_lost_writes)

    def _stopped(self, identifier: str) -> StoppedRun | None:
        run = None if identifier in self._chain else RunRecord.get_or_none(RunRecord.identifier == identifier)
        if run is None or run.status == "completed":
            return None
        run = standing_retry(identifier) or run
        if run.identifier in self._chain or run.status not in ("failed", "canceled") or not can_retry(run):
            return None
        later = RunRecord.select().where(
            (RunRecord.origin == run.origin) & (RunRecord.id > run.id) & ~RunRecord.preview
        )
        has_gone_on = later.where(RunRecord.status == "completed").exists()
        return None if has_gone_on else StoppedRun(run.run_id, run.interrupted)

    def _is_being_retried(self, identifier: str) -> bool:
        """Whether another chain is retrying this run now, and so may roll back the item's file changes at any time."""
        run = RunRecord.get_or_none(RunRecord.identifier == identifier)
        while run and (later := retry_of(run)):
            run = later
        is_retry = run is not None and run.retry_of_id is not None and run.identifier not in self._chain
        return is_retry and run.status in ("pending", "running")

    def _taken_over(self, progress: ItemProgress) -> ItemProgress:
        steps = []
        for step in progress.steps:
            if step.kind != "files" or (not self._was_cleared_away(step, progress) and self._keep_file_changes(step)):
                steps.append(msgspec.structs.replace(step, handed_on=step.handed_on or step.run not in self._chain))
        reports = {place: self._report_of(run) for place, run in progress.counted.items()}
        counted = {place: run for place, run in progress.counted.items() if reports[place]}
        undone = [place for place, report in reports.items() if report == "undone"]
        return msgspec.structs.replace(progress, steps=steps, counted=counted, undone_counts=undone)

    def _report_of(self, identifier: str) -> Literal["made", "undone"] | None:
        """None if that run has not reached the steps after its loops, or is in this run's chain, which recounts."""
        if identifier in self._chain:
            return None
        run = standing_retry(identifier) or RunRecord.get_or_none(RunRecord.identifier == identifier)
        if run and run.status != "completed":
            return None
        return "undone" if run and run.undone_at else "made"

    def _was_cleared_away(self, step: DoneStep, progress: ItemProgress) -> bool:
        """Whether the step only created files that its run later deleted, as Finally does. Such a step runs again."""
        made = [change for change in changes_in(unpack(step.outcome)) if change.kind != "mkdir"]
        if not made or any(change.kind != "create" for change in made):
            return False
        if step.run not in self._cleared:
            self._cleared[step.run] = deleted_by(self._store, step.run)
        of_item = (change for other in progress.steps for change in changes_in(unpack(other.outcome)))
        cleared = self._cleared[step.run] - {change.target for change in of_item if change.kind == "delete"}
        return all(change.target in cleared for change in made)

    def _keep_file_changes(self, step: DoneStep) -> bool:
        """Protects the step's file changes from retries of other chains. False if a retry has rolled them back."""
        maker = RunRecord.select(RunRecord.id).where(RunRecord.identifier == step.run).scalar()
        if maker is None or step.handed_on:
            return True
        since = RunRecord.select(RunRecord.id).where(
            (RunRecord.origin == self._record.origin) & (RunRecord.id >= maker)
        )
        entry = (
            JournalRecord.pipeline.in_(since)
            & JournalRecord.address.in_([step.address, step.later_address])
            & (JournalRecord.kind == "files")
        )
        chain = [RunRecord.get_by_id(maker)]
        while later := retry_of(chain[-1]):  # A retry that reached the step now owns the journal entry.
            chain.append(later)
        own = ~JournalRecord.inherited & JournalRecord.pipeline.in_([run.id for run in chain])
        entry &= own | (JournalRecord.inherited & (JournalRecord.pipeline != maker))
        if JournalRecord.select().where(entry & (JournalRecord.state == "undone")).exists():
            return False
        if step.run not in self._chain and not self._record.preview:
            JournalRecord.update(state="taken").where(entry & (JournalRecord.state == "done")).execute()
        return True


def _identity(row: DoneItem) -> Identity:
    return Identity(bytes(row.key), bytes(row.name), row.loop, row.fields, row.marks and ItemMarks(**row.marks))
