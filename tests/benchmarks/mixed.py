"""Mixed workflows against their model, with real kills: python -m tests.benchmarks.mixed [KILLS] [FIRST SEED]"""

import itertools
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.forked_workers import forked_workers
from tests.support.inbox import Inbox
from tests.support.mixed_runs import Operator
from tests.support.runs import Flows
from tipeline.db.home import Home
from tipeline.services import Services

if __name__ == "__main__":
    kills, first = (*map(int, sys.argv[1:]), *(2000, 10_000)[len(sys.argv) - 1 :])
    events, seeds = Counter(), itertools.count(first)
    forked_workers().start()
    while events["kill"] < kills:
        with TemporaryDirectory() as folder, Services.open(Home(Path(folder, "home"))) as services, Inbox() as inbox:
            operator = Operator(Flows(services, Path(folder)), inbox, seed := next(seeds), kills=True)
            try:
                operator.work()
            except AssertionError as error:
                events["BROKEN"] += 1
                print(f"Seed {seed}: {error}", *operator.story, sep="\n", flush=True)
            events.update(operator.events, workflow=1)
            print(f"Up to seed {seed}: {dict(events)}", flush=True)
    sys.exit(events["BROKEN"] > 0)
