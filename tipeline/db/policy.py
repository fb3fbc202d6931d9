"""The machine's policy.yaml, in which an administrator settles things for every user."""

import os
import re
import sys
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

import msgspec

from tipeline.workflow.problems import InvalidWorkflow, UserError
from tipeline.workflow.source_files import read_source

Lock: TypeAlias = Literal["hubs", "plugins", "programs"]


class _Keys(msgspec.Struct, rename="camel", forbid_unknown_fields=True):
    pass


class PolicyHub(_Keys):
    name: str
    target: str
    token: str | None = None


class PolicyItem(_Keys):
    hub: str
    item: str
    type: Literal["task", "workflow", "plugin", "app"] = "task"
    schedule: str | None = None
    inputs: dict[str, Any] = {}
    accept_updates: bool = False


class Rules(_Keys):
    hubs: list[PolicyHub] = []
    install: list[PolicyItem] = []
    settings: dict[str, Any] = {}
    lock: list[Lock] = []


class MachinePolicy(Rules):
    path: str | None = None
    problem: str | None = None
    """A policy that cannot be read locks everything, since nobody knows what it was meant to allow."""

    def why_locked(self, lock: Lock, what: str) -> str | None:
        reason = self.problem or f"Your administrator has locked {what} on this computer ({self.path})."
        return reason if lock in self.lock else None

    def require_unlocked(self, lock: Lock, what: str) -> None:
        if reason := self.why_locked(lock, what):
            raise UserError(reason)


def policy_path() -> Path:
    """Returns the policy file's path. TIPELINE_POLICY is for trials, and cannot override the machine's own policy."""
    own, trial = _machine_folder() / "policy.yaml", os.environ.get("TIPELINE_POLICY")
    return Path(trial) if trial and _is_absent(own) else own


def _is_absent(path: Path) -> bool:
    """Whether the file is known not to exist. A file in a folder that this user may not read counts as present."""
    try:
        path.lstat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


@cache
def _machine_folder() -> Path:
    if sys.platform == "win32":
        import ctypes
        import winreg

        # Any user can set %PROGRAMDATA%, and also the %SystemDrive% from which Windows works out that folder.
        profiles = r"SOFTWARE\Microsoft\Windows NT\CurrentVersion\ProfileList"
        with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, profiles) as key:
            written = winreg.QueryValueEx(key, "ProgramData")[0]
        ctypes.windll.kernel32.GetSystemWindowsDirectoryW(windows := ctypes.create_unicode_buffer(260), 260)
        return Path(re.sub("(?i)%SystemDrive%", Path(windows.value).drive, written), "Tipeline")
    return Path("/Library/Application Support/Tipeline" if sys.platform == "darwin" else "/etc/tipeline")


def read_policy() -> MachinePolicy:
    path = policy_path()
    try:
        stat = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return MachinePolicy()
    except OSError as error:
        return _unreadable(path, str(error.strerror))
    return _read(path, stat.st_mtime_ns, stat.st_size)


@lru_cache(maxsize=1)
def _read(path: Path, *_: int) -> MachinePolicy:
    try:
        given = {key: value for key, value in read_source(path).document.items() if value is not None}
        rules = msgspec.convert(given, Rules, strict=False)
    except InvalidWorkflow as error:
        return _unreadable(path, "\n".join(str(each) if each.line else each.message for each in error.problems))
    except msgspec.ValidationError as error:
        return _unreadable(path, str(error))
    return MachinePolicy(**msgspec.structs.asdict(rules), path=str(path))


def _unreadable(path: Path, reason: str) -> MachinePolicy:
    problem = f"The policy {path} cannot be read, so hubs, plugins and programs are locked. {reason}"
    return MachinePolicy(lock=list(get_args(Lock)), path=str(path), problem=problem)
