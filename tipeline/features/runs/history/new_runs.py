"""Records a new run before it starts."""

import secrets
import socket
import string
from datetime import datetime
from functools import partial
from typing import Any

from tipeline import __version__
from tipeline.db.database import Store
from tipeline.db.hub_access import read_grants
from tipeline.db.models.runs import RunRecord
from tipeline.db.models.workflows import WorkflowRecord
from tipeline.db.sources import load_source
from tipeline.db.times import now
from tipeline.features.actors import user_name
from tipeline.features.runs import lifecycle
from tipeline.features.runs.history.live_log import live_log_path
from tipeline.features.runs.history.snapshot import RunSnapshot, save_snapshot
from tipeline.workflow.bundle import Gathered, gather
from tipeline.workflow.model import Catalog, Workflow
from tipeline.workflow.passwords import without_typed_texts
from tipeline.workflow.secrets import split_secrets
from tipeline.workflow.source import Source


def load_and_check(store: Store, catalog: Catalog, source: Source) -> Gathered:
    return gather(source, partial(load_source, store), catalog).require("error", "unavailable")


def record_run(
    store: Store,
    catalog: Catalog,
    snapshot: RunSnapshot,
    main: Workflow,
    trigger: str,
    actor: str | None,
    **columns: Any,
) -> RunRecord:
    source, started = main.source, now()
    run_id = f"{started.astimezone():%Y%m%dT%H%M%S}-{''.join(secrets.choice(string.ascii_lowercase) for _ in range(4))}"
    with store.writing():
        record = lifecycle.create(
            task=WorkflowRecord.get_or_none(WorkflowRecord.identifier == source.origin) if source.installed else None,
            started_at=started,
            run_id=run_id,
            flow_name=main.name,
            origin=source.origin,
            worker_id=socket.gethostname(),
            tipeline_version=__version__,
            trigger=trigger,
            started_by=user_name(actor),
            scheduled_for=snapshot.scheduled_for and datetime.fromisoformat(snapshot.scheduled_for),
            day=snapshot.day and datetime.fromisoformat(snapshot.day).date().isoformat(),
            live_log=None if columns.get("preview") else live_log_path(main.name, run_id, started).as_posix(),
            source=without_typed_texts(split_secrets(source.document, catalog)[0]),
            **columns | {"metadata": columns.get("metadata", {}) | {"home": str(store.home.root.resolve())}},
        )
        snapshot.access = read_grants(store, snapshot.bundle.sources)
        save_snapshot(store, record.id, snapshot)
    return record


def inherited_metadata(earlier: RunRecord) -> dict[str, Any]:
    """For a run that takes over an earlier run's values. Whoever corrected those cannot be its second approver."""
    return {key: value for key, value in earlier.metadata.items() if key == "corrected_by"}


def day_of(record: RunRecord) -> str:
    """Returns `_run.today` as YYYY-MM-DD. Runs from older versions or other machines have no stored `day`."""
    return str(record.day or (record.scheduled_for or record.started_at).astimezone().date())
