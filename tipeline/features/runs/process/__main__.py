import gc
import os
import sys


def main() -> None:
    gc.disable()  # Loading makes no garbage, and looking for some would slow every run's start.
    from tipeline.engine.run import RECURSION_LIMIT
    from tipeline.features.runs.process.attempt import work
    from tipeline.features.runs.process.parent import ParentLink
    from tipeline.workflow.templates import compile_value

    sys.setrecursionlimit(RECURSION_LIMIT)
    link = ParentLink()
    compile_value("{{ warm | size }}")  # Warms up the template engine while this spare process is idle.
    gc.freeze()
    gc.enable()
    work(link.job(), link)
    os._exit(0)  # Everything is committed, and a thread that an action left behind must not keep the run open.


main()
