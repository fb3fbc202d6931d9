import pytest

from tests.runs.steps import append, each, fail, inputs, put, read, say, step, steps
from tipeline.workflow.problems import UserError

READ = step("table.read", "path: rows.csv", "destination: rows")
ADD = put("total", "{= total | plus: x.amount =}")
TOTAL = inputs(total="number")


def rows(flows, *lines):
    (flows.folder / "rows.csv").write_text("\n".join(["id,amount", *lines]))


def batch(*body, params=""):
    return each("rows", *body, label="{{ x.id }}", params=params, more="onError: nextItem")


def test_an_item_that_fails_once_is_retried_within_the_run(flows, inbox):
    inbox.answer = lambda body: 503 if inbox.attempts == ["A", "B"] else 200
    result = flows.run(steps(each("[A, B, C]", inbox.post("{{ x }}", "retry: {times: 2}"), more="onError: nextItem")))
    assert (result.status, inbox.attempts) == ("success", ["A", "B", "B", "C"])
    assert result.change_counts == {"external": 3}


def test_retry_touches_only_the_failed_item(flows, inbox):
    inbox.answer = lambda body: 503 if body == "B" else 200
    first = flows.run(steps(each("[A, B, C]", inbox.post("{{ x }}"), more="onError: nextItem"), inbox.post("end")))
    second = flows.retry(first)
    inbox.answer = lambda body: 200
    third = flows.retry(second)
    assert inbox.attempts == ["A", "B", "C", "end", "B", "B"]
    assert (second.status, third.status, third.items.done, third.retry_of) == (
        "partial",
        "success",
        3,
        second.identifier,
    )


def test_only_the_newest_run_of_a_chain_can_be_retried(flows):
    first = flows.run(steps(each("[A]", fail(), more="onError: nextItem")))
    second = flows.retry(first)
    with pytest.raises(UserError, match=f"{second.run_id} has retried it"):
        flows.retry(first)


def test_corrected_data_gives_whole_totals_and_a_report_with_each_row_once(flows):
    rows(flows, "A,1", "B,n/a", "C,4")
    body = steps(READ, append("head;"), batch(ADD, append("{{ x.id }};")), append("total {{ total }}"))
    first = flows.run(body, variables=TOTAL)
    assert flows.text("out.txt") == "head;A;C;total 5"
    rows(flows, "A,1", "B,2", "C,4")
    second = flows.retry(first)
    assert (second.status, second.outputs, flows.text("out.txt")) == ("success", {"total": 7}, "head;A;B;C;total 7")
    flows.services.runs.undo(second.identifier)
    assert flows.text("out.txt") == "head;A;C;total 5"
    flows.services.runs.undo(first.identifier)
    assert not (flows.folder / "out.txt").exists()


def test_a_report_that_is_read_extended_and_written_holds_each_row_once(flows):
    (flows.folder / "report.txt").write_text("earlier;")
    rows(flows, "A,1", "B,n/a")
    write = step("file.write", 'src: report.txt, data: "{{ old }}{{ total }};"')
    first = flows.run(steps(READ, batch(ADD), read("report.txt", "old"), write), variables=TOTAL)
    rows(flows, "A,1", "B,2")
    second = flows.retry(first)
    assert (flows.text("report.txt"), second.change_counts) == ("earlier;3;", {"replace": 1})
    assert [change.note for change in second.changes] == ["put back, to be done again", None]


def test_scans_that_the_first_run_moved_away_still_count(flows):
    (flows.folder / "in").mkdir()
    for name, amount in (("a", "1"), ("b", "?"), ("c", "4")):
        (flows.folder / "in" / f"{name}.txt").write_text(amount)
    move = step("file.move", 'src: "{{ x }}", dest: "done/{{ x | split: \'/\' | last }}"')
    loop = each("scans", read("{{ x }}", "n"), put("total", "{= total | plus: n =}"), move, more="onError: nextItem")
    first = flows.run(steps(step("file.find", "folder: in", "destination: scans"), loop), variables=TOTAL)
    (flows.folder / "in" / "b.txt").write_text("2")
    second = flows.retry(first)
    assert (first.outputs, second.outputs, second.items.done) == ({"total": 5}, {"total": 7}, 3)
    assert sorted(path.name for path in (flows.folder / "done").iterdir()) == ["a.txt", "b.txt", "c.txt"]


def test_an_input_that_the_first_run_archived_is_not_missed(flows, inbox):
    rows(flows, "A,1", "B,2")
    inbox.answer = lambda body: 503 if inbox.attempts == ["A", "B"] else 200
    first = flows.run(
        steps(READ, batch(inbox.post("{{ x.id }}")), step("file.move", "src: rows.csv, dest: old/rows.csv"))
    )
    assert (flows.retry(first).status, inbox.received) == ("success", ["A", "B"])


def test_rows_marked_as_done_in_a_sheet_that_the_user_then_corrects(flows, inbox):
    (flows.folder / "rows.csv").write_text("id,amount,state\nA,1,\nB,n/a,\nC,4,\n")
    mark = step("table.update", 'path: rows.csv, key: {id: "{{ x.id }}"}, values: {state: Sent}')
    first = flows.run(steps(READ, batch(ADD, inbox.post("{{ x.id }}"), mark)), variables=TOTAL)
    (flows.folder / "rows.csv").write_text(flows.text("rows.csv").replace("n/a", "2"))
    assert (flows.retry(first).status, inbox.received) == ("success", ["A", "C", "B"])
    assert flows.text("rows.csv").split() == ["id,amount,state", "A,1,Sent", "B,2,Sent", "C,4,Sent"]


