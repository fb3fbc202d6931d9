"""Files and globals that other runs, other items and other people change too."""

import openpyxl
import pytest

from tests.runs.steps import append, approval, call, each, fail, group, inputs, put, read, say, step, steps, when
from tests.support.runs import until
from tipeline.engine.effects import global_locks
from tipeline.engine.files import step_files

WHO = inputs(who="string")
TEN = str(list(range(10)))
OPEN = step("spreadsheet.open", "path: book.xlsx", "destination: book")
SAVE = step("spreadsheet.save", 'workbook: "{= book =}", path: book.xlsx')
COUNT = put("_global.n", "{= _global.n | plus: 1 =}")


def add_row(value, book="book"):
    return step("spreadsheet.appendRow", f'workbook: "{{= {book} =}}", sheet: Sheet, values: ["{value}"]')


def write(file, data, more=""):
    return step("file.write", f'src: "{file}", data: "{data}"', more)


def write_rows(file, rows, params=""):
    return step("table.write", f"path: {file}, rows: {rows}{params and ', '}{params}")


def new_book(flows, *values):
    book = openpyxl.Workbook()
    for value in ("Name", *values):
        book.active.append([value])
    book.save(flows.folder / "book.xlsx")


def names(flows):
    return [row[0] for row in openpyxl.load_workbook(flows.folder / "book.xlsx").active.values][1:]


def approve(flows, result):
    return flows.wait(flows.services.approvals.decide(result.identifier, True).identifier)


def together(flows, *body, people="AB"):
    """Each run waits until all have begun."""
    ready = [step("file.waitFor", f"src: ready-{who}, unchangedFor: 0") for who in people]
    flows.write(steps(write("ready-{{ who }}", "x"), *ready, *body), variables=WHO)
    return [flows.wait(run).status for run in [flows.start(inputs={"who": who}) for who in people]]


def counter(flows):
    return next(row.value for row in flows.services.variables.list().rows if row.name == "n")


@pytest.mark.parametrize("file", ["log.xlsx", "log.csv", "log.json"])
def test_two_processes_that_append_to_one_table_lose_no_row(processes, file):
    add = write_rows(file, '[{Who: "{{ who }}", N: "n{{ x }}"}]', "mode: append")
    assert together(processes, each(TEN, add)) == ["success"] * 2
    rows = processes.run(
        steps(step("table.read", f"path: {file}", "destination: rows")), variables=inputs(rows="array")
    )
    assert sorted(r["Who"] + r["N"] for r in rows.outputs["rows"]) == [f"{w}n{n}" for w in "AB" for n in range(10)]


def test_two_runs_that_copy_to_one_file_both_succeed_and_leave_one_whole_copy(flows):
    for who in "AB":
        (flows.folder / f"{who}.bin").write_text(who * 200_000)
    assert together(flows, each(TEN, step("file.copy", 'src: "{{ who }}.bin", dest: latest.bin'))) == ["success"] * 2
    assert flows.text("latest.bin") in ("A" * 200_000, "B" * 200_000)
    assert not list(flows.folder.glob(".~*"))


def test_a_step_starts_anew_when_another_program_saves_while_it_works(flows, monkeypatch):
    path, make = flows.folder / "log.csv", step_files.StepFiles._make
    path.write_text("Id,State\nA,\n")

    def after_a_colleague(files, *arguments):
        if "B" not in path.read_text():
            path.write_text("Id,State\nA,\nB,new\n")
        make(files, *arguments)

    monkeypatch.setattr(step_files.StepFiles, "_make", after_a_colleague)
    result = flows.run(steps(step("table.update", "path: log.csv, key: {Id: A}, values: {State: paid}")))
    assert (flows.text("log.csv").split(), result.change_counts) == (["Id,State", "A,paid", "B,new"], {"replace": 1})


