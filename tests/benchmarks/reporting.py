"""How many reported runs a server takes in, and whether any is lost.

    python -m tests.benchmarks.reporting [runs a second] [seconds]

A real `tipeline serve` gets logs of nine steps and two failures from 50 machines, each with its own token and link.
With 0 runs a second, they send as fast as it answers.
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
from tipeline.core import Core

MACHINES = 50


async def machine(number, token, port, rate, seconds, answers):
    """By hand over a socket, since an HTTP client would cost the shared processor as much as the server does."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)

    async def post(route, body):
        head = f"POST /api/v1/{route} HTTP/1.1\r\nHost: x\r\nX-API-Key: {token}\r\nContent-Length: {len(body)}\r\n\r\n"
        writer.write((head + body).encode())
        answer = await reader.readuntil(b"\r\n\r\n")
        assert answer.startswith(b"HTTP/1.1 200"), answer
        return json.loads(await reader.readexactly(int(re.search(rb"content-length: (\d+)", answer)[1])))

    await post("heartbeat", json.dumps({"worker_id": f"pc-{number}"}))
    template = json.dumps({"worker_id": f"pc-{number}", "payload": kinenix_log("RUN-ID")})
    start = time.monotonic()
    for turn in count():
        due = start + (turn * MACHINES + number) / rate if rate else time.monotonic()
        if due - start >= seconds:
            break
        await asyncio.sleep(due - time.monotonic())
        answer = await post("telemetry", template.replace("RUN-ID", f"run-{turn}"))
        answers[answer["execution_id"]] = time.monotonic() - due
    writer.close()


async def send(tokens, *arguments):
    await asyncio.gather(*(machine(number, token, *arguments) for number, token in enumerate(tokens)))


def main(rate=200, seconds=10):
    with Core() as core:
        tokens = [core.tokens.add(f"pc-{number}", "worker").token for number in range(MACHINES)]
    command, answers = [sys.executable, "-m", "tipeline", "serve", "--listen", "127.0.0.1:0"], {}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = int(re.search(r":(\d+)\.", server.stdout.readline())[1])
            server.stdout.readline()
            time.sleep(3)  # Its spare worker is starting.
            process, began = psutil.Process(server.pid), time.monotonic()
            idle = sum(process.cpu_times()[:2])
            asyncio.run(send(tokens, port, rate, seconds, answers))
            took, work = time.monotonic() - began, sum(process.cpu_times()[:2]) - idle
        finally:
            server.kill()  # What was answered must be on the disk already.
    with closing(sqlite3.connect(core.home.database)) as database:
        stored = {run for (run,) in database.execute("SELECT execution_id FROM v_runs WHERE failure_count = 2")}
    median, slow = statistics.median(answers.values()), statistics.quantiles(answers.values(), n=100)[-1]
    lost = len(answers.keys() - stored)
    print(f"{len(answers):,} runs in {took:.1f} s: {len(answers) / took:.0f} a second, {lost} lost")
    print(f"answered after {median * 1000:.0f} ms (median), {slow * 1000:.0f} ms (99th percentile)")
    print(f"{work / len(answers) * 1000:.1f} ms of the server's processor time for each run")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.environ |= {"TIPELINE_HOME": folder, "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring"}
        main(*map(float, sys.argv[1:]))
