import pytest

from tests.runs.steps import append, call, each, fail, inputs, put, read, say, step, steps, wait
from tipeline.workflow.problems import UserError

UNLESS_OK = "when: ok == false"
OK = inputs(ok="boolean")


def test_resume_goes_on_inside_nested_loops_and_sub_workflows(flows, inbox):
    inbox.answer = lambda body: 503 if body == "B2" and inbox.attempts.count(body) == 1 else 200
    inner = each("[1, 2, 3]", append("{{ who }}{{ y }};"), inbox.post("{{ who }}{{ y }}"), name="y", label="")
    flows.write(steps(inner), name="inner", variables=inputs(who="string"))
    failed = flows.run(steps(each("[A, B, C]", call("inner", 'props: {who: "{{ x }}"}'))))
    assert (failed.status, failed.can_resume) == ("failed", True)

    resumed = flows.resume(failed)
    expected = [who + number for who in "ABC" for number in "123"]
    assert (inbox.received, flows.text("out.txt").split(";")[:-1]) == (expected, expected)
    assert (resumed.identifier, resumed.status, resumed.summary.attempt) == (failed.identifier, "success", 2)
    assert (resumed.items.done, resumed.summary.failure_count, resumed.summary.error) == (3, 1, None)
    assert flows.sql("SELECT status, count(*) FROM v_steps GROUP BY 1") == [("success", resumed.summary.step_count)]


def test_resume_uses_the_snapshot_not_the_files_as_they_are_now(flows):
    flows.write(steps(say("old")), name="inner")
    failed = flows.run(steps(fail(UNLESS_OK), call("inner")), variables=OK)
    flows.write(steps(say("new")), name="inner")
    (flows.folder / "flow.yaml").unlink()
    assert flows.said(flows.resume(failed, variables={"ok": "yes"})) == ["old"]


def test_a_correction_applies_from_the_point_of_resuming_and_outlasts_later_resumes(flows):
    body = steps(
        append("{{ v }};"), fail("when: v == 'a'"), append("{{ v }};"), fail("when: v == 'b'"), append("{{ v }};")
    )
    first = flows.run(body, variables=inputs(v="string"), inputs={"v": "a"})
    second = flows.resume(flows.resume(first, variables={"v": "b"}), choice="keep")
    assert flows.resume(flows.resume(second, variables={"v": "c"}), choice="keep").status == "success"
    assert flows.text("out.txt") == "a;b;c;"


def test_a_wrong_correction_is_refused_and_the_run_stays_as_it_was(flows):
    failed = flows.run(steps(fail(UNLESS_OK)), variables=OK)
    for variables, message in (({"okay": True}, "Did you mean “ok”"), ({"ok": "perhaps"}, "not yes or no")):
        with pytest.raises(UserError, match=message):
            flows.resume(failed, variables=variables)
    assert flows.wait(failed.identifier).summary == failed.summary


def test_what_was_read_from_outside_is_the_same_after_a_resume(flows):
    flows.services.variables.set("rate", "1")
    body = steps(
        put("a", "{{ now }} {{ _global.rate }}"), append("{{ a }}"), fail(UNLESS_OK), append("{{ a }}", "2.txt")
    )
    failed = flows.run(body, variables=OK)
    flows.services.variables.set("rate", "2")
    assert flows.resume(failed, variables={"ok": True}).status == "success"
    assert flows.text("out.txt") == flows.text("2.txt")


def test_a_write_to_a_global_is_never_repeated(flows):
    count = put("_global.count", "{= _global.count | default: 0 | plus: 1 =}")
    flows.resume(flows.run(steps(count, fail(UNLESS_OK)), variables=OK), variables={"ok": True})
    assert flows.said(flows.run(steps(say("{{ _global.count }}")))) == ["1"]


def test_on_error_and_finally_belong_to_their_attempt(flows):
    (flows.folder / "in.txt").write_text("data")
    failed = flows.run(
        steps(fail(UNLESS_OK), read("in.txt", "text"), append("{{ text }}")),
        variables=OK,
        on_error=steps(step("file.move", "src: in.txt, dest: failed/in.txt")),
        finally_=steps(append("{{ _run.status }};", "log.txt")),
    )
    assert (flows.text("failed/in.txt"), flows.text("log.txt")) == ("data", "failed;")
    assert flows.resume(failed, variables={"ok": True}).status == "success"
    assert (flows.text("out.txt"), flows.text("log.txt")) == ("data", "success;")
    assert not (flows.folder / "failed").exists()


