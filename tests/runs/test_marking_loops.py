"""Loops without `once` whose workflow notes the done items itself."""

import pytest

from tests.runs.steps import append, approval, call, each, inputs, put, read, step, steps
from tests.runs.test_half_done_items import ADD, BOOK, MARK, OPEN, SAVE, book, by_name
from tests.runs.test_items import NEXT, READ, rows, scan

GATE = read("A.scan", "s")
PAY = "{{ x.Name }}"


def marking(*body):
    return by_name(*body, is_once=False)


@pytest.mark.parametrize("kind", ["sub-workflow", "register"])
def test_a_half_done_item_is_not_sent_again_however_it_is_noted(flows, inbox, kind):
    rows(flows, "Alder,1,", "Birch,2,")
    (flows.folder / "out.txt").write_text("Birch;")
    flows.write(steps(MARK), name="mark", variables=inputs(x="object"))
    if kind == "register":
        skip = step("flow.next", more="when: done contains x.Name")
        workflow = [READ, read("out.txt", "done"), marking(skip, inbox.post(PAY), GATE, append(f"{PAY};"))]
    else:
        rows(flows, "Alder,1,", "Birch,2,Sent")
        workflow = [READ, OPEN, marking(inbox.post(PAY), GATE, call("mark", 'props: {x: "{= x =}"}'))]
    flows.run(steps(*workflow))
    scan(flows)
    assert (flows.again().status, flows.again().status, inbox.received) == ("success", "success", ["Alder"])


def test_what_one_loop_has_sent_and_the_next_has_not_marked_is_asked_about(flows, inbox):
    rows(flows, "Alder,1,")
    flows.run(steps(READ, OPEN, marking(inbox.post(PAY)), marking(GATE, MARK)))
    scan(flows)
    assert (flows.resume(flows.again(), choice="skip").status, inbox.received) == ("success", ["Alder"])
    assert flows.text("rows.csv").split()[1] == "Alder,1,Sent"


def test_a_total_of_items_that_a_stopped_run_has_marked_is_not_sent_as_zero(flows, inbox):
    rows(flows, "Alder,5,")
    loop = marking(put("sum", "{= sum | plus: x.Invoice =}"), MARK)
    first = flows.run(steps(READ, OPEN, put("sum", "0"), loop, GATE, inbox.post("{{ sum }}")))
    scan(flows)
    assert (first.run_id in flows.again().summary.question.message, inbox.received) == (True, [])


def test_an_item_that_another_run_did_during_a_wait_is_skipped(flows, inbox):
    rows(flows, "Alder,1,", "Birch,2,")
    ask = approval("Pay?", more="when: x.Invoice == 1")
    waiting = flows.run(steps(READ, OPEN, marking(ask, inbox.post(PAY), MARK)))
    flows.again()
    asking = flows.wait(flows.services.approvals.decide(waiting.identifier, True).identifier)
    assert (flows.resume(asking, answer="skip").status, inbox.received) == ("success", ["Birch", "Alder"])


@pytest.mark.parametrize("is_once", [True, False])
@pytest.mark.parametrize(("answer", "times"), [("skip", 1), ("do", 2)])
def test_after_an_undo_a_run_asks_about_what_was_sent(flows, inbox, is_once, answer, times):
    rows(flows, "Alder,1,")
    flows.services.runs.undo(flows.run(steps(READ, OPEN, by_name(inbox.post(PAY), MARK, is_once=is_once))).identifier)
    assert (flows.resume(flows.again(), choice=answer).status, inbox.received) == ("success", ["Alder"] * times)
    assert flows.again().status == ("paused" if answer == "skip" and not is_once else "success")
    assert inbox.received == ["Alder"] * times


@pytest.mark.parametrize("kind", ["row", "file"])
def test_a_half_done_item_that_was_renamed_is_asked_about_before_it_is_sent(flows, inbox, kind):
    (flows.folder / "in").mkdir()
    (flows.folder / "in/scan1").write_text("text")
    (flows.folder / "rows.csv").write_text("Name,Amount,Town,State\nB,5,Leeds,\n")
    move = step("file.move", 'src: "{{ x }}", dest: done/')
    files = [
        step("file.find", "folder: in", "destination: files"),
        each("files", inbox.post("5"), GATE, move, more=NEXT),
    ]
    flows.run(steps(*files) if kind == "file" else steps(READ, OPEN, marking(inbox.post("5"), GATE, MARK)))
    (flows.folder / "in/scan1").rename(flows.folder / "in/birch")
    (flows.folder / "rows.csv").write_text("Name,Amount,Town,State\nB2,5,Leeds,\n")
    scan(flows)
    assert (flows.resume(flows.again(), choice="same").status, inbox.received) == ("success", ["5"])