@pytest.mark.parametrize(("answer", "count"), [("skip", 1), ("retry", 2)])
def test_a_post_with_a_timestamp_is_not_sent_again_unasked(flows, inbox, answer, count):
    rows(flows, "A,n/a")
    first = flows.run(steps(READ, batch(inbox.post("{{ x.id }} at {{ now }}"), ADD)), variables=TOTAL)
    rows(flows, "A,1")
    asking = flows.retry(first)
    assert (asking.status, asking.summary.question.kind, len(inbox.received)) == ("paused", "changed", 1)
    assert (flows.resume(asking, answer=answer).status, len(inbox.received)) == ("success", count)


def test_a_corrected_workflow_is_used_and_a_renamed_step_is_not_repeated(flows, inbox):
    def body(check, label):
        loop = each(
            "[A, B]", inbox.post("{{ x }}", f"label: {label}"), check, more=f"label: {label}, onError: nextItem"
        )
        return steps(loop)

    first = flows.run(body(fail("when: x == 'B'"), "Send"))
    flows.write(body(say("{{ x }}"), "Post"))
    assert (flows.retry(first).status, inbox.received) == ("success", ["A", "B"])


def test_new_vanished_and_ambiguous_labels_are_confirmed_first(flows, inbox):
    rows(flows, "A,1", "B,n/a", "C,n/a")
    first = flows.run(steps(READ, batch(ADD, inbox.post("{{ x.id }}"))), variables=TOTAL)
    rows(flows, "C,2", "C,4", "D,8")
    asking = flows.retry(first)
    assert [line.split(": ")[1] for line in asking.summary.question.lines] == ["B", "C", "C", "D"]
    assert inbox.received == ["A"]
    accepted = flows.retry(first, accept_labels=True)
    assert (accepted.outputs, inbox.received) == ({"total": 15}, ["A", "C", "C", "D"])


def test_a_report_that_was_edited_since_is_not_overwritten_unasked(flows):
    rows(flows, "A,1", "B,n/a")
    first = flows.run(steps(READ, batch(ADD), step("file.write", 'src: out.txt, data: "{{ total }}"')), variables=TOTAL)
    rows(flows, "A,1", "B,2")
    (flows.folder / "out.txt").write_text("my notes")
    asking = flows.retry(first)
    assert ("changed since" in asking.summary.question.message, flows.text("out.txt")) == (True, "my notes")


def test_a_failed_run_is_retried_with_the_items_it_never_reached(flows, inbox):
    rows(flows, "A,1", "B,n/a", "C,4")
    first = flows.run(steps(READ, each("rows", ADD, inbox.post("{{ x.id }}"), label="{{ x.id }}")), variables=TOTAL)
    rows(flows, "A,1", "B,2", "C,4")
    assert (flows.retry(first).outputs, inbox.received) == ({"total": 7}, ["A", "B", "C"])


def test_a_retry_that_fails_early_hands_on_what_it_never_reached(flows, inbox):
    rows(flows, "A,1", "B,n/a")
    first = flows.run(steps(READ, batch(ADD, inbox.post("{{ x.id }}"))), variables=TOTAL)
    (flows.folder / "rows.csv").unlink()
    second = flows.retry(first)
    rows(flows, "A,1", "B,2")
    assert (second.status, flows.retry(second).status, inbox.received) == ("failed", "success", ["A", "B"])


def test_a_counter_in_a_global_does_not_count_twice(flows):
    rows(flows, "A,1", "B,n/a")
    first = flows.run(
        steps(READ, batch(ADD), put("_global.sum", "{= _global.sum | default: 10 | plus: total =}")), variables=TOTAL
    )
    rows(flows, "A,1", "B,2")
    flows.retry(first)
    assert flows.said(flows.run(steps(say("{{ _global.sum }}")))) == ["13"]


def test_once_skips_items_that_earlier_runs_have_done_until_they_are_forgotten(flows):
    rows(flows, "A,1", "B,n/a", "A,1")
    flows.run(steps(READ, batch(ADD, append("{{ x.id }};"), params="once: true")), variables=TOTAL)
    rows(flows, "A,1", "B,2", "C,4")
    second = flows.again()
    assert (flows.text("out.txt"), second.items.total) == ("A;B;C;", 2)
    remembered = flows.services.done_items.list(str(flows.folder / "flow.yaml"), search="b").rows
    flows.services.done_items.forget([row.id for row in remembered])
    flows.again()
    assert flows.text("out.txt") == "A;B;C;B;"


def test_a_retry_skips_a_once_item_that_a_later_run_has_done(flows):
    rows(flows, "A,n/a")
    first = flows.run(steps(READ, batch(ADD, append("{{ x.id }};"), params="once: true")), variables=TOTAL)
    rows(flows, "A,1")
    flows.again()
    assert (flows.retry(first).status, flows.text("out.txt")) == ("success", "A;")


def test_a_resume_asks_when_another_run_has_done_its_unfinished_item(flows):
    loop = each("[A]", fail("when: ok == false"), append("{{ x }};"), params="once: true")
    first = flows.run(steps(loop), variables=inputs(ok="boolean"))
    flows.again(inputs={"ok": True})
    asking = flows.resume(first, variables={"ok": True})
    assert (asking.summary.question.kind, flows.text("out.txt")) == ("stale", "A;")


def test_rows_that_shift_in_a_loop_without_labels_are_not_sent_again_over_a_chain(flows, inbox):
    rows(flows, "A,1", "B,1")
    body = steps(READ, each("rows", inbox.post("{{ x.id }}"), label=""), fail("when: rows.size != 3"))
    first = flows.run(body)
    rows(flows, "B,1")
    second = flows.retry(first)
    rows(flows, "B,1", "A,1", "C,1")
    assert (flows.retry(second).status, inbox.received) == ("success", ["A", "B", "C"])