@pytest.mark.parametrize(("answer", "received"), [("skip", ["1", "2", "3"]), ("retry", ["1", "2", "2", "3"])])
def test_a_request_that_may_have_got_through_is_not_sent_again_unasked(flows, inbox, answer, received):
    inbox.answer = lambda body: None if inbox.attempts == ["1", "2"] else 200
    failed = flows.run(steps(each("[1, 2, 3]", inbox.post("{{ x }}", "retry: {times: 3}"))))
    asking = flows.resume(failed)
    assert (asking.status, asking.summary.question.kind, asking.summary.question.item) == ("paused", "unknown", "2")
    assert flows.resume(asking).status == "paused"
    assert inbox.received == ["1", "2"]
    assert flows.resume(asking, answer=answer).status == "success"
    assert inbox.received == received


def test_even_if_sent_allows_a_retry(flows, inbox):
    inbox.answer = lambda body: None if len(inbox.attempts) == 1 else 200
    assert flows.run(steps(inbox.post("a", "retry: {times: 1, evenIfSent: true}"))).status == "success"
    assert inbox.attempts == ["a", "a"]


def test_an_effect_stays_done_when_storing_its_result_fails(flows, inbox):
    failed = flows.run(steps(inbox.post("a", "destination: n")), variables=inputs(n="number"))
    assert (failed.status, flows.resume(failed).status, inbox.received) == ("failed", "failed", ["a"])


def test_a_file_that_changed_since_it_was_read_stops_a_resume(flows):
    (flows.folder / "in.txt").write_text("old")
    failed = flows.run(steps(read("in.txt", "text"), fail(UNLESS_OK), append("{{ text }}")), variables=OK)
    (flows.folder / "in.txt").write_text("new")
    asking = flows.resume(failed, variables={"ok": True})
    assert (asking.summary.question.kind, asking.summary.question.lines) == ("stale", [str(flows.folder / "in.txt")])
    assert flows.resume(asking, answer="skip").status == "success"
    assert flows.text("out.txt") == "old"


def test_a_canceled_run_runs_finally_and_can_be_resumed(flows):
    body = steps(append("a;"), wait('"{= pause =}"', "label: Slow"), append("b;"))
    flows.write(body, variables=inputs(pause="number"), on_error=steps(say("error")), finally_=steps(say("finally")))
    run = flows.start(inputs={"pause": 60_000})
    flows.until_step(run, "Slow")
    flows.services.runs.cancel(run)
    canceled = flows.wait(run)
    assert (canceled.status, flows.said(canceled)) == ("canceled", ["finally"])
    assert flows.resume(canceled, variables={"pause": 0}).status == "success"
    assert flows.text("out.txt") == "a;b;"


def test_a_handled_time_out_is_met_again_in_a_replay(flows):
    counting = f"indexValue: 0, indexEndValue: 9999, incrementBy: 1, actions: [{append('.')}, {wait(20)}]"
    loop = step("flow.simpleLoop", counting, "timeout: 0.5, onError: continue")
    failed = flows.run(steps(loop, fail(UNLESS_OK)), variables=OK)
    before = flows.text("out.txt")
    assert flows.resume(failed, variables={"ok": True}).status == "success"
    assert flows.text("out.txt") == before


def test_a_run_that_failed_before_its_first_step_can_be_resumed(flows):
    variables = "[{name: key, type: string, required: true, valueFromGlobal: key}]"
    failed = flows.run(steps(say("{{ key }}")), variables=variables)
    assert "needs a value for “key”" in failed.summary.error
    flows.services.variables.set("key", "k")
    assert flows.said(flows.resume(failed)) == ["k"]


def test_a_run_that_ended_well_cannot_be_resumed(flows):
    with pytest.raises(UserError, match="it has ended well"):
        flows.resume(flows.run(steps(say("a"))))
