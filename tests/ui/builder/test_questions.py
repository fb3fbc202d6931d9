"""A step's question about its data, while the workflow is being built."""

import json

import pytest

from tests.support.doubts import ROWS, enable_doubts
from tests.ui.builder.documents import read, step

WRITE = step("file.write", "write", src="{{ sum }}.txt", data="x")


def asking(action="add"):
    return step(f"doubts.{action}", "add", keys={"destination": "sum", "source": "plugin"}, rows=json.loads(ROWS))


def params(hands, place):
    return hands.document["pipeline"]["actions"][place]["params"]


@pytest.fixture
def doubts(services):
    enable_doubts(services)


def test_sampling_shows_the_question_on_its_step_and_an_answer_is_one_edit(hands, build, services, orders):
    (services.home.files / "towns.csv").write_text("Order,Town\nA-1,Leeds\nA-1,York\n")
    join = step("table.join", "join", keys={"destination": "all"}, rows="{= orders =}", lookup="{= towns =}")
    join["params"]["keys"] = {"Order": "Order"}
    build(read(), read("towns", "towns.csv", "towns"), join)
    hands.click_line("Has a question")
    hands.see("This step has a question")
    assert [row[-1] for row in hands.rows("Data")] == ["Leeds", "York"]
    (choice,) = (
        choice for choice in hands.window.page.editor_state.asked_by("join").question.choices if choice.key == "last"
    )
    hands.click(choice.label)
    assert params(hands, 2) == join["params"] | choice.params
    hands.see("A-1 | Alder Ltd | 250.5 | 2 | York")
    assert "This step has a question" not in hands.text()
    hands.press("Ctrl+Z")
    assert params(hands, 2) == join["params"]
    hands.see("This step has a question")
    assert services.overview.count_needs() == 0


def test_a_preview_stops_at_the_question_and_goes_on_with_the_answer_in_the_step(doubts, hands, build):
    build(asking(), WRITE)
    hands.click("Preview")
    hands.see("total | 3")
    hands.click("Leave it out")
    hands.see("3.txt")
    assert params(hands, 0)["totals"] == "drop"


def test_an_answer_that_the_step_cannot_keep_holds_for_the_preview(doubts, hands, build):
    build(asking("insist"), WRITE)
    before = hands.document
    hands.click("Preview")
    hands.see("so a run will ask again")
    hands.click("Keep it")
    hands.see("6.txt")
    assert hands.document is before


def test_a_sub_workflows_question_is_answered_on_the_previews_page(doubts, hands, build, services):
    inner = services.workflows.create({"name": "Inner", "pipeline": {"actions": [asking(), WRITE]}}).identifier
    build(step("subtask.exec", "call") | {"params": {"identifier": inner}})
    hands.click("Preview")
    hands.see("“Add up” waits for an answer: Is “total” data?")
    hands.click("Answer")
    hands.click("Remember the answer in the step")
    hands.click("Keep it")
    hands.see("6.txt")
    assert services.workflows.get(inner).document["pipeline"]["actions"][0]["params"]["totals"] == "keep"
