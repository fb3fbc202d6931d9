"""`tipeline worker`."""

import logging
import socket
from typing import Annotated

import typer

from tipeline.cli.console import open_services, say, show
from tipeline.cli.server_options import stop_signals


def worker(
    server: Annotated[str, typer.Argument(metavar="CONNECTION", help="The server, added with a worker's token.")],
    temporal: Annotated[str, typer.Option(metavar="HOST:PORT", envvar="TEMPORAL_ADDRESS", help="Where Temporal is.")],
    label: Annotated[
        list[str] | None,
        typer.Option("--label", metavar="LABEL", help="Also take workflows with this label of its token."),
    ] = None,
    slots: Annotated[int, typer.Option(min=1, max=64, help="How many runs it does at a time.")] = 2,
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="In place of the computer's name.")] = "",
) -> None:
    """Do a server's runs. Ctrl+C or SIGTERM lets those under way end first; a second one hands them over."""
    import asyncio

    from tipeline.api.temporal import require_extra
    from tipeline.api.worker_agent import WorkerAgent
    from tipeline.features.machines.telemetry.client import TelemetryClient
    from tipeline.workflow.worker_labels import SERVER_LABEL, label_of

    require_extra()
    from tipeline.api.temporal.worker import TemporalWorker

    labels = [found for typed in label or () for part in typed.split(",") if (found := label_of(part))]
    if SERVER_LABEL in labels:
        raise typer.BadParameter(f"A workflow with the label {SERVER_LABEL} stays on the server.", param_hint="--label")
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    with open_services() as services:
        site = WorkerAgent(services, services.connections.endpoint(server), name.strip()[:200] or socket.gethostname())
        with TelemetryClient(site.server) as recipient:
            recipient.check(site.name, labels)
        signals = stop_signals()
        ready = f"“{site.name}” is doing the runs of “{site.server.name}”. Ctrl+C stops."
        with site.in_use():
            asyncio.run(TemporalWorker(site, labels, slots, signals.__len__).work(temporal, lambda: say(ready)))
    show({"stopped": True}, "Stopped.")
