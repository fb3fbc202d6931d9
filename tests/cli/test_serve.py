import os
import signal
import sys
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import openpyxl
import psutil
import pytest

from tests.support.runs import until
from tests.support.schedules import due_now, install, runs_of, serving, step


def test_the_order_totals_come_out_right_when_a_schedule_fires_on_its_own(cli, services, shared, tmp_path):
    task = cli("workflow", "install", shared / "examples/order-totals.yaml", "--json").json["identifier"]
    inputs = "--var", f"source={shared / 'data/northwind/order-details.csv'}", "--var", f"report={tmp_path}/totals.xlsx"
    with serving():
        assert cli("schedule", "set", task, "--at", "in 5 seconds", *inputs).code == 0
        (run,) = until(lambda: runs_of(services, task, "partial", "success", "failed"))
    result = services.runs.get(run.identifier)
    assert (run.trigger, run.status, run.items.total, run.items.done, run.items.failed) == (
        "schedule",
        "partial",
        830,
        758,
        72,
    )
    assert [(f.item, f.type, f.handled) for f in result.failures[:3]] == [
        (order, "Business", "next_item") for order in ("10260", "10263", "10279")
    ]
    assert result.outputs == {"total": 1128462.1}
    totals = dict(openpyxl.load_workbook(tmp_path / "totals.xlsx").active.iter_rows(min_row=2, values_only=True))
    assert (len(totals), totals[10248], totals[10250]) == (758, 440, 1552.6)


def test_two_servers_give_each_time_one_slot_also_when_the_one_in_charge_is_killed(cli, services):
    cli("schedule", "set", install(services), "--cron", "*/2 * * * * *")
    with serving() as first:
        until(lambda: runs_of(services, None, "success"))
        with serving():
            first.kill()
            killed_at = datetime.now(UTC)
            until(lambda: [run for run in runs_of(services, None, "success") if run.started_at > killed_at])
    slots = services.schedules.slots("Report").rows
    assert {later.due_at - earlier.due_at for later, earlier in pairwise(slots)} == {timedelta(seconds=2)}
    assert sorted(slot.run for slot in slots if slot.run) == sorted(run.identifier for run in runs_of(services))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals to send")
@pytest.mark.parametrize("ending", ["SIGTERM", "Ctrl+C"])
def test_it_ends_cleanly_and_the_next_one_resumes_its_run(services, ending):
    install(services, "Report", step("flow.wait", timeout=600_000))
    with serving(start_new_session=True) as process:
        due_now(services, "Report")
        until(lambda: [run for run in runs_of(services, None, "running") if run.current_step])
        children = psutil.Process(process.pid).children(recursive=True)
        if ending == "SIGTERM":
            process.terminate()
        else:
            os.killpg(process.pid, signal.SIGINT)
        assert (process.communicate(timeout=60), process.returncode) == (("Stopped.\n", ""), 0)
    assert psutil.wait_procs(children, 10)[1] == []
    assert [run.status for run in runs_of(services)] == ["interrupted"]
    with serving():
        assert [run.attempt for run in until(lambda: runs_of(services, None, "running"))] == [2]
