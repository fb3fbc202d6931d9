"""A file as the table reader has it before it looks for headings."""

import time
from types import SimpleNamespace

from tipeline.actions._tabular.loading import load_grid
from tipeline.actions._tabular.options import Options
from tipeline.engine.files.step_files import StepFiles
from tipeline.engine.files.volumes import Disk


def grid_of(path, **options):
    """It fails at a question or a warning."""
    files = StepFiles(Disk(), path.parent, None, time.sleep, None)
    return load_grid(SimpleNamespace(files=files), path, Options(**options))
