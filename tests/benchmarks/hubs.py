"""A catalog of 5,000 items: reading it, listing it and searching it."""

import json
import tempfile
import time
from pathlib import Path

from tipeline.db.home import Home
from tipeline.services import Services

ITEMS = 5_000


def measure(title, work):
    began, used = time.perf_counter(), time.process_time()
    work()
    print(
        f"{title}: {(time.perf_counter() - began) * 1000:.0f} ms, {(time.process_time() - used) * 1000:.0f} ms of CPU"
    )


with tempfile.TemporaryDirectory() as folder, Services.open(Home(Path(folder, "home"))) as services:
    usual = {"type": "task", "version": "1.0.0", "file": "x.yaml", "description": "Checks the orders of a day. " * 8}
    items = [usual | {"identifier": f"item-{number}", "name": f"Report {number}"} for number in range(ITEMS)]
    Path(folder, "hub.json").write_text(json.dumps({"items": items}))
    services.hubs.list()
    measure("Read a new catalog", lambda: services.hubs.add("Office", folder))
    measure("Check an unchanged one", lambda: services.hubs.check("Office"))
    measure("List its last page", lambda: services.hubs.catalog(offset=ITEMS - 200))
    measure("Search it", lambda: services.hubs.catalog(search="orders 4242"))
