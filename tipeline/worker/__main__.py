import gc
import os

from tipeline.worker.attempt import work
from tipeline.worker.link import Link
from tipeline.workflow.templates import compile_value

link = Link()
compile_value("{{ warm | size }}")  # Done now, while a spare worker has time.
gc.freeze()
work(link.order(), link)
os._exit(0)  # Everything is committed and closed, and a thread that an action left behind must not keep the run open.
