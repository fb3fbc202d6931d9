"""`tipeline serve`."""

import logging
import os
import signal
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from tipeline.cli.console import open_core, say, show

NEWS_SECONDS = 10.0


def serve(
    home: Annotated[Path | None, typer.Option(metavar="FOLDER", help="In place of TIPELINE_HOME.")] = None,
    listen: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Also serve other machines there.")] = None,
    certificate: Annotated[Path | None, typer.Option(metavar="FILE", help="For TLS, in PEM form.")] = None,
    key: Annotated[Path | None, typer.Option(metavar="FILE", help="The certificate's private key.")] = None,
    behind_proxy: Annotated[bool, typer.Option("--behind-proxy", help="A proxy in front does the TLS.")] = False,
) -> None:
    """Fire the schedules and triggers until Ctrl+C or SIGTERM. If a window is doing so, take over when it closes."""
    from tipeline.remote.listening import Listening
    from tipeline.schedules.desktop import can_notify, notify
    from tipeline.workflow.problems import Refusal

    if listen is None and (certificate or key or behind_proxy):
        raise typer.BadParameter("--certificate, --key and --behind-proxy go only with it.", param_hint="--listen")
    listening = None if listen is None else Listening.read(listen, certificate, key, behind_proxy)
    if home:
        os.environ["TIPELINE_HOME"] = str(home)
    signals: list[int] = []  # Not an Event: a handler must not take a lock that the interrupted code may hold.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: signals.append(number))
    with open_core() as core, ExitStack() as serving:
        if sys.stdout is None:  # Windows has started it without a console.
            sys.stdout = sys.stderr = (core.home.logs / "service.log").open("w", 1, "utf-8")
        logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
        _ = core.store.vault  # A locked keyring ends it here, with a message, and the service manager tries again.
        if listening:
            from tipeline.remote.server import Server

            say(f"Listening on {serving.enter_context(Server(core, listening)).address}.")
        core.background.start()
        core.workers.keep_spare()
        say(f"Running the schedules of {core.home.root}. Ctrl+C stops.")
        next_news = 0.0
        while not signals:
            time.sleep(0.25)
            if time.monotonic() >= next_news:
                next_news = time.monotonic() + NEWS_SECONDS
                try:
                    if can_notify() and (news := core.background.news()):
                        notify(news)
                except Refusal as refusal:
                    logging.warning("%s", refusal)
    show({"stopped": True}, "Stopped.")
