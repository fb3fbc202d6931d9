import json
from pathlib import Path

from tests.support.history import add_run
from tests.support.sample_runs import run, tidy
from tipeline.features.machines.telemetry.log_schema import read_report
from tipeline.features.machines.telemetry.run_import import receive
from tipeline.features.runs.history.endings import add_warnings

QUESTION = {"kind": "data", "message": "Is 2.500 two and a half?", "step": "Read", "item": "a.csv"}


def parts(services, flow=None):
    """What needs a look, and what is under “Nothing to do”."""
    return services.insights.digest("12h", flow).partition("## Nothing to do")[::2]


def test_a_warning_is_in_the_report_and_keeps_its_workflow_from_nothing_to_do(services):
    warned = run(services, tidy(services))
    add_run(services, "Rates")
    add_run(services, "Zoo", "failed", failures=[("Save", None, "It is locked.")])
    assert "- Warning: Tidy up: Nothing was deleted" in services.insights.report(warned)
    notable, calm = parts(services)
    assert notable.index("## Zoo") < notable.index("## Tidying: 1 run, 1 succeeded, 1 with warnings")
    assert "  - Warning: Tidy up: Nothing was deleted" in notable
    assert calm == "\n- Rates: 1 run, 1 succeeded\n"


def test_warnings_about_the_whole_run_count_too(services):
    warned = add_run(services, "Rates")
    add_warnings(services.store, warned.id, [f"Worker {number} was lost." for number in range(12)])
    assert services.runs.list().rows[0].warning_count == 12
    assert services.insights.report().endswith("- Warning: Worker 9 was lost.\n- And 2 more warnings\n")
    assert parts(services)[1] == ""


def test_a_frequent_warning_does_not_hide_a_rare_one(services):
    for hours_ago, warning in enumerate(["Often."] * 6 + ["Once."]):
        add_warnings(services.store, add_run(services, "Rates", hours_ago=hours_ago).id, [warning])
    assert [parts(services)[0].count(text) for text in ("Often.", "Once.", "And 5 earlier")] == [1, 1, 1]


def test_a_run_that_another_machine_reports_brings_its_warnings(services):
    log = json.loads(Path(services.runs.get(run(services, tidy(services))).log_path).read_bytes())
    with services.store.writing():
        reported = receive(read_report(json.dumps({"worker_id": "warehouse", "payload": log}).encode()))
    assert "- Warning: Tidy up: Nothing was deleted" in services.insights.report(reported)


def test_alerts_are_listed_with_or_without_a_run(services):
    for name in ("Rates", "Late", "Sales"):
        add_run(services, name)
    services.alerts.raise_("stock", "Low [stock](http://x)", "Order more", workflow="Rates")
    services.alerts.raise_("missed", "It missed a run", workflow="Payments")
    services.alerts.raise_("silent", "A machine is silent")
    services.alerts.raise_("overdue", "It was not done by 06:00", workflow="Late")
    services.alerts.resolve("overdue")
    notable, calm = parts(services)
    assert [line.partition(": ")[2] for line in notable.splitlines() if line.startswith(("#", "-"))] == [
        "3 runs, 3 succeeded, 3 open alerts",
        *("", "A machine is silent"),
        *("1 run, 1 succeeded", "It was not done by 06:00"),
        *("no runs, 1 open alert", "It missed a run"),
        *("1 run, 1 succeeded, 1 open alert", r"Low [stock\](http://x)"),
    ]
    assert "(alert, since closed): It was not done" in notable
    assert calm == "\n- Sales: 1 run, 1 succeeded\n"
    assert "missed" not in parts(services, "Rates")[0]


def test_an_old_question_is_not_crowded_out_by_new_failures(services):
    waiting = add_run(services, "Sales", "paused", hours_ago=100, question=QUESTION)
    for _ in range(6):
        add_run(services, "Sales", "failed")
    for text in (parts(services)[0], services.insights.report(waiting.identifier)):
        assert '- Question for a.csv at "Read": Is 2.500 two and a half?\n' in text
        assert f"tipeline pipeline info {waiting.run_id}\n" in text
