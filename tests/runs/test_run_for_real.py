"""The real run that follows a preview does what that preview showed."""

from datetime import date, timedelta

import msgspec
import pytest

from tests.runs.steps import append, each, fail, inputs, read, say, step, steps
from tests.support.runs import until
from tipeline.db.models.runs import RunRecord
from tipeline.features.runs.history.lookup import find_run
from tipeline.features.runs.history.snapshot import load_snapshot, save_snapshot
from tipeline.features.runs.requests import RunRequest
from tipeline.workflow.problems import UserError
from tipeline.workflow.yaml_text import parse_yaml


def document(flows, body, **parts):
    return parse_yaml(flows.write(body, **parts).read_text("utf-8"), "test")[0]


def install(flows, body, **parts):
    return flows.services.workflows.create(document(flows, body, **parts)).identifier


def preview(flows, task, **request):
    return flows.wait(flows.services.runs.start(RunRequest(task, preview=True, **request)).identifier)


def for_real(flows, previewed):
    return flows.wait(flows.services.previews.run_for_real(previewed.identifier).identifier)


def written(flows):
    return (flows.services.home.files / "out.txt").read_text()


def move_back(flows, previewed, hours):
    """As if it had been made that long ago, on the day before."""
    store = flows.services.store
    with store.writing():
        run = find_run(previewed.identifier)
        plan, then = load_snapshot(store, run.id), run.started_at - timedelta(hours=hours)
        plan.seen.day -= timedelta(days=1)
        save_snapshot(store, run.id, msgspec.structs.replace(plan, day=plan.seen.day.isoformat()))
        RunRecord.update(started_at=then).where(RunRecord.id == run.id).execute()


def test_it_runs_the_draft_and_the_inputs_once_and_saves_nothing(flows):
    parts = {"variables": inputs(to="string")}
    task = install(flows, steps(append("saved {{ to }}")), **parts)
    draft = document(flows, steps(append("draft {{ to }}")), **parts)
    previewed = preview(flows, task, document=draft, inputs={"to": "Ann"})
    assert flows.services.previews.standing(previewed.identifier).is_draft

    real = for_real(flows, previewed)

    assert (real.status, real.summary.task, written(flows)) == ("success", task, "draft Ann")
    assert flows.services.workflows.get(task).revision == 1
    assert flows.services.previews.standing(previewed.identifier).real_run == real.identifier
    with pytest.raises(UserError, match="for real already"):
        for_real(flows, previewed)


@pytest.mark.parametrize("named", ["SUB", "{{ which }}"])
def test_workflows_that_were_saved_since_run_as_they_were_previewed(flows, named):
    sub = install(flows, steps(append("old sub;")), name="sub")
    call = step("subtask.exec", f'identifier: "{named.replace("SUB", sub)}"')
    task = install(flows, steps(call, append("old main")), variables=inputs(which="string"))
    previewed = preview(flows, task, inputs={"which": sub})
    assert not flows.services.previews.standing(previewed.identifier).is_outdated
    flows.services.workflows.save(sub, document(flows, steps(append("new sub;")), name="sub"))
    assert flows.services.previews.standing(previewed.identifier).is_outdated
    flows.services.workflows.save(task, document(flows, steps(append("new main"))))

    for_real(flows, previewed)

    assert written(flows) == "old sub;old main"


def test_a_workflow_that_has_been_removed_is_not_run(flows):
    task = install(flows, steps(append("a")))
    previewed = preview(flows, task)
    flows.services.workflows.trash(task)
    with pytest.raises(UserError, match="in the Trash"):
        for_real(flows, previewed)


def test_it_has_the_day_of_the_preview_and_asks_if_a_step_looks_at_the_clock(flows):
    previewed = preview(flows, install(flows, steps(append("{{ _run.today }} {{ _today }}"))))
    move_back(flows, previewed, 20)
    for_real(flows, previewed)
    assert written(flows) == " ".join([str(date.today() - timedelta(days=1))] * 2)

    for name, clock in {"a": say("{{ _now }}"), "b": step("datetime.getCurrentDateTime")}.items():
        previewed = preview(flows, install(flows, steps(clock), name=name))
        move_back(flows, previewed, 20)
        assert "uses the present date and time" in for_real(flows, previewed).summary.question.lines[0]


def test_a_preview_that_is_old_or_did_not_show_everything_is_not_run(flows):
    first = append("a", more="identifier: first")
    task = install(flows, steps(first, fail("when: stop")), variables=inputs(stop="boolean"))
    old = preview(flows, task)
    move_back(flows, old, 25)
    stepped = flows.services.runs.start(RunRequest(task, preview=True, breakpoints=[], inputs={"stop": True}))
    until(lambda: flows.services.debugger.halt(stepped.identifier))
    flows.services.debugger.proceed(stepped.identifier, "continue", {"stop": False})
    refused = [
        (old, "more than a day old"),
        (preview(flows, task, until="first"), "did not reach the end"),
        (preview(flows, task, inputs={"stop": True}), "did not reach the end"),
        (flows.wait(stepped.identifier), "Variables were changed"),
    ]
    for previewed, reason in refused:
        with pytest.raises(UserError, match=reason):
            for_real(flows, previewed)
    assert flows.services.runs.list().total == 0


