"""Running a step that is more than a calculation: behind the barrier, through the journal, or only on paper."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from tipeline.engine.appended_rows import AppendedRows
from tipeline.engine.arguments import arguments_of, as_value, evaluate, handles_among, protect
from tipeline.engine.caching import through_cache
from tipeline.engine.context import StepContext, Work, is_there
from tipeline.engine.control_flow import Aborted, ActionFailed, DependsOn, ErrorInfo, Expired, Signal
from tipeline.engine.files.changes import Change, take_back
from tipeline.engine.files.filesystem import Overlay
from tipeline.engine.files.step_files import LISTING
from tipeline.engine.files.write_locks import Overtaken
from tipeline.engine.frames import Execution
from tipeline.engine.host import Journal, JournalEntry
from tipeline.engine.preview import check_of
from tipeline.engine.sentences import sentence
from tipeline.engine.sessions import effect_in_place, steered_among
from tipeline.sdk import Action, Effect, Handle, Row, StepError, Value
from tipeline.workflow.serialization import pack

if TYPE_CHECKING:
    from tipeline.engine.run import Run

_MOST_STARTS = 6


class _Ledger:
    """Puts the barrier before each of a step's file changes."""

    def __init__(
        self, journal: Journal, entry: JournalEntry, execution: Execution, origin: Row, *, preview: bool
    ) -> None:
        self._origin = origin
        self._journal = journal
        self._entry = entry
        self._execution = execution
        self._preview = preview

    def keep(self, real: Path, digest: str) -> bool:
        return self._journal.keep(real, digest)

    def intend(self, changes: Sequence[Change]) -> None:
        self._journal.add_changes(self._entry, self._execution, changes)
        if not self._preview:
            self._entry.state = "started"
            self._journal.write(self._entry, self._origin)
            self._journal.commit(sync=True)