def test_a_loop_that_notes_nothing_does_everything_each_time(flows, inbox):
    rows(flows, "Alder,1,")
    flows.run(steps(READ, marking(inbox.post(PAY), append("log;"), GATE)))
    scan(flows)
    assert (flows.again().status, inbox.received) == ("success", ["Alder", "Alder"])


@pytest.mark.parametrize("is_corrected_before", [True, False])
def test_after_an_undo_a_corrected_item_is_asked_about_too(flows, inbox, is_corrected_before):
    rows(flows, "Alder,1,")
    workflow = steps(READ, OPEN, marking(append("row;"), GATE, inbox.post("{{ x.Invoice }}"), MARK))
    if is_corrected_before:
        flows.run(workflow)
        rows(flows, "Alder,2,")
    scan(flows)
    result = flows.run(workflow)
    flows.services.runs.undo((flows.resume(result, choice="same") if is_corrected_before else result).identifier)
    rows(flows, "Alder,2,")
    assert ("which was undone" in flows.again().summary.question.message, len(inbox.received)) == (True, 1)


def test_the_rows_of_a_file_that_is_archived_after_its_loop_are_not_sent_again_unasked(flows, inbox):
    rows(flows, "Alder,1,")
    flows.run(steps(READ, marking(inbox.post(PAY)), GATE, step("file.move", "src: rows.csv, dest: done/")))
    scan(flows)
    assert (flows.resume(flows.again(), choice="skip").status, inbox.received) == ("success", ["Alder"])


def test_a_copy_of_the_workflow_asks_about_a_half_done_item(flows, inbox):
    rows(flows, "Alder,1,")
    flows.run(steps(READ, OPEN, marking(inbox.post(PAY), GATE, MARK)))
    (flows.folder / "flow.yaml").rename(flows.folder / "renamed.yaml")
    scan(flows)
    assert (flows.resume(flows.again("renamed"), choice="same").status, inbox.received) == ("success", ["Alder"])


@pytest.mark.parametrize(("during", "sent"), [("check", ["check"]), ("900", ["check", "900"])])
def test_a_row_that_is_corrected_in_the_middle_of_its_item_is_neither_sent_nor_marked(flows, inbox, during, sent):
    rows(flows, "Alder,900,")
    inbox.answer = lambda body: (body == during and rows(flows, "Alder,90,")) or 200
    result = flows.run(
        steps(READ, OPEN, marking(append("letter"), inbox.post("check"), inbox.post("{{ x.Invoice }}"), MARK))
    )
    assert (result.status, inbox.received, flows.text("rows.csv").split()[1]) == ("partial", sent, "Alder,90,")


def test_an_item_s_own_mark_is_no_correction(flows, inbox):
    rows(flows, "Alder,900,")
    inbox.answer = lambda body: rows(flows, "Alder,900,Sent", "Birch,2,") or 200
    assert flows.run(steps(READ, OPEN, marking(MARK, inbox.post("one"), inbox.post("two")))).status == "success"


def test_a_retry_does_not_take_a_new_row_for_a_done_one_of_its_name(flows, inbox):
    rows(flows, "Alder,1,", "Birch,2,")
    gate = step("file.read", "src: A.scan", "when: x.Invoice == 2")
    first = flows.run(steps(READ, marking(gate, inbox.post("{{ x.Invoice }}"))))
    rows(flows, "Birch,2,", "Alder,4,")
    scan(flows)
    asking = flows.resume(flows.retry(first), choice="another")
    assert (flows.retry(asking, accept_labels=True).status, inbox.received) == ("success", ["1", "2", "4"])


def test_a_retry_does_not_take_a_new_file_for_a_done_one_of_its_name(flows, inbox):
    (flows.folder / "in").mkdir()
    for name in "12":
        (flows.folder / "in" / name).write_text(name)
    gate, move = step("file.read", "src: A.scan", "when: t == '2'"), 'src: "{{ x }}", dest: done/, ifExists: keepBoth'
    loop = each("files", read("{{ x }}", "t"), gate, inbox.post("{{ t }}"), step("file.move", move), more=NEXT)
    first = flows.run(steps(step("file.find", "folder: in", "destination: files"), loop))
    (flows.folder / "in/1").write_text("new")
    scan(flows)
    assert (flows.retry(first, accept_labels=True).status, inbox.received) == ("success", ["1", "2", "new"])


def test_a_loop_that_the_run_goes_through_twice_does_a_failed_item_twice(flows, inbox):
    rows(flows, "Alder,1,")
    flows.run(steps(READ, OPEN, each("[1, 2]", marking(inbox.post("{{ y }}"), GATE, MARK), name="y", label="")))
    assert inbox.received == ["1", "2"]


