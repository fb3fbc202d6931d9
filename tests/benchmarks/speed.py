"""The engine beside Robot Framework, on the same work: python -m tests.benchmarks.speed [--rounds N] [CASE ...]

Whole processes by the clock, interleaved, medians; with full recording and redaction here, and default output there.
It needs `pip install robotframework`, and a system with `os.wait4`. Run it on an otherwise idle machine.
"""

import argparse
import compileall
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import tipeline
from tests.runs.steps import append, inputs, put, say, step, steps
from tests.support.runs import Flows

ROBOT_LOOP = """*** Tasks ***
Loop
    FOR    ${i}    IN RANGE    ${N}
        ${v}=    Set Variable    ${i}
        ${odd}=    Evaluate    $v % 2
        ${text}=    Set Variable    item ${v} odd=${odd}
    END
"""
ROBOT_ONE = "*** Tasks ***\nOne\n    Log    hello\n"
# For each append, as in a run: the intent is synced, then the file, and the result is committed without a sync.
BARE_APPENDS = """
import os, sqlite3, sys
database = sqlite3.connect("bare.db", isolation_level=None)
database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE IF NOT EXISTS journal (state)")
for number in range(int(sys.argv[1])):
    database.executescript("PRAGMA synchronous = FULL; INSERT INTO journal VALUES ('started')")
    with open("bare.txt", "ab") as file:
        file.write(b"%d;" % number)
        file.flush()
        os.fsync(file.fileno())
    database.executescript("PRAGMA synchronous = NORMAL; INSERT INTO journal VALUES ('done')")
"""


class Job(NamedTuple):
    title: str
    arguments: tuple[str, ...]


class Case(NamedTuple):
    """It compares the time of one job with that of another."""

    job: Job
    beside: Job
    most: float
    repeats: int = 1
    """In each round, for jobs so short that their times scatter."""


def ours(title, workflow, n=0):
    return Job(title, ("-m", "tipeline", "workflow", "run", f"{workflow}.yaml", "--var", f"n={n}"))


STEPS = ours("30,000 steps", "loop", 10_000)
CASES = {
    "steps": Case(STEPS, Job("30,000 steps, Robot Framework", ("-m", "robot", "-v", "N:10000", "loop.robot")), 1 / 6),
    "growth": Case(ours("300,000 steps", "loop", 100_000), STEPS, 11),
    "push": Case(ours("100,000 pushes", "push", 100_000), ours("10,000 pushes", "push", 10_000), 11),
    "start": Case(ours("One step", "one"), Job("One step, Robot Framework", ("-m", "robot", "one.robot")), 2, 5),
    "append": Case(
        ours("10,000 appends", "append", 10_000), Job("10,000 appends, bare loop", ("-c", BARE_APPENDS, "10000")), 2
    ),
}


def counting(*body):
    counter = 'indexValue: 0, indexEndValue: "{= n =}", incrementBy: 1, indexVariable: i'
    return steps(step("flow.simpleLoop", f"{counter}, actions: {steps(*body)}"))


def write_workflows(folder):
    write, variables = Flows(None, folder).write, inputs(n="number")
    three = (
        put("v", "{= i =}"),
        step("math.mod", 'dividend: "{= v =}", divisor: 2', "destination: odd"),
        step("string.template", 'content: "item {{ v }} odd={{ odd }}"', "destination: text"),
    )
    push = step("array.push", 'array: "{= all =}", value: "{= i =}"', "destination: all")
    write(counting(*three), name="loop", variables=variables)
    write(counting(push), name="push", variables=f"[{{name: all, type: array}}, {variables[1:]}")
    write(counting(append("{{ i }};")), name="append", variables=variables)
    write(steps(say("hello")), name="one", variables=variables)
    (folder / "loop.robot").write_text(ROBOT_LOOP)
    (folder / "one.robot").write_text(ROBOT_ONE)


def run(job, folder):
    """Seconds by the clock and of the processor, and the peak memory in MB of the process or its largest child."""
    own = {"TIPELINE_HOME": str(folder / "home"), "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring"}
    command, began = [sys.executable, *job.arguments], time.perf_counter()
    with subprocess.Popen(command, cwd=folder, env=os.environ | own, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, job.title
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, megabytes


def measure(cases, rounds, start):
    """Each job's medians. Every run has its own copy of `start`, so that none pays for what another has left."""
    one_round = [job for case in cases for job in (case.job, case.beside) * case.repeats]
    results = defaultdict(list)
    for job in one_round * rounds:
        with TemporaryDirectory() as folder:
            shutil.copytree(start, folder, dirs_exist_ok=True)
            os.sync()
            results[job].append(run(job, Path(folder)))
    return {job: [*map(statistics.median, zip(*runs, strict=True))] for job, runs in results.items()}


def report(cases, medians):
    print(f"{'':32} {'clock':>9} {'processor':>9} {'memory':>8}")
    for job, (clock, processor, megabytes) in medians.items():
        print(f"{job.title:32} {clock:7.2f} s {processor:7.2f} s {megabytes:5.0f} MB")
    print()
    for case in cases:
        ratio = medians[case.job][0] / medians[case.beside][0]
        verdict = "met" if ratio <= case.most else "MISSED"
        print(f"{case.job.title}: {times(ratio)} as {case.beside.title}. The aim, {times(case.most)}, is {verdict}.")


def times(ratio):
    return f"{ratio:.1f} times as long" if ratio >= 1 else f"{1 / ratio:.1f} times as fast"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)}; at first all")
    parser.add_argument("--rounds", type=int, default=3, help="at first 3, which takes about five minutes")
    options = parser.parse_args()
    if options.rounds < 1 or set(options.cases) - CASES.keys():
        parser.error(f"give one round or more, and cases among {', '.join(CASES)}")
    cases = [CASES[name] for name in options.cases or CASES]
    compileall.compile_dir(Path(tipeline.__file__).parent, quiet=1)  # As pip does, and has done for Robot Framework.
    with TemporaryDirectory() as name:
        write_workflows(start := Path(name))
        run(CASES["start"].job, start)  # Makes the home.
        report(cases, measure(cases, options.rounds, start))


if __name__ == "__main__":
    main()