@pytest.mark.parametrize(("answer", "expected"), [("retry", ["old", "theirs", "mine"]), ("go on", ["old", "mine"])])
def test_a_workbook_that_changed_during_an_approval_is_not_saved_over_unasked(flows, answer, expected):
    new_book(flows, "old")
    paused = flows.run(steps(OPEN, approval("Pay?"), add_row("mine"), SAVE))
    new_book(flows, "old", "theirs")
    asking = approve(flows, paused)
    assert ("book.xlsx has been changed" in asking.summary.question.message, names(flows)) == (True, ["old", "theirs"])
    asking = flows.resume(asking, answer="skip")
    assert "that change is lost" in asking.summary.question.message
    ended = approve(flows, flows.retry(asking)) if answer == "retry" else flows.resume(asking, answer="skip")
    assert (ended.status, names(flows)) == ("success", expected)


def test_an_answer_covers_only_the_change_that_it_was_about(flows):
    (flows.folder / "a.txt").write_text("first")
    paused = flows.run(steps(read("a.txt", "text"), approval("Go?"), write("a.txt", "{{ text }}!")))
    (flows.folder / "a.txt").write_text("second")
    asking = flows.resume(approve(flows, paused), answer="skip")
    (flows.folder / "a.txt").write_text("third")
    assert (flows.resume(asking, answer="skip").status, flows.text("a.txt")) == ("paused", "third")


@pytest.mark.parametrize(
    "loses",
    [
        write_rows("list.csv", '"{= rows =}"'),
        step("file.remove", "src: list.csv"),
        step("file.move", "src: list.csv, dest: done/"),
        step("file.copy", "src: flow.yaml, dest: list.csv"),
    ],
)
def test_rows_that_were_added_after_the_read_outlast_updates_and_are_asked_about(flows, loses):
    (flows.folder / "list.csv").write_text("Id,State\nA,\n")
    mark = step("table.update", "path: list.csv, key: {Id: A}, values: {State: paid}")
    paused = flows.run(steps(step("table.read", "path: list.csv", "destination: rows"), approval("Go?"), mark, loses))
    (flows.folder / "list.csv").write_text("Id,State\nA,\nB,\n")
    asking = flows.resume(approve(flows, paused), answer="skip")
    if "rows" in loses:  # These rows lack the run's own mark too.
        asking = flows.resume(asking, choice="go")
    assert "Going on would" in asking.summary.question.message
    assert flows.text("list.csv").split() == ["Id,State", "A,paid", "B,"]


def test_the_runs_own_changes_are_no_reason_to_ask_after_a_pause(flows):
    new_book(flows)
    (flows.folder / "out.txt").write_text("a;")
    body = [OPEN, read("out.txt", "text"), each("[p, q]", add_row("{{ x }}"), SAVE, append("{{ x }};"))]
    paused = flows.run(steps(*body, approval("Go?"), add_row("r"), SAVE, write("out.txt", "new")))
    assert (approve(flows, paused).status, names(flows), flows.text("out.txt")) == ("success", ["p", "q", "r"], "new")


def test_saving_a_workbook_does_not_drop_what_another_step_has_added_since_it_was_opened(flows):
    new_book(flows)
    body = steps(OPEN, write_rows("book.xlsx", "[{Name: added}]", "mode: append"), SAVE)
    assert "book.xlsx has been changed" in flows.run(body, preview=True).summary.error
    assert (flows.run(body).status, names(flows)) == ("paused", ["added"])


@pytest.mark.parametrize("passed", ["{= book =}", "in a list"])
def test_a_retry_inside_a_sub_workflow_keeps_the_callers_workbook_whole(flows, inbox, passed):
    new_book(flows)
    inbox.answer = lambda body: 503 if inbox.attempts == ["A", "B"] else 200
    loop = each("[A, B, C]", inbox.post("{{ x }}"), add_row("{{ x }}", "books[0]"), label="", more="retry: {times: 1}")
    first = [put("books", "").replace('""', '["{= book =}"]')] * (passed != "in a list")
    flows.write(steps(*first, loop), name="inner", variables=inputs(book="workbook", books="array"))
    props = 'props: {books: ["{= book =}"]}' if passed == "in a list" else f'props: {{book: "{passed}"}}'
    assert flows.run(steps(OPEN, call("inner", props), add_row("D"), SAVE)).status == "success"
    assert (names(flows), inbox.received) == (["A", "B", "C", "D"], ["A", "B", "C"])


