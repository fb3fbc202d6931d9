"""One attempt at a run, inside its process: recover what an earlier attempt left, run, and record the ending."""

import os
import shutil
import traceback
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

import msgspec

from tipeline.db.database import Store
from tipeline.db.errors import StorageError, storage_error
from tipeline.db.home import Home
from tipeline.engine.basics.control_flow import Aborted, ErrorInfo, Paused
from tipeline.engine.files.filesystem import Disk
from tipeline.engine.run import AttemptResult, Run
from tipeline.engine.state.config import Answers, RunConfig
from tipeline.features.plugins.catalog import WithPluginCode
from tipeline.features.runs.history.changes import joining, left_behind, put_back
from tipeline.features.runs.history.recorder import Recorder
from tipeline.features.runs.locks import process_lock
from tipeline.features.runs.process.context import AttemptContext
from tipeline.features.runs.process.debugger import StepDebugger
from tipeline.features.runs.process.folders import Folders
from tipeline.features.runs.process.host import RunHost
from tipeline.features.runs.process.messages import FatalError, RollBackFiles, StartRun
from tipeline.features.runs.process.parent import ParentLink
from tipeline.features.runs.process.questions import recorded
from tipeline.features.runs.schemas import CORRECTIONS, PREVIEWED, RESTORED
from tipeline.features.runs.storage import RunStorage
from tipeline.features.runs.storage.records import RunOutcome
from tipeline.features.runs.storage.recovery import Leftover
from tipeline.features.settings.redaction_rules import redactor_for
from tipeline.redaction.redactor import Redactor
from tipeline.sdk import Handle, Value, to_json
from tipeline.workflow.compile import compile_workflow
from tipeline.workflow.secrets import is_secret_in_environment
from tipeline.workflow.serialization import pack
from tipeline.workflow.variables import type_of


def work(job: StartRun | RollBackFiles, link: ParentLink) -> None:
    store = Store(Home(Path(job.home)), job.key)
    with closing(store), process_lock(store.home, job.run), ExitStack() as held:
        try:
            if isinstance(job, RollBackFiles):
                from tipeline.features.runs.process.remote_files import roll_back_files

                roll_back_files(store.home, link)
            else:
                _attempt(_context_of(store, job, link, held), job, held)
        except Aborted as aborted:
            link.send(FatalError(aborted.message, aborted.cause))
        except (StorageError, OSError) as error:
            link.send(FatalError(str(storage_error(store.home, error) or error)))


def _context_of(store: Store, job: StartRun, link: ParentLink, held: ExitStack) -> AttemptContext:
    if isinstance(job.run, int):
        storage = held.enter_context(closing(RunStorage(store, job.run)))
        config, folders = storage.config(), Folders()
    else:
        from tipeline.features.runs.process.remote_files import SyncedFolders
        from tipeline.features.runs.process.remote_storage import remote_storage

        storage = remote_storage(link)
        config = storage.config()
        folders = SyncedFolders(store.home, config.files, link)
    return AttemptContext(
        storage, config, link, store.home, WithPluginCode(store), folders, store.home.scratch_of(job.run)
    )


def _attempt(context: AttemptContext, job: StartRun, held: ExitStack) -> None:
    attempt = None
    try:
        attempt = Attempt(context, job, held)
        attempt.run()
    except (StorageError, OSError):
        raise
    except Exception:  # noqa: BLE001  A fault of this program. It is recorded, and the run can be resumed.
        cause = attempt.redactor.text(traceback.format_exc(-3)) if attempt else traceback.format_exc(0)
        fault = ErrorInfo("The program met an error of its own.", cause, "Report it, and resume the run.")
        context.storage.records.break_off(fault)


