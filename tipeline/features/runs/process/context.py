"""What an attempt works with."""

from dataclasses import dataclass
from pathlib import Path

from tipeline.db.home import Home
from tipeline.features.runs.process.folders import Folders
from tipeline.features.runs.process.parent import ParentLink
from tipeline.features.runs.storage import RunStorage
from tipeline.features.runs.storage.attempt_config import AttemptConfig
from tipeline.workflow.model import Catalog


@dataclass(frozen=True)
class AttemptContext:
    storage: RunStorage
    config: AttemptConfig
    link: ParentLink
    home: Home
    """The home of this machine. The fields below also belong to this machine."""
    catalog: Catalog
    folders: Folders
    scratch: Path
