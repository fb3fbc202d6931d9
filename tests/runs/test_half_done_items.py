"""An item that failed after an effect is finished or asked about, whatever people do to its files meanwhile."""

import sys

import openpyxl
import pytest

from tests.runs.steps import append, approval, each, fail, inputs, put, read, say, step, steps
from tests.runs.test_approvals import decide
from tests.runs.test_items import NEXT, READ, SCAN, once, rows, scan
from tipeline.engine.items.journal_items import JournalItems

OPEN = step("table.filter", 'rows: "{= rows =}", where: row.State == empty', "destination: rows")
MARK = step("table.update", 'path: rows.csv, key: {Name: "{{ x.Name }}"}, values: {State: Sent}')
ITS_SCAN = step("file.read", 'src: "{{ x.Name }}.scan"')
BOOK = step("spreadsheet.open", "path: book.xlsx", "destination: book")
ADD = step("spreadsheet.appendRow", 'workbook: "{= book =}", sheet: Sheet, values: ["{{ x }}", 5]')
SAVE = step("spreadsheet.save", 'workbook: "{= book =}", path: book.xlsx')


def by_name(*body, is_once=True):
    return each("rows", *body, label="{{ x.Name }}", params="once: true" * is_once, more=NEXT)


def book(flows, *lines):
    workbook = openpyxl.Workbook()
    for line in [("Name", "Amount"), ("Old", 1), *lines]:
        workbook.active.append(line)
    workbook.save(flows.folder / "book.xlsx")


def names_in_book(flows):
    return [name for name, _ in openpyxl.load_workbook(flows.folder / "book.xlsx").active.values][2:]


@pytest.mark.parametrize(("answer", "filed"), [("finish", "2;1;"), ("leave", "2;")])
def test_one_that_its_own_mark_has_taken_off_the_list_is_asked_about_once(flows, inbox, answer, filed):
    rows(flows, "Alder,1,")
    flows.run(steps(READ, OPEN, by_name(inbox.post("{{ x.Invoice }}"), MARK, ITS_SCAN, append("{{ x.Invoice }};"))))
    rows(flows, "Alder,1,Sent", "Birch,2,")
    scan(flows, "Alder")
    scan(flows, "Birch")
    asking = flows.again()
    assert ("middle of Alder" in asking.summary.question.message, inbox.received) == (True, ["1", "2"])
    assert (flows.resume(asking, choice=answer).status, flows.again().status) == ("success", "success")
    assert (flows.text("out.txt"), inbox.received) == (filed, ["1", "2"])


@pytest.mark.parametrize("is_once", [True, False])
@pytest.mark.parametrize(
    ("answer", "lines"), [("finish", ["1", "1 filed", "2", "2 filed"]), ("leave", ["1", "2", "2 filed"])]
)
def test_a_retry_asks_about_one_that_was_removed_and_keeps_what_it_wrote(flows, is_once, answer, lines):
    rows(flows, "Birch,,", "Alder,1,")
    body = [append("{{ x.Invoice | plus: 0 }};"), ITS_SCAN, append("{{ x.Invoice }} filed;")]
    gate = step("flow.fail", "message: Empty", "when: x.Invoice == empty")
    first = flows.run(steps(READ, by_name(gate, *body, is_once=is_once)))
    rows(flows, "Birch,2,")
    scan(flows, "Alder")
    scan(flows, "Birch")
    assert flows.resume(flows.retry(first), choice=answer).status == "success"
    assert sorted(flows.text("out.txt").split(";")[:-1]) == lines


def test_one_of_another_file_is_not_missed(flows, inbox):
    loop = each("names", inbox.post("{{ x }}"), SCAN, params="once: true", more=NEXT)
    flows.run(steps(loop), variables=inputs(names="array"), inputs={"names": ["A"]})
    scan(flows, "B")
    assert flows.again(inputs={"names": ["B"]}).status == "success"


def test_one_that_was_renamed_is_finished_once(flows, inbox):
    rows(flows, "inv-07,1,")
    flows.run(steps(READ, by_name(inbox.post("{{ x.Invoice }}"), step("file.read", "src: A.scan"), append("row;"))))
    rows(flows, "INV7,1,")
    scan(flows)
    assert flows.resume(flows.again(), choice="same").status == "success"
    assert (inbox.received, flows.text("out.txt")) == (["1"], "row;")


