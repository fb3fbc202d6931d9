"""How punctual and how frugal a real `tipeline serve` is with 1,000 schedules. Run it on an otherwise idle machine:

python -m tests.benchmarks.schedules [RUNS] [SECONDS_APART]
"""

import math
import os
import sys
import tempfile
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import psutil
from peewee import fn

from tests.support.runs import until
from tests.support.schedules import install, runs_of, serving
from tipeline.db.models.runs import RunRecord, StepRunRecord
from tipeline.features.schedules.schemas import ScheduleRequest, Timing
from tipeline.services import Services

SCHEDULES = 1000
IDLE_SECONDS = 60


def daily(services, moment):
    services.schedules.save(ScheduleRequest("Report", Timing(f"{moment:%S %M %H} * * *", zone="UTC")))


def cpu_seconds(processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def report_idle(server, title):
    time.sleep(5)
    processes = [server, *server.children(recursive=True)]
    before = cpu_seconds(processes)
    time.sleep(IDLE_SECONDS)
    print(f"{title}: {(cpu_seconds(processes) - before) / IDLE_SECONDS:.2%} of one core, {len(processes)} processes")
    for measure in ("rss", "pss"):
        with suppress(AttributeError):  # Only Linux tells the proportional size.
            sizes = [getattr(process.memory_full_info(), measure) / 1e6 for process in processes]
            print(f"  {measure.upper()}: {' + '.join(f'{size:.0f}' for size in sizes)} = {sum(sizes):.0f} MB")


def delays(services):
    with services.store.reading():
        first = StepRunRecord.select(fn.MIN(StepRunRecord.started_at)).where(StepRunRecord.pipeline == RunRecord.id)
        rows = RunRecord.select(RunRecord.scheduled_for, first).tuples()
        return sorted((datetime.fromisoformat(f"{began}Z") - due).total_seconds() * 1000 for due, began in rows)


def main(runs=100, apart=3):
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"TIPELINE_HOME": home, "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring"}
        with Services.open() as services:
            install(services)
            with services.store.writing():
                for number in range(SCHEDULES - runs):
                    daily(services, datetime.now(UTC) + timedelta(hours=3, minutes=number))
            with serving() as process:
                first = datetime.now(UTC) + timedelta(seconds=20)
                with services.store.writing():
                    for number in range(runs):
                        daily(services, first + timedelta(seconds=number * apart))
                time.sleep(20 + runs * apart)
                until(lambda: not runs_of(services, None, "pending", "running"))
                found = delays(services)
                share = {p: found[math.ceil(len(found) * p / 100) - 1] for p in (50, 90, 99, 100)}
                print(f"{len(found)} of {runs} runs, {apart} s apart. From the due time to the first step:")
                print("  " + ", ".join(f"p{p} {delay:.0f} ms" for p, delay in share.items()))
                report_idle(psutil.Process(process.pid), "Idle afterwards")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