@pytest.mark.parametrize(
    "writes",
    [
        write("same.txt", "{{ x }}"),
        step("file.copy", 'src: "{{ x }}.txt", dest: same.txt'),
        step("file.move", 'src: "{{ x }}.txt", dest: same.txt'),
    ],
)
def test_an_item_does_not_replace_what_another_has_made_in_the_run_or_its_retry(flows, writes):
    for name in "AB":
        (flows.folder / f"{name}.txt").write_text(name)
    first = flows.run(steps(each("[A, B]", writes, more="onError: nextItem")))
    assert [(failure.item, "same.txt" in failure.message) for failure in first.failures] == [("B", True)]
    assert (flows.retry(first).status, flows.text("same.txt")) == ("partial", "A")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ([write("same.txt", "{{ x }}", "overwrite: true")], "B"),
        ([write("{{ x }}", "{{ x }}"), step("file.copy", 'src: "{{ x }}", dest: same.txt, ifExists: replace')], "B"),
        ([read("same.txt", "text"), write("same.txt", "{{ text }}{{ x }}")], "AB"),
        (
            [write("tmp", "{{ x }}"), read("tmp", "t"), append("{{ t }}", "same.txt"), step("file.remove", "src: tmp")],
            "AB",
        ),
        ([write("same.txt", "alike")], "alike"),
    ],
)
def test_items_may_share_a_file_where_nothing_is_lost_or_the_step_says_so(flows, body, expected):
    (flows.folder / "same.txt").touch()
    assert (flows.run(steps(each("[A, B]", *body))).status, flows.text("same.txt")) == ("success", expected)


def test_items_may_each_write_a_sheet_of_one_workbook_but_not_the_same_sheet(flows):
    sheet = write_rows("out.xlsx", '[{N: "{{ x }}"}]', 'sheet: "{{ x | slice: 0 }}"')
    result = flows.run(steps(each("[A1, B1, A2]", sheet, more="onError: nextItem")))
    assert [failure.item for failure in result.failures] == ["A2"]
    assert [sheet["A2"].value for sheet in openpyxl.load_workbook(flows.folder / "out.xlsx")] == ["A1", "B1"]


def test_a_file_that_is_too_large_for_undo_is_not_replaced_unasked(flows):
    flows.services.settings.set("keptFileMb", 1)
    (flows.folder / "big").write_text("x" * 1_100_000)
    asking = flows.run(steps(write("big", "small")))
    assert ("too large" in asking.summary.question.message, len(flows.text("big"))) == (True, 1_100_000)
    assert (flows.resume(asking, choice="replace").status, flows.text("big")) == ("success", "small")
    (flows.folder / "big").write_text("x" * 1_100_000)
    assert flows.run(steps(write("big", "small", "overwrite: true"))).status == "success"


def test_undo_names_a_new_folder_that_has_to_stay(flows):
    result = flows.run(steps(write("new/a.txt", "a")))
    (flows.folder / "new" / "mine.txt").touch()
    undone = flows.services.runs.undo(result.identifier)
    assert [[row.target.rpartition("new")[2][1:] for row in rows] for rows in (undone.restored, undone.left)] == [
        ["a.txt"],
        [""],
    ]


