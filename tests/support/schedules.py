"""Workflows to schedule, a clock that tests move by hand, and a real `tipeline serve`."""

import json
import subprocess
import sys
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest

from tipeline.db.models.runs import RunRecord
from tipeline.features.runs.locked_run import close_interrupted_runs
from tipeline.features.runs.requests import RunRequest
from tipeline.features.schedules.context import SchedulerContext
from tipeline.features.schedules.deadlines import check_deadlines
from tipeline.features.schedules.firing import due_schedules, fire
from tipeline.features.schedules.repository import find_plan
from tipeline.features.schedules.schemas import ScheduleRequest, Timing
from tipeline.features.schedules.slots import release_waiting
from tipeline.features.schedules.triggers import KINDS


def step(action, destination=None, **params):
    group, name = action.split(".")
    return {"group": group, "name": name, "params": params} | ({"destination": destination} if destination else {})


def install(services, name="Report", *steps, inputs=(), says="done"):
    """Its output `said` is the template `says`."""
    variables = [{"type": "string", "visibility": "public"} | declared for declared in inputs]
    variables.append({"name": "said", "type": "string", "visibility": "public", "output": True})
    actions = [*steps, step("variable.set", name="said", value=says)]
    services.workflows.create({"name": name, "pipeline": {"variables": variables, "actions": actions}})
    return name


def runs_of(services, task=None, *states):
    """Oldest first."""
    return services.runs.list(task, states).rows[::-1]


class Days:
    """Does by hand what the background does, on a clock of its own. Runs stay pending until they are launched."""

    def __init__(self, services, start):
        self.services, self._finished = services, set()
        self.now = self.present_since = datetime.fromisoformat(start)
        self.context = services.schedules._context = SchedulerContext(
            services.store, services.run_queue, lambda: self.now
        )

    def schedule(self, task="Report", when=None, *, cron=None, every=None, **options):
        when = when or Timing(cron, every, zone="UTC")
        return self.services.schedules.save(ScheduleRequest(task, when, **options)).identifier

    def wake(self, at=None, *, restarted=False, **later):
        self.now = datetime.fromisoformat(at) if at else self.now + timedelta(**later)
        if restarted:
            self.present_since = self.now
        release_waiting(self.context)
        for identifier in due_schedules(self.context):
            fire(self.context, identifier, self.present_since)
        check_deadlines(self.context)

    def finish_runs(self):
        """One after the other, until no slot waits. Gives what each run since the last call said.

        A trigger launches its runs itself, so some may have ended already.
        """
        said = []
        while True:
            release_waiting(self.context)
            runs = [run.identifier for run in runs_of(self.services) if run.identifier not in self._finished]
            if not runs:
                return said
            self._finished.add(runs[0])
            self.services.runs.launch(runs[0])
            said.append(self.services.runs.wait(runs[0]).outputs.get("said"))

    def slots(self, schedule="Report", pattern="%a %H:%M"):
        return [
            f"{slot.due_at:{pattern}} {slot.outcome}" for slot in self.services.schedules.slots(schedule).rows[::-1]
        ]

    def listener(self, schedule):
        """As after a restart."""
        with self.services.store.reading():
            trigger = find_plan(schedule)
        return KINDS[trigger.kind](self.context, trigger)

    def alerts(self):
        return [alert.title for alert in self.services.alerts.list()]


def cut_off(services, task, hours_ago):
    """A scheduled run whose computer went off in its first step. That is only found out now."""
    run = services.runs.create(RunRequest(task, trigger="schedule")).identifier
    with services.store.writing():
        began = datetime.now(UTC) - timedelta(hours=hours_ago)
        RunRecord.update(status="running", started_at=began).where(RunRecord.identifier == run).execute()
    close_interrupted_runs(services.store)


def due_now(services, task):
    """A single time that has just come, however slow the machine is."""
    days = Days(services, (datetime.now(UTC) - timedelta(seconds=1)).isoformat())
    days.schedule(task, Timing(run_at=datetime.now(UTC)))


@contextmanager
def serving(*arguments, **options):
    command = [sys.executable, "-m", "tipeline", "serve", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            assert "Running the schedules" in process.stdout.readline(), process.stderr.read()
            yield process
        finally:
            process.terminate()
            process.wait(60)


class StandIns:
    """Programs that only note how they were called. They are all that is on PATH, so no real one can be reached."""

    def __init__(self, folder, monkeypatch):
        if sys.platform == "win32":
            pytest.skip("the stand-in programs are scripts, which Windows does not start by their name")
        self.home, self._programs, self._calls = folder / "user", folder / "programs", folder / "calls"
        for made in (self.home, self._programs):
            made.mkdir()
        self._calls.touch()
        monkeypatch.setenv("PATH", str(self._programs))
        monkeypatch.setenv("HOME", str(self.home))
        monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)

    def add(self, *names, then=""):
        """`then` is Python, with the arguments in `words`."""
        for name in names:
            note = f"print(json.dumps([{name!r}, *words]), file=open({str(self._calls)!r}, 'a'), flush=True)"
            script = f"#!{sys.executable} -S\nimport json, shutil, sys\nwords = sys.argv[1:]\n{note}\n{then}\n"
            (self._programs / name).write_text(script)
            (self._programs / name).chmod(0o755)

    @property
    def calls(self):
        return [json.loads(line) for line in self._calls.read_text().splitlines()]
