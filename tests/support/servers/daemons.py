"""Starting a real server for a test session, on loopback and never as root."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.support.programs import need_program
from tests.support.runs import until

HOST = "127.0.0.1"
_NOBODY = 65534


def find_daemon(name, *folders):
    """An ordinary user's PATH has no sbin."""
    return shutil.which(name, path=os.pathsep.join([*map(str, folders), "/usr/sbin"])) or need_program(name)


def free_port():
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


def is_open(port):
    with suppress(OSError), socket.create_connection((HOST, port), 5):
        return True
    return False


class Daemon:
    """A folder, and the programs that run in it. It is not under pytest's own, which only its owner may enter."""

    def __init__(self, *, as_nobody=True):
        self.folder = Path(tempfile.mkdtemp(prefix="tipeline-server-"))
        self.ids = (_NOBODY, _NOBODY) if as_nobody and os.geteuid() == 0 else (os.geteuid(), os.getegid())
        os.chown(self.folder, *self.ids)
        self._options = {"cwd": self.folder, "stdin": subprocess.DEVNULL, "stderr": subprocess.STDOUT}
        if self.ids[0] != os.geteuid():
            self._options |= {"user": self.ids[0], "group": self.ids[1], "extra_groups": []}

    def write(self, name, text):
        path = self.folder / name
        path.write_text(text, encoding="utf-8")
        path.chmod(0o600)
        os.chown(path, *self.ids)
        return path

    def prepare(self, *command):
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True, **self._options)
        assert done.returncode == 0, done.stdout

    @contextmanager
    def running(self, *command, ready, env=None):
        log = self.write("output.log", "")
        with log.open("ab") as output:
            process = subprocess.Popen(command, stdout=output, env=os.environ | (env or {}), **self._options)
        try:
            until(lambda: process.poll() is not None or ready())
            assert process.poll() is None, log.read_text()
            yield
        finally:
            with suppress(psutil.NoSuchProcess):
                for started in [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]:
                    with suppress(psutil.NoSuchProcess):
                        started.kill()
            process.wait()
            shutil.rmtree(self.folder, ignore_errors=True)
