"""Answering a step's question about its data on the run's page."""

import pytest

from tests.runs.steps import append, each, read, steps
from tests.support.doubts import ROWS, SUM, add, add_file, enable_doubts
from tipeline.features.runs.requests import RunRequest

PER_ITEM = '[{name: "total {{ x }}", amount: 10}]'


@pytest.fixture
def start(services, flows):
    enable_doubts(services)

    def start(text, **request):
        task = services.workflows.install(str(flows.write(text, variables=SUM))).identifier
        return flows.wait(services.runs.start(RunRequest(task=task, **request)).identifier)

    return start


def test_home_leads_to_the_question_and_a_remembered_answer_is_not_asked_for_again(user, services, flows, start):
    paused = start(steps(add()))
    user.open("home")
    user.see("Is “total” data?")
    user.click("Answer")
    assert user.rows("The rows concerned") == [["total", "3"]]
    user.click("Remember the answer in the step")
    user.click("Leave it out")
    user.see("sum: 3")
    assert "The rows concerned" not in user.text()
    assert flows.wait(services.runs.start(RunRequest(task=paused.summary.task)).identifier).outputs == {"sum": 3}


def test_one_answer_can_settle_the_rest_and_leaves_the_step_as_it_is(user, services, start):
    paused = start(steps(each("[1, 2, 3]", add(PER_ITEM))))
    user.open("run", run=paused.identifier)
    user.click("Keep it")
    user.see("Is “total 2” data?")
    user.click("Same answer for the rest of this run")
    user.click("Leave it out")
    user.see("3 of 3 items done")
    assert services.workflows.get(paused.summary.task).revision == 1


@pytest.mark.parametrize(
    "text",
    [steps(add_file()), steps(read("name.txt", "name"), add('[{name: "{{ name }}", amount: 6}]'))],
    ids=["read by the step", "read before it"],
)
def test_looking_again_sees_the_corrected_file(user, services, start, text):
    def save(name):
        (services.home.files / "rows.json").write_text(ROWS.replace("total", name))
        (services.home.files / "name.txt").write_text(name)

    save("total")
    user.open("run", run=start(text).identifier)
    save("c")
    user.click("Look again")
    user.see("sum: 6")


def test_a_waiting_run_can_be_canceled_and_remembering_is_not_offered_where_it_cannot_work(user, start):
    user.open("run", run=start(steps(add(action="insist"))).identifier)
    user.see("Keep it")
    assert "Remember the answer in the step" not in [box.text() for box in user.visible() if hasattr(box, "isChecked")]
    user.click("Cancel the run")
    user.see("Canceled")


def test_a_preview_goes_on_with_its_answer_and_the_real_run_does_not_ask_again(user, services, start):
    user.open("run", run=start(steps(add(), append("{{ sum }}")), preview=True).identifier)
    user.click("Leave it out")
    user.click("Run for real")
    user.see("sum: 3")
    assert (services.home.files / "out.txt").read_text() == "3"
