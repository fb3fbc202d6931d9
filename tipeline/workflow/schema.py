"""The keys of a workflow document, and the type of each."""

from typing import Any, Literal

import msgspec

MAX_NESTING = 50
DRAFT_TAG = "draft"
"""A workflow with this tag cannot be scheduled."""
SECTIONS = {"actions": "steps", "onError": "on_error", "finally": "finally"}
"""Each list of steps under `pipeline`, with its name in the records."""


class Keys(msgspec.Struct, rename="camel"):
    pass


class TopLevel(Keys):
    name: str
    pipeline: dict[str, Any]
    description: str = ""
    author: str = ""
    version: str = "1.0.0"
    platform: Literal["windows", "linux", "macos"] | None = None
    worker_label: str | None = None
    tags: list[str] = []
    image: str | None = None
    helper: bool = False
    cache: dict[str, Any] | None = None
    redact: list[str] = []
    redact_contacts: bool | None = None
    timeout: str | float | None = None
    minutes_saved: float = 0
    files: list[str] = []
    needs: list[str] = []
    identifier: str | None = None


class PipelineKeys(Keys):
    variables: list[Any] = []
    actions: list[Any] = []
    on_error: list[Any] = []
    finally_: list[Any] = msgspec.field(default=[], name="finally")


class StepKeys(Keys):
    group: str
    name: str
    params: dict[str, Any] = {}
    destination: str | None = None
    label: str | None = None
    identifier: str | None = None
    disabled: bool = False
    source: Literal["plugin"] | None = None
    cache: dict[str, Any] | None = None
    on_error: Literal["throw", "continue", "nextItem"] = "throw"
    retry: dict[str, Any] | None = None
    timeout: str | float | None = None
    fallback: list[Any] = []
    when: str | bool | None = None
    overwrite: bool = False


class RetryKeys(Keys):
    times: int
    wait: str | float = 0
    backoff: float = 1
    even_if_sent: bool = False


class StepCacheKeys(Keys):
    ttl: str | float
    key: Any = None


class WorkflowCacheKeys(Keys):
    ttl: str | float
    inputs: list[str] | None = None
