"""`tipeline serve`."""

import logging
import os
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from tipeline.cli.console import open_services, say, show, warn
from tipeline.cli.server_options import BehindProxy, Certificate, Key, Listen, read_listening, stop_signals

NEWS_SECONDS = 10.0


def serve(
    home: Annotated[Path | None, typer.Option(metavar="FOLDER", help="In place of TIPELINE_HOME.")] = None,
    listen: Listen = None,
    certificate: Certificate = None,
    key: Key = None,
    behind_proxy: BehindProxy = False,
    as_service: Annotated[
        bool, typer.Option("--as-service", help="Use the proxy and Temporal settings that “service install” has kept.")
    ] = False,
) -> None:
    """Fire the schedules and triggers until Ctrl+C or SIGTERM. If a window is doing so, take over when it closes."""
    from tipeline.db.settings import read_setting
    from tipeline.features.admin.autostart.environment import load_environment
    from tipeline.features.schedules.desktop import can_notify, notify
    from tipeline.workflow.problems import UserError

    listening = read_listening(listen, certificate, key, behind_proxy)
    if home:
        os.environ["TIPELINE_HOME"] = str(home)
    signals = stop_signals()
    with open_services() as services, ExitStack() as serving:
        if sys.stdout is None:  # Windows has started this process without a console.
            sys.stdout = sys.stderr = (services.home.logs / "service.log").open("w", 1, "utf-8")
        logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
        _ = services.store.vault  # A locked keyring ends the process here, and the service manager tries again.
        if as_service:
            load_environment(services.store)
        if listening:
            from tipeline.api.server import ApiServer

            say(f"Listening on {serving.enter_context(ApiServer(services, listening)).address}.")
        elif read_setting(services.store, "temporalAddress").strip():
            warn("Runs go to the workers, which can fetch them only from a server that has --listen.")
        services.background.start()
        services.processes.keep_spare()
        say(f"Running the schedules of {services.home.root}. Ctrl+C stops.")
        next_news = 0.0
        while not signals:
            time.sleep(0.25)
            if time.monotonic() >= next_news:
                next_news = time.monotonic() + NEWS_SECONDS
                try:
                    if can_notify() and (news := services.background.news()):
                        notify(news)
                except UserError as refusal:
                    logging.warning("%s", refusal)
    show({"stopped": True}, "Stopped.")
