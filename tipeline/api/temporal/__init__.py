"""Temporal queues the tickets of runs, routes them to workers, and offers one again when its worker goes silent.

Temporal is an optional extra, so these modules are imported only after `require_extra`.
"""

from importlib.util import find_spec

from tipeline.workflow.problems import UserError


def require_extra() -> None:
    if find_spec("temporalio") is None:
        raise UserError('Workers need the extra “temporal”. In Tipeline\'s folder, run: pip install ".[temporal]"')
