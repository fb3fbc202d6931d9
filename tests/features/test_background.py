"""With the real clock, threads and workers."""

import socket
import time
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.runs import until
from tests.support.schedules import due_now, install, runs_of, step
from tipeline.db.models.schedules import Schedule
from tipeline.features.schedules.run_queue import MOST_RESUMES
from tipeline.features.schedules.schemas import Following, ScheduleRequest, Timing, Watch
from tipeline.services import Services

pytestmark = pytest.mark.usefixtures("real_workers")


def test_one_process_is_in_charge_and_another_takes_over_when_it_closes(services):
    with Services.open() as first:
        first.background.start()
        until(lambda: first.background.status().in_charge)
        services.background.start()
        status = services.background.status()
        assert (status.in_charge, status.others) == (False, 1)
    due_now(services, install(services))
    until(lambda: runs_of(services, "Report", "success"))
    status = services.background.status()
    assert (status.in_charge, status.others, len(runs_of(services))) == (True, 0, 1)


def test_waking_from_sleep_is_noticed_although_no_timer_has_run_out(services):
    services.schedules.save(ScheduleRequest(install(services), Timing(every_seconds=86_400)))
    services.background.start()
    until(lambda: services.background.status().in_charge)
    with (
        services.store.writing()
    ):  # To the scheduler, sleep is just this: a time is past that it was still waiting for.
        slept = datetime.now(UTC) - timedelta(hours=3)
        Schedule.update(next_due=slept, starts_at=slept).execute()
    assert until(lambda: services.schedules.slots("Report").rows, 30)[0].late


def test_a_file_that_grows_sets_off_one_run_and_that_sets_off_its_follower(services, tmp_path):
    install(services, "Import", step("file.read", "text", src="{{ _trigger.path }}"), says="{{ text }}")
    services.schedules.save(ScheduleRequest("Import", Watch(str(tmp_path))))
    services.schedules.save(ScheduleRequest(install(services, says="{{ _trigger.outputs.said }}"), Following("Import")))
    services.background.start()
    for part in "abc":
        with (tmp_path / "a.csv").open("a") as file:
            file.write(part)
        time.sleep(0.5)  # The pause is the input here.
    (run,) = until(lambda: runs_of(services, "Report", "success"))
    assert services.runs.get(run.identifier).outputs == {"said": "abc"}
    assert [run.trigger for run in runs_of(services)] == ["file", "workflow"]


def kill_worker(services, attempt):
    (run,) = until(lambda: [r for r in runs_of(services, None, "running") if r.attempt == attempt and r.current_step])
    until(lambda: services.processes.supervisor_of(run.identifier).process).end()
    return run.identifier


def test_an_interrupted_run_resumes_by_itself_but_only_a_few_times(services):
    due_now(services, install(services, "Report", step("flow.wait", timeout=600_000)))
    services.background.start()
    for attempt in range(1, MOST_RESUMES + 2):
        run = kill_worker(services, attempt)
    until(lambda: runs_of(services, None, "interrupted"))
    services.run_queue.resume_interrupted()
    summary = services.runs.get(run).summary
    assert (summary.status, summary.attempt, services.overview.count_needs()) == ("interrupted", MOST_RESUMES + 1, 1)


def test_a_run_that_was_interrupted_while_sending_is_left_for_a_person(services):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        due_now(
            services,
            install(
                services,
                "Report",
                step(
                    "http.request",
                    method="POST",
                    allowPrivateNetwork=True,
                    url=f"http://127.0.0.1:{server.getsockname()[1]}/",
                ),
            ),
        )
        services.background.start()
        with server.accept()[0] as connection:
            connection.recv(1)
            run = kill_worker(services, 1)
    until(lambda: runs_of(services, None, "interrupted"))
    services.run_queue.resume_interrupted()
    summary = services.runs.get(run).summary
    assert (summary.status, summary.attempt, services.overview.count_needs()) == ("interrupted", 1, 1)
