"""The trigger that fires when a file has arrived and stopped growing.

The folder is polled, since network shares send no events for what other computers write.
"""

import os
import sys
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

from msgspec.structs import replace
from peewee import chunked

from tipeline.connectors.file_search import fits
from tipeline.db.models.runs import RunRecord
from tipeline.db.models.schedules import SeenFile, Trigger
from tipeline.db.models.workflows import WorkflowRecord
from tipeline.features.run_status import ACTIVE
from tipeline.features.runs.history.lookup import ended_since
from tipeline.features.schedules.context import SchedulerContext
from tipeline.features.schedules.schemas import Watch
from tipeline.features.schedules.slots import Occasion, admit
from tipeline.features.schedules.triggers.listener import Listener
from tipeline.sdk import StepError
from tipeline.sdk.parameters import to_path
from tipeline.workflow.identifiers import new_identifier
from tipeline.workflow.problems import UserError

SETTLE = timedelta(seconds=3)
EMPTY_SETTLE = timedelta(seconds=30)
"""Browsers and export programs make an empty file first, and fill it much later."""

_UNFINISHED = (".part", ".partial", ".filepart", ".crdownload", ".download", ".tmp", ".temp", ".swp", "~")
_LITTER = ("thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class _File:
    size: int
    modified: float
    placed: float = field(compare=False)
    """When the file was put in the folder, as far as is known. A copy keeps the original's `modified` time."""

    @property
    def stamp(self) -> str:
        return f"{self.size}:{self.modified:.3f}"


class FileListener(Listener):
    when: Watch

    def __init__(self, context: SchedulerContext, trigger: Trigger) -> None:
        super().__init__(context, trigger)
        self._folder = Path(self.when.folder)
        self._patterns = self.when.pattern.split(", ")
        self._settling: dict[str, tuple[_File, datetime]] = {}
        self._last_listing: tuple[str, dict[str, _File]] | None = None

    @staticmethod
    def reach(when: Watch, base: Path) -> None:
        if not when.folder.strip():
            raise UserError("Choose the folder to watch.")
        try:
            os.scandir(folder := to_path(when.folder, base)).close()
        except StepError as error:
            raise UserError(f"{error.message} {error.fix}".strip()) from error
        except OSError as error:
            raise _unreadable(folder, error) from error

    @staticmethod
    def checked(when: Watch, task: WorkflowRecord, base: Path) -> Watch:
        patterns = [part.strip() for part in when.pattern.replace(";", ",").split(",") if part.strip()]
        if any("/" in pattern or "\\" in pattern for pattern in patterns):
            raise UserError("The pattern is for names such as *.csv. Folders inside the watched one are not watched.")
        patterns = [{"*.*": "*"}.get(part, f"*{part}" if part.startswith(".") else part) for part in patterns]
        return replace(when, folder=str(to_path(when.folder, base)), pattern=", ".join(patterns) or "*")

    @staticmethod
    def describe(when: Watch) -> str:
        kind = "a file" if when.pattern == "*" else f"a file like {when.pattern}"
        return f"When {kind} arrives in {Path(when.folder).name or when.folder}"

    def begin(self, earlier: Watch | None) -> None:
        """Records the files that are already in the folder, so that they start no run."""
        if earlier and earlier.folder == self.when.folder:
            return
        volume, files = self._list()
        SeenFile.delete().where(SeenFile.trigger == self.trigger).execute()
        self._remember(files, volume)

    def look(self) -> None:
        volume, files = listing = self._list()
        now = self.context.now()
        if listing != self._last_listing:
            self._settling = {
                name: since if (since := self._settling.get(name)) and since[0] == files[name] else (files[name], now)
                for name in self._compare(files, volume)
            }
            self._last_listing = listing
        settled = {
            name: file
            for name, (file, since) in self._settling.items()
            if now - since >= (SETTLE if file.size else EMPTY_SETTLE) and not _is_being_written(self._folder / name)
        }
        for names in chunked(sorted(settled, key=lambda name: (settled[name].modified, name)), 50):
            wanted = [name for name in names if self._matches(name) and not self._is_own_work(name, settled[name])]
            with self.admitting() as trigger:
                self._remember({name: settled[name] for name in names}, volume)
                for name in wanted:
                    admit(self.context, trigger, self._occasion(name, settled[name]))
            for name in names:
                del self._settling[name]

    def _list(self) -> tuple[str, dict[str, _File]]:
        """Returns the folder's identity and its files.

        Files that do not match are included, so that a wider pattern does not make old files look new.
        """
        files = {}
        try:
            before = self._volume()
            with os.scandir(self._folder) as entries:
                for entry in entries:
                    try:
                        if not _is_temporary(entry.name) and entry.is_file():
                            status = entry.stat()
                            files[entry.name] = _File(
                                status.st_size, status.st_mtime, max(status.st_mtime, status.st_ctime)
                            )
                    except FileNotFoundError:  # The file was moved meanwhile.
                        continue
            return (before if before == self._volume() else ""), files
        except OSError as error:
            raise _unreadable(self._folder, error) from error

    def _volume(self) -> str:
        status = self._folder.stat()
        return f"{status.st_dev}:{status.st_ino}"

    def _compare(self, files: dict[str, _File], volume: str) -> list[str]:
        """Give the names that are new or changed, and forget files that have left, so that they can come again.

        A share that is not mounted looks like an empty folder. Files have left only if it is still the same folder.
        """
        names = {self._hash(name): name for name in files}
        with self.context.store.reading():
            seen = {bytes(row.name): row for row in SeenFile.select().where(SeenFile.trigger == self.trigger)}
        left = [row.id for key, row in seen.items() if key not in names and row.volume == volume]
        remounted = [row.id for key, row in seen.items() if key in names and row.volume != volume]
        if left or remounted:
            with self.context.store.writing():
                for some in chunked(left, 500):
                    SeenFile.delete().where(SeenFile.id.in_(some)).execute()
                for some in chunked(remounted, 500):
                    SeenFile.update(volume=volume).where(SeenFile.id.in_(some)).execute()
        return [name for key, name in names.items() if key not in seen or seen[key].stamp != files[name].stamp]

    def _remember(self, files: dict[str, _File], volume: str) -> None:
        rows = (
            {"trigger": self.trigger.id, "name": self._hash(name), "stamp": file.stamp, "volume": volume}
            for name, file in files.items()
        )
        for some in chunked(rows, 200):
            SeenFile.replace_many(some).execute()

    def _hash(self, name: str) -> bytes:
        return self.context.store.vault.digest(os.fsencode(name))

    def _matches(self, name: str) -> bool:
        return any(fits(name, pattern) for pattern in self._patterns)

    def _is_own_work(self, name: str, file: _File) -> bool:
        """Returns whether the workflow wrote the file itself. Such a file would trigger the workflow for ever."""
        placed = datetime.fromtimestamp(file.placed, UTC)
        with self.context.store.reading():
            since = RunRecord.status.in_(ACTIVE) | ended_since(placed)
            runs = RunRecord.select(RunRecord.identifier).where(
                RunRecord.task == self.trigger.task, ~RunRecord.preview, since
            )
            recent = list(runs.order_by(RunRecord.id.desc()).limit(50).scalars())
        return any(self.context.runner.has_written(run, self._folder / name) for run in recent)

    def _occasion(self, name: str, file: _File) -> Occasion:
        path = str(self._folder / name)
        modified = datetime.fromtimestamp(file.modified, UTC)
        event = {"path": path, "name": name, "folder": str(self._folder), "size": file.size, "modifiedAt": modified}
        label = name.encode(errors="replace").decode()
        return Occasion(
            new_identifier(), self.context.now(), label, event, {self.when.input: path} if self.when.input else {}
        )


def _unreadable(folder: Path, error: OSError) -> UserError:
    return UserError(f"The folder cannot be read ({error.strerror}): {folder}")


def _is_temporary(name: str) -> bool:
    name = name.lower()
    return name.startswith((".", "~")) or name.endswith(_UNFINISHED) or name in _LITTER


def _is_being_written(path: Path) -> bool:
    """Returns whether the file is locked. On Windows a copy has its full size at once, and is locked until done."""
    if sys.platform == "win32":
        try:
            path.open("rb").close()
        except OSError:
            return True
    return False
