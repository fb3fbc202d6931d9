"""A run knows its files by their full paths. After a move or a restore elsewhere, those lead to the old home."""

from collections.abc import Iterable
from pathlib import Path

from tipeline.db.database import Store
from tipeline.db.models.runs import RunRecord
from tipeline.workflow.problems import UserError


def require_same_home(store: Store, record: RunRecord, paths: Iterable[str], done: str) -> None:
    """`paths` are those that the run would work on."""
    old = Path(record.metadata.get("home") or store.home.root)
    if old.resolve() != store.home.root.resolve() and any(Path(path).is_relative_to(old) for path in paths):
        raise UserError(
            f"The run {record.run_id} cannot be {done}: it worked on files in {old}, and the home is now "
            f"{store.home.root}. Use a home at the old path for that, or start a new run here."
        )
