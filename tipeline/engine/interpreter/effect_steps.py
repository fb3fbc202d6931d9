"""Runs a step that is more than a calculation: live behind the barrier, from the journal, or as a preview."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from pathlib import Path

import msgspec

from tipeline.engine.basics.arguments import arguments_of, as_value, evaluate, handles_among, protect
from tipeline.engine.basics.control_flow import Aborted, ActionFailed, DependsOn, ErrorInfo, Expired, Signal
from tipeline.engine.basics.derivation import Read
from tipeline.engine.basics.frames import Execution
from tipeline.engine.basics.sentences import sentence
from tipeline.engine.effects.appended_rows import AppendedRows
from tipeline.engine.effects.caching import through_cache
from tipeline.engine.effects.context import StepContext, Work, is_there, repeat_step
from tipeline.engine.effects.file_rollback import FileRollback, JournalLedger
from tipeline.engine.effects.lost_writes import LostWrites
from tipeline.engine.effects.numbering import Numbering
from tipeline.engine.effects.overwrites import OverwriteCheck
from tipeline.engine.effects.own_writes import OwnWrites
from tipeline.engine.effects.prior_effects import PriorEffects
from tipeline.engine.effects.replay import Replay
from tipeline.engine.effects.source_tables import SourceTables
from tipeline.engine.effects.workbook_edits import WorkbookEdits
from tipeline.engine.files.changes import Change, changes_in
from tipeline.engine.files.step_files import LISTING
from tipeline.engine.files.write_locks import WriteConflict
from tipeline.engine.host import JournalEntry
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.sessions import effect_in_place, stateful_among
from tipeline.engine.state.shared import SharedState
from tipeline.engine.variables.approvals import ApprovalSteps
from tipeline.engine.variables.globals import Globals
from tipeline.sdk import Action, Effect, Handle, Row, StepError, Value
from tipeline.workflow.serialization import pack

_MOST_STARTS = 6


class EffectSteps:
    def __init__(
        self,
        shared: SharedState,
        lane: Lane,
        numbering: Numbering,
        overwrites: OverwriteCheck,
        own_writes: OwnWrites,
        lost_writes: LostWrites,
        sources: SourceTables,
        file_rollback: FileRollback,
        prior: PriorEffects,
        edits: WorkbookEdits,
        replay: Replay,
        globals_: Globals,
        approvals: ApprovalSteps,
    ) -> None:
        self._shared = shared
        self._lane = lane
        self._numbering = numbering
        self._overwrites = overwrites
        self._own_writes = own_writes
        self._lost_writes = lost_writes
        self._approvals = approvals
        self._sources = sources
        self._file_rollback = file_rollback
        self._prior = prior
        self._edits = edits
        self._replay = replay
        self._globals = globals_
        self._config = shared.config
        self._host = shared.host
        self._entries = lane.entries
        self._journal = shared.host.journal

    def perform(self, execution: Execution) -> Value:
        step, scope = execution.site.step, execution.block.scope
        action = step.action
        given = evaluate(step, scope)
        self._hide_secrets(execution, given)
        arguments = arguments_of(step, given, scope)
        for checkpoint in self._lane.checkpoints:
            checkpoint.keep_handles(arguments)
        if action.updates:
            protect(execution, arguments)
        self._shared.guard.step(step, arguments)
        effect = effect_in_place(execution, arguments)
        if self._config.preview:
            self._lane.sessions.follow_in_preview(execution, effect, arguments)
        execution.session = None if effect is Effect.PURE else stateful_among(arguments)

        execution.arguments = arguments

        def work(context: StepContext) -> Value:
            if action.appends and execution.appended:
                return as_value(action.function(context, **arguments | {action.appends: execution.appended.missing()}))
            if execution.update and context.files.exists(arguments["path"]):  # A retry has made way by then.
                execution.update |= self._sources.check_update(execution, execution.update)
            return as_value(
                action.function(context, **arguments) if action.takes_context else action.function(**arguments)
            )

        if effect is Effect.EXTERNAL:
            if self._config.preview and action.check:
                self._journaled(execution, "pure", given, _check_of(self._shared, action, arguments))
            return self._external(execution, given, work)
        if step.cache:
            return self._journaled(
                execution, "reads", given, through_cache(self._shared, execution, given, arguments, work)
            )
        if effect is Effect.SESSION and execution.session:
            return self._journaled(execution, "reads", given, work, is_session_step=True)
        # What only calculates, or opens a connection, is done again in a replay. Only its failure is kept.
        kind = effect.value if effect in (Effect.READS, Effect.FILES) else "pure"
        if execution.site.edits:
            return self._edits.make(execution, arguments, partial(self._journaled, execution, kind, given, work))
        if kind == "reads":
            self._numbering.before_reading(execution, arguments)
        execution.handles = handles_among(given)
        if action.is_there:
            execution.is_there = partial(is_there, self._shared, self._lane, execution, arguments)
        if action.updates_row:
            path = str(arguments["path"].resolve())
            execution.update = {"path": path, "key": arguments["key"], "values": arguments["values"]}
        if action.appends and self._shared.tally.counted:
            execution.appended = AppendedRows(self._shared, self._lane, execution, arguments[action.appends])
        return self._journaled(execution, kind, given, work)

    def external(self, execution: Execution, given: Row, work: Callable[[], Value]) -> None:
        """Perform an outside effect of the engine's own, such as starting another run."""
        self._external(execution, given, lambda _: work())

    def _external(self, execution: Execution, given: Row, work: Work) -> Value:
        if not self._config.preview:
            return self._journaled(execution, "external", given, work, is_session_step=execution.session is not None)
        entry = self._entries.entry(execution, "", "external")
        is_done = any(progress.earlier(execution, "") for progress in self._lane.open_items)
        note = "begun or done by an earlier run, so not repeated unasked" if is_done else None
        self._journal.add_external(entry, execution, sentence(execution.site.step, given), note)
        execution.skipped = "A preview does not run it."
        raise DependsOn(execution.site.step.name)

    def _journaled(
        self, execution: Execution, kind: str, given: Row, work: Work, *, is_session_step: bool = False
    ) -> Value:
        step = execution.site.step
        content = None
        if kind != "pure" and (self._lane.open_items or not self._config.preview):
            workflow = execution.site.workflow
            folder = workflow.source.server_folder or str(workflow.folder)
            content = pack([step.action_name, sorted((step.params | given).items()), folder])
            if kind == "external" or (kind == "files" and execution.block.labels):
                execution.shown = self._host.secrets.preview(step.params | given)
        entry = self._entries.entry(execution, "", kind, content)
        is_new = entry.address not in self._journal.own and not execution.block.already_done
        self._lane.effect_count += kind in ("files", "external")
        outcome = self._replay.outcome(execution, entry)
        for carried in self._lane.carried if kind in ("files", "external") else ():
            carried.before_effect(execution, is_new=outcome is None)
            if outcome and kind == "external" and execution.block.already_done:
                carried.confirm_recalculating(execution, outcome)
        is_live = outcome is None
        if outcome is None:
            if kind in ("files", "external"):
                self._approvals.confirm_unchanged(execution)
                self._globals.confirm(execution)
                self._numbering.confirm_resuming(execution)
                self._numbering.confirm(execution)
            if kind in ("files", "external") and self._lane.derivations.is_needed:
                self._own_writes.confirm(execution, execution.arguments)
                self._approvals.shown.check(execution, given, self._lane.effect_count - 1, sends=kind == "external")
            if kind != "pure":
                self._lost_writes.confirm(execution)
            self._approvals.confirm_files(execution, sends=kind == "external" or is_session_step)
            self._lane.sessions.catch_up(execution)
            outcome = self._run_live(execution, entry, given, work)
        else:
            self._host.secrets.remember(outcome.get("hidden"))
            execution.retries, execution.warnings = outcome.get("retries", 0), outcome.get("warnings")
            execution.skipped = outcome.get("skipped")
            if kind in ("files", "external"):
                self._sources.note_effect(execution)
            if execution.skipped and step.destination:
                self._lane.note_no_result(execution, step.destination)
            if is_session_step and not ("fault" in outcome or execution.skipped or outcome.get("changes")):
                repeat = partial(repeat_step, self._shared, self._lane, work)
                self._lane.sessions.note_missed(execution, repeat, sends=kind == "external", was_asked=is_new)
        for progress in self._lane.open_items:
            progress.note(execution, "", entry, outcome)
        self._numbering.note(execution, entry, outcome)
        if "fault" in outcome:
            raise ActionFailed(msgspec.convert(outcome["fault"], ErrorInfo))
        if self._lane.origins and kind in ("files", "external"):
            made = {change.target for change in changes_in(outcome) if change.kind in ("create", "replace")}
            anew = made.difference(outcome.get("inputs", ()))
            self._shared.outdated_files.discard(anew)
            self._lane.origins.acted(execution, {change.target for change in changes_in(outcome)}, anew)
            if kind == "external" and not is_session_step:
                self._lane.origins.note_send(execution)
        self._overwrites.note(execution, given, outcome)
        if kind == "reads" and not is_session_step:
            self._sources.note(execution, work, outcome, is_live=is_live)
            self._lost_writes.note_read(execution, outcome)
            self._prior.note_read(execution, outcome)
            self._note_read(execution, outcome)
        elif kind == "files":
            self._own_writes.note(execution, execution.arguments)
            self._lost_writes.note(execution, outcome, is_live=is_live)
            self._approvals.note_changes(execution, outcome)
            for watcher in self._shared.table_watchers.values() if is_live else ():
                if step.action_name in ("table.write", "table.update"):
                    watcher(execution, str(execution.arguments["path"].resolve()))
        self._sources.note_update(outcome)
        self._shared.note_amounts(outcome.get("amounts", {}))
        if "saved" in outcome:
            self._edits.note_save(execution, entry, outcome)
        return outcome.get("result")

    def _note_read(self, execution: Execution, outcome: Row) -> None:
        result, arguments = outcome.get("result"), execution.arguments
        if not self._lane.derivations.is_needed or isinstance(result, Handle):
            return
        inputs = outcome.get("inputs") or outcome.get("read then") or {}
        path, sheet = next(iter(inputs), None), str(arguments.get("sheet", "")).casefold()
        read = Read(execution.tick, execution.site.step.name, result, path, sheet, inputs.get(path, ""))
        self._lane.derivations.note_read(execution, read)
        if path:
            self._own_writes.note_read(path)
        self._approvals.note_read(execution, read)

    def _run_live(self, execution: Execution, entry: JournalEntry, given: Row, work: Work) -> Row:
        """Try the step as often as it may be, and journal how it ended."""
        external, doubtful = entry.kind == "external", False
        while True:
            if external:
                entry.state = "started"
                self._numbering.before_sending(execution)
                self._journal.write(entry, self._origin(execution, entry))
                self._journal.add_external(entry, execution, sentence(execution.site.step, given), None)
                self._journal.commit(sync=True)
                for progress in self._lane.open_items:  # A cancel or a time-out leaves it so.
                    progress.note(execution, "", replace(entry, state="doubtful"), self._origin(execution, entry))
            outcome, fault = self._try_until_no_conflict(execution, entry, given, work)
            if fault is None:
                break
            doubtful = doubtful or fault.maybe_sent
            if external and not doubtful:
                self._journal.drop_external()
            if not execution.may_retry(fault):
                fault.maybe_sent = doubtful
                if execution.session and (picture := execution.session.picture()):
                    fault.screenshot = self._host.keep_picture(picture, execution.tick)
                outcome["fault"] = msgspec.to_builtins(fault)
                break
            if not doubtful:
                self._journal.forget(entry)
                for progress in self._lane.open_items:
                    progress.note(execution, "", replace(entry, state="failed"), {})
            self._lane.sleep(execution.next_wait())
            execution.retries += 1
        entry.state = "done" if fault is None else "doubtful" if doubtful else "failed"
        outcome |= self._origin(execution, entry) | {"retries": execution.retries, "warnings": execution.warnings}
        if execution.update and not fault:
            outcome["updated"] = execution.update
        if execution.appended:
            outcome["rows added"] = execution.appended.marks()
        if entry.kind != "pure" or fault:
            # A reply may repeat a secret, which a later run that takes this outcome over may no longer have.
            is_file = entry.kind == "reads" and outcome.get("inputs")
            if repeated := self._host.secrets.secrets_in([outcome.get("fault"), is_file or outcome.get("result")]):
                outcome["hidden"] = [*outcome.get("hidden", ()), *repeated]
            self._entries.write(entry, outcome)
        self._replay.note_sent(execution, entry, outcome)
        if entry.kind in ("files", "external") and not self._config.preview:
            self._journal.commit(sync=external)
        return outcome

    def _try_until_no_conflict(
        self, execution: Execution, entry: JournalEntry, given: Row, work: Work
    ) -> tuple[Row, ErrorInfo | None]:
        """A step first works without locks, so that reading holds nobody up.

        If someone else changes its files meanwhile, the step starts anew with those files locked throughout.
        """
        contested, warnings = set[str](), execution.warnings
        for _ in range(1 if entry.kind == "external" or execution.session else _MOST_STARTS):
            try:
                return self._try(execution, entry, given, work, contested)
            except WriteConflict as conflict:
                contested |= conflict.paths
                execution.warnings = warnings
        message = f"{Path(min(contested)).name} was changed by someone else while this step was at work on it."
        fix = "Resume the run when nobody else is changing the file."
        return {}, ErrorInfo(message, "The step has changed no file.", fix, maybe_sent=entry.kind == "external")

    def _try(
        self, execution: Execution, entry: JournalEntry, given: Row, work: Work, contested: set[str]
    ) -> tuple[Row, ErrorInfo | None]:
        step, external = execution.site.step, entry.kind == "external"
        changing = external or entry.kind == "files"
        origin = self._origin(execution, entry)
        ledger = (
            JournalLedger(self._journal, entry, execution, origin, preview=self._config.preview) if changing else None
        )
        context = StepContext(self._shared, self._lane, execution, ledger, external=external)
        context.fingerprint, files = entry.fingerprint, context.files

        def check_changes(changes: Sequence[Change]) -> None:
            self._overwrites.check(execution, given, files, context.ask, changes)
            for change in changes if execution.update else ():
                change.cells = (execution.update or {}).get("cells", [])

        files.check_changes = check_changes
        if changing and self._journal.inherited:
            files.on_touch = lambda path: self._prior.rollback_later_writes(execution, path)
        try:
            with (
                self._lane.timeline.within(step.timeout, execution.tick, step.name),
                self._shared.volume.locked(contested),
            ):
                context.check()
                if changing:
                    self._sources.check(execution, sends=external)
                    self._numbering.check(execution)
                unchanged = self._sources.unchanged() if changing else []
                result = context.carry_out(work)
                if self._lane.origins and not external:  # It may go on writing such a file, but not pass it on.
                    self._shared.outdated_files.check(files.inputs.keys() - {change.target for change in files.changes})
                self._sources.note_own_changes(unchanged, files.changes)
        except Aborted:
            raise
        except WriteConflict as conflict:
            self._journal.mark_rolled_back(conflict.unmade)
            self._file_rollback.rollback(files.changes[::-1])
            raise
        except Signal as signal:
            self._file_rollback.rollback(files.changes[::-1])
            if not isinstance(signal, Expired):
                raise
            signal.maybe_sent = external
            if signal.owner != execution.tick:
                raise
            return {"hidden": context.hidden}, signal.fault()
        except Exception as error:
            fault = self._host.diagnose(error)
            self._file_rollback.rollback(files.changes[::-1], fault)
            if not external and (changed := files.changed_by_others(files.inputs)):  # It may have read two versions.
                raise WriteConflict(changed) from error
            fault.maybe_sent = external and (fault.maybe_sent or not isinstance(error, StepError))
            return {"hidden": context.hidden}, fault
        finally:
            context.close()
        if entry.kind == "reads":
            self._note_inputs(files.inputs)
            if isinstance(result, Handle):
                self._edits.note_opened(files.inputs)
        changes = msgspec.to_builtins(files.changes)
        outcome = {"result": result, "hidden": context.hidden, "inputs": files.inputs, "changes": changes}
        if context.amounts:
            outcome["amounts"] = context.amounts
        return outcome | self._edits.about_save(execution, files.changes), None

    def _note_inputs(self, inputs: dict[str, str]) -> None:
        """Journal the files' digests, so that a resume can tell when a file is no longer what the run read."""
        for path, digest in inputs.items():
            if not (digest.startswith(LISTING) or self._replay.may_rollback(path)):
                self._entries.write(
                    self._entries.entry(None, f"input {path}", "input"), {"path": path, "digest": digest}
                )

    def _hide_secrets(self, execution: Execution, given: Row) -> None:
        secrets, parameters = self._host.secrets, execution.site.step.action.parameters
        secrets.notice(given)
        for name, value in given.items():
            options = parameters[name].options or {}
            if parameters[name].editor == "secret" or name == execution.site.step.password:
                secrets.remember(value)
            elif isinstance(value, dict):
                secrets.remember([value.get(key) for key, option in options.items() if option.editor == "secret"])

    def _origin(self, execution: Execution, entry: JournalEntry) -> Row:
        """What a retry recognises the step by, if its address is another."""
        step = execution.site.step
        origin: Row = {"step": step.identifier, "action": step.action_name}
        if execution.shown:
            origin["shown"] = execution.shown
        for item in self._lane.sending_items if entry.kind == "external" else ():
            identifier, *values = item.about_send()
            for kind, kept in zip(("outer values", "results"), values, strict=True):
                if kept:
                    origin.setdefault(kind, {})[identifier] = kept
        if (loop := execution.block.loop) and loop.labels.count("/") > 1:
            around = accumulate(f"/{key}" for key in loop.labels.split("/")[1:-1])
            origin["within"] = [self._journal.digest(labels.encode()) for labels in around]
        if self._lane.open_items:
            origin["items"] = {item.key.hex(): item.place(execution) for item in self._lane.open_items}
        return origin | {"place": self._prior.place_of(execution)} if self._lane.checkpoints else origin


def _check_of(shared: SharedState, action: Action, arguments: Row) -> Work:
    """The action's own check. A file may be missing only because the step that makes it was left out."""

    def work(context: StepContext) -> None:
        assert action.check
        try:
            action.check(context, arguments)
        except StepError as error:
            if not (isinstance(error.__cause__, FileNotFoundError) and shared.left_out - {action}):
                raise

    return work
