"""Code in a workflow, for what no step does."""

from tipeline.actions.script.javascript import run_script
from tipeline.actions.script.python import run_python

__all__ = ["run_python", "run_script"]
