"""The engine beside Robot Framework, on the same work: python -m tests.benchmarks.speed [ROUNDS]

Whole processes by the clock, interleaved, medians; with full recording and redaction here, and default output there.
It needs `pip install robotframework`, and a system with `os.wait4`. Run it on an otherwise idle machine.
"""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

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


def counting(*body):
    counter = 'indexValue: 0, indexEndValue: "{= n =}", incrementBy: 1, indexVariable: i'
    return steps(step("flow.simpleLoop", f"{counter}, actions: {steps(*body)}"))


def write_jobs(folder):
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

    def ours(name, n=0):
        return ["-m", "tipeline", "workflow", "run", f"{name}.yaml", "--var", f"n={n}"]

    return {
        "30,000 steps": ours("loop", 10_000),
        "30,000 steps, Robot Framework": ["-m", "robot", "-v", "N:10000", "loop.robot"],
        "300,000 steps": ours("loop", 100_000),
        "10,000 pushes": ours("push", 10_000),
        "100,000 pushes": ours("push", 100_000),
        "One step": ours("one"),
        "One step, Robot Framework": ["-m", "robot", "one.robot"],
        "3,000 appends": ours("append", 3000),
        "3,000 appends, bare loop": ["-c", BARE_APPENDS, "3000"],
    }


def measure(arguments, folder):
    """Seconds, and the peak memory in MB of the process or its largest child."""
    environment = os.environ | {"TIPELINE_HOME": str(folder / "home")}
    began = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], cwd=folder, env=environment, stdout=subprocess.DEVNULL) as job:
        _, status, usage = os.wait4(job.pid, 0)
    assert status == 0, arguments
    return time.perf_counter() - began, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        jobs = write_jobs(Path(name))
        measure(jobs["One step"], Path(name))  # Makes the home.
        rounds = [[measure(job, Path(name)) for job in jobs.values()] for _ in range(int((*sys.argv, 5)[1]))]
    for title, results in zip(jobs, zip(*rounds, strict=True), strict=True):
        seconds, megabytes = map(statistics.median, zip(*results, strict=True))
        print(f"{title:32} {seconds:6.2f} s {megabytes:5.0f} MB")