@pytest.mark.parametrize(
    "draws",
    [
        [COUNT, append("{{ _global.n }};")],
        [put("next", "{= _global.n | plus: 1 =}"), append("{{ next }};"), put("_global.n", "{= next =}")],
    ],
)
def test_processes_that_share_a_counter_each_draw_their_own_numbers(processes, draws):
    processes.services.variables.set("n", 0, type="number")
    assert together(processes, each(TEN, *draws), people="ABC") == ["success"] * 3
    assert (counter(processes), sorted(map(int, processes.text("out.txt").split(";")[:-1]))) == (30, [*range(1, 31)])


def test_a_number_that_another_run_has_drawn_during_a_pause_is_not_used_unasked(flows, inbox):
    flows.services.variables.set("n", 5, type="number")
    draw = put("next", "{= _global.n | plus: 1 =}")
    paused = flows.run(steps(draw, approval("Go?"), inbox.post("{{ next }}"), put("_global.n", "{= next =}")))
    flows.run(steps(COUNT), name="other")
    asking = approve(flows, paused)
    assert (asking.summary.question.kind, inbox.received) == ("stale", [])
    assert (approve(flows, flows.retry(asking)).status, inbox.received, counter(flows)) == ("success", ["7"], 7)


def test_a_steps_second_try_does_not_count_again(flows, inbox):
    flows.services.variables.set("n", 0, type="number")
    inbox.answer = lambda body: 200 if len(inbox.attempts) > 1 else 503
    flows.run(steps(group(COUNT, inbox.post("{{ _global.n }}"), more="retry: {times: 2}")))
    assert (inbox.attempts, counter(flows)) == (["1", "1"], 1)


def test_a_retry_does_not_write_over_what_later_items_have_counted(flows):
    flows.services.variables.set("n", 0, type="number")
    body = [put("was", "{= _global.n =}"), fail("when: x == 'B' and broken"), put("_global.n", "{= was | plus: 1 =}")]
    loop = each("[A, B, C]", *body, more="onError: nextItem")
    first = flows.run(steps(loop), variables=inputs(broken="boolean"), inputs={"broken": True})
    assert (flows.retry(first, inputs={"broken": False}).status, counter(flows)) == ("success", 3)


def test_a_run_that_only_reads_a_global_waits_for_nobody_and_a_writer_not_for_ever(flows, monkeypatch):
    monkeypatch.setattr(global_locks, "WAIT_SECONDS", 0.2)
    flows.services.variables.set("n", 0, type="number")
    waits = step("file.waitFor", "src: go, unchangedFor: 0", "label: Wait")
    flows.write(steps(put("was", "{= _global.n =}"), waits, put("_global.n", "{= was | plus: 1 =}")))
    holder = flows.start()
    until(lambda: flows.services.runs.summary(holder).current_step == "Wait")
    assert flows.said(flows.run(steps(when("a", "eq", "a", say("{{ _global.n }}"))), name="reader")) == ["0"]
    waiting = flows.run(steps(COUNT), name="writer")
    assert "Another run is still using" in waiting.summary.error
    (flows.folder / "go").touch()
    assert (flows.wait(holder).status, flows.resume(waiting).status, counter(flows)) == ("success", "success", 2)


def test_undo_does_not_take_a_changed_file_of_the_old_length_for_the_old_one(flows):
    (flows.folder / "out.txt").write_text("first;")
    result = flows.run(steps(append("mine;")))
    (flows.folder / "out.txt").write_text("x;mine")
    assert (len(flows.services.runs.undo(result.identifier).left), flows.text("out.txt")) == (1, "x;mine")


def test_a_retry_does_not_count_again_what_a_later_try_had_counted(flows, inbox):
    flows.services.variables.set("n", 0, type="number")
    inbox.answer = lambda body: 200 if len(inbox.attempts) > 1 else 503
    failed = flows.run(steps(group(inbox.post("A"), COUNT, more="retry: {times: 1}"), read("in.txt", "text")))
    (flows.folder / "in.txt").touch()
    assert (flows.retry(failed).status, counter(flows)) == ("success", 1)
