"""How many reported runs a server takes in, and whether any is lost.

    python -m tests.benchmarks.reporting [runs a second] [seconds]

A real `tipeline serve` gets logs of nine steps and two failures from 50 machines, each with its own token and link.
By default they send as fast as it answers, which is what 0 runs a second stands for.
"""

import asyncio
import json
import os
import re
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from itertools import count

import psutil

from tests.support.reports import kinenix_log
from tipeline.services import Services

MACHINES = 50


class Machine:
    """By hand over a socket, since an HTTP client would cost the shared processor as much as the server does."""

    def __init__(self, number, token):
        self.number, self.token, self.name = number, token, f"pc-{number}"
        self.waits = {}

    async def connect(self, port):
        self.reader, self.writer = await asyncio.open_connection("127.0.0.1", port)
        await self.post("heartbeat", json.dumps({"worker_id": self.name}))

    async def post(self, route, body):
        headers = f"Host: x\r\nX-API-Key: {self.token}\r\nContent-Length: {len(body)}"
        self.writer.write(f"POST /api/v1/{route} HTTP/1.1\r\n{headers}\r\n\r\n{body}".encode())
        answer = await self.reader.readuntil(b"\r\n\r\n")
        assert answer.startswith(b"HTTP/1.1 200"), answer
        return json.loads(await self.reader.readexactly(int(re.search(rb"content-length: (\d+)", answer)[1])))

    async def report(self, start, rate, seconds):
        template = json.dumps({"worker_id": self.name, "payload": kinenix_log("RUN-ID")})
        for turn in count():
            due = start + (turn * MACHINES + self.number) / rate if rate else time.monotonic()
            if due - start >= seconds:
                break
            await asyncio.sleep(due - time.monotonic())
            answer = await self.post("telemetry", template.replace("RUN-ID", f"run-{turn}"))
            self.waits[answer["execution_id"]] = time.monotonic() - due
        self.writer.close()


async def measure(machines, server, port, rate, seconds):
    """The time by the clock, and the server's processor time, from when all machines have logged in."""
    await asyncio.gather(*(machine.connect(port) for machine in machines))
    start, idle = time.monotonic(), sum(server.cpu_times()[:2])
    await asyncio.gather(*(machine.report(start, rate, seconds) for machine in machines))
    return time.monotonic() - start, sum(server.cpu_times()[:2]) - idle


def main(rate=0, seconds=10):
    with Services.open() as services:
        machines = [Machine(number, services.tokens.add(f"pc-{number}", "worker").token) for number in range(MACHINES)]
    command = [sys.executable, "-m", "tipeline", "serve", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = int(re.search(r":(\d+)\.", server.stdout.readline())[1])
            server.stdout.readline()
            time.sleep(3)  # Its spare worker is starting.
            took, work = asyncio.run(measure(machines, psutil.Process(server.pid), port, rate, seconds))
        finally:
            server.kill()  # What was answered must be on the disk already.
    with closing(sqlite3.connect(services.home.database)) as database:
        stored = {run for (run,) in database.execute("SELECT execution_id FROM v_runs WHERE failure_count = 2")}
    waits = {run: wait for machine in machines for run, wait in machine.waits.items()}
    median, slow = statistics.median(waits.values()), statistics.quantiles(waits.values(), n=100)[-1]
    print(f"{len(waits):,} runs in {took:.1f} s: {len(waits) / took:.0f} a second, {len(waits.keys() - stored)} lost")
    print(f"answered after {median * 1000:.0f} ms (median), {slow * 1000:.0f} ms (99th percentile)")
    print(f"{work / len(waits) * 1000:.1f} ms of the server's processor time for each run")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.environ |= {"TIPELINE_HOME": folder, "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring"}
        main(*map(float, sys.argv[1:]))
