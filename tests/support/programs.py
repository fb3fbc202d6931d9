import os
import shutil

import pytest


def cannot_run(reason):
    """This computer lacks what the test needs, so the test skips, or in CI fails."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def need_program(name):
    return shutil.which(name) or cannot_run(f"{name} is not installed")