def test_a_workbook_that_is_only_passed_on_beside_the_item_is_no_list_of_done_items(flows, inbox):
    book(flows)
    flows.write(
        steps(step("file.read", "src: A.scan", "when: x == 'A'")),
        name="inner",
        variables=inputs(x="string", book="workbook"),
    )
    loop = each("[A]", inbox.post("A"), ADD, call("inner", 'props: {x: "{= x =}", book: "{= book =}"}'), more=NEXT)
    flows.run(steps(BOOK, loop, SAVE))
    scan(flows)
    assert (flows.again().status, inbox.received) == ("success", ["A", "A"])


@pytest.mark.parametrize(("file", "month", "is_once"), [("rows", 2, False), ("rows", 2, True), ("feb", 1, False)])
def test_next_month_s_item_does_not_go_without_what_a_half_done_one_has_sent(flows, inbox, file, month, is_once):
    reading = step("table.read", 'path: "{{ list }}.csv"', "destination: rows")
    loop = by_name(
        inbox.post(PAY), GATE, append("{{ x.Invoice }}"), MARK.replace("rows.csv", '"{{ list }}.csv"'), is_once=is_once
    )
    rows(flows, "Alder,1,")
    flows.run(steps(reading, OPEN, loop), variables=inputs(list="string"), inputs={"list": "rows"})
    (flows.folder / f"{file}.csv").write_text(f"Name,Invoice,State\nAlder,{month},\n")
    scan(flows)
    result = flows.resume(flows.again(inputs={"list": file}), choice="do")
    assert (result.status, inbox.received) == ("success", ["Alder", "Alder"])


def test_a_retry_goes_on_with_a_half_done_item_that_was_renamed(flows, inbox):
    (flows.folder / "rows.csv").write_text("Name,Amount,Town,State\nBob,5,Leeds,\n")
    first = flows.run(steps(READ, OPEN, marking(inbox.post("5"), append("row;"), GATE, MARK)))
    (flows.folder / "rows.csv").write_text("Name,Amount,Town,State\nRob,5,Leeds,\n")
    scan(flows)
    result = flows.resume(flows.retry(first, accept_labels=True), choice="same")
    assert (result.status, inbox.received, flows.text("out.txt")) == ("success", ["5"], "row;")


def test_a_row_that_is_listed_twice_is_asked_about_before_it_is_sent_again(flows, inbox):
    rows(flows, "Alder,1,", "Alder,1,")
    asking = flows.run(steps(READ, OPEN, marking(inbox.post(PAY), MARK)))
    assert ("in the list twice" in asking.summary.question.message, inbox.received) == (True, ["Alder"])


@pytest.mark.parametrize(
    "prepare",
    ['table.addColumn; rows: "{= rows =}", name: Invoice, value: "{= row.Invoice | times: 2 =}"',
     'table.query; rows: "{= rows =}", sql: "SELECT upper(Name) AS Name, Invoice * 2 AS Invoice FROM rows"'],
)  # fmt: skip
def test_a_corrected_row_is_noticed_although_a_step_has_changed_its_values(flows, inbox, prepare):
    rows(flows, "Alder,1,", "Birch,20,", "Cedar,3,")
    inbox.answer = lambda body: rows(flows, "Alder,1,", "Birch,2,", "Cedar,3,") or 200
    flows.run(steps(READ, step(*prepare.split("; "), "destination: rows"), marking(inbox.post("{{ x.Invoice }}"))))
    assert inbox.received == ["2", "6"]


def test_an_item_that_a_colleague_enters_in_the_register_meanwhile_is_not_sent(flows, inbox):
    rows(flows, "Alder,1,", "Birch,2,", "Cedar,3,")
    register = flows.folder / "register.csv"
    register.write_text("Name,By\nOld,hand\n")
    inbox.answer = lambda body: (body != "Alder" or register.write_text("Name,By\nOld,hand\nCedar,hand\n")) and 200
    done = [step("table.read", "path: register.csv", "destination: done"), put("done", "{= done | map: 'Name' =}")]
    enter = step("table.write", f'path: register.csv, mode: append, rows: [{{Name: "{PAY}", By: run}}]')
    loop = marking(step("flow.next", more="when: done contains x.Name"), inbox.post(PAY), enter)
    first = flows.run(steps(READ, *done, loop))
    assert ([failure.item for failure in first.failures], inbox.received) == (["Cedar"], ["Alder", "Birch"])
    assert (flows.retry(first).status, inbox.received) == ("success", ["Alder", "Birch"])
