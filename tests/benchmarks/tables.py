"""Speed and memory of the table steps: python -m tests.benchmarks.tables

Every job runs in a process of its own. The figures are processor time, which other work on the machine changes less
than it does the clock; the short jobs take the best of three. It exits with 1 if a target is missed.
It needs the `resource` module, which Windows lacks.
"""

import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path
from types import SimpleNamespace

ROWS = 100_000


def make_rows(count):
    chance = random.Random(1)
    for number in range(count):
        yield {
            "Id": number,
            "Customer": f"Customer {chance.randrange(5000)}",
            "Reference": f"INV-{number:07}",
            "Region": chance.choice(["North", "South", "East", "West"]),
            "Postcode": f"{chance.randrange(100_000):05}",
            "Day": date(2026, 1, 1) + timedelta(chance.randrange(365)),
            "Quantity": chance.randrange(1, 100),
            "Price": chance.randrange(100_000) / 100,
            "Amount": chance.randrange(10_000_000) / 100,
            "Paid": chance.random() < 0.5,
        }


def step(identifier, **arguments):
    """An action on real files, as the engine calls it."""
    from tipeline.actions import BuiltIn
    from tipeline.engine.files.filesystem import Disk
    from tipeline.engine.files.step_files import StepFiles

    group, name = identifier.split(".")
    action = BuiltIn().actions(group)[name]
    with tempfile.TemporaryDirectory() as scratch:
        ledger = SimpleNamespace(keep=lambda *_: True, intend=lambda _: None)
        files = StepFiles(Disk(), Path(scratch), ledger, time.sleep, print)
        run = SimpleNamespace(files=files, check=lambda: None, warn=print, ask=sys.exit)
        return action.function(**arguments, **({"run": run} if action.takes_context else {}))


def read_bare(path):
    from python_calamine import load_workbook

    assert len(load_workbook(path).get_sheet_by_index(0).to_python()) == ROWS + 1


def read_openpyxl(path):
    from openpyxl import load_workbook

    assert len(list(load_workbook(path, read_only=True).active.values)) == ROWS + 1


def read(path):
    assert step("table.read", path=path)[0] == next(make_rows(1))


def write_bare(path):
    from xlsxwriter import Workbook

    rows = list(make_rows(ROWS))
    with Workbook(path, {"constant_memory": True, "default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, rows[0])
        for number, row in enumerate(rows, 1):
            sheet.write_row(number, 0, row.values())


def write(path):
    path.unlink(missing_ok=True)
    step("table.write", path=path, rows=list(make_rows(ROWS)))


def write_into(path):
    step("spreadsheet.create", path=path)
    step("table.write", path=path, rows=list(make_rows(ROWS)))


def update(path):
    step("table.update", path=path, key={"Id": 50_000}, values={"Region": "Moved"})


def timed(identifier, **arguments):
    start = time.process_time()
    assert step(identifier, **arguments)
    return time.process_time() - start


def join(_):
    rows = list(make_rows(ROWS))
    lookup = [{"Reference": row["Reference"], "Status": "open"} for row in reversed(rows)]
    return timed("table.join", rows=rows, lookup=lookup, keys={"Reference": "Reference"})


def summarize(_):
    return timed("table.summarize", rows=list(make_rows(ROWS)), by=["Customer"], sum_=["Amount", "Quantity"])


def measure(job, path, repeats=3):
    """Seconds and peak megabytes: of the whole process, unless the job gives the time of its step."""
    command = [sys.executable, "-m", __spec__.name, job.__name__, str(path)]
    return min(json.loads(subprocess.check_output(command)) for _ in range(repeats))


def run_job(name, path):
    seconds = globals()[name](Path(path))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(json.dumps([seconds or time.process_time(), peak]))


def save_csv(path, count):
    with path.open("w") as file:
        file.write(",".join(next(make_rows(1))) + "\n")
        file.writelines(",".join(map(str, row.values())) + "\n" for row in make_rows(count))


def main(folder):
    missed = []

    def report(what, figure, target=None, detail=""):
        verdict = "" if target is None else f"target {target}: {'met' if figure <= target else 'MISSED'}"
        missed.extend([what] if target is not None and figure > target else [])
        print(f"{what:<52}{figure:6.2f}  {verdict:<20}{detail}", flush=True)

    book = folder / "table.xlsx"
    bare, ours = measure(write_bare, folder / "bare.xlsx", 1)[0], measure(write, book, 1)[0]
    report("write xlsx, times bare XlsxWriter", ours / bare, 1.3, f"{ours:.2f} s and {bare:.2f} s")
    bare, ours = measure(read_bare, book)[0], measure(read, book)[0]
    report("read xlsx, times bare python-calamine", ours / bare, 3, f"{ours:.2f} s and {bare:.2f} s")
    report("read xlsx, times faster than openpyxl", measure(read_openpyxl, book, 1)[0] / ours)
    report("join, seconds", measure(join, book)[0], 1)
    report("summarize, seconds", measure(summarize, book)[0], 1)
    for what, job in (("update a row of the xlsx", update), ("write into an existing xlsx", write_into)):
        seconds, peak = measure(job, book, 1)
        report(f"{what}, seconds", seconds, detail=f"{peak:.0f} MB")
    save_csv(folder / "small.csv", ROWS)
    save_csv(folder / "large.csv", ROWS * 10)
    small, large = measure(read, folder / "small.csv"), measure(read, folder / "large.csv", 1)
    for what, unit, less, more in zip(("time", "memory"), ("s", "MB"), small, large, strict=True):
        report(f"read CSV, {what} for ten times the rows", more / less, 12, f"{less:.1f} and {more:.1f} {unit}")
    return bool(missed)


if __name__ == "__main__":
    if sys.argv[1:]:
        run_job(*sys.argv[1:])
    else:
        with tempfile.TemporaryDirectory() as temporary:
            sys.exit(main(Path(temporary)))
