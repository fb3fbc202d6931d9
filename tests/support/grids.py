"""A file as the table reader has it before it looks for headings."""

import time
from types import SimpleNamespace

from tipeline.engine.files.filesystem import Disk
from tipeline.engine.files.step_files import StepFiles
from tipeline.tables.common.options import ReadOptions
from tipeline.tables.formats.loader import load_grid


def grid_of(path, **options):
    """It fails at a question or a warning."""
    files = StepFiles(Disk(), path.parent, None, time.sleep, None)
    return load_grid(SimpleNamespace(files=files), path, ReadOptions(**options))
