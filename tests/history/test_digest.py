import json
from pathlib import Path

from tests.support.history import add_run
from tests.support.sample_runs import run, tidy
from tipeline.history.endings import add_warnings
from tipeline.history.receiving import receive
from tipeline.history.reported import read_report

QUESTION = {"kind": "data", "message": "Is 2.500 two and a half?", "step": "Read", "item": "a.csv"}


def parts(core, flow=None):
    """What needs a look, and what is under “Nothing to do”."""
    return core.insights.digest("12h", flow).partition("## Nothing to do")[::2]


def test_a_warning_is_in_the_report_and_keeps_its_workflow_from_nothing_to_do(core):
    warned = run(core, tidy(core))
    add_run(core, "Rates")
    add_run(core, "Zoo", "failed", failures=[("Save", None, "It is locked.")])
    assert "- Warning: Tidy up: Nothing was deleted" in core.insights.report(warned)
    notable, calm = parts(core)
    assert notable.index("## Zoo") < notable.index("## Tidying: 1 run, 1 succeeded, 1 with warnings")
    assert "  - Warning: Tidy up: Nothing was deleted" in notable
    assert calm == "\n- Rates: 1 run, 1 succeeded\n"


def test_warnings_about_the_whole_run_count_too(core):
    warned = add_run(core, "Rates")
    add_warnings(core.store, warned.id, [f"Worker {number} was lost." for number in range(12)])
    assert core.pipelines.list().rows[0].warning_count == 12
    assert core.insights.report().endswith("- Warning: Worker 9 was lost.\n- And 2 more warnings\n")
    assert parts(core)[1] == ""


def test_a_frequent_warning_does_not_hide_a_rare_one(core):
    for hours_ago, warning in enumerate(["Often."] * 6 + ["Once."]):
        add_warnings(core.store, add_run(core, "Rates", hours_ago=hours_ago).id, [warning])
    assert [parts(core)[0].count(text) for text in ("Often.", "Once.", "And 5 earlier")] == [1, 1, 1]


def test_a_run_that_another_machine_reports_brings_its_warnings(core):
    log = json.loads(Path(core.pipelines.get(run(core, tidy(core))).log_path).read_bytes())
    with core.store.writing():
        reported = receive(read_report(json.dumps({"worker_id": "warehouse", "payload": log}).encode()))
    assert "- Warning: Tidy up: Nothing was deleted" in core.insights.report(reported)


def test_alerts_are_listed_with_or_without_a_run(core):
    for name in ("Rates", "Late", "Sales"):
        add_run(core, name)
    core.alerts.raise_("stock", "Low [stock](http://x)", "Order more", workflow="Rates")
    core.alerts.raise_("missed", "It missed a run", workflow="Payments")
    core.alerts.raise_("silent", "A machine is silent")
    core.alerts.raise_("overdue", "It was not done by 06:00", workflow="Late")
    core.alerts.resolve("overdue")
    notable, calm = parts(core)
    assert [line.partition(": ")[2] for line in notable.splitlines() if line.startswith(("#", "-"))] == [
        "3 runs, 3 succeeded, 3 open alerts",
        *("", "A machine is silent"),
        *("1 run, 1 succeeded", "It was not done by 06:00"),
        *("no runs, 1 open alert", "It missed a run"),
        *("1 run, 1 succeeded, 1 open alert", r"Low [stock\](http://x)"),
    ]
    assert "(alert, since closed): It was not done" in notable
    assert calm == "\n- Sales: 1 run, 1 succeeded\n"
    assert "missed" not in parts(core, "Rates")[0]


def test_an_old_question_is_not_crowded_out_by_new_failures(core):
    waiting = add_run(core, "Sales", "paused", hours_ago=100, question=QUESTION)
    for _ in range(6):
        add_run(core, "Sales", "failed")
    for text in (parts(core)[0], core.insights.report(waiting.identifier)):
        assert '- Question for a.csv at "Read": Is 2.500 two and a half?\n' in text
        assert f"tipeline pipeline info {waiting.run_id}\n" in text
