"""What an attempt works with."""

from dataclasses import dataclass
from pathlib import Path

from tipeline.store.home import Home
from tipeline.worker.clerk import Clerk
from tipeline.worker.clerk.brief import Brief
from tipeline.worker.folders import Folders
from tipeline.worker.link import Link
from tipeline.workflow.model import Catalog


@dataclass(frozen=True)
class Workplace:
    clerk: Clerk
    brief: Brief
    link: Link
    home: Home
    """This machine's, like all that follows."""
    catalog: Catalog
    folders: Folders
    scratch: Path
