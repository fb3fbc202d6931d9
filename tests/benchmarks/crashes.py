"""The crash test at full size: python -m tests.benchmarks.crashes [KILLS] [SEED]"""

import random
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.crashes import crash
from tests.support.inbox import Inbox
from tests.support.runs import Flows
from tipeline.core import Core
from tipeline.store.home import Home

if __name__ == "__main__":
    kills, seed = (*map(int, sys.argv[1:]), *(200, 1)[len(sys.argv) - 1 :])
    with TemporaryDirectory() as folder, Core(Home(Path(folder, "home"))) as core, Inbox() as inbox:
        print(crash(Flows(core, Path(folder)), inbox, kills, random.Random(seed)))
