"""Decides from the journal whether a step is taken as already done. When in doubt it asks; it never guesses."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from tipeline.engine.basics.frames import Execution
from tipeline.engine.basics.remembered import DoneStep
from tipeline.engine.effects.prior_effects import VOID, PriorEffects
from tipeline.engine.effects.source_tables import SourceTables
from tipeline.engine.effects.updated_cells import UpdatedCells
from tipeline.engine.effects.workbook_edits import WorkbookEdits
from tipeline.engine.files.changes import changes_in
from tipeline.engine.host import JournalEntry
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.open_item import OpenItem
from tipeline.engine.state.questions import TAKEN_OUT
from tipeline.engine.state.shared import SharedState
from tipeline.sdk import Row

_EFFECTS = ("external", "files", "global")
_LEFT_OUT: Row = {"skipped": "Its item was already done, and you chose to skip it."}


@dataclass
class _SentEffect:
    """An outside effect within a step that may be tried again."""

    tick: int
    place: str
    fingerprint: bytes | None
    outcome: Row
    in_session: bool
    is_unmatched: bool = False
    """The effect belongs to an earlier try, and the present try has not come to it yet."""


class Replay:
    def __init__(
        self, shared: SharedState, lane: Lane, sources: SourceTables, prior: PriorEffects, edits: WorkbookEdits
    ) -> None:
        self._lane = lane
        self._sources = sources
        self._cells = UpdatedCells(shared, lane, sources)
        self._prior = prior
        self._edits = edits
        self._config = shared.config
        self._timeline = lane.timeline
        self._entries = lane.entries
        self._questions = lane.questions
        self._journal = shared.host.journal
        last = (entry for entry in self._journal.own.values() if entry.tick >= shared.config.live_from - 1)
        self._last_effects = [entry for entry in last if entry.kind in _EFFECTS and entry.state != "failed"]
        self._sent: list[_SentEffect] = []
        self._sent_otherwise: set[str] = set()
        """The labels of the items whose send stays as an earlier run made it, although their values have changed."""
        self._claims: list[OpenItem] = []
        self._written: list[tuple[JournalEntry, Row]] = []
        """The file steps of the open tries."""

    def outcome(self, execution: Execution, entry: JournalEntry) -> Row | None:
        """The step's earlier outcome, if that still holds. None if the step is to run."""
        if own := self._journal.own.get(entry.address):
            found = self._own(execution, entry, own)
            if own in self._last_effects:
                self._last_effects.remove(own)
        else:
            found = self._of_earlier_try(execution, entry)
            replaced: list[JournalEntry] = []
            if found is None and (done := self._done_for_item(execution, entry)):
                found = self._of_earlier_run(execution, entry, *done)
            elif found is None:
                found = self._inherited(execution, entry, replaced)
            with self._journal.together():
                for earlier in replaced:
                    self._prior.take(earlier)
                if found:
                    self._entries.write(entry, found)
        if found and "sent otherwise" in found:
            self._sent_otherwise.add(execution.block.labels)
        if found:
            self.note_sent(execution, entry, found)
        return found

    def note_sent(self, execution: Execution, entry: JournalEntry, outcome: Row) -> None:
        if not self._lane.checkpoints or "fault" in outcome or outcome.get(VOID) == "taken back":
            return
        stays = entry.kind == "external" or (entry.kind == "files" and "earlier" in outcome)
        if stays:
            place = execution.place
            for sent in self._sent:
                if sent.is_unmatched and sent.place == place:
                    self._sent.remove(sent)
                    break
            self._sent.append(_SentEffect(entry.tick, place, entry.fingerprint, outcome, execution.session is not None))
        elif entry.kind == "files":
            self._written.append((entry, outcome))

    def cut_off(self, item: bytes) -> Iterator[tuple[JournalEntry, Row]]:
        """An item's effects at the end of an earlier attempt. A cancel ends the item before a replay comes to them."""
        for entry in self._last_effects:
            if item.hex() in (outcome := self._journal.data(entry)).get("items", ()) and VOID not in outcome:
                yield entry, outcome

    def note_claim(self, progress: OpenItem) -> None:
        if self._lane.checkpoints:
            self._claims.append(progress)

    def may_rollback(self, path: str) -> bool:
        """Whether an open try has changed the file."""
        return any(change["target"] == path for _, outcome in self._written for change in outcome.get("changes", ()))

    def reopen_files(self, tick: int) -> None:
        """Mark the file steps from that tick on as unfinished, in case a kill interrupts their rollback."""
        if self._written and not self._config.preview:
            for entry, outcome in takewhile(lambda written: written[0].tick >= tick, reversed(self._written)):
                self._entries.write(replace(entry, state="started"), outcome)
            self._journal.commit(sync=True)

    def rollback(self, tick: int, left: set[int], *, even_if_sent: bool) -> None:
        """The file changes from that tick on were rolled back for another try, except the changes in `left`."""
        staying = set[bytes]()
        while self._written and self._written[-1][0].tick >= tick:
            entry, outcome = self._written.pop()
            if any(change.get("id") in left for change in outcome.get("changes", ())):
                staying.add(entry.address)
                self._entries.write(entry, outcome)
            else:
                self._entries.write(entry, outcome | {VOID: "taken back"})
        for progress in self._lane.open_items:
            progress.rollback(tick, staying)
        while self._claims and self._claims[-1].tick >= tick:
            progress = self._claims.pop()
            progress.rollback(tick, staying)
            if not self._timeline.replaying:
                progress.release()
        if even_if_sent:  # Then a session's steps, which are no use singly, are all done again.
            self._sent = [sent for sent in self._sent if sent.tick < tick or not sent.in_session]
        for sent in self._sent:
            sent.is_unmatched = sent.is_unmatched or sent.tick >= tick

    def end_retrying(self) -> None:
        self._written.clear()
        self._sent.clear()
        self._claims.clear()

    def _own(self, execution: Execution, entry: JournalEntry, own: JournalEntry) -> Row | None:
        if own.state == "started":
            is_again = own.kind != "external" or self._timeline.has_interrupt()
            if is_again or self._questions.ask_unknown(execution, entry, own.fingerprint, self._journal.data(own)):
                if not self._timeline.has_interrupt():
                    self._journal.forget(entry)  # The answer holds even if another question comes before the step.
                return None
            self._entries.write(entry, skipped := _skipped(self._journal.data(own)))
            return skipped
        outcome = self._journal.data(own)
        entry.state = "done" if own.state == "taken" else own.state
        execution.note = "earlier" if "earlier" in outcome and VOID not in outcome else execution.note
        if own.fingerprint != entry.fingerprint and own.kind != "pure":
            reason = "was already done in this run, with other values than it has now"
            if self._questions.ask_changed(execution, entry, reason, outcome):
                return None
            self._entries.write(entry, outcome)
        return outcome

    def _of_earlier_try(self, execution: Execution, entry: JournalEntry) -> Row | None:
        if not self._sent:
            return None
        place = execution.place
        sent = next((sent for sent in self._sent if sent.is_unmatched and sent.place == place), None)
        if sent is None:
            return None
        reason = "was already done in an earlier try, with other values"
        if execution.session:
            reason = "was already done in an earlier try"
        again = bool(execution.session or sent.fingerprint != entry.fingerprint) and self._questions.ask_changed(
            execution, entry, reason, sent.outcome
        )
        return None if again else sent.outcome | {VOID: "repeated", "earlier": True}

    def _done_for_item(self, execution: Execution, entry: JournalEntry) -> tuple[OpenItem, DoneStep, Row] | None:
        for progress in reversed(self._lane.open_items):
            if not entry.cleanup and (found := progress.counterpart(execution, entry)):
                return progress, *found
        return None

    def _of_earlier_run(
        self, execution: Execution, entry: JournalEntry, progress: OpenItem, step: DoneStep, outcome: Row
    ) -> Row | None:
        """The outcome of a step that an earlier run did before it failed further on in the item. None to redo it."""
        gone, replaced = progress.gone_file(outcome), progress.file_changed_since(outcome)
        self._sources.note_update(outcome)
        # Its file changes belong to that run: this one must neither undo them nor do them again.
        read = {"read then": outcome["inputs"]} if entry.kind == "reads" and "inputs" in outcome else {}
        read |= {"wrote then": [change.target for change in changes_in(outcome)]}
        outcome = read | {name: value for name, value in outcome.items() if name not in ("changes", "inputs")}
        if self._config.preview:
            again = False
        elif step.state == "doubtful":
            again, outcome = self._questions.ask_unknown(execution, entry, step.fingerprint, outcome), _skipped({})
        elif execution.session:
            again = self._questions.ask_changed(
                execution, entry, "was done by an earlier run. The page may have acted on it"
            )
        elif step.fingerprint != entry.fingerprint:
            reason = "was done by an earlier run, with other values than it has now"
            if execution.appended or (execution.is_there() is not None and not execution.update):
                reason += ". Doing it again adds to the file, and leaves what that run added"
            elif replaced:
                reason += f". {replaced} has been changed since, and doing it again may write over that"
            again = self._questions.ask_changed(execution, entry, reason, outcome)
        elif gone:
            again = self._questions.ask_changed(execution, entry, f"was done by an earlier run, but {gone} is gone")
        elif execution.update and outcome.get("shown", execution.shown) == execution.shown:
            again = self._cells.is_wanted_again(execution, entry, outcome, step.run)
        else:
            # If it was once skipped with other values, the file has the old ones.
            is_missing = outcome.get("shown", execution.shown) == execution.shown and execution.is_there() is False
            again = is_missing and self._questions.ask_changed(execution, entry, TAKEN_OUT)
        progress.meet(execution, step)
        if again:
            return None
        execution.note = "earlier"
        return outcome | {"earlier": True}

    def _inherited(self, execution: Execution, entry: JournalEntry, replaced: list[JournalEntry]) -> Row | None:
        """The outcome from the runs that this run retries. The entry that this step replaces is added to `replaced`."""
        already_done = execution.block.already_done
        if not self._journal.inherited or entry.kind == "pure" or (entry.cleanup and not already_done):
            return None
        earlier = self._prior.counterpart(execution, entry)
        if earlier is None:
            if not already_done or entry.kind == "reads" or self._prior.was_rolled_back(entry):
                return None
            if saved := self._edits.earlier_save(execution, entry):
                return None if self._edits.has_more_to_save(execution, {}) else saved
            reason = "has no record in the earlier run, which finished this item"
            return None if self._questions.ask_changed(execution, entry, reason) else _LEFT_OUT
        outcome = self._outcome_in_retry(execution, entry, earlier)
        if outcome or earlier not in self._prior.saves:  # What is still in the file stays on record.
            replaced.append(earlier)
        if outcome:
            execution.note = "earlier"
            entry.state = earlier.state if "fault" in outcome else "done"
        return outcome and outcome | {"earlier": True}

    def _outcome_in_retry(self, execution: Execution, entry: JournalEntry, earlier: JournalEntry) -> Row | None:
        if execution.session and not execution.block.already_done and entry.kind == "reads":
            stands = earlier.state == "done" and earlier.fingerprint == entry.fingerprint
            return self._journal.data(earlier) if stands and self._lane.sessions.lacks_page(execution) else None
        if earlier.state == "started" or (earlier.state == "doubtful" and not execution.block.already_done):
            if earlier.kind != "external":
                return None
            begun = self._journal.data(earlier)
            return (
                None if self._questions.ask_unknown(execution, entry, earlier.fingerprint, begun) else _skipped(begun)
            )
        outcome = self._journal.data(earlier)
        if self._prior.must_reopen(execution, outcome, self._edits.is_kept) or self._prior.repeats_rolled_back(outcome):
            return None
        saves_more = "saved" in outcome and self._edits.has_more_to_save(execution, outcome)
        if execution.block.already_done and not saves_more:
            return outcome
        if earlier.state == "failed":
            return None
        same = earlier.fingerprint == entry.fingerprint and not execution.session  # The page is a new one.
        if entry.kind == "reads":
            return outcome if same and self._prior.changed_only_by_earlier_run(execution, outcome) else None
        if same and (gone := self._prior.gone_file(earlier)):
            reason = f"was done by the earlier run, but {gone} is gone"
            return None if self._questions.ask_changed(execution, entry, reason) else outcome
        may_be_gone = same and self._prior.others_have_changed(earlier)
        if may_be_gone and execution.update:
            self._sources.note_update(outcome)
            return None if self._cells.is_wanted_again(execution, entry, outcome, self._config.first_run) else outcome
        is_there = execution.is_there() if may_be_gone else None
        if is_there is False:
            return None if self._questions.ask_changed(execution, entry, TAKEN_OUT) else outcome
        if is_there or (same and self._prior.inputs_unchanged(outcome)):
            return outcome
        if entry.kind == "files" and not same and execution.block.labels in self._sent_otherwise:
            reason = "was done by the earlier run with the values that it sent. Skip it to keep those"
            if not self._questions.ask_changed(execution, entry, reason, outcome):
                return outcome
        if entry.kind == "files":
            self._sources.note_update(outcome)
            obstacle = self._prior.rollback_effect(execution, earlier)
            if obstacle is None or "saved" in outcome:  # A save asks for itself if the file has been changed.
                return None
            if execution.appended and execution.appended.keep(outcome):
                return None
            reason = f"was done by the earlier run with other values, and that cannot be taken back. {obstacle}"
        elif execution.session:
            reason = "was done by the earlier run, before that failed. The page may have acted on it"
        else:
            reason = "was done by the earlier run, with other values than it has now"
            outcome = outcome | {"sent otherwise": True}
        return None if self._questions.ask_changed(execution, entry, reason, outcome) else outcome


def _skipped(begun: Row) -> Row:
    """The outcome of a send that the user has skipped. It keeps its place, by which a retry finds it in any try."""
    place = {"place": begun["place"]} if "place" in begun else {}
    return place | {"skipped": "Its outcome was unknown, and you chose to skip it."}
