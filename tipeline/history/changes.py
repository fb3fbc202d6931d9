"""The changes that a run made to files and to the world outside, and the old content that was kept for undo."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from tipeline.engine.files.changes import NOT_KEPT, Change, take_back
from tipeline.engine.files.volumes import Disk
from tipeline.history.shapes import ChangeKind, ChangeRow
from tipeline.store.database import Store
from tipeline.store.replay import KeptFile, PipelineChange

UNCOUNTED = ("mkdir", "rmdir", "restore")
_SHOWN_AS: dict[str, tuple[ChangeKind, str | None]] = {
    "create": ("create", None),
    "replace": ("replace", None),
    "append": ("replace", "added to its end"),
    "move": ("move", None),
    "delete": ("delete", None),
    "mkdir": ("create", "a folder"),
    "rmdir": ("delete", "a folder"),
}


class Stored(msgspec.Struct, array_like=True):
    """`pipeline_change.data`, before it is encrypted."""

    shown: ChangeRow
    change: Change | None = None


def shown_as(kind: str) -> ChangeKind:
    return _SHOWN_AS[kind][0] if kind in _SHOWN_AS else "external"


def describe(change: Change) -> ChangeRow:
    kind, note = _SHOWN_AS[change.kind]
    note = "put back, to be done again" if change.restoring else note if change.kept else NOT_KEPT
    return ChangeRow(kind, change.target, change.source, note=note)


def seal(store: Store, stored: Stored) -> bytes:
    # Through the vault's own format, which holds even a file name that is not valid Unicode.
    return store.vault.seal(msgspec.to_builtins(stored))


def unseal(store: Store, data: Any) -> Stored:
    return msgspec.convert(store.vault.unseal(bytes(data)), Stored)


def change_row(store: Store, row: PipelineChange) -> ChangeRow:
    return msgspec.structs.replace(unseal(store, row.data).shown, undone=row.taken_back)


def kept_content(store: Store, digest: str) -> Iterator[bytes]:
    """From whichever run has kept it: a retry takes back what earlier runs wrote."""
    mine = KeptFile.digest == store.vault.digest(digest.encode())
    with store.reading():
        whole = KeptFile.select(KeptFile.pipeline).where(mine & (KeptFile.part == 0)).scalar()
        ids = [
            row.id
            for row in KeptFile.select(KeptFile.id).where(mine & (KeptFile.pipeline == whole)).order_by(KeptFile.part)
        ]
    if not ids:
        raise FileNotFoundError(2, "The copy of its old content is no longer kept")
    for part in ids:
        with store.reading():
            data = KeptFile.get_by_id(part).data
        yield store.vault.decrypt(bytes(data))


def revert(store: Store, rows: Iterable[PipelineChange]) -> list[tuple[ChangeRow, str | None]]:
    """Take back file changes, given newest first. Returns each with why it had to be left, if so."""
    stored = [unseal(store, row.data) for row in rows]
    shown = {found.change.id: found.shown for found in stored if found.change}
    changes = [found.change for found in stored if found.change]
    with TemporaryDirectory(dir=store.home.scratch) as scratch:
        results = list(take_back(Disk(), changes, lambda digest: kept_content(store, digest), Path(scratch)))
    with store.writing():
        for change, obstacle in results:
            if obstacle is None:
                PipelineChange.update(taken_back=True).where(PipelineChange.id == change.id).execute()
    return [(shown[change.id], obstacle) for change, obstacle in results]


def standing_file_changes(pipeline_id: int) -> Any:
    return (
        PipelineChange.select()
        .where((PipelineChange.pipeline == pipeline_id) & ~PipelineChange.taken_back)
        .where(PipelineChange.kind != "external")
        .order_by(PipelineChange.id.desc())
    )
