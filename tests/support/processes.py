"""Stopping and watching processes that a test has started, any of which may end at any moment."""

from contextlib import suppress

import psutil

from tests.runs.steps import step
from tests.support.runs import until


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def freeze(process):
    """Suspends it and its descendants, and gives them with each parent before its children."""
    try:
        process.suspend()
        # The signal takes a moment. Until then, the process may still start a child or collect one.
        until(lambda: process.status() in (psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE))
        children = process.children()
    except psutil.NoSuchProcess:
        return []
    return [process, *(each for child in children for each in freeze(child))]


def thaw(frozen):
    for process in reversed(frozen):  # The parent last, since it may end its children.
        with suppress(psutil.NoSuchProcess):
            process.resume()


def kill_tree(process):
    for each in reversed(freeze(process)):
        with suppress(psutil.NoSuchProcess):
            each.kill()


def freezing_step(more=""):
    """It suspends the run's process, so a test need not catch it before a time-out. Not for runs in a thread."""
    return step("system.runApplication", "command: sh, args: ['-c', 'kill -STOP $PPID; sleep 600']", more)
