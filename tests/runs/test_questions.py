"""A step that asks about its data, combined with everything else that a run can do."""

import json

import psutil
import pytest

from tests.runs.steps import append, call, each, fail, group, read, say, step, steps, wait
from tests.support.doubts import ROWS, SUM, add, add_file, enable_doubts
from tests.support.runs import contents, until
from tipeline.workflow.problems import UserError

PER_ITEM = '[{name: a, amount: 1}, {name: "total {{ x }}", amount: 10}]'


@pytest.fixture(autouse=True)
def _doubts(services):
    enable_doubts(services)


def asked(result):
    assert (result.status, result.summary.question.kind) == ("paused", "data")
    return result.summary.question


@pytest.mark.parametrize(("choice", "total"), [("keep", 6), ("drop", 3)])
@pytest.mark.parametrize(
    "asking",
    [
        add(),
        add_file(),
        add(action="insist"),
        add(more="onError: continue, timeout: 60, retry: {times: 2, wait: 0}"),
        add(more=f"fallback: {steps(append('fallback;'))}"),
        group(add(), more="onError: continue, retry: {times: 2, wait: 0}"),
        each("[1]", add(), more="onError: nextItem"),
    ],
    ids=["pure", "reads", "catches everything", "options", "fallback", "in a retried step", "in an item"],
)
def test_nothing_after_a_question_runs_before_its_answer(flows, asking, choice, total):
    (flows.folder / "rows.json").write_text(ROWS)
    paused = flows.run(steps(append("first;"), asking, append("{{ sum }};")), finally_=steps(append("end")))
    question = asked(paused)
    assert (question.message, question.rows) == ("Is “total” data?", [{"name": "total", "amount": 3}])
    assert [(each.key, each.label) for each in question.choices] == [("keep", "Keep it"), ("drop", "Leave it out")]
    assert flows.text("out.txt") == "first;"
    done = flows.resume(paused, choice=choice)
    assert (done.status, done.summary.failure_count, done.summary.question) == ("success", 0, None)
    assert flows.text("out.txt") == f"first;{total};end"


def test_a_step_that_changes_files_has_changed_none_while_it_waits_and_can_be_undone(flows):
    flows.write(steps(add(action="note", params="path: out.txt")))
    (flows.folder / "out.txt").write_text("old;")
    before = contents(flows.folder)
    paused = flows.again()
    assert (asked(paused).step, paused.changes, contents(flows.folder)) == ("Note the sum", [], before)
    done = flows.resume(paused, choice="drop")
    assert flows.text("out.txt") == "old;sum=3;"
    flows.services.runs.undo(done.identifier)
    assert contents(flows.folder) == before


def test_a_step_with_an_outside_effect_fails_with_its_question(flows):
    failed = flows.run(steps(add(action="send")))
    (failure,) = failed.failures
    assert (failed.status, failure.message, failure.details.exception) == ("failed", "Is “total” data?", "DataError")
    assert "cannot wait for an answer" in failure.details.root_cause


def test_each_item_keeps_its_own_answer_and_one_for_all_settles_only_later_ones(flows):
    collect = step("array.push", 'array: "{= sums =}", value: "{= sum =}"', "destination: sums")
    variables = "[{name: sums, type: array, value: [], output: true}]"
    result = flows.run(steps(each("[1, 2, 3, 4]", add(PER_ITEM), collect), add()), variables=variables)
    assert asked(result).item == "1"
    assert asked(result := flows.resume(result, choice="keep")).item == "2"
    assert asked(result := flows.resume(result, choice="drop", for_all=True)).item is None  # Another step asks.
    assert flows.resume(result, choice="keep").outputs == {"sums": [11, 1, 1, 1]}


def test_an_answer_is_only_for_the_question_that_was_seen(flows):
    first = flows.run(steps(each("[1, 2]", add(PER_ITEM))))
    second = flows.resume(first, choice="keep", question=asked(first).key)
    with pytest.raises(UserError, match="no longer open"):
        flows.resume(first, choice="keep", question=asked(first).key)
    assert flows.services.runs.summary(first.identifier).question == asked(second)


