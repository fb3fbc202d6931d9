"""The format of a final log that another machine sends, from this program or from any version of Kinenix."""

import hashlib
import string
from datetime import UTC, datetime
from typing import Annotated, Literal, TypeAlias

import msgspec

from tipeline.workflow.problems import UserError

Name: TypeAlias = Annotated[str, msgspec.Meta(min_length=1, max_length=500)]
_Count: TypeAlias = Annotated[int, msgspec.Meta(ge=0, le=2**53)]
_Amount: TypeAlias = Annotated[float, msgspec.Meta(ge=-1e9, le=1e9)]
_Section: TypeAlias = Literal["steps", "on_error", "finally"]

_NULL = msgspec.Raw(b"null")


class LoggedLoop(msgspec.Struct, frozen=True):
    index: _Count | None = None
    of: _Count | None = None
    item: str | int | float | None = None


class StepFailure(msgspec.Struct):
    exception: str | None = None
    root_cause: str | None = None
    suggested_fix: str | None = None
    screenshot: str | None = None
    handled: str | None = None
    from_subflow: bool = False


class LoggedStep(msgspec.Struct):
    step_id: str
    step_name: str
    status: Literal["success", "failed", "skipped"]
    action: str | None = None
    start_time: datetime | None = None
    duration_seconds: _Amount = 0
    section: _Section = "steps"
    output: msgspec.Raw = _NULL
    error_message: str | None = None
    error_type: str | None = None
    line: _Count | None = None
    path: str | None = None
    subflow: str | None = None
    loop: LoggedLoop | None = None
    retries: _Count = 0
    failure: StepFailure | None = None
    skipped_reason: str | None = None
    attempt: _Count = 1


class LoggedStop(msgspec.Struct):
    """The failure that stopped the run."""

    error_message: str = ""
    failed_step_id: str | None = None
    failed_step_name: str | None = None
    action: str | None = None
    error_type: str | None = None
    exception_class: str | None = None
    root_cause: str | None = None
    suggested_fix: str | None = None
    screenshot_path: str | None = None
    error_screenshot_path: str | None = None
    section: _Section = "steps"


class LoggedItems(msgspec.Struct):
    total: _Count
    done: _Count = 0
    failed: _Count = 0


class Metrics(msgspec.Struct):
    total_steps: _Count = 0
    failed_steps: _Count = 0
    skipped_steps: _Count = 0
    total_duration_seconds: _Amount = 0
    hours_saved: _Amount = 0


class Log(msgspec.Struct):
    flow_name: Name
    start_time: datetime
    run_id: Name | None = None
    execution_id: str | None = None
    tipeline_version: str | None = None
    kinenix_version: str | None = None
    status: str | None = None
    trigger: str | None = None
    warnings: list[str] = []
    attempt: _Count = 1
    items: LoggedItems | None = None
    has_error: bool = False
    failure_details: LoggedStop | None = None
    metrics: Metrics = msgspec.field(default_factory=Metrics)
    variables: dict[str, msgspec.Raw] = {}
    step_results: list[LoggedStep] = []

    @property
    def is_redacted(self) -> bool:
        """A log with a run id is redacted, since run ids and redaction came in the same version."""
        return self.run_id is not None

    @property
    def key(self) -> str:
        """The run id. A log without one gets a derived id, which is the same each time that the log is sent."""
        digest = hashlib.sha256(f"{self.flow_name}{self.start_time}".encode()).digest()
        letters = "".join(string.ascii_lowercase[byte % 26] for byte in digest[:4])
        return self.run_id or f"{self.start_time:%Y%m%dT%H%M%S}-{letters}"


class Report(msgspec.Struct):
    worker_id: str
    log: Log
    text: str


class _Envelope(msgspec.Struct):
    worker_id: Name
    payload: msgspec.Raw


def read_report(body: bytes) -> Report:
    try:
        envelope = msgspec.json.decode(body, type=_Envelope, strict=False)
        log = msgspec.json.decode(envelope.payload, type=Log)
        text = bytes(envelope.payload).decode()
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise UserError(f"That is not a run’s log: {error}.") from None
    if not 1970 < log.start_time.year < 9000:
        raise UserError(f"That is not a run’s log: it started in the year {log.start_time.year}.")
    if log.start_time.tzinfo is None:
        log.start_time = log.start_time.replace(tzinfo=UTC)
    return Report(envelope.worker_id, log, text)
