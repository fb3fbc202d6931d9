"""The live log: one JSON line for each step, written as soon as the step ends."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from tipeline.sdk.names import slug


class LoopPlace(msgspec.Struct, gc=False):
    index: int
    of: int | None
    item: str | None


class LineFailure(msgspec.Struct, gc=False):
    exception: str
    root_cause: str
    suggested_fix: str
    screenshot: str
    handled: str | None
    from_subflow: bool


class LogEntry(msgspec.Struct, gc=False):
    step_id: str
    step_name: str
    action: str
    status: str
    """success, failed or skipped."""
    start_time: str
    """Local time with its offset, as `2026-09-11 21:39:34.000000+07:00`."""
    end_time: str
    duration_seconds: float
    section: str
    output: Any
    error_message: str | None
    error_type: str | None
    line: int | None
    path: str
    subflow: str | None
    loop: LoopPlace | None
    retries: int
    failure: LineFailure | None
    skipped_reason: str | None
    attempt: int


def live_log_path(flow_name: str, run_id: str, started: datetime) -> Path:
    """Returns the path of the live log, relative to the home."""
    local = started.astimezone()
    return Path("logs", slug(flow_name), f"{local:%Y-%m-%d}", f"{local:%H%M%S}_{run_id}.jsonl")


def whole_lines(path: Path) -> Iterator[bytes]:
    """Yields the log's lines, except a line that a crash cut short. A run that never began has no lines."""
    if path.exists():
        with path.open("rb") as file:
            yield from (line[:-1] for line in file if line.endswith(b"}\n"))


def drop_torn_line(path: Path) -> None:
    """Removes an incomplete last line, before a resumed run appends to the log."""
    if path.exists():
        with path.open("r+b") as file:
            file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))
