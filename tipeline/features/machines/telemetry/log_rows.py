"""The rows of a reported run's steps, blocks, variables and failures, rebuilt from its log."""

from collections.abc import Iterator
from datetime import UTC, timedelta
from itertools import count, groupby
from typing import Any, NamedTuple

import msgspec

from tipeline.db.models.runs import ROW_SPAN, RunRecord
from tipeline.db.times import time_text
from tipeline.features.machines.telemetry.log_schema import Log, LoggedLoop, LoggedStep, StepFailure
from tipeline.features.runs.schemas import FailureDetails
from tipeline.workflow.problems import UserError
from tipeline.workflow.variables import type_of

_MOST_DEPTH = 150
_MOST_VALUE_BYTES = 4000
COLUMNS = {
    "pipeline_step": "id pipeline_id identifier name action path subflow line section runs seconds",
    "pipeline_block": "id pipeline_id parent_block_id action_id parent_action_position iteration kind status loop_item "
    "loop_index loop_of started_at finished_at",
    "pipeline_action": "id pipeline_id block_id position identifier status result error started_at finished_at step_id "
    "seq duration_seconds retries skipped_reason",
    "pipeline_variable": "pipeline_id name value type scope",
    "failures": "execution_id step_result_id failed_at flow_name worker_id step_name action error_type handled message "
    "details",
}


class _Node(NamedTuple):
    step: LoggedStep
    seq: int
    path: str
    inside: "list[_Node]"
    started: str
    finished: str


class _Failed(NamedTuple):
    step: LoggedStep
    path: str | None
    action_id: int | None
    at: str


def _tree(log: Log) -> list[_Node]:
    """Nests the log's steps. A log lists steps in the order of finishing, so children come just before their parent."""
    nodes: list[_Node] = []
    for seq, step in enumerate(log.step_results, 1):
        path = step.path or f"{log.flow_name} > {step.step_name}"
        first = len(nodes)
        while first and nodes[first - 1].path.startswith(f"{path} > "):
            first -= 1
        nodes[first:] = [_Node(step, seq, path, nodes[first:], *_times(step, log))]
    return nodes


def _times(step: LoggedStep, log: Log) -> tuple[str, str]:
    start = step.start_time if step.start_time and 1970 < step.start_time.year < 9000 else log.start_time
    start = start if start.tzinfo else start.replace(tzinfo=UTC)
    return time_text(start), time_text(start + timedelta(seconds=step.duration_seconds))


