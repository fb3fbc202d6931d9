"""Global variables. From reading one to its last write that may follow, a run has it to itself."""

import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from tipeline.engine.control_flow import DependsOn
from tipeline.engine.frames import Block, CallSite, Execution
from tipeline.engine.host import JournalEntry
from tipeline.sdk import Row, StepError, Value, display
from tipeline.workflow.data_flow import influenced_by, names_set, writes_global
from tipeline.workflow.model import GLOBAL, Step
from tipeline.workflow.serialization import pack

if TYPE_CHECKING:
    from tipeline.engine.run import Run

WAIT_SECONDS = 600.0
_WAIT_WHILE_HOLDING_SECONDS = 30.0
"""The other run may be waiting for a variable that this one holds."""


class _Read(NamedTuple):
    execution: Execution | None
    entry: JournalEntry
    found: Row


@dataclass
class _Hold:
    until: Step | None
    """None stands for the end of the run."""
    tick: int
    """Of the block that this step is in."""
    expected: str | None = None
    """A digest of the value that the run builds on."""
    locked: bool = False
    repeating: bool = False
    """The run is going through what an earlier try or run has done, so the stored value is ahead of it."""
    is_confirmed: bool = False
    reads: list[_Read] = field(default_factory=list)


class Globals:
    def __init__(self, run: "Run") -> None:
        self._run = run
        self._memory = run.host.memory
        self._journal = run.host.journal
        self._last_writers: dict[tuple[CallSite | None, str], tuple[int, Step | None] | None] = {}
        steps = (step for workflow in run.setting.workflows for step in workflow.steps())
        self._set_names = {name[len(GLOBAL) :] for step in steps for name in names_set(step) if name.startswith(GLOBAL)}
        self._influences: dict[Step, set[str]] = {}
        self._written: dict[str, tuple[int, Row]] = {}
        self._tried: dict[str, tuple[str, bytes | None, Row]] = {}
        self._last_write = max((one.tick for one in self._journal.own.values() if one.kind == "global"), default=0)
        self.holds: dict[str, _Hold] = {}
        self.pending: dict[str, str] = {}
        """In a preview: globals that a step which was not run would have written."""

    def read(self, name: str, part: str) -> Row:
        """Its `value` and whether it is `secret`, or nothing."""
        run, execution = self._run, self._run.current
        if name in self.pending:
            raise DependsOn(self.pending[name])
        is_own = self._is_own_value(execution, name)
        hold = None if run.setting.preview or is_own else self.holds.get(name) or self._new_hold(execution, name)
        entry = run.replay.entry(execution, part, "reads")
        earlier = self._earlier(execution, f"?{name}")
        is_inherited = run.replay.inheritance.wrote_from(entry.address, name)

        def fetch() -> Row:
            if earlier:
                return earlier[1]
            if is_own:
                return self._written[name][1]
            if hold:
                self._lock(name, hold)
            return self._stored(name)

        if hold and execution and self._was_cut_off(execution, name):
            found = fetch()
            run.replay.write(entry, found)
        else:
            found = run.replay.recall(execution, part, fetch, b"" if is_inherited else None)
        if hold:
            repeating = bool(earlier or is_inherited or (execution and execution.block.trusted))
            is_source = execution is not None and f"{GLOBAL}{name}" in names_set(execution.site.step)
            if hold.expected is None or hold.repeating or is_source:
                hold.expected, hold.repeating = self._digest(found), repeating
            hold.reads.append(_Read(execution, entry, found))
            if execution:
                run.numbering.global_read(execution, name, found.get("value"))
        run.approvals.note_global(execution, name, found, is_own=name in self._set_names)
        return found

    def write(self, execution: Execution, name: str, value: Value) -> None:
        run = self._run
        run.guard.require("variable", name)
        self.pending.pop(name, None)
        if run.setting.preview:
            self._memory.write_global(name, value, None, {})
            return
        hold, entry = self.holds.get(name), self._write_entry(execution, name, value)
        data: Row = {"name": name, "reads": [read.entry.address for read in hold.reads] if hold else []}
        data["items"] = run.replay.open_items()
        if run.checkpoints and not entry.cleanup:  # A retry may come here in another try, at another address.
            place_of, reads = run.replay.inheritance.place_of, hold.reads if hold else []
            data["place"] = f"{place_of(execution)} !{name}"
            data["found"] = {f"{place_of(read.execution)} ?{name}": read.found for read in reads if read.execution}
        if hold and hold.reads and _is_count(before := hold.reads[-1].found.get("value"), value):
            data["counted from"] = before
        if own := self._journal.own.get(entry.address):
            data = self._journal.data(own)
        elif (earlier := self._earlier_write(execution, entry, name)) and self._stands(execution, entry, *earlier):
            data |= {"stored": earlier[1].get("stored"), "earlier": True}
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
        run.effects.count += 1
        run.numbering.global_written(name)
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
        """Before anything is sent after a pause, during which another run may have drawn the same number."""
        if self._run.timeline.replaying and execution.tick < self._last_write:
            return  # A kill has cut off the rollback of a try. What is stored comes from the run's own later writes.
        for name, hold in self.holds.items():
            if not (hold.locked or hold.repeating):
                self._confirm(execution, name, hold)
            elif hold.repeating and hold.reads:
                self._confirm_count(execution, name, hold)

    def wait_for(self, lock: str, what: str) -> None:
        seconds = _WAIT_WHILE_HOLDING_SECONDS if any(one.locked for one in self.holds.values()) else WAIT_SECONDS
        give_up = time.monotonic() + seconds
        while not self._memory.lock_global(lock):
            if time.monotonic() > give_up:
                raise StepError(
                    f"Another run is still using {what}.",
                    cause=f"That run has read it and has yet to write it. This one has waited {seconds:g} seconds.",
                    fix="Resume this run when the other one has ended.",
                )
            self._run.timeline.check()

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
        workflows = {workflow.source.origin: workflow for workflow in self._run.setting.workflows}
        main = self._run.setting.workflows[0]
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
            self._influences[step] = influenced_by(names_set(step), self._run.setting.workflows)
        return f"{GLOBAL}{name}" in self._influences[step]

    def _write_entry(self, execution: Execution, name: str, value: Value) -> JournalEntry:
        return self._run.replay.entry(execution, f"!{name}{execution.retries}", "global", pack(value))

    def _was_cut_off(self, execution: Execution, name: str) -> bool:
        """A step that calculates the new value, and has read but not written before a kill, simply reads again."""
        step = execution.site.step
        if self._run.timeline.replaying or not execution.site.plain or f"{GLOBAL}{name}" not in names_set(step):
            return False
        is_written = self._write_entry(execution, name, None).address in self._journal.own
        return not (is_written or self._journal.inherited or step.action_name == "subtask.exec")

    def _earlier(self, execution: Execution | None, part: str) -> tuple[bytes | None, Row] | None:
        """From an earlier try of a step around this one, or from an earlier run."""
        if execution is None or not (self._tried or self._run.replay.progress or self._journal.inherited):
            return None
        tried = self._tried.get(f"{execution.place} {part}")
        if tried and tried[0] != f"{execution.address} {execution.retries}":
            return tried[1:]
        for progress in reversed(self._run.replay.progress):
            if found := progress.earlier(execution, part):
                return found[0].fingerprint, found[1]
        return None if execution.block.trusted else self._run.replay.inheritance.global_in_any_try(execution, part)

    def _earlier_write(self, execution: Execution, entry: JournalEntry, name: str) -> tuple[bytes | None, Row] | None:
        if found := self._earlier(execution, f"!{name}"):
            return found
        inherited, trusted = self._journal.inherited.get(entry.address), execution.block.trusted
        if inherited is None:
            return None
        fingerprint = entry.fingerprint if trusted else None if entry.cleanup else inherited.fingerprint
        return fingerprint, self._journal.data(inherited)

    def _stands(self, execution: Execution, entry: JournalEntry, fingerprint: bytes | None, earlier: Row) -> bool:
        """A counter that someone has set back to before this write would give its number again."""
        if fingerprint != entry.fingerprint:
            return False
        if execution.block.trusted or "counted from" not in earlier:
            return True
        is_set_back = self._stored(earlier["name"]).get("value") == earlier["counted from"]
        reason = f"was done by an earlier run, but “{earlier['name']}” is back at {display(earlier['counted from'])}"
        return not (is_set_back and self._run.replay.ask_changed(execution, entry, reason))

    def _confirm_count(self, execution: Execution, name: str, hold: _Hold) -> None:
        """A retry's items count on from a value that was read before their loop, and stored after it."""
        read, replay = hold.reads[0], self._run.replay
        if read.execution is None or read.execution.block.labels == execution.block.labels or hold.is_confirmed:
            return
        hold.is_confirmed = True
        if left := replay.inheritance.stored_after(read.entry.address):
            self._lock(name, hold)
            if (now := self._digest(self._stored(name))) != self._digest(left):
                part = f"counted on {name} {now}"
                message = (
                    f"The global variable “{name}” has been changed since the run that is being retried. Going on "
                    "would count on from its old value. To avoid that, cancel this run, and do its items in a new one."
                )
                address = replay.entry(read.execution, part, "reads").address
                replay.recall(read.execution, part, lambda: {"asked": replay.ask("stale", address, message, execution)})

    def _confirm_number(self, execution: Execution, entry: JournalEntry, name: str, number: Value) -> None:
        if holder := self._run.half_done.holder(name, number):
            message = (
                f"“{name}” is about to give {display(number)} again: the half-done item {holder} has that number. "
                f"To avoid that, set “{name}” to the last number in use, and retry this run."
            )
            self._run.replay.ask("stale", entry.address, message, execution)

    def _keep(self, execution: Execution, part: str, entry: JournalEntry, data: Row) -> None:
        if self._run.checkpoints:
            tried = (f"{execution.address} {execution.retries}", entry.fingerprint, data)
            self._tried[f"{execution.place} {part}"] = tried
        for progress in self._run.replay.progress:
            progress.note(
                execution,
                part,
                JournalEntry(entry.address, entry.tick, "global", "done", None, entry.fingerprint),
                data,
            )

    def _confirm(self, execution: Execution, name: str, hold: _Hold) -> None:
        self._lock(name, hold)
        if (now := self._digest(self._stored(name))) == hold.expected:
            return
        replay, part = self._run.replay, f"changed {name} {now}"
        message = (
            f"The global variable “{name}” has been changed since this run read it. Going on would use the old value, "
            "and write over that change."
        )

        def ask() -> Row:
            replay.ask("stale", replay.entry(execution, part, "reads").address, message, execution)
            return {}

        replay.recall(execution, part, ask)
        hold.expected = now

    def _lock(self, name: str, hold: _Hold) -> None:
        if not hold.locked:
            self.wait_for(name, f"the global variable “{name}”")
        hold.locked = True

    def _release(self, name: str) -> None:
        if self.holds.pop(name).locked:
            self._memory.unlock_global(name)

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
    """Such a loop may be waiting for another run to change the variable."""
    places = execution.lineage() if execution else ()
    return any(place.site.step.action_name == "flow.conditionalLoop" for place in places)
