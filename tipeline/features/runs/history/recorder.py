"""Turns what the engine reports into redacted rows and live log lines. This is the hot path of every run."""

import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import lru_cache
from operator import attrgetter
from typing import Any

import msgspec

from tipeline.db.errors import StorageError
from tipeline.engine.basics.control_flow import ErrorInfo
from tipeline.engine.basics.frames import Block, CallSite, Execution, ItemTally
from tipeline.features.runs.history.batch_queue import BATCH_SECONDS, Batches
from tipeline.features.runs.history.batch_writer import Batch
from tipeline.features.runs.history.failures import failure_write
from tipeline.features.runs.history.live_log import LineFailure, LogEntry, LoopPlace
from tipeline.features.runs.history.statements import AddStep, BlockRow, SetCounts, StepRunRow, Write
from tipeline.redaction.redactor import Redactor
from tipeline.sdk import Value

_OPENED, _ACTION_ENDED, _BLOCK_ENDED, _FAILED, _WRITE = range(5)
"""The kinds of queue entry. An entry is (kind, tick, payload)."""

_MOST_SAID = 20
_TABLE_READERS = ("table.", "spreadsheet.", "pdf.")

_encode = msgspec.json.Encoder().encode


class Recorder:
    """Implements `engine.host.Records`. Replayed steps are already recorded, so they are only counted."""

    def __init__(
        self, attempt: int, redactor: Redactor, recorded_until: int, commit: Callable[[Batch, bool], None],
        log: Callable[[bytes], None] | None,
    ) -> None:  # fmt: skip
        self.tally = ItemTally()
        self._attempt = attempt
        self._redactor = redactor
        self._log = log
        self._recorded_until = recorded_until
        self._steps = self._failed = self._skipped = self._warned = 0
        self._place: tuple[object, LoopPlace | None] = (None, None)
        self._open: dict[int, tuple[Block | Execution, LoopPlace | None]] = {}
        self._shown: set[int] = set()
        self._told: tuple[object, float] = (None, 0.0)
        self._said: list[str] = []
        self.batches = Batches(self._gather, commit)
        self._queue = self.batches.queue.append

    def write(self, write: Write) -> None:
        """Queues a statement, which is committed together with the history queued before it."""
        self._queue((_WRITE, 0, write))

    def opened(self, block: Block) -> None:
        self._queue((_OPENED, block.tick, (block, self._place_of(block))))

    def began(self, execution: Execution) -> None:
        if execution.site.record is None:
            self._introduce(execution.site, execution.tick)
        self._queue((_OPENED, execution.tick, (execution, None)))

    def closed(self, block: Block, tick: int) -> None:
        details = None
        if block.reason:
            details = _encode({"reason": self._redactor.text(block.reason)}).decode()
        elif block.kind == "item" and block.status == "failed" and block.loop:
            details = _encode({"value": self._redactor.preview(block.loop.value)}).decode()
        row = self._block_row(block, self._place_of(block), details, block.status, _utc(time.time()), tick)
        self._queue((_BLOCK_ENDED, tick, row))

    def failed(self, execution: Execution, fault: ErrorInfo, tick: int) -> None:
        place = self._place_of(execution.block)
        self._queue((_FAILED, tick, failure_write(self._attempt, self._redactor, fault, execution, place)))

    def note_log_line(self, message: str) -> None:
        """Collects log lines. For a step that reads a table, they name the omitted rows and become the step's note."""
        if len(self._said) < _MOST_SAID:
            self._said.append(message)

    def ended(self, execution: Execution, result: Value, tick: int) -> None:
        now, redactor, site, fault = time.time(), self._redactor, execution.site, execution.fault
        kind = type(result)
        if kind is list or kind is dict:
            redactor.notice(result)
        output = None if result is None else redactor.preview(result)
        skipped = execution.skipped
        status, error, warnings, failure = "success", None, None, None
        self._steps += 1
        if execution.status != "completed":
            self._failed += 1
            status, skipped, error = (
                "failed",
                None,
                redactor.explanation(fault.message) if fault else "It was canceled.",
            )
            failure = self._line_failure(execution, fault) if fault else None
        elif skipped:
            self._skipped += 1
            status, skipped = "skipped", redactor.text(skipped)
        if execution.warnings:
            self._warned += len(execution.warnings)
            warnings = _encode([redactor.preview(warning) for warning in execution.warnings]).decode()
        (started, local_start), (finished, local_end) = _times(execution.started), _times(now)
        seconds, step = round(now - execution.started, 6), site.step
        note = execution.note
        if self._said:
            if step.action_name.startswith(_TABLE_READERS) and not fault:
                note = note or redactor.preview("\n".join(dict.fromkeys(self._said)))
            self._said.clear()
        if self._log and tick > self._recorded_until:
            line = LogEntry(
                step.identifier, step.name, step.action_name, status, local_start, local_end, seconds, site.section,
                output, error, fault.type if fault else None, step.line, site.path, site.subflow,
                self._place_of(execution.block), execution.retries, failure, skipped, self._attempt,
            )  # fmt: skip
            try:
                self._log(_encode(line) + b"\n")
            except StorageError:
                with self.batches.aborting():
                    raise
        row = StepRunRow(
            execution.tick, execution.block.tick, execution.position, step.identifier, execution.status,
            None if output is None else _encode(output).decode(), error, started, finished, site.record, self._steps,
            seconds, len(result) if kind is list else None, execution.retries, skipped, note, warnings, tick,
        )  # fmt: skip
        self._queue((_ACTION_ENDED, tick, row))
        if now > self.batches.due:
            self.batches.commit()

    def _introduce(self, site: CallSite, tick: int) -> None:
        step, site.record = site.step, tick
        row = AddStep(
            tick, step.identifier, step.name, step.action_name, site.path, site.subflow, step.line, site.section,
            step.number, site.workflow.source.origin,
        )  # fmt: skip
        if tick > self._recorded_until:
            self.write(row)

    def _place_of(self, block: Block) -> LoopPlace | None:
        loop = block.loop
        if loop is not self._place[0]:
            label = self._redactor.preview(loop.label) if loop and loop.label else None
            self._place = (loop, LoopPlace(loop.index, loop.of, label) if loop else None)
        return self._place[1]

    def _line_failure(self, execution: Execution, fault: ErrorInfo) -> LineFailure:
        cause, fix = self._redactor.explanation(fault.cause), self._redactor.explanation(fault.fix)
        from_subflow = not execution.own_fault and execution.site.step.action_name == "subtask.exec"
        return LineFailure(fault.exception, cause, fix, fault.screenshot, execution.handled, from_subflow)

    def _block_row(
        self, block: Block, place: LoopPlace | None, details: str | None, status: str, end: str | None, tick: int | None
    ) -> BlockRow:
        owner = block.owner
        parent, position, step = (owner.block.tick, owner.position, owner.tick) if owner else (None, None, None)
        item, index, of = (place.item, place.index, place.of) if place else (None, None, None)
        return BlockRow(
            block.tick, parent, position, block.iteration, details, step, block.kind, status, item, index, of,
            _utc(block.started), end, tick,
        )  # fmt: skip

    def _running_row(self, execution: Execution) -> StepRunRow:
        return StepRunRow(
            execution.tick, execution.block.tick, execution.position, execution.site.step.identifier, "running", None,
            None, _utc(execution.started), None, execution.site.record,
        )  # fmt: skip

    def _gather(self, queued: list[Any]) -> Batch:
        """Builds a batch, in which a step that began and ended needs only one row. May run on the background thread."""
        batch, failures, still_open = Batch(), 0, self._open
        blocks, actions, last = batch.blocks, batch.actions, 0
        for kind, tick, payload in queued:
            last = tick or last
            if kind == _OPENED:
                still_open[tick] = payload
            elif kind == _WRITE:
                batch.writes.append(payload)
            else:
                if kind != _FAILED:
                    del still_open[payload.tick]
                if tick <= self._recorded_until:
                    continue
                if kind == _ACTION_ENDED:
                    actions.append(payload)
                elif kind == _BLOCK_ENDED:
                    blocks.append(payload)
                else:
                    batch.writes.append(payload)
                    failures += 1
        if not last or last < self._recorded_until:
            return Batch(batch.writes)
        for tick in still_open.keys() - self._shown:
            opened, place = still_open[tick]
            if isinstance(opened, Block):
                blocks.append(self._block_row(opened, place, None, "running", None, None))
            else:
                actions.append(self._running_row(opened))
        self._shown = set(still_open)
        blocks.sort(key=attrgetter("tick"))
        batch.last_tick, batch.counts = last, self._counts(failures)
        return batch

    def _counts(self, failures: int) -> SetCounts | None:
        """Returns the run's counts, or None if only the step count rose since a very recent write.

        Skipping that write makes a barrier faster, because each database page that it writes must be synced.
        """
        tally = self.tally
        total, done, failed = (tally.total, tally.done, tally.failed) if tally.counted else (None, None, None)
        names = (opened.site.step.name for opened, _ in reversed(self._open.values()) if isinstance(opened, Execution))
        state = (self._failed, self._skipped, self._warned, failures, name := next(names, None), total, done, failed)
        if name and not failures and state == self._told[0] and time.monotonic() < self._told[1]:
            return None
        self._told = (state, time.monotonic() + BATCH_SECONDS)
        return SetCounts(self._steps, *state)


@lru_cache(maxsize=8)
def _second(second: int) -> tuple[str, str, str]:
    moment = datetime.fromtimestamp(second, UTC)
    local = moment.astimezone().isoformat(" ")
    return f"{moment:%Y-%m-%d %H:%M:%S}", local[:19], local[19:]


def _times(moment: float) -> tuple[str, str]:
    """Formats a time in UTC, and as local time with its offset. Several times faster than using a datetime."""
    utc, local, offset = _second(second := int(moment))
    fraction = str(int((moment - second) * 1e6)).zfill(6)
    return f"{utc}.{fraction}", f"{local}.{fraction}{offset}"


def _utc(moment: float) -> str:
    return _times(moment)[0]