class Effects:
    def __init__(self, run: "Run") -> None:
        self._run = run
        self._journal = run.host.journal
        self._replay = run.replay
        self._restorations = 0
        self.left_out: set[Action] = set()
        """Those with an effect that a preview has not run."""
        self.count = 0
        """Of the steps so far that change files or send something, replayed ones too."""

    def perform(self, execution: Execution) -> Value:
        step, scope = execution.site.step, execution.block.scope
        action = step.action
        given = evaluate(step, scope)
        self._hide_secrets(execution, given)
        arguments = arguments_of(step, given, scope)
        for checkpoint in self._run.checkpoints:
            checkpoint.keep_handles(arguments)
        if action.updates:
            protect(execution, arguments)
        self._run.guard.step(step, arguments)
        effect = effect_in_place(execution, arguments)
        if self._run.setting.preview:
            self._run.sessions.follow_in_preview(execution, effect, arguments)
        execution.session = None if effect is Effect.PURE else steered_among(arguments)

        def work(context: StepContext) -> Value:
            if action.appends and execution.appended:
                return as_value(action.function(context, **arguments | {action.appends: execution.appended.missing()}))
            if execution.update and context.files.exists(arguments["path"]):  # A retry has made way by then.
                self._run.sources.check_update(execution, execution.update)
            return as_value(
                action.function(context, **arguments) if action.takes_context else action.function(**arguments)
            )

        if effect is Effect.EXTERNAL:
            if self._run.setting.preview and action.check:
                self._journaled(execution, "pure", given, check_of(self._run, action, arguments))
            return self._external(execution, given, work)
        if step.cache:
            return self._journaled(
                execution, "reads", given, through_cache(self._run, execution, given, arguments, work)
            )
        if effect is Effect.SESSION and execution.session:
            return self._journaled(execution, "reads", given, work, steers=True)
        # What only calculates, or opens a connection, is done again in a replay. Only its failure is kept.
        kind = effect.value if effect in (Effect.READS, Effect.FILES) else "pure"
        if execution.site.edits:
            return self._run.edits.make(execution, arguments, partial(self._journaled, execution, kind, given, work))
        if kind == "reads":
            self._run.numbering.before_reading(execution, arguments)
        execution.handles = handles_among(given)
        if action.is_there:
            execution.is_there = partial(is_there, self._run, execution, arguments)
        if step.action_name == "table.update":
            path = str(arguments["path"].resolve())
            execution.update = {"path": path, "key": arguments["key"], "values": arguments["values"]}
        if action.appends and self._run.tally.counted:
            execution.appended = AppendedRows(self._run, execution, arguments[action.appends])
        return self._journaled(execution, kind, given, work)

    def external(self, execution: Execution, given: Row, work: Callable[[], Value]) -> None:
        """An outside effect of the engine's own."""
        self._external(execution, given, lambda _: work())

    def take_back(self, changes: Sequence[Change], after: ErrorInfo | None = None) -> None:
        """If one has to be left, the run fails, since later steps and tries would build on a half-written file."""
        run = self._run
        left = {}
        for change, obstacle in take_back(run.volume, changes, self._journal.kept, run.scratch):
            if obstacle:
                left[change.target] = obstacle
            else:  # Noted at once: after a kill, an older state of the file would look like someone else's.
                self._journal.took_back([change])
                for path in change.paths:
                    run.numbering.note_own_change(Path(path))
                self._journal.commit()
        if left:
            message = " ".join(f"The change to {path} could not be taken back. {why}" for path, why in left.items())
            cause = after.message if after else "The step did not finish."
            raise ActionFailed(ErrorInfo(message, cause, "Put the file right by hand, then retry the run.", fatal=True))

    def restore(self, execution: Execution, wanted: Overlay, unwound: Sequence[JournalEntry]) -> None:
        """Take back an earlier run's file changes, as a change of this run like any other."""
        self._restorations += 1
        entry = self._replay.entry(execution, f"restore{self._run.setting.attempt}.{self._restorations}", "restore")
        context = StepContext(self._run, execution, _Ledger(self._journal, entry, execution, {}, preview=False))
        try:
            context.files.restore(wanted)
        except BaseException:
            self.take_back(context.files.changes[::-1])
            raise
        finally:
            context.close()
        for change in context.files.changes:
            self._run.overwriting.note_change(None, change)
            self._run.numbering.note_own_change(Path(change.target))
        with self._journal.together():
            for earlier in unwound:
                self._journal.mark(earlier, "undone")
            entry.state = "done"
            self._journal.write(entry, {})
        self._journal.commit()

    def _external(self, execution: Execution, given: Row, work: Work) -> Value:
        if not self._run.setting.preview:
            return self._journaled(execution, "external", given, work, steers=execution.session is not None)
        entry = self._replay.entry(execution, "", "external")
        is_done = any(progress.earlier(execution, "") for progress in self._replay.progress)
        note = "begun or done by an earlier run, so not repeated unasked" if is_done else None
        self._journal.add_external(entry, execution, sentence(execution.site.step, given), note)
        execution.skipped = "A preview does not run it."
        raise DependsOn(execution.site.step.name)

    def _journaled(self, execution: Execution, kind: str, given: Row, work: Work, *, steers: bool = False) -> Value:
        step = execution.site.step
        content = None
        if kind != "pure" and (self._replay.progress or not self._run.setting.preview):
            workflow = execution.site.workflow
            folder = workflow.source.server_folder or str(workflow.folder)
            content = pack([step.action_name, sorted((step.params | given).items()), folder])
            if kind == "external" or (kind == "files" and execution.block.labels):
                execution.shown = self._run.host.secrets.preview(step.params | given)
        entry = self._replay.entry(execution, "", kind, content)
        is_new = entry.address not in self._journal.own and not execution.block.trusted
        self.count += kind in ("files", "external")
        outcome = self._replay.outcome(execution, entry)
        for carried in self._run.carried if kind in ("files", "external") else ():
            carried.before_effect(execution, is_new=outcome is None)
            if outcome and kind == "external" and execution.block.trusted:
                carried.confirm_recalculating(execution, outcome)
        is_live = outcome is None
        if outcome is None:
            if kind in ("files", "external"):
                self._run.globals.confirm(execution)
                self._run.numbering.confirm_resuming(execution)
            if kind == "external":
                self._run.numbering.confirm(execution)
            self._run.sessions.catch_up(execution)
            outcome = self._run_live(execution, entry, given, work)
        else:
            self._run.host.secrets.remember(outcome.get("hidden"))
            execution.retries, execution.warnings = outcome.get("retries", 0), outcome.get("warnings")
            execution.skipped = outcome.get("skipped")
            if execution.skipped and step.destination:
                self._run.steps.note_no_result(execution, step.destination)
            if steers and not ("fault" in outcome or execution.skipped or outcome.get("changes")):
                self._run.sessions.note_missed(execution, work, sends=kind == "external", was_asked=is_new)
        for progress in self._replay.progress:
            progress.note(execution, "", entry, outcome)
        self._run.numbering.note(execution, entry, outcome)
        if "fault" in outcome:
            raise ActionFailed(msgspec.convert(outcome["fault"], ErrorInfo))
        if self._run.origins and kind in ("files", "external"):
            self._run.corrections.note_effect(execution, outcome)
        self._run.overwriting.note(execution, given, outcome)
        if kind == "reads" and not steers:
            self._run.sources.note(execution, work, outcome, is_live=is_live)
            self._replay.inheritance.note_read(execution, outcome)
        self._run.sources.note_update(outcome)
        self._run.note_amounts(outcome.get("amounts", {}))
        if "saved" in outcome:
            self._run.edits.note_save(execution, entry, outcome)
        return outcome.get("result")

    def _run_live(self, execution: Execution, entry: JournalEntry, given: Row, work: Work) -> Row:
        """Try the step as often as it may be, and journal how it ended."""
        external, doubtful = entry.kind == "external", False
        while True:
            if external:
                entry.state = "started"
                self._run.numbering.before_sending(execution)
                self._journal.write(entry, self._origin(execution))
                self._journal.add_external(entry, execution, sentence(execution.site.step, given), None)
                self._journal.commit(sync=True)
                for progress in self._replay.progress:  # A cancel or a time-out leaves it so.
                    progress.note(execution, "", replace(entry, state="doubtful"), self._origin(execution))
            outcome, fault = self._try_until_not_overtaken(execution, entry, given, work)
            if fault is None:
                break
            doubtful = doubtful or fault.maybe_sent
            if external and not doubtful:
                self._journal.drop_external()
            if not execution.may_retry(fault):
                fault.maybe_sent = doubtful
                if execution.session and (picture := execution.session.picture()):
                    fault.screenshot = self._run.host.keep_picture(picture, execution.tick)
                outcome["fault"] = msgspec.to_builtins(fault)
                break
            if not doubtful:
                self._journal.forget(entry)
                for progress in self._replay.progress:
                    progress.note(execution, "", replace(entry, state="failed"), {})
            self._run.sleep(execution.next_wait())
            execution.retries += 1
        entry.state = "done" if fault is None else "doubtful" if doubtful else "failed"
        outcome |= self._origin(execution) | {"retries": execution.retries, "warnings": execution.warnings}
        if execution.update and not fault:
            outcome["updated"] = execution.update
        if execution.appended:
            outcome["rows added"] = execution.appended.marks()
        if entry.kind != "pure" or fault:
            self._replay.write(entry, outcome)
        self._replay.note_sent(execution, entry, outcome)
        if entry.kind in ("files", "external") and not self._run.setting.preview:
            self._journal.commit(sync=external)
        return outcome

    def _try_until_not_overtaken(
        self, execution: Execution, entry: JournalEntry, given: Row, work: Work
    ) -> tuple[Row, ErrorInfo | None]:
        """A step first works without locks, so that reading holds nobody up. If it is overtaken, it starts anew
        with those files locked from its first look to its last change.
        """
        contested, warnings = set[str](), execution.warnings
        for _ in range(1 if entry.kind == "external" or execution.session else _MOST_STARTS):
            try:
                return self._try(execution, entry, given, work, contested)
            except Overtaken as overtaken:
                contested |= overtaken.paths
                execution.warnings = warnings
        message = f"{Path(min(contested)).name} was changed by someone else while this step was at work on it."
        fix = "Resume the run when nobody else is changing the file."
        return {}, ErrorInfo(message, "The step has changed no file.", fix, maybe_sent=entry.kind == "external")

    def _try(
        self, execution: Execution, entry: JournalEntry, given: Row, work: Work, contested: set[str]
    ) -> tuple[Row, ErrorInfo | None]:
        run, step, external = self._run, execution.site.step, entry.kind == "external"
        changing = external or entry.kind == "files"
        origin = self._origin(execution)
        ledger = _Ledger(self._journal, entry, execution, origin, preview=run.setting.preview) if changing else None
        context = StepContext(run, execution, ledger, external=external)
        context.fingerprint, files = entry.fingerprint, context.files
        files.vet = partial(run.overwriting.check, execution, given, files, context.ask)
        if changing and self._journal.inherited:
            files.on_touch = lambda path: self._replay.inheritance.make_way(execution, path)
        try:
            with run.timeline.within(step.timeout, execution.tick, step.name), run.volume.locked(contested):
                context.check()
                if changing:
                    run.sources.check(execution, sends=external)
                    run.numbering.check(execution)
                unchanged = run.sources.unchanged() if changing else []
                result = context.carry_out(work)
                if run.origins and not external:  # It may go on writing such a file, but not pass it on.
                    run.corrections.check_files(files.inputs.keys() - {change.target for change in files.changes})
                run.sources.note_own_changes(unchanged, files.changes)
        except Aborted:
            raise
        except Overtaken as overtaken:
            self._journal.took_back(overtaken.unmade)
            self.take_back(files.changes[::-1])
            raise
        except Signal as signal:
            self.take_back(files.changes[::-1])
            if not isinstance(signal, Expired):
                raise
            signal.maybe_sent = external
            if signal.owner != execution.tick:
                raise
            return {"hidden": context.hidden}, signal.fault()
        except Exception as error:
            fault = run.host.diagnose(error)
            self.take_back(files.changes[::-1], fault)
            if not external and (changed := files.overtaken(files.inputs)):  # It may have read two versions.
                raise Overtaken(changed) from error
            fault.maybe_sent = external and (fault.maybe_sent or not isinstance(error, StepError))
            return {"hidden": context.hidden}, fault
        finally:
            context.close()
        if entry.kind == "reads":
            self._note_inputs(files.inputs)
            if isinstance(result, Handle):
                run.edits.note_opened(files.inputs)
        changes = msgspec.to_builtins(files.changes)
        outcome = {"result": result, "hidden": context.hidden, "inputs": files.inputs, "changes": changes}
        if context.amounts:
            outcome["amounts"] = context.amounts
        return outcome | run.edits.about_save(execution, files.changes), None

    def _note_inputs(self, inputs: dict[str, str]) -> None:
        """So that a resume can tell when a file is no longer what the run read."""
        for path, digest in inputs.items():
            if not (digest.startswith(LISTING) or self._replay.may_take_back(path)):
                self._replay.write(self._replay.entry(None, f"input {path}", "input"), {"path": path, "digest": digest})

    def _hide_secrets(self, execution: Execution, given: Row) -> None:
        secrets, parameters = self._run.host.secrets, execution.site.step.action.parameters
        secrets.notice(given)
        for name, value in given.items():
            options = parameters[name].options or {}
            if parameters[name].editor == "secret" or name == execution.site.step.password:
                secrets.remember(value)
            elif isinstance(value, dict):
                secrets.remember([value.get(key) for key, option in options.items() if option.editor == "secret"])

    def _origin(self, execution: Execution) -> Row:
        """What a retry recognises the step by, if its address is another."""
        step = execution.site.step
        origin: Row = {"step": step.identifier, "action": step.action_name}
        if execution.shown:
            origin["shown"] = execution.shown
        if (loop := execution.block.loop) and loop.labels.count("/") > 1:
            around = accumulate(f"/{key}" for key in loop.labels.split("/")[1:-1])
            origin["within"] = [self._journal.digest(labels.encode()) for labels in around]
        if self._replay.progress:
            origin["items"] = {item.key.hex(): item.place(execution) for item in self._replay.progress}
        return origin | {"place": self._replay.inheritance.place_of(execution)} if self._run.checkpoints else origin
