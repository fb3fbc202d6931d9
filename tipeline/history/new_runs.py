"""Putting a run on record before it starts."""

import getpass
import secrets
import socket
import string
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from functools import partial
from typing import Any

from tipeline import __version__
from tipeline.history.live_log import live_log_path
from tipeline.history.plans import Plan, save_plan
from tipeline.store.database import Store
from tipeline.store.hubs import read_grants
from tipeline.store.library import Task
from tipeline.store.records import now
from tipeline.store.runs import Pipeline
from tipeline.store.sources import load_source
from tipeline.workflow.bundle import Gathered, gather
from tipeline.workflow.model import Catalog, Workflow
from tipeline.workflow.passwords import without_typed_texts
from tipeline.workflow.secrets import split_secrets
from tipeline.workflow.source import Source

_remote_user: ContextVar[str] = ContextVar("remote user", default="")


def runnable(store: Store, catalog: Catalog, source: Source) -> Gathered:
    return gather(source, partial(load_source, store), catalog).require("error", "unavailable")


def record_run(store: Store, catalog: Catalog, plan: Plan, main: Workflow, trigger: str, **columns: Any) -> Pipeline:
    source, started = main.source, now()
    run_id = f"{started.astimezone():%Y%m%dT%H%M%S}-{''.join(secrets.choice(string.ascii_lowercase) for _ in range(4))}"
    with store.writing():
        pipeline: Pipeline = Pipeline.create(
            task=Task.get_or_none(Task.identifier == source.origin) if source.installed else None,
            started_at=started,
            run_id=run_id,
            flow_name=main.name,
            origin=source.origin,
            worker_id=socket.gethostname(),
            tipeline_version=__version__,
            trigger=trigger,
            started_by=user_name(),
            scheduled_for=plan.scheduled_for and datetime.fromisoformat(plan.scheduled_for),
            day=plan.day and datetime.fromisoformat(plan.day).date().isoformat(),
            live_log=None if columns.get("preview") else live_log_path(main.name, run_id, started).as_posix(),
            source=without_typed_texts(split_secrets(source.document, catalog)[0]),
            **columns,
        )
        plan.access = read_grants(store, plan.bundle.sources)
        save_plan(store, pipeline.id, plan)
    return pipeline


def day_of(pipeline: Pipeline) -> str:
    """`_run.today`, as YYYY-MM-DD. Runs of older versions and of other machines have no `day` on record."""
    return str(pipeline.day or (pipeline.scheduled_for or pipeline.started_at).astimezone().date())


@contextmanager
def acting_as(name: str) -> Iterator[None]:
    """For a call from another machine: the name of its token is the user's."""
    token = _remote_user.set(name)
    try:
        yield
    finally:
        _remote_user.reset(token)


def user_name() -> str:
    try:
        return _remote_user.get() or getpass.getuser()
    except (KeyError, OSError):  # A container may run under an id that has no name.
        return "unknown"
