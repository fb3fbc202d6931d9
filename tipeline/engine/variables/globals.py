"""Global variables. A run holds a variable's lock from reading the variable to the last write that may follow."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tipeline.engine.basics.control_flow import DependsOn
from tipeline.engine.basics.frames import Block, CallSite, Execution
from tipeline.engine.effects.global_locks import GlobalLocks
from tipeline.engine.effects.numbering import Numbering
from tipeline.engine.effects.prior_effects import PriorEffects
from tipeline.engine.host import JournalEntry
from tipeline.engine.state.lane import Lane
from tipeline.engine.state.shared import SharedState
from tipeline.engine.variables.approvals import ApprovalSteps
from tipeline.sdk import Row, Value, display
from tipeline.workflow.data_flow import influenced_by, names_set, writes_global
from tipeline.workflow.model import GLOBAL, Step
from tipeline.workflow.serialization import pack


class _Read(NamedTuple):
    execution: Execution | None
    entry: JournalEntry
    found: Row


@dataclass
class _Hold:
    until: Step | None
    """The step after which the lock ends. None stands for the end of the run."""
    tick: int
    """The tick of the block that holds the step `until`."""
    expected: str | None = None
    """A digest of the value that the run builds on."""
    repeating: bool = False
    """The run is going through what an earlier try or run has done, so the stored value is ahead of it."""
    is_confirmed: bool = False
    reads: list[_Read] = field(default_factory=list)


class Globals:
    def __init__(
        self,
        shared: SharedState,
        lane: Lane,
        locks: GlobalLocks,
        numbering: Numbering,
        prior: PriorEffects,
        approvals: ApprovalSteps,
    ) -> None:
        self._shared = shared
        self._lane = lane
        self._locks = locks
        self._numbering = numbering
        self._prior = prior
        self._approvals = approvals
        self._config = shared.config
        self._timeline = lane.timeline
        self._entries = lane.entries
        self._questions = lane.questions
        self._memory = shared.host.memory
        self._journal = shared.host.journal
        self._last_writers: dict[tuple[CallSite | None, str], tuple[int, Step | None] | None] = {}
        steps = (step for workflow in shared.config.workflows for step in workflow.steps())
        self._set_names = {name[len(GLOBAL) :] for step in steps for name in names_set(step) if name.startswith(GLOBAL)}
        self._influences: dict[Step, set[str]] = {}
        self._written: dict[str, tuple[int, Row]] = {}
        self._tried: dict[str, tuple[str, bytes | None, Row]] = {}
        self._last_write = max((one.tick for one in self._journal.own.values() if one.kind == "global"), default=0)
        self.holds: dict[str, _Hold] = {}

    def read(self, name: str, part: str) -> Row:
        """The global's `value` and whether it is `secret`. Empty if there is no such global."""
        execution = self._lane.current
        if name in self._shared.pending_globals:
            raise DependsOn(self._shared.pending_globals[name])
        self._shared.outdated_files.check([f"{GLOBAL}{name}"])
        is_own = self._is_own_value(execution, name)
        hold = None if self._config.preview or is_own else self.holds.get(name) or self._new_hold(execution, name)
        entry = self._entries.entry(execution, part, "reads")
        earlier = self._earlier(execution, f"?{name}")
        is_inherited = self._prior.wrote_from(entry.address, name)

        def fetch() -> Row:
            if earlier:
                return earlier[1]
            if is_own:
                return self._written[name][1]
            if hold:
                self._locks.lock_variable(name)
            return self._stored(name)

        if hold and execution and self._was_cut_off(execution, name):
            found = fetch()
            self._entries.write(entry, found)
        else:
            found = self._entries.recall(execution, part, fetch, b"" if is_inherited else None)
        if hold:
            repeating = bool(earlier or is_inherited or (execution and execution.block.already_done))
            is_source = execution is not None and f"{GLOBAL}{name}" in names_set(execution.site.step)
            is_built_on = hold.repeating and (execution is None or self._leads_to_write(execution, name))
            if hold.expected is None or is_built_on or is_source:
                hold.expected, hold.repeating = self._digest(found), repeating
            hold.reads.append(_Read(execution, entry, found))
            if execution:
                self._numbering.global_read(execution, name, found.get("value"))
        self._approvals.note_global(execution, name, found, is_own=name in self._set_names)
        return found

    def write(self, execution: Execution, name: str, value: Value) -> None:
        self._shared.guard.require("variable", name)
        self._shared.pending_globals.pop(name, None)
        if self._config.preview:
            self._memory.write_global(name, value, None, {})
            return
        hold, entry = self.holds.get(name), self._write_entry(execution, name, value)
        data: Row = {"name": name, "reads": [read.entry.address for read in hold.reads] if hold else []}
        data["items"] = self._lane.item_keys()
        if self._lane.checkpoints and not entry.cleanup:  # A retry may come here in another try, at another address.
            place_of, reads = self._prior.place_of, hold.reads if hold else []
            data["place"] = f"{place_of(execution)} !{name}"
            data["found"] = {f"{place_of(read.execution)} ?{name}": read.found for read in reads if read.execution}
        if hold and hold.reads and _is_count(before := hold.reads[-1].found.get("value"), value):
            data["counted from"] = before
        if own := self._journal.own.get(entry.address):
            data = self._journal.data(own)
        elif (earlier := self._earlier_write(execution, entry, name)) and self._is_still_valid(
            execution, entry, *earlier
        ):
            stored = earlier[1].get("stored") or self._stored(name) | {"value": value}  # Release 0.1.0 kept none.
            data |= {"stored": stored, "earlier": True}
            self._journal.write(entry, data)
        else:
            if hold:
                if earlier and earlier[1].get("stored") and earlier[0] != entry.fingerprint:
                    hold.expected = self._digest(earlier[1]["stored"])
                self._confirm(execution, name, hold)
            if "counted from" in data and not earlier:
                self._confirm_number(execution, entry, name, value)
            self._memory.write_global(name, value, entry, data | {"stored": {"value": value}})
            data["stored"] = self._stored(name)
            self._journal.write(entry, data)
        self._lane.effect_count += 1
        self._lane.global_writes[name] += 1
        self._numbering.global_written(name)
        self._keep(execution, f"!{name}", entry, data)
        self._written.pop(name, None)
        if hold and data.get("stored"):
            hold.expected, hold.repeating = self._digest(data["stored"]), bool(data.get("earlier"))
            self._written[name] = (execution.tick, data["stored"])
            for read in hold.reads:
                if read.execution:
                    self._keep(read.execution, f"?{name}", read.entry, read.found)
            hold.reads.clear()

    def confirm(self, execution: Execution) -> None:
        """Check the globals that were read before a pause, during which another run may have drawn the same number."""
        if self._timeline.replaying and execution.tick < self._last_write:
            return  # A kill has cut off the rollback of a try. What is stored comes from the run's own later writes.
        for name, hold in self.holds.items():
            if not (name in self._locks.variables or hold.repeating):
                self._confirm(execution, name, hold)
            elif hold.repeating and hold.reads:
                self._confirm_count(execution, name, hold)

    def step_ended(self, execution: Execution) -> None:
        for name, hold in list(self.holds.items()):
            if execution.site.step is hold.until or execution.tick < hold.tick:
                self._release(name)

    def pass_ended(self, block: Block) -> None:
        for name in [name for name, hold in self.holds.items() if hold.tick >= block.tick]:
            self._release(name)
        for name in [name for name, (tick, _) in self._written.items() if tick > block.tick]:
            del self._written[name]

    def end_retrying(self) -> None:
        self._tried.clear()

    def _is_own_value(self, execution: Execution | None, name: str) -> bool:
        """Whether the step uses the number that this run has just drawn, whatever other runs have drawn since."""
        if execution is None or name not in self._written or _is_in_while_loop(execution):
            return False
        if (hold := self._hold_for(execution, name)) is None:
            return True
        return hold.tick < self._written[name][0] and not self._leads_to_write(execution, name)

    def _new_hold(self, execution: Execution | None, name: str) -> _Hold | None:
        if hold := self._hold_for(execution, name):
            self.holds[name] = hold
        return hold

    def _hold_for(self, execution: Execution | None, name: str) -> _Hold | None:
        site = execution.site if execution else None
        if (site, name) not in self._last_writers:
            self._last_writers[site, name] = self._last_writer(execution, name)
        if (found := self._last_writers[site, name]) is None:
            return None
        depth, step = found
        blocks = [place.block for place in execution.lineage()] if execution and step else []
        return _Hold(step, blocks[depth].tick if blocks else 0)

    def _last_writer(self, execution: Execution | None, name: str) -> tuple[int, Step | None] | None:
        """In the nearest block where a write may follow: how far out that block is, and its last step that writes."""
        workflows = {workflow.source.origin: workflow for workflow in self._config.workflows}
        main = self._config.workflows[0]
        for depth, place in enumerate(execution.lineage() if execution else ()):
            assigns = f"{GLOBAL}{name}" in names_set(place.site.step)
            later = place.block.steps[place.position + (depth > 0 and not assigns) :]
            if writers := [step for step in later if writes_global(step, name, place.site.workflow, workflows)]:
                return depth, writers[-1]
        if execution and execution.block.cleanup:
            return None
        for section in ("finally", "on_error", *(() if execution else ("steps",))):
            if writers := [step for step in main.sections[section] if writes_global(step, name, main, workflows)]:
                return 0, writers[-1] if section == "steps" else None
        return None

    def _leads_to_write(self, execution: Execution, name: str) -> bool:
        if (step := execution.site.step) not in self._influences:
            self._influences[step] = influenced_by(names_set(step), self._config.workflows)
        return f"{GLOBAL}{name}" in self._influences[step]

    def _write_entry(self, execution: Execution, name: str, value: Value) -> JournalEntry:
        return self._entries.entry(execution, f"!{name}{execution.retries}", "global", pack(value))

    def _was_cut_off(self, execution: Execution, name: str) -> bool:
        """Whether a kill came between the step's read and its write. Such a step simply reads again."""
        step = execution.site.step
        if self._timeline.replaying or not execution.site.is_pure or f"{GLOBAL}{name}" not in names_set(step):
            return False
        is_written = self._write_entry(execution, name, None).address in self._journal.own
        return not (is_written or self._journal.inherited or step.action_name == "subtask.exec")

    def _earlier(self, execution: Execution | None, part: str) -> tuple[bytes | None, Row] | None:
        """The same read or write in an earlier try of a step around this step, or in an earlier run."""
        if execution is None or not (self._tried or self._lane.open_items or self._journal.inherited):
            return None
        tried = self._tried.get(f"{execution.place} {part}")
        if tried and tried[0] != f"{execution.address} {execution.retries}":
            return tried[1:]
        for progress in reversed(self._lane.open_items):
            if found := progress.earlier(execution, part):
                return found[0].fingerprint, found[1]
        return None if execution.block.already_done else self._prior.global_in_any_try(execution, part)

    def _earlier_write(self, execution: Execution, entry: JournalEntry, name: str) -> tuple[bytes | None, Row] | None:
        if found := self._earlier(execution, f"!{name}"):
            return found
        inherited, already_done = self._journal.inherited.get(entry.address), execution.block.already_done
        if inherited is None:
            return None
        fingerprint = entry.fingerprint if already_done else None if entry.cleanup else inherited.fingerprint
        return fingerprint, self._journal.data(inherited)

    def _is_still_valid(
        self, execution: Execution, entry: JournalEntry, fingerprint: bytes | None, earlier: Row
    ) -> bool:
        """Whether an earlier write still counts. A counter that someone has set back would give its number again."""
        if fingerprint != entry.fingerprint:
            return False
        if execution.block.already_done or "counted from" not in earlier:
            return True
        is_set_back = self._stored(earlier["name"]).get("value") == earlier["counted from"]
        reason = f"was done by an earlier run, but “{earlier['name']}” is back at {display(earlier['counted from'])}"
        return not (is_set_back and self._questions.ask_changed(execution, entry, reason))

    def _confirm_count(self, execution: Execution, name: str, hold: _Hold) -> None:
        """Ask if a counter has changed since the retried run read it before a loop and stored it after the loop."""
        read = hold.reads[0]
        if (read.execution.block.labels if read.execution else "") == execution.block.labels or hold.is_confirmed:
            return
        hold.is_confirmed = True
        if left := self._prior.stored_after(read.entry.address):
            self._locks.lock_variable(name)
            if (now := self._digest(self._stored(name))) != self._digest(left):
                part = f"counted on {name} {now}"
                message = (
                    f"The global variable “{name}” has been changed since the run that is being retried. Going on "
                    "would count on from its old value. To avoid that, cancel this run, and do its items in a new one."
                )
                address = self._entries.entry(read.execution, part, "reads").address
                self._entries.recall(
                    read.execution, part, lambda: {"asked": self._questions.ask("stale", address, message, execution)}
                )

    def _confirm_number(self, execution: Execution, entry: JournalEntry, name: str, number: Value) -> None:
        if holder := self._shared.half_done.holder(name, number, self._lane.item_keys()):
            message = (
                f"“{name}” is about to give {display(number)} again: the half-done item {holder} has that number. "
                f"To avoid that, set “{name}” to the last number in use, and retry this run."
            )
            self._questions.ask("stale", entry.address, message, execution)

    def _keep(self, execution: Execution, part: str, entry: JournalEntry, data: Row) -> None:
        if self._lane.checkpoints:
            tried = (f"{execution.address} {execution.retries}", entry.fingerprint, data)
            self._tried[f"{execution.place} {part}"] = tried
        for progress in self._lane.open_items:
            progress.note(
                execution,
                part,
                JournalEntry(entry.address, entry.tick, "global", "done", None, entry.fingerprint),
                data,
            )

    def _confirm(self, execution: Execution, name: str, hold: _Hold) -> None:
        self._locks.lock_variable(name)
        if (now := self._digest(self._stored(name))) == hold.expected:
            return
        part = f"changed {name} {now}"
        message = (
            f"The global variable “{name}” has been changed since this run read it. Going on would use the old value, "
            "and write over that change."
        )
        if self._journal.inherited:
            message += " So would a retry. To avoid that, cancel this run, and do the items that are left in a new one."

        def ask() -> Row:
            self._questions.ask("stale", self._entries.entry(execution, part, "reads").address, message, execution)
            return {}

        self._entries.recall(execution, part, ask)
        hold.expected = now

    def _release(self, name: str) -> None:
        del self.holds[name]
        self._locks.unlock_variable(name)

    def _stored(self, name: str) -> Row:
        try:
            value, secret = self._memory.read_global(name)
        except KeyError:
            return {}
        return {"value": value, "secret": secret}

    def _digest(self, found: Row) -> str:
        return self._journal.digest(pack(found.get("value"))).hex()


def _is_count(before: Value, after: Value) -> bool:
    return isinstance(before, int) and isinstance(after, int) and after == before + 1 and not isinstance(after, bool)


def _is_in_while_loop(execution: Execution | None) -> bool:
    """A While loop may be waiting for another run to change the variable."""
    places = execution.lineage() if execution else ()
    return any(place.site.step.action_name == "flow.conditionalLoop" for place in places)