class LogRows:
    """The rows of one run, by table."""

    def __init__(self, run: RunRecord, log: Log) -> None:
        self._run, self._log = run, log
        self._ids: Iterator[int] = count(run.id * ROW_SPAN)
        self._steps: dict[tuple[str, str, str], list[Any]] = {}
        self._failed: dict[int, _Failed] = {}
        """The failed steps, keyed by their position in the order of finishing."""
        self.of: dict[str, list[Any]] = {table: [] for table in COLUMNS}
        self.stopped_by: int | None = None
        """The index of the failure that stopped the run."""
        self._add_blocks(_tree(log), None, (None, None, None), 0)
        self.of["pipeline_step"] = list(self._steps.values())
        self._add_failures()
        for name, raw in log.variables.items() if log.is_redacted else ():
            value = _kept(raw)
            kind = type_of(msgspec.json.decode(value or "null"))
            self.of["pipeline_variable"].append((run.id, name, value, kind, "pipeline"))

    def _add_blocks(self, nodes: list[_Node], owner: LoggedStep | None, place: tuple[Any, ...], depth: int) -> None:
        if depth > _MOST_DEPTH:
            raise UserError(f"The steps of that log are nested more than {_MOST_DEPTH} deep.")
        for number, ((section, loop), group) in enumerate(groupby(nodes, lambda n: (n.step.section, n.step.loop))):
            members, block = list(group), next(self._ids)
            is_pass = owner is not None and loop is not None and loop != owner.loop
            loop = loop or LoggedLoop()
            kind = section if owner is None or section != owner.section else "branch"
            last = members[-1].step
            failed = last.status == "failed" and not (last.failure and last.failure.handled == "continued")
            if is_pass and self._log.kinenix_version:  # Kinenix counts an item as failed even if the item continued.
                failed = any(node.step.status == "failed" for node in members)
            self.of["pipeline_block"].append((
                block, self._run.id, *place, number if is_pass else None,
                ("pass" if loop.item is None else "item") if is_pass else kind, "failed" if failed else "done",
                loop.item, loop.index, loop.of, members[0].started, members[-1].finished,
            ))  # fmt: skip
            for position, node in enumerate(members):
                self._add_blocks(
                    node.inside, node.step, (block, self._add_action(node, block, position), position), depth + 1
                )

    def _add_action(self, node: _Node, block: int, position: int) -> int:
        step, id = node.step, next(self._ids)
        site = self._steps.setdefault(
            (node.path, step.step_id, step.section),
            [id, self._run.id, step.step_id, step.step_name, step.action or "", node.path, step.subflow,
             step.line, step.section, 0, 0],
        )  # fmt: skip
        if step.status == "success":
            site[-2:] = site[-2] + 1, site[-1] + step.duration_seconds
        elif step.status == "failed" and self._is_own_failure(node):
            self._failed[node.seq] = _Failed(step, node.path, id, node.finished)
        output = _kept(step.output) if self._log.is_redacted and step.status != "skipped" else None
        self.of["pipeline_action"].append((
            id, self._run.id, block, position, step.step_id, "failed" if step.status == "failed" else "completed",
            output, step.error_message, node.started, node.finished, site[0], node.seq, step.duration_seconds,
            step.retries, self._reason_skipped(step),
        ))  # fmt: skip
        return id

    def _is_own_failure(self, node: _Node) -> bool:
        """Returns False for a step that was canceled, or that only passes on the failure of a step inside it."""
        step = node.step
        if step.failure is None:
            return not self._log.tipeline_version
        passed_on = (n.step.status == "failed" and n.step.error_message == step.error_message for n in node.inside)
        return not step.failure.from_subflow and not any(passed_on)

    def _reason_skipped(self, step: LoggedStep) -> str | None:
        if step.status != "skipped":
            return None
        output = msgspec.json.decode(_kept(step.output) or "null") if self._log.is_redacted else None
        return str(step.skipped_reason or (isinstance(output, dict) and output.get("skipped_reason")) or "Skipped.")

    def _add_failures(self) -> None:
        failed = [self._failed[seq] for seq in sorted(self._failed)]
        if (stop := self._log.failure_details) and self._run.status != "completed":
            screenshot = stop.screenshot_path or stop.error_screenshot_path
            failure = StepFailure(stop.exception_class, stop.root_cause, stop.suggested_fix, screenshot, "stopped")
            self.stopped_by = self._stopper([found.step for found in failed], stop.failed_step_id)
            if self.stopped_by is None:
                step = LoggedStep(stop.failed_step_id or "", stop.failed_step_name or "", "failed", stop.action)
                step.error_message, step.error_type, step.section = stop.error_message, stop.error_type, stop.section
                self.stopped_by = len(failed)
                failed.append(_Failed(step, None, None, time_text(self._run.finished_at)))
            stopper = failed[self.stopped_by].step
            stopper.failure = stopper.failure or failure
        self.of["failures"] = [self._failure_row(*found) for found in failed]

    @staticmethod
    def _stopper(steps: list[LoggedStep], step_id: str | None) -> int | None:
        """Returns the index of the failed step that stopped the run.

        When a subflow stops a run, Kinenix names the calling step, which has no failure of its own.
        """
        stopping = [n for n, step in enumerate(steps) if step.failure is None or step.failure.handled == "stopped"]
        named = [n for n in stopping if steps[n].step_id == step_id]
        called = [n for n in stopping if step_id and steps[n].subflow]
        return max(named or called, default=None)

    def _failure_row(self, step: LoggedStep, path: str | None, action_id: int | None, at: str) -> tuple[Any, ...]:
        run, failure, loop = self._run, step.failure or StepFailure(), step.loop or LoggedLoop()
        details = FailureDetails(
            1, step.section, path, step.subflow, step.line, None if loop.item is None else str(loop.item), loop.index,
            loop.of, step.retries, failure.exception, failure.root_cause or "", failure.suggested_fix or "",
            failure.screenshot or "", step.attempt, step.step_id or None,
        )  # fmt: skip
        return (
            run.identifier, action_id, at, run.flow_name, run.worker_id, step.step_name or None, step.action,
            step.error_type, failure.handled, step.error_message or "", msgspec.json.encode(details).decode(),
        )  # fmt: skip


def _kept(value: msgspec.Raw) -> str | None:
    """Returns the value as JSON. A long value is cut to its start; the run's `raw_log` has the whole value."""
    text = bytes(value).decode()
    if len(text) > _MOST_VALUE_BYTES or text.count("[") + text.count("{") > 500:
        return msgspec.json.encode(f"{text[:497]}...").decode()
    return None if text == "null" else text