LISTING = step("folder.getFiles", "src: inbox")
CHANGES = {
    "a file that was read": (read("in.txt", "x"), "in.txt", "other", "has changed"),
    "a file read after a change": (f"{append('!', 'in.txt')}, {read('in.txt', 'x')}", "in.txt", "z", "has changed"),
    "a file that was read by a step that failed": (
        step("table.read", "path: bad.xlsx", "onError: continue"), "bad.xlsx", "PK mended", "has changed",
    ),
    "a file that was missing": (step("file.read", "src: late.txt", "onError: continue"), "late.txt", "x", "is new"),
    "a file that was to be made": (step("file.write", "src: new.txt, data: x"), "new.txt", "mine", "is new"),
    "a file that was to be deleted": (step("file.remove", "src: in.txt"), "in.txt", None, "is gone"),
    "a new file in a listed folder": (LISTING, "inbox/b.pdf", "b", "is new"),
    "a file that has left a listed folder": (LISTING, "inbox/a.pdf", None, "is gone"),
}  # fmt: skip


@pytest.fixture
def folder(flows):
    (flows.folder / "inbox").mkdir()
    for name, content in {"in.txt": "first", "inbox/a.pdf": "a", "bad.xlsx": "PK\x03\x04\0"}.items():
        (flows.folder / name).write_text(content)
    return flows.folder


@pytest.mark.parametrize(("looking", "name", "content", "said"), CHANGES.values(), ids=CHANGES)
def test_it_asks_before_any_effect_when_a_file_has_changed(flows, folder, looking, name, content, said):
    previewed = flows.run(steps(append("done"), looking), preview=True)
    if content is None:
        (folder / name).unlink()
    else:
        (folder / name).write_text(content)

    asking = for_real(flows, previewed)

    assert asking.summary.question.lines == [f"{folder / name} {said}."]
    assert flows.resume(asking).status == "paused"
    assert not (folder / "out.txt").exists()


def test_it_does_not_ask_about_its_own_changes_a_file_saved_unchanged_or_an_open_document(flows, folder):
    body = steps(LISTING, append("!", "in.txt"), read("in.txt", "x"), append("{{ x }}"), read("out.txt", "y"))
    previewed = flows.run(body, preview=True)
    (folder / "in.txt").write_text("first")
    (folder / "inbox" / "~$a.xlsx").write_text("Ann")
    (folder / "other.txt").write_text("nothing reads it")
    assert (for_real(flows, previewed).status, flows.text("out.txt")) == ("success", "first!")


def test_the_answer_to_go_on_outlasts_an_approval(flows, folder):
    approval = step("approval.request", "title: Go, allowSelfApproval: true")
    previewed = flows.run(steps(approval, read("in.txt", "x"), append("{{ x }}")), preview=True)
    (folder / "in.txt").write_text("second")
    waiting = flows.resume(for_real(flows, previewed), answer="skip")
    flows.wait(flows.services.approvals.decide(waiting.identifier, True).identifier)
    assert flows.text("out.txt") == "second"


def test_previewing_again_cancels_the_run_that_asked(flows, folder):
    previewed = flows.run(steps(read("in.txt", "x"), append("{{ x }}")), preview=True)
    (folder / "in.txt").write_text("second")
    asking = for_real(flows, previewed)
    again = flows.wait(flows.services.previews.again(asking.identifier).identifier)
    assert flows.services.runs.summary(asking.identifier).status == "canceled"
    assert (for_real(flows, again).status, flows.text("out.txt")) == ("success", "second")


def test_a_retry_keeps_to_the_draft_until_another_version_is_saved(flows):
    def loop(word):
        body = fail("when: x == bad"), append(f"{word} {{{{ x }}}};")
        return document(flows, steps(each("[a, b]", *body, more="onError: nextItem")), variables=inputs(bad="string"))

    tasks = flows.services.workflows
    task = tasks.create(loop("saved")).identifier
    tasks.save_draft(task, loop("draft"))
    real = for_real(flows, preview(flows, task, document=loop("draft"), inputs={"bad": "b"}))
    assert flows.retry(real, inputs={"bad": ""}).status == "success"
    assert written(flows) == "draft a;draft b;"

    real = for_real(flows, preview(flows, task, document=loop("draft"), inputs={"bad": "b"}))
    tasks.save(task, loop("mended"))
    tasks.save_draft(task, loop("later"))
    with pytest.raises(UserError, match="Save or discard the draft"):
        flows.retry(real)
    tasks.discard_draft(task)
    flows.retry(real, inputs={"bad": ""})
    assert written(flows).endswith("draft a;mended b;")