class Attempt:
    def __init__(self, context: AttemptContext, job: StartRun, held: ExitStack) -> None:
        self._context = context
        self._storage = context.storage
        self._config = context.config
        self._job = job
        self._held = held
        snapshot = context.config.snapshot
        self._answers = Answers(job.how.question_kind, job.how.question_key, job.how.answer)
        if job.how.for_all and job.how.question_kind and job.how.answer:
            self._answers.for_all[job.how.question_kind] = job.how.answer
        if snapshot.accept_labels:
            self._answers.for_all["labels"] = "retry"
        details = compile_workflow(snapshot.bundle.sources[snapshot.bundle.main], context.catalog).details
        self.redactor: Redactor = redactor_for(context.config.redaction, details)
        self.redactor.notice({name: value for name, value in os.environ.items() if is_secret_in_environment(name)})
        self.redactor.remember(snapshot.hidden)

    def run(self) -> None:
        context, config, snapshot, records = self._context, self._config, self._config.snapshot, self._storage.records
        if question := self._recover():
            return self._pause(question, at_a_step=False)
        _, recorded_until = self._storage.recovery.ticks()
        shutil.rmtree(context.scratch, ignore_errors=True)
        context.scratch.mkdir()
        log = records.log if config.keeps_log else None
        recorder = Recorder(config.attempt, self.redactor, recorded_until, records.commit, log)
        self._held.callback(recorder.batches.close)
        host = RunHost(context, recorder, self.redactor)
        workflows = [host.workflows[snapshot.bundle.main], *host.workflows.values()]
        run_config = RunConfig(
            workflows=workflows,
            inputs=snapshot.inputs,
            facts=config.facts,
            worker=config.worker,
            first_run=[*snapshot.chain, config.facts["id"]][0],
            locks=context.home.locks,
            preview=config.preview,
            trigger_data=snapshot.trigger_data,
            attempt=config.attempt,
            live_from=recorded_until,
            chosen=snapshot.chosen,
            today=snapshot.previewed.day if snapshot.previewed else None,
        )
        run = Run(run_config, host, context.scratch, self._answers)
        debugger = None
        if config.preview or snapshot.breakpoints is not None:
            debugger = StepDebugger(run, snapshot, self.redactor, context.link)
        context.link.listen(run.lane.timeline.cancel)
        ending = run.run(debugger)
        recorder.batches.commit()
        if debugger and config.preview:
            records.keep_samples(debugger.samples(), debugger.seen())
        if ending.question:
            return self._pause(ending.question, at_a_step=True)
        return records.end(self._outcome(run, ending))

    def _recover(self) -> Paused | None:
        recovery, resuming = self._storage.recovery, self._job.how.resuming
        if self._config.missing_history_question:
            if self._answers.take("stale", RESTORED) is None:
                return Paused("stale", RESTORED, self._config.missing_history_question)
            recovery.accept_missing_history()
        if recovery.ticks() == (None, 0):
            return self._changed_since_preview() or self._lost_corrections()
        if left := self._put_back("unfinished"):  # First: a retry assumes that the user was told of these files.
            return left
        read = recovery.inputs() if resuming or self._job.how.approved else {}
        if stale := [path for path, digests in read.items() if Disk().digest(Path(path)) not in (*digests, None)]:
            if self._answers.take("stale", "inputs") is None:
                message = (
                    f"{Path(stale[0]).name} has been changed since this run read it. Going on keeps what was read "
                    "then, but a step that reads the file again gets the new content. To use the new content "
                    "throughout, retry the run instead."
                )
                return Paused("stale", "inputs", message, lines=stale[:100])
            recovery.accept_stale_inputs(stale)
        return self._put_back("cleanup") if resuming else None

    def _changed_since_preview(self) -> Paused | None:
        previewed = self._config.snapshot.previewed
        if previewed is None or self._answers.take("stale", PREVIEWED) or not (lines := previewed.differences()):
            return None
        more = [f"And {len(lines) - 100:,} more."] if len(lines) > 100 else []
        message = "The run may do something other than its preview showed. Nothing has been done yet."
        return Paused("stale", PREVIEWED, message, lines=lines[:100] + more)

    def _lost_corrections(self) -> Paused | None:
        if not (names := self._config.snapshot.lost_corrections) or self._answers.take("stale", CORRECTIONS):
            return None
        message = (
            f"The earlier run was resumed with a corrected “{'”, “'.join(names)}”, but a retry works that out anew. "
            "Go on only if the step or the data behind it has been corrected too. Otherwise correct that, and retry."
        )
        return Paused("stale", CORRECTIONS, message)

    def _put_back(self, leftover: Leftover) -> Paused | None:
        recovery = self._storage.recovery
        stored = recovery.changes(leftover)
        obstacles = put_back(stored, joining(self._storage.records.kept_part), self._context.home)
        notes = Counter(f"{row.target} was left as it is. {row.note}" for row in left_behind(stored, obstacles))
        left = [note + f" It keeps {count:,} changes." * (count > 1) for note, count in notes.items()]
        if left and self._answers.take("stale", leftover) is None:
            recovery.mark_rolled_back(leftover, obstacles)
            message = (
                "A change to a file could not be taken back, and the step that made it is about to run again. "
                "Check that the file does not hold that step's work already."
            )
            return Paused("stale", leftover, message, lines=left[:100])
        recovery.drop(leftover, obstacles)
        if left:
            recovery.warn(self.redactor.whole(left))
        return None

    def _pause(self, asked: Paused, *, at_a_step: bool) -> None:
        self._storage.records.pause(recorded(asked, self.redactor), at_a_step)

    def _outcome(self, run: Run, ending: AttemptResult) -> RunOutcome:
        assert ending.status != "paused"
        redactor, tally, minutes_saved = self.redactor, run.shared.tally, None
        outputs = {name: None if isinstance(value, Handle) else value for name, value in run.outputs().items()}
        if ending.status == "completed" or tally.counted:
            done = tally.done - tally.inherited if tally.counted else 1
            minutes_saved = done * (run.shared.config.workflows[0].details.minutes_saved or 0)
        return RunOutcome(
            ending.status,
            pack(redactor.mask_secrets(outputs)),
            [(name, type_of(value), self._shown(name, value)) for name, value in (run.shared.main_scope or {}).items()],
            minutes_saved,
            ending.failed.blamed if ending.failed else None,
            ending.fault and msgspec.convert(redactor.whole(msgspec.to_builtins(ending.fault)), ErrorInfo),
        )

    def _shown(self, name: str, value: Value) -> str:
        (shown,) = self.redactor.preview({name: value}).values()
        return to_json(None if isinstance(value, Handle) else shown)
