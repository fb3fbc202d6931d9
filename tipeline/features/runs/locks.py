"""The file locks that show a run is in progress. A `running` run that nobody has locked was interrupted."""

from contextlib import suppress

from filelock import BaseFileLock, FileLock, Timeout

from tipeline.db.home import Home

_ORPHAN_SECONDS = 1.0
"""How long to wait for a run's process to exit, which it does when it finds its parent gone."""


def supervisor_lock(home: Home, run_pk: int) -> BaseFileLock:
    """The lock that the supervisor holds, even while it replaces a run's process that it had to kill."""
    return FileLock(home.locks / f"{run_pk}.driver", thread_local=False)


def process_lock(home: Home, run: int | str) -> BaseFileLock:
    """The lock that the run's process holds. That process may outlive its parent for a moment."""
    return FileLock(home.locks / f"{run}.worker", thread_local=False)


def try_lock_run(home: Home, run_pk: int) -> BaseFileLock | None:
    """Takes and returns the supervisor's lock, or returns None if a process is working on the run."""
    lock = supervisor_lock(home, run_pk)
    try:
        lock.acquire(0)
        with process_lock(home, run_pk).acquire(_ORPHAN_SECONDS, poll_interval=0.01):
            return lock
    except Timeout:
        lock.release()
        return None


def remove_lock_files(home: Home, run: int | str) -> None:
    """Use only for a run that can never start again, or two processes could lock different files of the same name."""
    for path in home.locks.glob(f"{run}.*"):
        with suppress(OSError):  # On Windows, another process may have it open just now.
            path.unlink()