@pytest.mark.parametrize("listed", ["B,A", "A"])
def test_a_counter_that_was_set_back_does_not_give_its_number_to_another(flows, inbox, listed):
    flows.services.variables.set("n", 100, type="number")
    body = [put("_global.n", "{= _global.n | plus: 1 =}"), SCAN, inbox.post("{{ x }}{{ _global.n }}")]
    flows.run(steps(once(*body)))
    flows.services.variables.set("n", 100, type="number")
    scan(flows)
    scan(flows, "B")
    asking = flows.run(steps(once(*body, values=f"[{listed}]")))
    if listed == "A":
        assert flows.resume(asking, answer="retry").status == "success"
        flows.run(steps(once(*body, values="[A, B]")))
    else:
        assert "about to give 101 again" in asking.summary.question.message
        flows.services.variables.set("n", 101, type="number")
        flows.retry(asking)
    assert sorted(inbox.received) == ["A101", "B102"]


@pytest.mark.parametrize("second", ["run", "retry"])
@pytest.mark.parametrize("is_deleted", [True, False])
@pytest.mark.parametrize("kind", ["table", "workbook"])
def test_a_row_that_a_colleague_has_deleted_is_asked_about_and_no_other(flows, second, is_deleted, kind):
    book(flows)
    write = step("table.write", 'path: book.xlsx, mode: append, rows: [{Name: "{{ x }}", Amount: 5}]')
    first = flows.run(steps(once(write, SCAN)) if kind == "table" else steps(BOOK, once(ADD, SCAN), SAVE))
    book(flows, ("Hand", 9), *[("A", 5)] * (not is_deleted))
    scan(flows)
    result = flows.again() if second == "run" else flows.retry(first)
    if is_deleted:
        assert "no longer in the file" in result.summary.question.message
        result = flows.resume(result, answer="retry")
    assert (result.status, names_in_book(flows)) == ("success", ["Hand", "A"])


def test_a_line_that_was_taken_out_of_a_text_file_is_asked_about(flows):
    flows.run(steps(once(append("row;"), SCAN)))
    (flows.folder / "out.txt").write_text("hand;")
    scan(flows)
    assert (flows.resume(flows.again(), answer="retry").status, flows.text("out.txt")) == ("success", "hand;row;")


def test_a_file_that_another_program_has_picked_up_is_not_written_again_unasked(flows):
    flows.run(steps(once(step("file.write", "src: payment.xml, data: pay"), SCAN)))
    (flows.folder / "payment.xml").unlink()
    scan(flows)
    asking = flows.again()
    assert "payment.xml is gone" in asking.summary.question.message
    assert (flows.resume(asking, answer="skip").status, (flows.folder / "payment.xml").exists()) == ("success", False)


def test_a_new_run_does_not_skip_unasked_what_a_stopped_run_never_saved(flows, inbox):
    book(flows)
    first = flows.run(steps(BOOK, once(inbox.post("{{ x }}"), ADD), step("file.read", "src: A.scan"), SAVE))
    scan(flows)
    asking = flows.again()
    assert first.run_id in asking.summary.question.message
    assert (flows.resume(first).status, flows.again().status) == ("success", "success")
    assert (names_in_book(flows), inbox.received) == (["A"], ["A"])


def test_items_that_collect_nothing_are_skipped_after_a_stopped_run(flows):
    flows.run(steps(once(append("row;")), step("file.read", "src: A.scan"), append("end;")))
    scan(flows)
    assert (flows.again().status, flows.text("out.txt")) == ("success", "row;end;")


@pytest.mark.parametrize("marks", [[], [MARK]])
def test_a_row_that_is_corrected_while_the_run_works_is_not_sent_with_its_old_value(flows, inbox, marks):
    def correct(body):
        if body == "1":
            rows(flows, "Alder,1,", "Birch,25,", "Cedar,3,")
        return 200

    rows(flows, "Alder,1,", "Birch,20,", "Cedar,3,")
    inbox.answer = correct
    first = flows.run(steps(READ, by_name(inbox.post("{{ x.Invoice }}"), *marks)))
    assert ([failure.item for failure in first.failures], inbox.received) == (["Birch"], ["1", "3"])
    assert (flows.retry(first).status, inbox.received) == ("success", ["1", "3", "25"])


def test_a_retry_reads_what_a_colleague_added_between_the_earlier_run_s_own_lines(flows, inbox):
    log = flows.folder / "out.txt"
    log.write_text("old;")
    inbox.answer = lambda body: log.write_text(log.read_text().replace("old", "new")) and 200
    first = flows.run(steps(read("out.txt", "t"), inbox.post("A"), append("row;"), read("A.scan", "s"), say("{{ t }}")))
    scan(flows)
    assert flows.said(flows.retry(first))[0].startswith("new;")


@pytest.mark.parametrize("is_once", [True, False])
def test_a_retry_can_finish_one_in_which_the_run_was_waiting(flows, inbox, is_once):
    rows(flows, "Alder,1,")
    waiting = flows.run(
        steps(READ, OPEN, by_name(MARK, approval("Send?"), inbox.post("{{ x.Name }}"), is_once=is_once))
    )
    flows.services.runs.cancel(waiting.identifier, at_once=True)
    rows(flows, "Alder,1,Sent", "Birch,2,Sent")
    asking = flows.retry(waiting)
    waiting = flows.resume(asking, choice="finish")
    assert flows.wait(flows.services.approvals.decide(waiting.identifier, True).identifier).status == "success"
    assert inbox.received == ["Alder"]


