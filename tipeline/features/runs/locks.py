"""Who is at work on a run. A `running` run that nobody has locked was interrupted."""

from contextlib import suppress

from filelock import BaseFileLock, FileLock, Timeout

from tipeline.db.home import Home

_ORPHAN_SECONDS = 1.0
"""A run's process ends itself when it finds its parent gone."""


def supervisor_lock(home: Home, run_pk: int) -> BaseFileLock:
    """Held by the process that started the run's process, also while it replaces one that it had to kill."""
    return FileLock(home.locks / f"{run_pk}.driver", thread_local=False)


def process_lock(home: Home, run: int | str) -> BaseFileLock:
    """Held by the run's process, which may outlive its parent for a moment."""
    return FileLock(home.locks / f"{run}.worker", thread_local=False)


def try_lock_run(home: Home, run_pk: int) -> BaseFileLock | None:
    """The supervisor's lock, held, if no process is at work on the run."""
    lock = supervisor_lock(home, run_pk)
    try:
        lock.acquire(0)
        with process_lock(home, run_pk).acquire(_ORPHAN_SECONDS, poll_interval=0.01):
            return lock
    except Timeout:
        lock.release()
        return None


def remove_lock_files(home: Home, run: int | str) -> None:
    """Only for a run that can never start again: two processes could otherwise lock two files of one name."""
    for path in home.locks.glob(f"{run}.*"):
        with suppress(OSError):  # On Windows, another process may have it open just now.
            path.unlink()
