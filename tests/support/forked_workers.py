"""Workers that are forked from a process which has loaded the libraries, to start sooner. Not on Windows."""

import multiprocessing
import os
import pkgutil
import runpy
import subprocess
import sys
from types import SimpleNamespace
from unittest.mock import patch

import tipeline

_CONTEXT = multiprocessing.get_context("forkserver")
_UNUSED = ("tipeline.ui", "tipeline.cli", "tipeline.api", "tipeline.migrations", "tipeline.actions.browser")
_LIBRARIES = ["babel.numbers", "chardetng_py", "cryptography.hazmat.primitives.ciphers.aead", "httpcore", "openpyxl"]


def forked_workers():
    found = (module.name for module in pkgutil.walk_packages(tipeline.__path__, "tipeline."))
    modules = [name for name in found if not (name.startswith(_UNUSED) or name.endswith("__main__"))]
    _CONTEXT.set_forkserver_preload(["__main__", *_LIBRARIES, *modules])
    launching = SimpleNamespace(Popen=_Forked, PIPE=subprocess.PIPE, DEVNULL=subprocess.DEVNULL)
    return patch("tipeline.features.runs.process.handle.subprocess", launching)


class _Forked:
    """As much of Popen as a worker's parent uses."""

    def __init__(self, *_, **__):
        (orders, to_worker), (from_worker, replies) = _CONTEXT.Pipe(duplex=False), _CONTEXT.Pipe(duplex=False)
        with orders, to_worker, from_worker, replies:
            self._process = _CONTEXT.Process(target=_work, args=(orders, replies))
            self._process.start()
            self.stdin = os.fdopen(os.dup(to_worker.fileno()), "wb")
            self.stdout = os.fdopen(os.dup(from_worker.fileno()), "rb")
        self.pid, self.kill, self.wait = self._process.pid, self._process.kill, self._process.join

    def poll(self):
        return self._process.exitcode


def _work(orders, replies):
    os.setsid()
    os.dup2(orders.fileno(), 0)
    os.dup2(replies.fileno(), 1)
    sys.stdin = os.fdopen(0)
    runpy.run_module("tipeline.features.runs.process")
