"""The folder that holds everything a user has stored."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def default(cls) -> Self:
        return cls(Path(os.environ.get("TIPELINE_HOME") or "~/Tipeline").expanduser().resolve())

    @property
    def private(self) -> Path:
        return self.root / ".database"

    @property
    def database(self) -> Path:
        return self.private / "tipeline.db"

    @property
    def key(self) -> Path:
        return self.private / "key"

    @property
    def copies(self) -> Path:
        """Copies of the database: from before each migration, and the last good one."""
        return self.private / "copies"

    @property
    def locks(self) -> Path:
        return self.private / "locks"

    @property
    def scratch(self) -> Path:
        return self.private / "scratch"

    def scratch_of(self, run: int | str) -> Path:
        return self.scratch / f"run-{run}"

    @property
    def logs(self) -> Path:
        return self.root / "logs"

    @property
    def plugins(self) -> Path:
        return self.root / "plugins"

    @property
    def views(self) -> Path:
        return self.root / "views"

    @property
    def files(self) -> Path:
        return self.root / "files"

    @property
    def env(self) -> Path:
        return self.root / ".env"

    def create(self) -> None:
        for folder in (self.files, self.plugins, self.views):
            folder.mkdir(parents=True, exist_ok=True)
        for folder in (self.private, self.copies, self.locks, self.scratch, self.logs):
            folder.mkdir(mode=0o700, exist_ok=True)