def test_a_file_that_has_changed_since_the_question_is_asked_about_again(flows):
    (flows.folder / "rows.json").write_text(ROWS)
    paused = flows.run(steps(add_file()))
    (flows.folder / "rows.json").write_text(ROWS.replace("3", "40"))
    assert asked(flows.resume(paused, choice="keep")).rows == [{"name": "total", "amount": 40}]


@pytest.mark.parametrize("request_", [{"choice": "maybe"}, {"answer": "skip"}, {"for_all": True}])
def test_what_is_no_answer_is_refused_with_the_choices(flows, request_):
    paused = flows.run(steps(add()))
    with pytest.raises(UserError, match=r"keep \(Keep it\), drop \(Leave it out\)"):
        flows.resume(paused, **request_)
    assert flows.services.runs.summary(paused.identifier) == paused.summary


def test_a_choice_is_refused_where_nothing_was_asked(flows):
    with pytest.raises(UserError, match="does not wait for"):
        flows.resume(flows.run(steps(fail())), choice="keep")


def test_without_an_answer_the_step_looks_again(flows):
    (flows.folder / "rows.json").write_text(ROWS)
    paused = flows.run(steps(add_file()), variables=SUM)
    assert asked(flows.resume(paused)) == asked(paused)
    assert asked(paused).rereads
    (flows.folder / "rows.json").write_text(ROWS.replace("total", "c"))
    assert flows.resume(paused).outputs == {"sum": 6}


def test_a_corrected_variable_reaches_the_step_that_asked(flows):
    (flows.folder / "rows.json").write_text(ROWS)
    (flows.folder / "clean.json").write_text(ROWS.replace("total", "c"))
    variables = "[{name: file, type: string, value: rows.json}, {name: sum, type: number, output: true}]"
    paused = flows.run(steps(add_file("{{ file }}")), variables=variables)
    assert flows.resume(paused, variables={"file": "clean.json"}).outputs == {"sum": 6}


def test_a_correction_to_a_file_that_an_earlier_step_read_needs_a_retry_and_the_run_says_so(flows):
    (flows.folder / "name.txt").write_text("total")
    rows = '[{name: "{{ name }}", amount: 5}]'
    paused = flows.run(steps(append("once;"), read("name.txt", "name"), add(rows)), variables=SUM)
    assert not asked(paused).rereads
    (flows.folder / "name.txt").write_text("c")
    assert flows.resume(paused, choice="drop").summary.question.kind == "stale"
    assert (flows.retry(paused).outputs, flows.text("out.txt")) == ({"sum": 5}, "once;")


def test_an_answer_holds_through_a_failure_and_a_retry(flows):
    result = flows.resume(flows.run(steps(add(), read("late.txt", "late")), variables=SUM), choice="drop")
    assert (result.status, (result := flows.resume(result)).status) == ("failed", "failed")
    (flows.folder / "late.txt").write_text("")
    assert flows.retry(result).outputs == {"sum": 3}
    asked(flows.again())  # A new run knows nothing of it.


def test_an_answer_holds_through_a_kill(processes):
    variables = "[{name: pause, type: boolean, value: true}, {name: sum, type: number, output: true}]"
    paused = processes.run(steps(add(), wait(600_000, "label: Slow, when: pause")), variables=variables)
    run = processes.start_resuming(paused, choice="drop")
    processes.until_step(run, "Slow")
    psutil.Process(until(lambda: processes.services.processes.supervisor_of(run).process).pid).kill()
    assert processes.resume(processes.wait(run), variables={"pause": False}).outputs == {"sum": 3}


@pytest.mark.parametrize("whole_workflow", [False, True])
def test_the_cache_does_not_answer_for_the_user(flows, whole_workflow):
    (flows.folder / "rows.json").write_text(ROWS)
    if whole_workflow:  # The second pause has the first step replayed, which then does not ask.
        flows.write(
            steps(add_file(), step("doubts.add", f"rows: {ROWS}")), name="sub", variables=SUM, top="cache: {ttl: 3600}"
        )
        flows.write(steps(call("sub", "outputs: {sum: sum}")), variables=SUM)
    else:
        flows.write(steps(add_file(more="cache: {ttl: 3600}")), variables=SUM)
    for choice, total in (("keep", 6), ("drop", 3)):
        result = flows.resume(flows.again(), choice=choice)
        if whole_workflow:
            result = flows.resume(result, choice="keep")
        assert result.outputs == {"sum": total}


