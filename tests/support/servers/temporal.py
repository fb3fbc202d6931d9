"""Temporal's development server, with its data in memory."""

from contextlib import contextmanager

from tests.support.programs import need_program
from tests.support.servers.daemons import HOST, Daemon, free_port, is_open


@contextmanager
def temporal_server(port=None):
    program, port, daemon = need_program("temporal"), port or free_port(), Daemon(as_nobody=False)
    command = (program, "server", "start-dev", "--headless", "--ip", HOST, "--port", str(port))
    offline = ("--dynamic-config-value", "frontend.enableServerVersionCheck=false")
    with daemon.running(*command, *offline, ready=lambda: is_open(port), env={"TEMPORAL_VERSION_CHECK_DISABLED": "1"}):
        yield f"{HOST}:{port}"
