"""A worker's life: recover what an earlier attempt left, run, and record the ending."""

import os
import shutil
import time
import traceback
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from tipeline.engine.run import Answers, Ending, Run, Setting
from tipeline.engine.signals import Aborted, Fault, Paused
from tipeline.history import recovery
from tipeline.history.endings import close_interrupted, close_run
from tipeline.history.live_log import drop_torn_line
from tipeline.history.plans import Plan, load_plan, save_plan, ticks_of
from tipeline.history.recorder import Recorder
from tipeline.history.redaction import Redactor, redactor_for
from tipeline.history.shapes import Question
from tipeline.hubs.plugins.catalog import WithPluginCode
from tipeline.sdk import Handle, Row, to_json
from tipeline.store.database import Store
from tipeline.store.faults import StorageFault, storage_fault
from tipeline.store.home import Home
from tipeline.store.replay import PipelinePlan
from tipeline.store.runs import ROW_SPAN, Failure, Pipeline, PipelineVariable
from tipeline.worker.host import LocalHost
from tipeline.worker.link import Link
from tipeline.worker.locks import worker_lock
from tipeline.worker.messages import GaveUp, Order
from tipeline.worker.watching import Onlooker
from tipeline.workflow.compile import compile_workflow
from tipeline.workflow.secrets import is_secret_in_environment
from tipeline.workflow.variables import type_of


def work(order: Order, link: Link) -> None:
    store = Store(Home(Path(order.home)), order.key)
    with ExitStack() as closing:
        closing.callback(store.close)
        closing.enter_context(worker_lock(store.home, order.pipeline_id))
        attempt = None
        try:
            attempt = Attempt(store, order, link, closing)
            attempt.go()
        except Aborted as aborted:
            link.send(GaveUp(aborted.message))
        except (StorageFault, OSError) as error:
            link.send(GaveUp(str(storage_fault(store.home, error) or error)))
        except Exception:  # noqa: BLE001  A fault of this program. It is recorded, and the run can be resumed.
            cause = attempt.redactor.text(traceback.format_exc(-3)) if attempt else traceback.format_exc(0)
            fault = Fault("The program met an error of its own.", cause, "Report it, and resume the run.")
            close_interrupted(store, order.pipeline_id, fault)


