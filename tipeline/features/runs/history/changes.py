"""The changes that a run made to files and to the world outside, and the old content that was kept for undo."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import msgspec

from tipeline.db.database import Store
from tipeline.db.home import Home
from tipeline.db.models.journal import ChangeRecord, KeptFile
from tipeline.db.models.runs import RunRecord
from tipeline.engine.files.changes import NOT_KEPT, Change, KeptContent, rollback_changes
from tipeline.engine.files.filesystem import Disk
from tipeline.engine.files.write_locks import WriteLocks
from tipeline.features.runs.schemas import ChangeKind, ChangeNote, ChangeRow
from tipeline.workflow.serialization import pack

Obstacles: TypeAlias = dict[int, str]
"""The reason why a change could not be rolled back, by change id."""

UNCOUNTED = ("mkdir", "rmdir", "restore")
_SHOWN_AS: dict[str, tuple[ChangeKind, str | None]] = {
    "create": ("create", None),
    "replace": ("replace", None),
    "append": ("replace", ChangeNote.APPENDED.value),
    "move": ("move", None),
    "delete": ("delete", None),
    "mkdir": ("create", ChangeNote.FOLDER.value),
    "rmdir": ("delete", ChangeNote.FOLDER.value),
}


class Stored(msgspec.Struct, array_like=True):
    """`pipeline_change.data`, before it is encrypted."""

    shown: ChangeRow
    change: Change | None = None

    @property
    def id(self) -> int:
        return self.change.id if self.change else 0


def shown_as(kind: str) -> ChangeKind:
    return _SHOWN_AS[kind][0] if kind in _SHOWN_AS else "external"


def describe(change: Change) -> ChangeRow:
    kind, note = _SHOWN_AS[change.kind]
    note = "put back, to be done again" if change.restoring else note if change.kept else NOT_KEPT
    return ChangeRow(kind, change.target, change.source, note=note)


def packed(stored: Stored) -> bytes:
    # In the vault's own format, which holds even a file name that is not valid Unicode.
    return pack(msgspec.to_builtins(stored))


def unseal(store: Store, data: Any) -> Stored:
    return msgspec.convert(store.vault.unseal(bytes(data)), Stored)


def change_row(store: Store, row: ChangeRecord) -> ChangeRow:
    return msgspec.structs.replace(unseal(store, row.data).shown, undone=row.taken_back)


def kept_part(store: Store, digest: str, part: int) -> bytes | None:
    """Returns one part of a file's kept copy: empty past the last part, or None if there is no copy.

    The copy may belong to any run, because a retry rolls back what earlier runs wrote.
    """
    mine = KeptFile.digest == store.vault.digest(digest.encode())
    with store.reading():
        whole = KeptFile.select(KeptFile.pipeline).where(mine & (KeptFile.part == 0)).scalar()
        row = KeptFile.get_or_none(mine & (KeptFile.pipeline == whole) & (KeptFile.part == part))
    return None if whole is None else store.vault.decrypt(bytes(row.data)) if row else b""


def joining(part_of: Callable[[str, int], bytes | None]) -> KeptContent:
    """Returns a reader of kept files, which joins the parts that `kept_part` returns."""

    def content(digest: str) -> Iterator[bytes]:
        for part in count():
            if (data := part_of(digest, part)) is None:
                raise FileNotFoundError(2, "The copy of its old content is no longer kept")
            if not data:
                return
            yield data

    return content


def put_back(stored: Iterable[Stored], kept: KeptContent, home: Home) -> Obstacles:
    """Rolls back changes to this computer's files. `stored` must be ordered newest first."""
    changes = [found.change for found in stored if found.change]
    with TemporaryDirectory(dir=home.scratch) as folder:
        results = rollback_changes(Disk(WriteLocks(home.locks)), changes, kept, Path(folder))
        return {change.id: why for change, why in results if why}


def undo_changes(stored: Sequence[Stored], kept: KeptContent, home: Home) -> Obstacles:
    """Like `put_back`, but also reports each new folder that could not be removed."""
    obstacles = put_back(stored, kept, home)
    folders = (found.change for found in stored if found.change and found.change.kind == "mkdir")
    return {change.id: ChangeNote.HOLDS_FILES.value for change in folders if Path(change.target).is_dir()} | obstacles


def note_put_back(store: Store, stored: Iterable[Stored], obstacles: Obstacles) -> None:
    with store.writing():
        for found in stored:
            if found.id not in obstacles:
                ChangeRecord.update(taken_back=True).where(ChangeRecord.id == found.id).execute()


def left_behind(stored: Iterable[Stored], obstacles: Obstacles) -> list[ChangeRow]:
    """Returns the changes that could not be rolled back, each with the reason as its note."""
    left = (found for found in stored if found.id in obstacles)
    return [msgspec.structs.replace(found.shown, note=obstacles[found.id]) for found in left]


def filled_by_runs(store: Store, origin: str, files: Collection[Path]) -> Path | None:
    """One of the files that runs of that workflow have written, unless it is again as it was before them.

    Files go by their names, since the home may have moved.
    """
    firsts: dict[str, Change] = {}
    names = {file.name for file in files}
    with store.reading():
        runs = RunRecord.select(RunRecord.id).where((RunRecord.origin == origin) & ~RunRecord.preview)
        rows = ChangeRecord.select(ChangeRecord.data).where(ChangeRecord.pipeline.in_(runs) & ~ChangeRecord.taken_back)
        for row in rows.where(ChangeRecord.kind != "external").order_by(ChangeRecord.id).iterator():
            if len(firsts) == len(names):
                break
            if (change := unseal(store, row.data).change) and (name := PureWindowsPath(change.target).name) in names:
                firsts.setdefault(name, change)
    for file in (file for file in files if file.name in firsts):
        first = firsts[file.name]
        if file.stat().st_size > first.length if first.kind == "append" else Disk().digest(file) != first.before:
            return file
    return None


def standing_file_changes(run_pk: int) -> Any:
    return (
        ChangeRecord.select()
        .where((ChangeRecord.pipeline == run_pk) & ~ChangeRecord.taken_back)
        .where(ChangeRecord.kind != "external")
        .order_by(ChangeRecord.id.desc())
    )
