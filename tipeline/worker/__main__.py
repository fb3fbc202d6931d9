import gc
import os
import sys

from tipeline.engine.run import RECURSION_LIMIT
from tipeline.worker.attempt import work
from tipeline.worker.link import Link
from tipeline.workflow.templates import compile_value

sys.setrecursionlimit(RECURSION_LIMIT)
link = Link()
compile_value("{{ warm | size }}")  # Done now, while a spare worker has time.
gc.freeze()
work(link.order(), link)
os._exit(0)  # Everything is committed and closed, and a thread that an action left behind must not keep the run open.
