import json
import subprocess
import sys

import pytest
from python_calamine import CalamineWorkbook

from tests.runs.steps import append, each, fail, inputs, say, step, steps
from tests.support.inbox import Inbox
from tests.support.runs import Flows


@pytest.fixture
def write(migrated_home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Flows(None, tmp_path).write


def test_the_main_job_on_real_data(shared, tmp_path):
    source = shared / "data/northwind/order-details.csv"
    command = ["workflow", "run", shared / "examples/order-totals.yaml", "--json", "--var", f"source={source}"]
    done = subprocess.run(
        [sys.executable, "-m", "tipeline", *command, "--var", "report=totals.xlsx"], cwd=tmp_path, capture_output=True
    )
    result = json.loads(done.stdout)
    assert (done.returncode, result["status"], result["outputs"]) == (3, "partial", {"total": 1128462.1})
    assert result["items"] == {"total": 830, "done": 758, "failed": 72}
    assert [failure["item"] for failure in result["failures"][:3]] == ["10260", "10263", "10279"]
    assert {(failure["type"], failure["handled"]) for failure in result["failures"]} == {("Business", "next_item")}
    rows = dict(CalamineWorkbook.from_path(tmp_path / "totals.xlsx").get_sheet_by_index(0).to_python()[1:])
    assert (len(rows), rows[10248], rows[10250]) == (758, 440, 1552.6)


def test_json_is_one_document_and_messages_go_to_stderr(cli, write, tmp_path):
    path = write(steps(say("hello"), append("a")), variables=inputs(n="number"))
    outcome = cli("workflow", "run", path, "--var", "n=2.5", "--json")
    assert (outcome.code, outcome.err, outcome.json["outputs"]) == (0, "hello\n", {"n": 2.5})
    assert [(change["kind"], change["target"]) for change in outcome.json["changes"]] == [
        ("create", str(tmp_path / "out.txt"))
    ]
    assert cli("pipeline", "info", outcome.json["runId"], "--json").json["logPath"] == outcome.json["logPath"]
    assert [run["status"] for run in cli("pipeline", "list", "--json").json] == ["success"]


def test_info_lists_the_rows_that_a_step_has_left_out(cli, write, tmp_path):
    (tmp_path / "a.csv").write_text("Item,Amount\nPen,10\nCup,25\nTotal,35\n")
    cli("workflow", "run", write("[{group: table, name: read, params: {path: a.csv}}]"))
    assert "Left out of a.csv: line 4 (total, balance or tax)." in cli("pipeline", "info", "last").out


def test_a_failure_says_what_to_do_and_resume_retry_and_undo_follow(cli, write, tmp_path):
    loop = each("[A, B]", append("{{ x }}"), fail("when: x == bad"), more="onError: nextItem")
    path = write(steps(fail("when: bad == ''", "Nothing chosen"), loop), variables=inputs(bad="string"))
    failed = cli("workflow", "run", path)
    assert (failed.code, "Nothing chosen" in failed.out, "tipeline pipeline resume" in failed.out) == (1, True, True)
    assert cli("pipeline", "resume", "last", "--var", "bad=B").code == 3
    partial = cli("pipeline", "info", "last", "--json").json["identifier"]
    assert cli("pipeline", "retry", "last", "--var", "bad=C").code == 0
    assert (tmp_path / "out.txt").read_text() == "AB"
    assert cli("pipeline", "undo", partial).code == 0
    assert not (tmp_path / "out.txt").exists()


def test_a_send_is_listed_with_its_item_and_an_undone_run_as_undone(cli, write):
    with Inbox() as inbox:
        path = write(steps(each("[Alder]", inbox.post("a"), append("a"))))
        assert f"{inbox.url}, for Alder" in cli("workflow", "run", path, "--preview").out
        cli("workflow", "run", path)
        assert "undone" not in cli("pipeline", "list").out
        assert f"{inbox.url}, for Alder" in cli("pipeline", "undo", "last").out
    assert "done, then undone" in cli("pipeline", "list").out
    assert ", then undone" in cli("pipeline", "info", "last").out


def test_a_preview_prints_its_changes(cli, write, tmp_path):
    outcome = cli("workflow", "run", write(steps(append("a"))), "--preview")
    assert f"create    {tmp_path / 'out.txt'}" in outcome.out
    assert not (tmp_path / "out.txt").exists()


def test_waiting_for_a_person_is_exit_code_4(cli, write):
    with Inbox() as inbox:
        inbox.answer = lambda body: None
        path = write(steps(step("approval.request", "title: Go on"), inbox.post("a")))
        assert cli("workflow", "run", path).code == 4
        assert [row["title"] for row in cli("pipeline", "approvals", "--json").json] == ["Go on"]
        assert cli("pipeline", "approve", "last").code == 1
        asking = cli("pipeline", "resume", "last")
        assert (asking.code, "--unknown skip" in asking.out) == (4, True)
        assert (cli("pipeline", "resume", "last", "--unknown", "skip").code, inbox.attempts) == (0, ["a"])


def test_an_answer_names_its_request_and_an_undo_that_leaves_a_file_is_exit_code_3(cli, write, tmp_path):
    cli("workflow", "run", write(steps(each("[10, 900]", step("approval.request", "title: Pay"), append("{{ x }};")))))
    (first,) = cli("pipeline", "approvals", "--json").json
    assert cli("pipeline", "approve", "last", "--request", first["request"]).code == 4
    assert cli("pipeline", "approve", "last", "--request", first["request"]).code not in (0, 4)
    assert (tmp_path / "out.txt").read_text() == "10;"
    cli("pipeline", "cancel", "last")
    (tmp_path / "out.txt").write_text("mine")
    assert (cli("pipeline", "undo", "last").code, (tmp_path / "out.txt").read_text()) == (3, "mine")


def test_cache_alerts_and_remembered_items_can_be_listed_and_cleared(cli, write):
    body = [
        step("math.random", more="cache: {ttl: 1h}"),
        step("alert.raise", "title: Look"),
        each("[A]", params="once: true"),
    ]
    path = write(steps(*body))
    cli("workflow", "run", path)
    assert (len(cli("cache", "list", "--json").json), cli("cache", "clear", "--json").json) == (1, {"removed": 1})
    (alert,) = cli("pipeline", "alerts", "--json").json
    assert cli("pipeline", "alerts", "--dismiss", alert["id"], "--json").json == []
    assert [row["label"] for row in cli("pipeline", "remembered", path, "--json").json] == ["A"]
    assert cli("pipeline", "remembered", path, "--forget", "A", "--json").json == []


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (("workflow", "run", "missing.yaml"), 1, "does not exist"),
        (("workflow", "run", "flow.yaml", "--var", "n=ten"), 1, "not a number"),
        (("workflow", "run", "flow.yaml", "--var", "n"), 2, "NAME=VALUE"),
        (("workflow", "exec", "unknown"), 1, "no installed workflow"),
        (("pipeline", "resume", "last"), 1, "no run yet"),
    ],
)
def test_bad_input_gets_one_clear_message(cli, write, arguments, code, message):
    write(steps(say("a")), variables=inputs(n="number"))
    outcome = cli(*arguments)
    assert (outcome.code, message in outcome.err, "Traceback" in outcome.err) == (code, True, False)