@pytest.mark.parametrize("section", ["on_error", "finally_"])
def test_a_question_in_the_cleanup_can_be_answered_or_canceled(flows, section):
    flows.write(steps(fail()), **{section: steps(append("a;"), add(), append("{{ sum }};"))})
    assert flows.resume(flows.again(), choice="drop").summary.error == "No"
    assert flows.text("out.txt") == "a;3;"
    paused = flows.again()
    flows.services.runs.cancel(paused.identifier)
    assert flows.wait(paused.identifier).status in ("failed", "canceled")


def test_canceling_a_waiting_run_runs_finally_and_it_can_still_be_resumed(flows):
    paused = flows.run(steps(add(), append("{{ sum }}")), finally_=steps(append("end", "end.txt")))
    flows.services.runs.cancel(paused.identifier)
    assert (flows.wait(paused.identifier).status, flows.text("end.txt")) == ("canceled", "end")
    asked(flows.resume(paused))
    assert (flows.resume(paused, choice="keep").status, flows.text("out.txt")) == ("success", "6")


def test_the_rows_that_are_shown_are_redacted_and_few(flows):
    row = {"name": "total of Ada Byron", "amount": 3, "Owner": "Ada Byron", "note": "{{ key }} " + "x" * 5000}
    variables = "[{name: key, type: string, secret: true, value: hunter2hunter2}]"
    question = asked(flows.run(steps(add(json.dumps([row] * 50))), variables=variables, top="redact: [owner]"))
    ((stored,),) = flows.sql("SELECT question FROM pipeline")
    assert "Byron" not in stored
    assert "hunter2" not in stored
    assert (len(question.rows), question.rows[0]["amount"]) == (20, 3)
    assert len(stored) < 30_000


def test_a_choice_that_has_to_be_hidden_can_be_made_but_not_remembered(flows):
    pick = step("doubts.pick", "names: [nobody, ada@example.com]", "destination: name")
    paused = flows.run(steps(pick, append("{{ name }}")))
    plain, hidden = asked(paused).choices
    assert (plain.key, plain.params, hidden.params) == ("nobody", {"chosen": "nobody"}, {})
    assert "ada@" not in flows.sql("SELECT question FROM pipeline")[0][0]
    flows.resume(paused, choice=hidden.key)
    assert flows.text("out.txt") == "ada@example.com"


def test_a_run_that_was_stepped_through_does_not_halt_after_its_answer(flows):
    flows.write(steps(add(), say("end", "identifier: end")))
    assert flows.resume(flows.again(breakpoints=["end"]), choice="keep").status == "success"


def test_a_preview_stops_at_the_question_and_its_answer_gives_a_new_preview(flows):
    body = each("[1, 2]", add(PER_ITEM), append("", "{{ x }} is {{ sum }}.txt"))
    first = flows.run(steps(body, say("end")), preview=True)
    second = flows.resume(first, choice="keep")
    assert (asked(first).item, asked(second).item) == ("1", "2")
    last = flows.resume(second, choice="drop")
    assert (last.status, last.summary.preview) == ("success", True)
    assert [change.target.removeprefix(str(flows.folder))[1:] for change in last.changes] == [
        "1 is 11.txt",
        "2 is 1.txt",
    ]
    assert list(contents(flows.folder)) == ["flow.yaml"]
    assert flows.services.overview.count_needs() == 0


def test_a_preview_that_was_never_answered_is_removed_like_any_other(flows):
    flows.run(steps(add()), preview=True)
    flows.again(preview=True)
    with flows.services.store.writing():
        flows.services.store.database.execute_sql("UPDATE pipeline SET started_at = '2001' || substr(started_at, 5)")
    assert flows.services.retention.apply().removed == 2
