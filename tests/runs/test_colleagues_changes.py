"""A colleague changes a file that a run has read and written, while the run waits or between its attempts."""

import pytest

from tests.runs.steps import append, approval, each, put, step, steps
from tests.runs.test_approvals import decide
from tests.runs.test_items import NEXT

LIST = "Id,Account,Status\nR1,ACC-A,Open\nR2,ACC-B,Open\nR3,ACC-C,Open\n"
REGISTER = "Id,Sum,Ref\nR0,5,T0\n"
READ = step("table.read", "path: list.csv", "destination: t")
READ_REGISTER = step("table.read", "path: register.csv", "destination: register")
ASK = approval("Pay {{ x.Id }} to {{ x.Account }}?", more="when: x.Id == 'R2'")
PAY = append("{{ x.Id }} ", "paid.txt")
ENTER = step("table.write", 'path: register.csv, mode: append, rows: [{Id: "{{ x.Id }}", Sum: 10, Ref: T}]')
MARK = step("table.update", 'path: list.csv, key: {Id: "{{ x.Id }}"}, values: {Status: Paid}')


def rows(*body, **more):
    return each('"{= t =}"', *body, label="{{ x.Id }}", **more)


def approve(flows):
    """Approve, and go on although a file that the run has read has been changed."""
    result = decide(flows)
    question = result.summary.question
    return flows.resume(result, answer="skip") if question and question.kind == "stale" else result


@pytest.fixture(autouse=True)
def save(flows):
    def save(name, text):
        (flows.folder / name).write_text(text)

    save("list.csv", LIST)
    save("register.csv", REGISTER)
    return save


@pytest.mark.parametrize(("entered", "paid"), [("R3", "R1 R2 "), ("R9", "R1 R2 R3 ")])
def test_an_item_entered_by_hand_during_a_wait_is_not_done_again(flows, save, entered, paid):
    compare = step("table.compare", 'left: "{= t =}", right: "{= register =}", keys: Id', "destination: compared")
    due = each('"{= compared.onlyLeft =}"', ASK, PAY, ENTER, label="{{ x.Id }}")
    flows.run(steps(READ, READ_REGISTER, compare, due))
    save("register.csv", flows.text("register.csv") + f"{entered},50,hand\n")
    result = decide(flows)
    assert flows.text("paid.txt") == paid
    assert (result.status == "success") == (entered == "R9")


@pytest.mark.parametrize(
    ("old", "new", "paid"),
    [
        ("ACC-B", "ACC-X", "ACC-A "),
        ("ACC-C", "ACC-X", "ACC-A ACC-B ACC-X "),
        ("R1,ACC-A,Open\nR2,ACC-B", "R7,ACC-N,Open\nR2,ACC-X", "ACC-A "),
    ],
)
def test_a_second_read_of_a_file_does_not_replace_what_was_approved(flows, save, old, new, paid):
    save("accounts.csv", LIST)
    first, again = (step("table.read", "path: accounts.csv", f"destination: {name}") for name in ("a", "b"))
    ask = approval("Pay {{ c.Account }}?", more="when: x.Id == 'R2'")
    shown, used = (put("c", f"{{= {name} | find: 'Id', x.Id =}}") for name in ("a", "b"))
    flows.run(steps(READ, first, rows(shown, ask, again, used, append("{{ c.Account }} ", "paid.txt"))))
    save("accounts.csv", LIST.replace(old, new))
    result = approve(flows)
    assert flows.text("paid.txt") == paid
    assert (result.status == "success") == (old == "ACC-C")


@pytest.mark.parametrize("puts_back", [True, False])
@pytest.mark.parametrize(
    ("write", "name", "older", "named"),
    [
        (ENTER, "register.csv", REGISTER + "R9,1,hand\n", "the row “R1, 10, T”"),
        (MARK, "list.csv", LIST + "R4,ACC-D,Open\n", "Status “Paid” for R1"),
        (PAY, "paid.txt", "R9 ", "“R1”"),
    ],
)
def test_an_older_copy_saved_over_the_runs_work_asks(flows, save, write, name, older, named, puts_back):
    flows.run(steps(READ, rows(ASK, write)))
    written = flows.text(name)
    save(name, older)
    asking = approve(flows)
    assert named in asking.summary.question.message
    assert flows.text(name) == older
    if puts_back:
        save(name, written)
    result = flows.resume(asking, choice=None if puts_back else "go")
    assert result.status == "success"


@pytest.mark.parametrize(
    ("write", "name", "edited"),
    [
        (ENTER, "register.csv", "Ref,Id,Sum,Note\nhand,R9,1,\nT,R1,10,checked\nT0,R0,6,\n"),
        (ENTER, "register.csv", REGISTER + "R1,12,T\n"),
        (MARK, "list.csv", "Id,Account,Status\nR3,ACC-C,Open\nR2,ACC-B,Open\nR1,ACC-A,Booked\n"),
    ],
)
def test_sorting_and_other_edits_do_not_stop_the_run(flows, save, write, name, edited):
    flows.run(steps(READ, rows(ASK, write)))
    save(name, edited)
    assert approve(flows).status == "success"


@pytest.mark.parametrize(("kept", "named"), [("", "R1, 10"), ("R1,10,T\n", "R3, 10")])
def test_a_retry_names_the_rows_of_the_earlier_run_that_are_gone(flows, save, kept, named):
    gate = step("file.read", 'src: "{{ x.Id }}.txt"', "destination: text")
    save("R1.txt", "")
    save("R3.txt", "")
    first = flows.run(steps(READ, rows(gate, ENTER, more=NEXT)))
    save("R2.txt", "")
    save("register.csv", REGISTER + kept + "R9,1,hand\n")
    asking = flows.retry(first)
    assert named in asking.summary.question.message
    assert flows.resume(asking).status == "paused"
