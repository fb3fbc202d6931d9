import os
import shutil

import pytest


def need_program(name):
    """The path of a program that a test needs. Without it the test skips, or in CI fails."""
    path = shutil.which(name)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path
