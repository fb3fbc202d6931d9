"""Answers that are written into the step that asked."""

import codecs
import json

import pytest

from tests.runs.steps import append, call, each, steps
from tests.support.doubts import ROWS, SUM, add, enable_doubts
from tipeline.features.runs.requests import ResumeRequest, RunRequest
from tipeline.workflow.problems import UserError

BLOCK = f"""\
# Adds up.
name:   flow
pipeline:
    variables: {SUM}
    actions:
    -   group: doubts   # Ours.
        name: add
        params:
            rows: {ROWS}
<>

        # Used below.
        destination: 'sum'
"""


@pytest.fixture(autouse=True)
def _doubts(services):
    enable_doubts(services)


def remember(flows, result, choice):
    return flows.wait(
        flows.services.runs.resume_and_remember(result.identifier, ResumeRequest(choice=choice)).identifier
    )


def install(flows, text):
    task = flows.services.workflows.install(str(flows.write(text, variables=SUM)))
    return task, flows.wait(flows.services.runs.start(RunRequest(task=task.identifier)).identifier)


def params_of(document):
    return document["pipeline"]["actions"][0]["params"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# Nothing yet.", 'totals: drop\nrules: {last: "007"}\n# Nothing yet.'),
        ("totals: ''  # Ask.\nrules:\n  a: b  # Mine.", 'totals: drop  # Ask.\nrules:\n  a: b  # Mine.\n  last: "007"'),
        ("totals:\nrules: {a: b }", 'totals: drop\nrules: {a: b, last: "007" }'),
        ("rules: {}", 'rules: {last: "007"}\ntotals: drop'),
        ("rules:\n  last: |\n    old\n    text", 'rules:\n  last: "007"\ntotals: drop'),
    ],
)
@pytest.mark.parametrize(
    ("mark", "encoding", "newline"),
    [(b"", "utf-8", "\n"), (codecs.BOM_UTF8, "utf-8", "\r\n"), (codecs.BOM_UTF16_LE, "utf-16-le", "\r\n")],
)
def test_a_file_keeps_its_comments_layout_and_encoding(flows, before, after, mark, encoding, newline):
    def saved(lines):
        text = BLOCK.replace("<>", "\n".join(" " * 12 + line for line in lines.split("\n")))
        return mark + text.replace("\n", newline).encode(encoding)

    (path := flows.folder / "flow.yaml").write_bytes(saved(before))
    assert remember(flows, flows.again(), "drop").outputs == {"sum": 3}
    assert path.read_bytes().decode(encoding) == saved(after).decode(encoding)
    assert flows.again().outputs == {"sum": 3}


def test_a_json_file_stays_json(flows):
    step = {"group": "doubts", "name": "add", "params": {"rows": json.loads(ROWS)}}
    (flows.folder / "flow.yaml").write_text(json.dumps({"name": "flow", "pipeline": {"actions": [step]}}, indent=2))
    remember(flows, flows.again(), "keep")
    assert params_of(json.loads(flows.text("flow.yaml"))) == step["params"] | {"totals": "keep"}


def test_it_goes_into_the_sub_workflow_and_settles_the_rest_of_the_run(flows):
    rows = '[{name: "total {{ n }}", amount: 3}]'
    flows.write(steps(add(rows)), name="sub", variables="[{name: n, type: number, visibility: public}]")
    text = flows.write(steps(each("[1, 2]", call("sub", 'props: {n: "{= x =}"}')))).read_text()
    assert remember(flows, flows.again(), "keep").status == "success"
    assert (flows.text("flow.yaml"), flows.again().status) == (text, "success")
    assert "totals: keep" in flows.text("sub.yaml")


def test_an_installed_workflow_gets_a_version_and_its_draft_follows(flows):
    task, paused = install(flows, steps(add(params="rules: {a: b}")))
    flows.services.workflows.save_draft(task.identifier, task.document | {"description": "Not saved yet"})
    assert remember(flows, paused, "drop").outputs == {"sum": 3}
    after = flows.services.workflows.get(task.identifier)
    wanted = {"rows": json.loads(ROWS), "totals": "drop", "rules": {"a": "b", "last": "007"}}
    assert (params_of(after.document), params_of(after.draft)) == (wanted, wanted)
    assert (after.document.get("description"), after.draft["description"]) == (None, "Not saved yet")
    assert flows.services.workflows.versions(task.identifier).rows[0].note == "Answered “Leave it out”"


def test_from_a_preview_it_changes_the_step_and_nothing_else(flows):
    paused = flows.run(steps(add(), append("{{ sum }}")), preview=True)
    assert remember(flows, paused, "drop").summary.preview
    assert not (flows.folder / "out.txt").exists()
    assert (flows.again().status, flows.text("out.txt")) == ("success", "3")


def test_a_real_run_can_take_the_answers_of_its_preview(flows):
    previewed = flows.resume(flows.run(steps(add()), variables=SUM, preview=True), choice="drop")
    assert flows.again(answered_in=previewed.identifier).outputs == {"sum": 3}


def test_two_waiting_runs_can_remember_the_same_answer_but_not_different_ones(flows):
    first, second, third = flows.run(steps(add())), flows.again(), flows.again()
    assert [remember(flows, run, "keep").status for run in (first, second)] == ["success"] * 2
    with pytest.raises(UserError, match="has been changed"):
        remember(flows, third, "drop")


@pytest.mark.parametrize("now", [add('[{name: "other", amount: 1}]'), append("x")], ids=["changed", "gone"])
def test_it_is_refused_before_anything_happens_if_the_step_is_another_by_now(flows, now):
    paused = flows.run(steps(add()))
    text = flows.write(steps(now)).read_text()
    with pytest.raises(UserError, match="changed or removed since it asked"):
        remember(flows, paused, "keep")
    assert (flows.text("flow.yaml"), flows.services.runs.summary(paused.identifier)) == (text, paused.summary)


def test_parameters_that_another_step_shares_are_left_alone(flows):
    shared = (
        f"- {{group: doubts, name: add, params: &both {{rows: {ROWS}}}}}\n- {{group: doubts, name: add, params: *both}}"
    )
    text = flows.write(shared).read_text()
    with pytest.raises(UserError, match="alias"):
        remember(flows, flows.again(), "keep")
    assert flows.text("flow.yaml") == text


@pytest.mark.parametrize(
    ("asking", "offered"),
    [
        (add(params="totals: \"{{ '' }}\""), []),
        (add(params='rules: {last: "{{ 1 }}"}'), ["keep"]),
        (add(params='rules: {other: "{{ 1 }}"}'), ["keep", "drop"]),
        (add(action="insist"), []),
    ],
    ids=["a template", "a template inside", "a template beside", "no such parameter"],
)
def test_it_is_offered_only_where_the_step_can_take_it(flows, asking, offered):
    paused = flows.run(steps(asking))
    assert [choice.key for choice in paused.summary.question.choices if choice.params] == offered
    if "drop" not in offered:
        with pytest.raises(UserError, match="cannot be written into the step"):
            remember(flows, paused, "drop")
