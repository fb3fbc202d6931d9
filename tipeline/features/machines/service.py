"""The machines that report to this one."""

import time
from datetime import datetime, timedelta
from typing import Literal

import msgspec

from tipeline.db.database import Store
from tipeline.db.models.machines import Machine
from tipeline.db.paging import Schema
from tipeline.db.times import now
from tipeline.features.alerts.service import AlertService
from tipeline.features.machines.telemetry.heartbeat import Heartbeat
from tipeline.rpc import operation
from tipeline.workflow.problems import UserError

SILENCE = timedelta(seconds=90)
"""A machine counts as offline after this long without a heartbeat, as in the SQL view `workers`."""


class MachineRow(Schema):
    id: str
    name: str
    status: Literal["online", "busy", "offline"]
    current_task: str | None
    ip_address: str | None
    os_info: str | None
    cpu_percent: float | None
    ram_usage: str | None
    last_heartbeat: datetime


class Machines:
    def __init__(self, store: Store, alerts: AlertService) -> None:
        self._store = store
        self._alerts = alerts
        self._attentive_since = time.monotonic()

    def hear(self, beat: Heartbeat) -> None:
        columns = msgspec.structs.asdict(beat)
        with self._store.writing():
            if Machine.select().where(Machine.id == beat.worker_id, Machine.silence_noted).exists():
                self._alerts.resolve(_alert_key(beat.worker_id))
            Machine.replace(id=columns.pop("worker_id"), last_heartbeat=now(), **columns).execute()

    def note_silence(self) -> None:
        """Raises one alert when a machine goes silent. Waits after startup, since this process may have been down."""
        if time.monotonic() - self._attentive_since < SILENCE.total_seconds():
            return
        silent = Machine.select().where(~Machine.silence_noted, Machine.last_heartbeat < now() - SILENCE)
        with self._store.reading():
            if not silent.exists():
                return
        with self._store.writing():
            for machine in list(silent):
                heard = f"It was last heard from on {machine.last_heartbeat.astimezone():%d %b at %H:%M}."
                title = f"“{machine.name or machine.id}” has gone silent"
                self._alerts.raise_(_alert_key(machine.id), title, f"{heard} Check that it is on and connected.")
                Machine.update(silence_noted=True).where(Machine.id == machine.id).execute()

    @operation("admin")
    def forget(self, id: str) -> None:
        """Removes the machine, and keeps its runs. The machine's next heartbeat adds it again."""
        with self._store.writing():
            if not Machine.delete().where(Machine.id == id).execute():
                raise UserError(f"There is no machine “{id}”.")
            self._alerts.resolve(_alert_key(id))

    @operation("view")
    def list(self) -> list[MachineRow]:
        with self._store.reading():
            return sorted(map(_row, Machine.select()), key=lambda row: row.name.casefold())


def _alert_key(id: str) -> str:
    return f"silent:{id}"


def _row(machine: Machine) -> MachineRow:
    is_silent = now() - machine.last_heartbeat > SILENCE
    return MachineRow(
        machine.id, machine.name or machine.id,
        "offline" if is_silent else "busy" if machine.current_task else "online", machine.current_task,
        machine.ip_address, machine.os_info, machine.cpu_percent, machine.ram_usage, machine.last_heartbeat,
    )  # fmt: skip