class Attempt:
    def __init__(self, store: Store, order: Order, link: Link, closing: ExitStack) -> None:
        self._began = time.time()
        self._store = store
        self._order = order
        self._link = link
        self._closing = closing
        self._catalog = WithPluginCode(store)
        plan = load_plan(store, order.pipeline_id)
        assert plan
        self._plan: Plan = plan
        self._answers = Answers(order.question_kind, order.question_key, order.answer)
        if order.for_all and order.question_kind and order.answer:
            self._answers.for_all[order.question_kind] = order.answer
        if plan.accept_labels:
            self._answers.for_all["labels"] = "retry"
        details = compile_workflow(plan.bundle.sources[plan.bundle.main], self._catalog).details
        with store.reading():
            self._pipeline: Pipeline = Pipeline.get_by_id(order.pipeline_id)
            self.redactor: Redactor = redactor_for(store, self._pipeline.task, details)
        self.redactor.notice({name: value for name, value in os.environ.items() if is_secret_in_environment(name)})
        self.redactor.remember(plan.hidden)

    def go(self) -> None:
        if question := self._recover():
            return self._pause(question)
        with self._store.reading():
            _, recorded_until = ticks_of(self._pipeline.id)
        scratch = self._store.home.scratch_of(self._pipeline.id)
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        recorder = Recorder(self._store, self._pipeline, self.redactor, self._live_log(), recorded_until)
        self._closing.callback(recorder.batches.close)
        host = LocalHost(
            self._store, self._pipeline, self._plan, self._catalog, recorder, self.redactor, self._link, scratch
        )
        run = Run(self._setting(host, recorded_until), host, scratch, self._answers)
        onlooker = None
        if self._pipeline.preview or self._plan.breakpoints is not None:
            run.watcher = onlooker = Onlooker(run, self._plan, self.redactor, self._link)
        self._link.listen(run.timeline.cancel)
        ending = run.go()
        recorder.batches.commit()
        if onlooker and self._pipeline.preview:
            self._plan.samples = onlooker.samples()
            save_plan(self._store, self._pipeline.id, self._plan)
        if ending.question is None:
            return self._end(run, ending)
        with self._store.writing():  # It goes on from this very step, even in the middle of On Error.
            PipelinePlan.update(resume_tick=None).where(PipelinePlan.pipeline == self._pipeline.id).execute()
            return self._pause(ending.question)

    def _recover(self) -> Paused | None:
        store, order, pipeline = self._store, self._order, self._pipeline
        with store.reading():
            if ticks_of(pipeline.id) == (None, 0):
                return None
        if order.resuming and (stale := recovery.stale_inputs(store, pipeline.id)):
            if self._answers.take("stale", "inputs") is None:
                message = (
                    "A file has changed since this run read it. Resuming goes on with what was read then; "
                    "to use the new content, retry the run instead."
                )
                return Paused("stale", "inputs", message, lines=stale[:100])
            recovery.accept_stale_inputs(store, pipeline.id, stale)
        left = recovery.roll_back_unfinished(store, pipeline.id)
        if order.resuming:
            left += recovery.cut(store, pipeline.id)
        if left:
            with store.writing():
                pipeline.metadata = pipeline.metadata | {"warnings": self.redactor.whole(left)}
                pipeline.save()
        return None

    def _live_log(self) -> BinaryIO | None:
        if not self._pipeline.live_log:
            return None
        path = self._store.home.root / str(self._pipeline.live_log)
        path.parent.mkdir(parents=True, exist_ok=True)
        drop_torn_line(path)
        return self._closing.enter_context(path.open("ab", buffering=0))

    def _setting(self, host: LocalHost, recorded_until: int) -> Setting:
        pipeline, plan = self._pipeline, self._plan
        started = pipeline.started_at.astimezone()
        scheduled = datetime.fromisoformat(plan.scheduled_for) if plan.scheduled_for else None
        with self._store.reading():
            parent = Pipeline.select(Pipeline.identifier).where(Pipeline.id == pipeline.parent_id).scalar()
        facts = {
            "id": pipeline.identifier,
            "workflow": pipeline.origin,
            "workflowName": pipeline.flow_name,
            "trigger": pipeline.trigger,
            "user": pipeline.started_by,
            "parentId": parent,
            "startedAt": started,
            "scheduledFor": scheduled,
            "today": datetime.fromisoformat(plan.day or started.isoformat()).date(),
            "logPath": str(self._store.home.root / pipeline.live_log) if pipeline.live_log else "",
        }
        workflows = [host.workflows[plan.bundle.main], *host.workflows.values()]
        return Setting(
            workflows, plan.inputs, facts, pipeline.worker_id, pipeline.preview, plan.trigger_data, pipeline.attempt,
            recorded_until,
        )  # fmt: skip

    def _seconds(self) -> float:
        """Of all attempts together, without the pauses between them."""
        return float(self._pipeline.duration_seconds or 0) + time.time() - self._began

    def _pause(self, asked: Paused) -> None:
        hide = self.redactor.preview
        question = Question(asked.kind, hide(asked.message), asked.step, hide(asked.item), key=asked.key)
        question.lines = [hide(line) for line in asked.lines]
        columns = {"question": msgspec.to_builtins(question), "duration_seconds": self._seconds()}
        close_run(self._store, self._pipeline.id, "paused", **columns)

    def _end(self, run: Run, ending: Ending) -> None:
        store, pipeline, redactor = self._store, self._pipeline, self.redactor
        outputs = {name: None if isinstance(value, Handle) else value for name, value in run.outputs().items()}
        columns: dict[str, Any] = {"outputs": store.vault.seal(redactor.mask_secrets(outputs))}
        if ending.status == "completed" or run.tally.counted:
            done = run.tally.done - run.tally.inherited if run.tally.counted else 1
            columns["minutes_saved"] = done * (run.setting.workflows[0].details.minutes_saved or 0)
        with store.writing():
            self._save_variables(run.scope or {})
            if ending.failed:
                blamed = Failure.step_result_id == pipeline.id * ROW_SPAN + ending.failed.blamed
                query = Failure.select(Failure.id).where((Failure.execution_id == pipeline.identifier) & blamed)
                columns["failure_id"] = query.order_by(Failure.id.desc()).scalar()
        fault = ending.fault and msgspec.convert(redactor.whole(msgspec.to_builtins(ending.fault)), Fault)
        close_run(store, pipeline.id, ending.status, fault, duration_seconds=self._seconds(), **columns)

    def _save_variables(self, variables: Row) -> None:
        PipelineVariable.delete().where(PipelineVariable.pipeline == self._pipeline.id).execute()
        for name, value in variables.items():
            shown = self.redactor.preview({name: value})
            value_json = to_json(None if isinstance(value, Handle) else next(iter(shown.values())))
            PipelineVariable.create(
                pipeline=self._pipeline.id, name=name, value=value_json, type=type_of(value), scope="task"
            )
