"""What a machine that reports says about itself, twice a minute."""

from typing import Annotated, TypeAlias

import msgspec

from tipeline.features.machines.telemetry.log_schema import Name

_Text: TypeAlias = Annotated[str, msgspec.Meta(max_length=2000)] | None


class Heartbeat(msgspec.Struct):
    worker_id: Name
    name: _Text = None
    ip_address: _Text = None
    os_info: _Text = None
    cpu_percent: float | None = None
    ram_usage: _Text | float = None
    current_task: _Text = None
