"""Decides from the journal whether a step is taken as already done. When in doubt it asks; it never guesses."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, takewhile
from typing import TYPE_CHECKING, Literal

from tipeline.engine.control_flow import Canceled, Paused
from tipeline.engine.files.changes import changes_in
from tipeline.engine.frames import Execution
from tipeline.engine.host import JournalEntry
from tipeline.engine.items import JournalItems
from tipeline.engine.prior_effects import VOID, Inheritance
from tipeline.engine.progress import OpenItem
from tipeline.engine.remembered import DoneStep
from tipeline.engine.sentences import differences, values_of
from tipeline.sdk import Row
from tipeline.workflow.serialization import pack

if TYPE_CHECKING:
    from tipeline.engine.run import Run

_EFFECTS = ("external", "files", "global")
_MOST_DIFFERENCES = 20
SKIPPED: Row = {"skipped": "Its outcome was unknown, and you chose to skip it."}
TAKEN_OUT = "was done by an earlier run, but what it added is no longer in the file"
_LEFT_OUT: Row = {"skipped": "Its item was already done, and you chose to skip it."}


@dataclass
class _Sent:
    """An outside effect within a step that may be tried again."""

    tick: int
    place: str
    fingerprint: bytes | None
    outcome: Row
    in_session: bool
    spare: bool = False
    """It belongs to an earlier try, and the present one has not met it yet."""


class Replay:
    def __init__(self, run: "Run") -> None:
        self._run = run
        self.journal = run.host.journal
        self.inheritance = Inheritance(run)
        self.items = JournalItems(run, self)
        self.progress: list[OpenItem] = []
        """Of the open items of loops with `once`, outermost first."""
        last = (entry for entry in self.journal.own.values() if entry.tick >= run.setting.live_from - 1)
        self._last_effects = [entry for entry in last if entry.kind in _EFFECTS and entry.state != "failed"]
        self._sent: list[_Sent] = []
        self._sent_otherwise: set[str] = set()
        """The labels of the items whose send stays as an earlier run made it, although their values have changed."""
        self._claims: list[OpenItem] = []
        self._written: list[tuple[JournalEntry, Row]] = []
        """The file steps of the open tries."""

    @cached_property
    def steps_changed(self) -> bool:
        """Whether the workflow has been edited since the first run of this chain of retries."""
        digest, entry = self._steps_mark()
        earlier = self.journal.inherited.get(entry.address)
        return earlier is not None and self.journal.data(earlier)["digest"] != digest

    def note_steps(self) -> None:
        """In the first run of a chain."""
        digest, entry = self._steps_mark()
        if not (self.journal.inherited or entry.address in self.journal.own):
            self.write(entry, {"digest": digest})

    def _steps_mark(self) -> tuple[bytes, JournalEntry]:
        documents = [workflow.source.document.get("pipeline") for workflow in self._run.setting.workflows]
        return self.journal.digest(pack(documents)), self.lasting_entry("steps")

    def lasting_entry(self, name: str) -> JournalEntry:
        """It outlasts a resume from any point."""
        return replace(self.entry(None, name, "plan"), tick=0)

    def entry(
        self, execution: Execution | None, part: str, kind: str, fingerprint: bytes | None = None
    ) -> JournalEntry:
        digest, block = self.journal.digest, execution.block if execution else None
        return JournalEntry(
            digest(f"{execution.address if execution else ''} {part}".encode(errors="surrogatepass")),
            self._run.timeline.tick,
            kind,
            "done",
            digest(block.loop.labels.encode() if block and block.loop else b""),
            None if fingerprint is None else digest(fingerprint),
            cleanup=bool(block and block.cleanup),
        )

    def write(self, entry: JournalEntry, data: Row) -> None:
        if not self._run.setting.preview:
            self.journal.write(entry, data)

    def recall(self, execution: Execution | None, part: str, read: Callable[[], Row], same: bytes | None = None) -> Row:
        """What `read` gave at this place before, or gives now.

        A retry reads afresh, except in a done item and where the earlier run read with the `same` bytes.
        """
        entry = self.entry(execution, part, "reads", same)
        if own := self.journal.own.get(entry.address):
            return self.journal.data(own)
        earlier = self.journal.inherited.get(entry.address)
        lasts = same == b"" or (same is not None and earlier and earlier.fingerprint == entry.fingerprint)
        data = self.journal.data(earlier) if earlier and (lasts or (execution and execution.block.trusted)) else read()
        self.write(entry, data)
        return data

    def outcome(self, execution: Execution, entry: JournalEntry) -> Row | None:
        """How the step ended before, if that stands. None when it is to run."""
        if own := self.journal.own.get(entry.address):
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
            with self.journal.together():
                for earlier in replaced:
                    self.inheritance.take(earlier)
                if found:
                    self.write(entry, found)
        if found and "sent otherwise" in found:
            self._sent_otherwise.add(execution.block.labels)
        if found:
            self.note_sent(execution, entry, found)
        return found

    def note_sent(self, execution: Execution, entry: JournalEntry, outcome: Row) -> None:
        if not self._run.checkpoints or "fault" in outcome or outcome.get(VOID) == "taken back":
            return
        stays = entry.kind == "external" or (entry.kind == "files" and "earlier" in outcome)
        if stays:
            place = execution.place
            for sent in self._sent:
                if sent.spare and sent.place == place:
                    self._sent.remove(sent)
                    break
            self._sent.append(_Sent(entry.tick, place, entry.fingerprint, outcome, execution.session is not None))
        elif entry.kind == "files":
            self._written.append((entry, outcome))

    def open_items(self) -> list[str]:
        """The keys of those with `once`."""
        return [progress.key.hex() for progress in self.progress]

    def cut_off(self, item: bytes) -> Iterator[tuple[JournalEntry, Row]]:
        """An item's effects at the end of an earlier attempt. A cancel ends the item before a replay comes to them."""
        for entry in self._last_effects:
            if item.hex() in (outcome := self.journal.data(entry)).get("items", ()) and VOID not in outcome:
                yield entry, outcome

    def note_claim(self, progress: OpenItem) -> None:
        if self._run.checkpoints:
            self._claims.append(progress)

    def may_take_back(self, path: str) -> bool:
        """Whether an open try has changed the file."""
        return any(change["target"] == path for _, outcome in self._written for change in outcome.get("changes", ()))

    def reopen_files(self, tick: int) -> None:
        """Before the file changes from that tick on are taken back. After a kill, they then count as unfinished."""
        if self._written and not self._run.setting.preview:
            for entry, outcome in takewhile(lambda written: written[0].tick >= tick, reversed(self._written)):
                self.write(replace(entry, state="started"), outcome)
            self.journal.commit(sync=True)

    def rewind(self, tick: int, left: set[int], *, even_if_sent: bool) -> None:
        """The file changes from that tick on have been taken back for another try, but for those that are `left`."""
        staying = set[bytes]()
        while self._written and self._written[-1][0].tick >= tick:
            entry, outcome = self._written.pop()
            if any(change.get("id") in left for change in outcome.get("changes", ())):
                staying.add(entry.address)
                self.write(entry, outcome)
            else:
                self.write(entry, outcome | {VOID: "taken back"})
        for progress in self.progress:
            progress.rewind(tick, staying)
        while self._claims and self._claims[-1].tick >= tick:
            progress = self._claims.pop()
            progress.rewind(tick, staying)
            if not self._run.timeline.replaying:
                progress.release()
        if even_if_sent:  # Then a session's steps, which are no use singly, are all done again.
            self._sent = [sent for sent in self._sent if sent.tick < tick or not sent.in_session]
        for sent in self._sent:
            sent.spare = sent.spare or sent.tick >= tick

    def end_retrying(self) -> None:
        self._written.clear()
        self._sent.clear()
        self._claims.clear()

    def ask(
        self,
        kind: Literal["unknown", "changed", "labels", "stale"],
        address: bytes,
        message: str,
        execution: Execution,
        lines: Sequence[str] = (),
    ) -> bool:
        """Whether the user wants the step done again. Pauses the run if they have yet to say."""
        answer = self._run.answers.take(kind, address.hex())
        if answer is None and self._run.timeline.canceled_here():
            raise Canceled(self._run.timeline.tick)
        if answer is None:
            raise Paused(kind, address.hex(), message, execution.site.step.name, execution.block.label, list(lines))
        return answer == "retry"

    def _own(self, execution: Execution, entry: JournalEntry, own: JournalEntry) -> Row | None:
        if own.state == "started":
            is_again = own.kind != "external" or self._run.timeline.has_verdict()
            if is_again or self._ask_unknown(execution, entry, own.fingerprint, self.journal.data(own)):
                if not self._run.timeline.has_verdict():
                    self.journal.forget(entry)  # The answer holds even if another question comes before the step.
                return None
            self.write(entry, SKIPPED)
            return SKIPPED
        outcome = self.journal.data(own)
        entry.state = "done" if own.state == "taken" else own.state
        execution.note = "earlier" if "earlier" in outcome and VOID not in outcome else execution.note
        if own.fingerprint != entry.fingerprint and own.kind != "pure":
            reason = "was already done in this run, with other values than it has now"
            if self.ask_changed(execution, entry, reason, outcome):
                return None
            self.write(entry, outcome)
        return outcome

    def _of_earlier_try(self, execution: Execution, entry: JournalEntry) -> Row | None:
        if not self._sent:
            return None
        place = execution.place
        sent = next((sent for sent in self._sent if sent.spare and sent.place == place), None)
        if sent is None:
            return None
        reason = "was already done in an earlier try, with other values"
        if execution.session:
            reason = "was already done in an earlier try"
        again = bool(execution.session or sent.fingerprint != entry.fingerprint) and self.ask_changed(
            execution, entry, reason, sent.outcome
        )
        return None if again else sent.outcome | {VOID: "repeated", "earlier": True}

    def _done_for_item(self, execution: Execution, entry: JournalEntry) -> tuple[OpenItem, DoneStep, Row] | None:
        for progress in reversed(self.progress):
            if not entry.cleanup and (found := progress.counterpart(execution, entry)):
                return progress, *found
        return None

    def _of_earlier_run(
        self, execution: Execution, entry: JournalEntry, progress: OpenItem, step: DoneStep, outcome: Row
    ) -> Row | None:
        """An earlier run has done this step, and failed further on in the item."""
        gone, replaced = progress.gone_file(outcome), progress.file_changed_since(outcome)
        self._run.sources.note_update(outcome)
        # Its file changes belong to that run: this one must neither undo them nor do them again.
        read = {"read then": outcome["inputs"]} if entry.kind == "reads" and "inputs" in outcome else {}
        read |= {"wrote then": [change.target for change in changes_in(outcome)]}
        outcome = read | {name: value for name, value in outcome.items() if name not in ("changes", "inputs")}
        if self._run.setting.preview:
            again = False
        elif step.state == "doubtful":
            again, outcome = self._ask_unknown(execution, entry, step.fingerprint, outcome), SKIPPED
        elif execution.session:
            again = self.ask_changed(execution, entry, "was done by an earlier run. The page may have acted on it")
        elif step.fingerprint != entry.fingerprint:
            reason = "was done by an earlier run, with other values than it has now"
            if execution.appended or (execution.is_there() is not None and not execution.update):
                reason += ". Doing it again adds to the file, and leaves what that run added"
            elif replaced:
                reason += f". {replaced} has been changed since, and doing it again may write over that"
            again = self.ask_changed(execution, entry, reason, outcome)
        elif gone:
            again = self.ask_changed(execution, entry, f"was done by an earlier run, but {gone} is gone")
        else:
            # If it was once skipped with other values, the file has the old ones.
            is_missing = outcome.get("shown", execution.shown) == execution.shown and execution.is_there() is False
            again = is_missing and self.ask_changed(execution, entry, TAKEN_OUT)
        progress.meet(execution, step)
        if again:
            return None
        execution.note = "earlier"
        return outcome | {"earlier": True}

    def _inherited(self, execution: Execution, entry: JournalEntry, replaced: list[JournalEntry]) -> Row | None:
        """`replaced` gains the earlier entry that this one is to stand for."""
        inheritance, trusted = self.inheritance, execution.block.trusted
        if not self.journal.inherited or entry.kind == "pure" or (entry.cleanup and not trusted):
            return None
        earlier = inheritance.counterpart(execution, entry)
        if earlier is None:
            if not trusted or entry.kind == "reads" or inheritance.was_unwound(entry):
                return None
            if saved := self._run.edits.earlier_save(execution, entry):
                return None if self._run.edits.has_more_to_save(execution, {}) else saved
            reason = "has no record in the earlier run, which finished this item"
            return None if self.ask_changed(execution, entry, reason) else _LEFT_OUT
        outcome = self._judge(execution, entry, earlier)
        if outcome or earlier not in inheritance.saves:  # What is still in the file stays on record.
            replaced.append(earlier)
        if outcome:
            execution.note = "earlier"
            entry.state = earlier.state if "fault" in outcome else "done"
        return outcome and outcome | {"earlier": True}

    def _judge(self, execution: Execution, entry: JournalEntry, earlier: JournalEntry) -> Row | None:
        if execution.session and not execution.block.trusted and entry.kind == "reads":
            stands = earlier.state == "done" and earlier.fingerprint == entry.fingerprint
            return self.journal.data(earlier) if stands and self._run.sessions.lacks_page(execution) else None
        if earlier.state == "started" or (earlier.state == "doubtful" and not execution.block.trusted):
            if earlier.kind != "external":
                return None
            return (
                None
                if self._ask_unknown(execution, entry, earlier.fingerprint, self.journal.data(earlier))
                else SKIPPED
            )
        outcome = self.journal.data(earlier)
        if self.inheritance.must_reopen(execution, outcome) or self.inheritance.repeats_unwound(outcome):
            return None
        saves_more = "saved" in outcome and self._run.edits.has_more_to_save(execution, outcome)
        if execution.block.trusted and not saves_more:
            return outcome
        if earlier.state == "failed":
            return None
        same = earlier.fingerprint == entry.fingerprint and not execution.session  # The page is a new one.
        if entry.kind == "reads":
            return outcome if same and self.inheritance.changed_only_by_earlier_run(execution, outcome) else None
        if same and (gone := self.inheritance.gone_file(earlier)):
            reason = f"was done by the earlier run, but {gone} is gone"
            return None if self.ask_changed(execution, entry, reason) else outcome
        is_there = execution.is_there() if same and self.inheritance.others_have_changed(earlier) else None
        if is_there is False:
            return None if self.ask_changed(execution, entry, TAKEN_OUT) else outcome
        if is_there or (same and self.inheritance.inputs_stand(outcome)):
            return outcome
        if entry.kind == "files" and not same and execution.block.labels in self._sent_otherwise:
            reason = "was done by the earlier run with the values that it sent. Skip it to keep those"
            if not self.ask_changed(execution, entry, reason, outcome):
                return outcome
        if entry.kind == "files":
            self._run.sources.note_update(outcome)
            obstacle = self.inheritance.unwind(execution, earlier)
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
        return None if self.ask_changed(execution, entry, reason, outcome) else outcome

    def _ask_unknown(self, execution: Execution, entry: JournalEntry, fingerprint: bytes | None, earlier: Row) -> bool:
        message = f"{_named(execution)} may or may not have got through. Check, then say what to do."
        then = earlier.get("shown")
        lines = list(differences(then, execution.shown)) if then and execution.shown else []
        if fingerprint not in (None, entry.fingerprint):
            message += " It had other values then. If you skip it, the later steps still use the new ones."
            if not self.journal.inherited and entry.address not in self.journal.own:
                message += " To keep a number that it drew, cancel this run and retry the run that began the item."
        return self.ask("unknown", entry.address, message, execution, [*lines, *values_of(then)][:_MOST_DIFFERENCES])

    def ask_changed(self, execution: Execution, entry: JournalEntry, reason: str, earlier: Row | None = None) -> bool:
        """`earlier` is the outcome that the step had then."""
        then = earlier.get("shown") if earlier and execution.shown else None
        lines = list(islice(differences(then, execution.shown), _MOST_DIFFERENCES)) if then else []
        later = " If you skip it, the later steps still use the new values." * bool(lines and entry.kind == "external")
        message = f"{_named(execution)} {reason.rstrip('.')}.{later}"
        return self.ask("changed", entry.address, message, execution, lines)


def _named(execution: Execution) -> str:
    label = execution.block.label
    return f"“{execution.site.step.name}”" + (f" for {label}" if label else "")