@pytest.mark.parametrize("kind", ["row", "file"])
def test_a_loop_that_marks_its_items_last_does_not_send_one_again_without_once(flows, inbox, kind):
    rows(flows, "Alder,1,")
    (flows.folder / "in").mkdir()
    (flows.folder / "in/Alder").write_text("1")
    gate, post = read("A.scan", "s"), inbox.post("Alder")
    move = step("file.move", 'src: "{{ x }}", dest: done/, ifExists: keepBoth')
    by_file = [step("file.find", "folder: in", "destination: files"), each("files", post, gate, move, more=NEXT)]
    flows.run(steps(*by_file) if kind == "file" else steps(READ, OPEN, by_name(post, gate, MARK, is_once=False)))
    scan(flows)
    assert (flows.again().status, inbox.received) == ("success", ["Alder"])
    rows(flows, "Alder,1,")  # Someone wants it done again.
    (flows.folder / "in/Alder").write_text("1")
    result = flows.again()
    result = flows.resume(result, choice="do") if result.status == "paused" else result
    assert (result.status, inbox.received) == ("success", ["Alder", "Alder"])


def test_a_second_run_of_such_a_loop_leaves_the_item_that_the_first_is_in(flows, inbox):
    rows(flows, "Alder,1,")
    waiting = flows.run(steps(READ, OPEN, by_name(inbox.post("Alder"), approval("File?"), MARK, is_once=False)))
    assert (waiting.status, flows.again().items.total, inbox.received) == ("paused", 0, ["Alder"])


def test_a_resume_asks_before_it_finishes_what_a_later_run_of_such_a_loop_has(flows, inbox):
    (flows.folder / "in").mkdir()
    (flows.folder / "in/Alder").write_text("1")
    body = [inbox.post("Alder"), read("A.scan", "s"), append("row;"), step("file.move", 'src: "{{ x }}", dest: done/')]
    first = flows.run(steps(step("file.find", "folder: in", "destination: files"), each("files", *body)))
    scan(flows)
    flows.again()
    assert ("It was done on" in flows.resume(first).summary.question.message, flows.text("out.txt")) == (True, "row;")


def test_a_second_retry_keeps_the_row_of_an_item_that_a_later_run_has_finished(flows):
    loop = once(fail("when: x == 'B' and broken"), append("{{ x }};"), SCAN, values="[A, B]")
    first = flows.run(steps(loop), variables=inputs(broken="boolean"), inputs={"broken": True})
    second = flows.retry(first)
    scan(flows)
    scan(flows, "B")
    flows.again(inputs={"broken": True})
    assert (flows.retry(second, inputs={"broken": False}).status, flows.text("out.txt")) == ("success", "A;B;")


def test_one_of_another_pass_of_an_outer_loop_is_not_missed(flows, inbox):
    inner = each("names", inbox.post("{{ x }}"), SCAN, params="once: true", more=NEXT)
    scan(flows, "A")
    flows.run(steps(each("[[A], [B]]", inner, name="names", label="")))
    scan(flows, "B")
    assert (flows.again().status, inbox.received) == ("success", ["A", "B"])


def test_a_row_that_a_retry_has_written_anew_is_not_written_again_by_the_next_run(flows):
    loop = once(fail("when: x == 'B' and broken"), append("{{ x }};"), SCAN, values="[B, A]")
    first = flows.run(steps(loop), variables=inputs(broken="boolean"), inputs={"broken": True})
    scan(flows, "B")
    flows.retry(first, inputs={"broken": False})
    scan(flows)
    assert (flows.again().status, flows.text("out.txt")) == ("success", "B;A;")


def test_a_row_that_another_run_has_saved_since_this_one_opened_the_workbook_is_not_missed(flows):
    book(flows)
    actions = steps(BOOK, approval("Go?", more="when: waits"), once(ADD, SCAN), SAVE)
    flows.run(actions, variables=inputs(waits="boolean"), inputs={"waits": True})
    assert flows.again(inputs={"waits": False}).status == "partial"
    scan(flows)
    asking = decide(flows)
    assert "book.xlsx" in asking.summary.question.message
    result = flows.retry(asking, inputs={"waits": False})
    assert (result.status, names_in_book(flows)) == ("success", ["A"])


