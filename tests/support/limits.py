"""Running the product in a process that has little memory, to show that a stated limit holds.

The time is limited in seconds of CPU, far above what a refusal takes, so that a busy machine fails no test.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

MEMORY_BYTES = 1_000_000_000
CPU_SECONDS = 20

# Processes that it starts inherit both limits.
_CAP = """
import resource
resource.setrlimit(resource.RLIMIT_AS, ({memory}, {memory}))
resource.setrlimit(resource.RLIMIT_CPU, ({cpu}, {cpu}))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
"""
_ACTION = """
import json, sys, tempfile
from pathlib import Path
from tests.actions.conftest import Act
from tipeline.sdk import StepError
identifier, folder, params = json.load(sys.stdin)
with tempfile.TemporaryDirectory() as scratch:
    try:
        print(json.dumps([None, Act(Path(folder), Path(scratch))(identifier, **params)], default=str))
    except StepError as error:
        print(json.dumps([error.message, None]))
"""


def refusal_under_cap(folder, identifier, /, **params):
    """The message with which an action refuses. Relative paths start at `folder`."""
    refusal, _ = _act(folder, identifier, params)
    assert refusal is not None, f"{identifier} did not refuse"
    return refusal


def result_under_cap(folder, identifier, /, **params):
    """What an action gives, as JSON has it."""
    refusal, result = _act(folder, identifier, params)
    assert refusal is None, refusal
    return result


def command_under_cap(*arguments):
    """The exit code of `tipeline ARGUMENTS`, and all that it printed."""
    code = "import runpy; runpy.run_module('tipeline', run_name='__main__')"
    done = _python(code, [str(argument) for argument in arguments])
    return done.returncode, done.stdout + done.stderr


def _act(folder, identifier, params):
    done = _python(_ACTION, stdin=json.dumps([identifier, str(folder), params], default=str))
    assert done.returncode == 0, f"Ended with {done.returncode}: {done.stderr[-2000:]}"
    return json.loads(done.stdout.splitlines()[-1])


def _python(code, arguments=(), stdin=""):
    pytest.importorskip("resource")
    if sys.platform == "darwin":
        pytest.skip("macOS does not cap a process's memory")
    return subprocess.run(
        [sys.executable, "-c", _CAP.format(memory=MEMORY_BYTES, cpu=CPU_SECONDS) + code, *arguments],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        cwd=Path(__file__).parents[2],
        # Each thread's heap would set aside 64 MB of addresses, which the cap counts though nothing uses them.
        env=os.environ | {"MALLOC_ARENA_MAX": "2", "COLUMNS": "1000"},
        check=False,
        timeout=240,  # A library that runs out of memory may wait for ever.
    )
