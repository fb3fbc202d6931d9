"""An app whose workflow asks about its data."""

import pytest

from tests.runs.steps import steps
from tests.support.doubts import add, enable_doubts

PAGE = """
    runnables:
      go: {workflow: sales, persist: PERSIST}
    components:
      - {id: start, type: button, props: {label: Go}, events: {click: [{type: run, runnable: go}]}}
      - {id: bar, type: progress, layout: {y: 10}, props: {runnable: go}}
      - {id: sum, type: text, layout: {y: 20}, props: {content: "Sum: {{ runnables.go.outputs.sum }}"}}
      - {id: runs, type: runs, layout: {y: 30, h: 20}, props: {label: Runs}}
"""


@pytest.fixture
def sales(services, flows):
    enable_doubts(services)
    variables = "[{name: sum, type: number, visibility: public, output: true}]"
    return services.workflows.install(str(flows.write(steps(add()), variables=variables))).identifier


@pytest.mark.parametrize("persist", ["true", "false"])
def test_the_question_comes_up_and_can_be_put_off(use, persist):
    user = use(PAGE.replace("PERSIST", persist))
    user.click("Go")
    assert user.rows("The rows concerned") == [["total", "3"]]
    user.click("Later")
    user.click("Answer")
    user.click("Leave it out")
    user.wait(lambda: user.window.sheets["main"].run.values.names["runnables"]["go"].get("outputs") == {"sum": 3})


def test_a_run_in_the_list_can_be_answered_or_canceled(use, services):
    user = use(PAGE.replace("PERSIST", "true"))
    user.click("Go")
    user.click("Later")
    user.click_row("Runs", "Click to answer: Is “total” data?")
    user.click("Cancel the run")
    user.wait(lambda: services.runs.summary("last").status == "canceled")