@pytest.mark.parametrize("stop", ["waits", "rejected"])
def test_rows_that_a_stopped_retry_has_taken_out_are_not_forgotten(flows, stop):
    scan(flows, "B")
    scan(flows, "D")
    body = [SCAN, approval("Go?", more="when: x == 'C'"), append("{{ x }};")]
    first = flows.run(steps(once(*body, values="[A, B, C, D]")))
    scan(flows, "A")
    scan(flows, "C")
    retry = flows.retry(first)
    assert flows.text("out.txt") == "A;B;"
    if stop == "rejected":
        retry = decide(flows, approved=False)
        assert (retry.status, "out.txt anew" in retry.summary.error) == ("failed", True)
    asking = flows.again()
    assert f"The run {retry.run_id} was writing a file anew" in asking.summary.question.message
    flows.services.runs.cancel(asking.identifier)
    flows.wait(asking.identifier)
    if stop == "rejected":
        flows.retry(retry)
    assert (decide(flows).status, flows.text("out.txt")) == ("success", "A;B;C;D;")


@pytest.mark.parametrize("is_changed", [False, True])
def test_a_total_that_is_added_to_a_cell_after_the_loop_counts_each_item_once(flows, is_changed):
    book(flows)
    scan(flows, "10")
    cell = 'workbook: "{= book =}", sheet: Sheet'
    spent = step("spreadsheet.readCellByRef", f"{cell}, cellRef: B2", "destination: spent")
    adding = step("spreadsheet.writeCell", f'{cell}, row: 1, col: 1, value: "{{= spent | plus: total =}}"')
    loop = each("[10, 200]", SCAN, ADD, put("total", "{= total | plus: x =}"), params="once: true", more=NEXT)
    first = flows.run(steps(BOOK, put("total", "0"), loop, spent, adding, SAVE))
    if is_changed:
        openpyxl.load_workbook(flows.folder / "book.xlsx").save(flows.folder / "book.xlsx")
    scan(flows, "200")
    result = flows.retry(first)
    if is_changed:
        assert "counts the earlier run's part twice" in result.summary.question.message
    else:
        figures = [figure for _, figure in openpyxl.load_workbook(flows.folder / "book.xlsx").active.values]
        assert (result.status, figures[1:]) == ("success", [211, 5, 5])


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_one_that_a_run_had_just_taken_over_when_it_was_killed_is_finished_by_the_retry(flows, inbox, monkeypatch):
    rows(flows, "Alder,1,")
    flows.run(steps(READ, OPEN, by_name(MARK, ITS_SCAN, inbox.post("{{ x.Invoice }}"), is_once=False)))
    scan(flows, "Alder")
    asking = flows.again()
    with monkeypatch.context() as killed:
        killed.setattr(JournalItems, "began", lambda *_, **__: sys.exit())
        stopped = flows.resume(asking, choice="finish")
    assert stopped.status == "interrupted"
    assert (flows.retry(stopped, accept_labels=True).status, inbox.received) == ("success", ["1"])


def by_customer(flows, inbox, *lines):
    (flows.folder / "rows.csv").write_text("\n".join(["Name,Customer,Amount", *lines]))
    own = put("own", "{= rows | where: 'Customer', customer =}")
    inner = each("own", inbox.post("{{ x.Name }}"), label="{{ x.Name }}", params="once: true")
    customers = put("customers", "{= rows | map: 'Customer' | uniq =}")
    return flows.run(steps(READ, customers, each("customers", own, inner, name="customer", label="{{ customer }}")))


@pytest.mark.parametrize("customer", ["ALDER", "Birch"])
def test_a_done_row_that_comes_under_another_outer_item_is_asked_about(flows, inbox, customer):
    by_customer(flows, inbox, "C-1,Alder,50")
    asking = by_customer(flows, inbox, f"C-1,{customer},50")
    assert "C-1 may have been done" in asking.summary.question.message
    assert (flows.resume(asking, choice="skip").status, flows.again().status) == ("success", "success")
    assert inbox.received == ["C-1"]


def test_an_inner_name_that_has_stood_for_two_items_is_not_asked_about(flows, inbox):
    by_customer(flows, inbox, "Pen,Alder,1", "Pen,Birch,1")
    assert (by_customer(flows, inbox, "Pen,Cedar,1").status, inbox.received) == ("success", ["Pen"] * 3)


def test_an_older_copy_with_a_correction_that_is_not_sent_does_not_send_again_unasked(flows, inbox):
    register = step("table.write", 'path: register.csv, mode: append, rows: [{Invoice: "{{ x.Invoice }}"}]')
    rows(flows, "Alder,1,")
    flows.run(steps(READ, OPEN, by_name(inbox.post("{{ x.Name }}"), register, MARK, is_once=False)))
    rows(flows, "Alder,2,")
    asking = flows.again()
    assert "older copy" in asking.summary.question.message
    assert (flows.resume(asking, choice="skip").status, inbox.received) == ("success", ["Alder"])
