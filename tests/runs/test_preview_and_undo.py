import pytest

from tests.runs.steps import append, each, fail, inputs, put, read, say, step, steps, wait, when
from tests.support.runs import contents, until
from tipeline.workflow.problems import UserError

CHANGES = steps(
    step("file.write", "src: new/a.txt, data: a"),
    step("file.write", "src: replaced.txt, data: new"),
    append("more", "log.txt"),
    step("file.move", "src: moved.txt, dest: there.txt"),
    step("file.remove", "src: deleted.txt"),
    read("new/a.txt", "a"),
    read("there.txt", "b"),
    say("{{ a }} {{ b }}"),
)


@pytest.fixture
def before(flows):
    for name in ("replaced", "log", "moved", "deleted"):
        (flows.folder / f"{name}.txt").write_text(name)
    flows.write(CHANGES)
    return contents(flows.folder)


def test_a_preview_lists_what_would_change_lets_later_steps_see_it_and_changes_nothing(flows, before):
    result = flows.again(preview=True)
    assert [change.kind for change in result.changes] == ["create", "create", "replace", "replace", "move", "delete"]
    assert (flows.said(result), contents(flows.folder)) == (["a moved"], before)
    assert (flows.services.runs.list().total, flows.sql("SELECT * FROM v_runs")) == (0, [])


def test_a_preview_lists_outside_steps_and_what_depends_on_them(flows, inbox):
    body = steps(
        inbox.post("hello", "label: Send, destination: reply"),
        when("{{ reply.status }}", "eq", "200", append("sent", more="label: Note it"), put("v", "1")),
        step("flow.elseConditional", f"actions: [{fail()}]"),
        append("{{ v }}", more="label: Use it"),
        wait(600_000),
        put("_global.g", "1"),
        say("{{ _global.g }}"),
    )
    result = flows.run(body, preview=True)
    assert [(change.target, change.note) for change in result.changes] == [
        (f"Send a post request to {inbox.url}", None),
        (str(flows.folder / "out.txt"), "depends on “Send”"),
        (str(flows.folder / "out.txt"), "depends on “Send”"),
    ]
    assert [change.kind for change in result.changes] == ["external", "create", "create"]
    assert (result.status, flows.said(result), inbox.attempts) == ("success", ["1"], [])
    assert flows.sql("SELECT * FROM global_variable") == []


def test_a_preview_gives_samples_and_can_end_at_a_step(flows):
    flows.write(steps(each("[A, B]", put("last", "{{ x }}")), put("n", "{= 2 =}", "identifier: here"), append("no")))
    result = flows.again(preview=True, until="here")
    samples = flows.services.debugger.samples(result.identifier)
    assert {sample.name: sample.value for sample in samples.variables} == {"x": "A", "last": "B", "n": 2}
    assert (samples.results["here"].value, result.changes) == (2, [])


def test_stepping_through_halts_shows_and_changes_variables(flows):
    body = steps(
        put("n", "1", "label: One"),
        each("[A]", say("in", "label: In"), more="label: Loop"),
        say("{{ n }}", "label: End"),
    )
    flows.write(body, variables=inputs(n="number"))
    run, debugger, seen = flows.start(breakpoints=[]), flows.services.debugger, []
    for how, variables in (("into", {}), ("over", {}), ("continue", {"n": "x"}), ("continue", {"n": "5"})):
        halt = until(lambda: debugger.halt(run))
        seen.append((halt.name, halt.variables[0].value, bool(halt.refusal)))
        debugger.proceed(run, how, variables)
    assert seen == [("One", 0, False), ("Loop", 1, False), ("End", 1, False), ("End", 1, True)]
    assert flows.said(flows.wait(run)) == ["in", "5"]


def test_undo_puts_every_file_back(flows, before):
    result = flows.again()
    assert (result.can_undo, contents(flows.folder) != before) == (True, True)
    undone = flows.services.runs.undo(result.identifier)
    assert (len(undone.restored), undone.left, contents(flows.folder)) == (6, [], before)
    assert not flows.wait(result.identifier).can_undo


def test_undo_leaves_a_file_that_was_changed_since_and_names_what_was_sent(flows, inbox):
    result = flows.run(steps(append("a", "a.txt"), append("b", "b.txt"), inbox.post("x"), fail()))
    (flows.folder / "a.txt").write_text("mine")
    undone = flows.services.runs.undo(result.identifier)
    assert [change.note for change in undone.left] == ["It has been changed since.", "This cannot be undone."]
    assert (flows.text("a.txt"), (flows.folder / "b.txt").exists()) == ("mine", False)
    for again in (flows.resume, flows.retry):
        with pytest.raises(UserError, match="it has been undone"):
            again(result)


def test_a_file_too_large_to_keep_is_said_to_be_so(flows):
    flows.services.settings.set("keptFileMb", 5)
    for name, size in (("large", 5_000_001), ("kept", 4_500_000)):
        (flows.folder / name).write_bytes(bytes(range(250)) * (size // 250) + bytes(size % 250))
    kept = (flows.folder / "kept").read_bytes()
    asking = flows.run(steps(step("file.remove", "src: large"), step("file.remove", "src: kept")))
    assert ("deleted for good" in asking.summary.question.message, (flows.folder / "large").exists()) == (True, True)
    result = flows.resume(asking, choice="delete")
    assert "too large to keep" in result.warnings[0]
    assert [change.note for change in flows.services.runs.undo(result.identifier).left] == [
        "It was too large to keep a copy."
    ]
    assert (flows.folder / "kept").read_bytes() == kept


def test_undo_of_a_run_that_only_sent_lists_that_and_leaves_it_resumable(flows, inbox):
    result = flows.run(steps(inbox.post("x"), fail()))
    undone = flows.services.runs.undo(result.identifier)
    assert (undone.restored, len(undone.left), flows.wait(result.identifier).can_resume) == ([], 1, True)


def test_undo_does_not_guess_whether_last_means_the_resumed_run_or_the_newest(flows):
    failed = flows.run(steps(read("later.txt", "text"), append("a")))
    flows.write(steps(append("b")), name="other")
    flows.again("other")
    (flows.folder / "later.txt").write_text("here")
    flows.resume(failed)
    with pytest.raises(UserError, match=f"{failed.run_id} ended last"):
        flows.services.runs.undo("last")
    assert flows.text("out.txt") == "ba"
