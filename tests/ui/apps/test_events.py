"""A list of reactions waits for each run, and ends at the first that does not succeed."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton

from tests.runs.steps import append, each, fail, inputs, step, steps
from tests.support.doubts import add, enable_doubts

PAGE = """
    runnables:
      pay: {workflow: pay, inputs: {amount: "{{ amount.value }}"}, MORE}
      receipt: {workflow: receipt, inputs: {amount: "{{ amount.value }}"}}
    components:
      - {id: amount, type: input, props: {label: Amount, inputType: number, default: 10}}
      - id: go
        type: button
        layout: {y: 10}
        props: {label: Pay}
        events:
          click: [{type: run, runnable: pay}, {type: run, runnable: receipt}, {type: toast, message: Settled}]
      - {id: asked, type: approvals, layout: {y: 20, h: 20}}
"""
PAY = append("paid {{ amount }};")
APPROVAL = step("approval.request", 'title: "Pay {{ amount }}?"')


@pytest.fixture
def desk(use, services, flows):
    def desk(*paying, more="", page=PAGE):
        bodies = {"pay": steps(*paying), "receipt": steps(append("receipt {{ amount }};"))}
        files = {name: flows.write(body, name=name, variables=inputs(amount="number")) for name, body in bodies.items()}
        refs = {name: {"identifier": services.workflows.install(str(file)).identifier} for name, file in files.items()}
        return use(page.replace("MORE", more), workflows=refs)

    return desk


def done(user, services):
    """What has been written, once no event is under way."""
    user.settle()
    user.wait(lambda: not user.window.sheets["main"].run.events.is_busy("go"))
    path = services.home.files / "out.txt"
    return path.read_text() if path.exists() else ""


def test_each_reaction_follows_the_run_before_it_and_its_own_reactions(desk, services):
    user = desk(PAY, more="onSuccess: [{type: run, runnable: receipt}]")
    user.click("Pay")
    user.see("Settled")
    assert done(user, services) == "paid 10;receipt 10;receipt 10;"


@pytest.mark.parametrize("more", ["", "onError: [{type: toast, message: Sorry}]"])
def test_a_failure_ends_the_list(desk, services, more):
    user = desk(fail(message="The bank refused"), more=more)
    user.click("Pay")
    user.see("Sorry" if more else "The bank refused")
    assert (done(user, services), "Settled" in user.text()) == ("", False)


def test_a_reaction_that_this_version_lacks_ends_the_list(desk, services):
    user = desk(PAY, more="onSuccess: [{type: openModal}]")
    user.click("Pay")
    user.see("cannot “openModal”")
    assert done(user, services) == "paid 10;"


@pytest.mark.parametrize(("answer", "written"), [("Cancel", ""), ("Go ahead", "paid 10;receipt 10;")])
def test_the_list_waits_for_a_confirmation_which_covers_the_values_that_it_showed(desk, services, answer, written):
    user = desk(PAY, more='confirm: "Pay {{ amount.value }} now?"')
    user.click("Pay")
    user.see("Pay 10 now?")
    user.settle()
    assert services.runs.list().total == 0
    user.window.sheets["main"].run.put(("amount", "value"), 90000)
    user.click(answer)
    assert done(user, services) == written


def test_a_confirmation_whose_text_is_not_there_yet_is_still_asked(desk):
    user = desk(PAY, more='confirm: "Pay {{ runnables.receipt.outputs.amount }}?"')
    user.click("Pay")
    user.see("Run it now?")
    user.click("Cancel")


def test_requests_wait_for_their_own_approvals_and_keep_their_own_values(desk, services):
    user = desk(APPROVAL, PAY)
    for amount in (10, 20):
        user.type("Amount", amount)
        user.click("Pay")
        user.see(f"Pay {amount}?")
    user.click("Pay")
    user.see("Start it a second time?")
    user.click("Cancel")
    user.type("Amount", 30)
    assert done(user, services) == ""

    user.click_row("Approvals", "Pay 10?")
    user.click("Approve")
    user.see("Settled")
    user.click_row("Approvals", "Pay 20?")
    user.click("Reject")
    user.see("The run was stopped.")

    assert (done(user, services), services.runs.list().total) == ("paid 10;receipt 10;", 3)


@pytest.mark.parametrize(("answer", "written"), [("Leave it out", "paid 10;receipt 10;"), ("Cancel the run", "")])
def test_the_list_waits_for_a_question(desk, services, answer, written):
    enable_doubts(services)
    user = desk(add(), PAY)
    user.click("Pay")
    user.click("Look again")
    user.wait(lambda: services.runs.list().total == 2)
    user.click(answer)
    user.see("Settled" if written else "The run was stopped.")
    assert done(user, services) == written


@pytest.mark.parametrize(("answer", "written"), [("Cancel", "a;"), ("Go on", "a;receipt 10;")])
def test_after_failed_items_the_user_says_whether_to_go_on(desk, services, answer, written):
    user = desk(each("[a, b]", fail("when: x == 'b'", "No account"), append("{{ x }};"), more="onError: nextItem"))
    user.click("Pay")
    user.see("1 item failed. Go on all the same?")
    user.see("b: No account")
    user.click(answer)
    assert done(user, services) == written


def test_the_second_click_of_a_double_click_starts_nothing_even_after_a_quick_run(desk, services):
    user = desk(PAY)
    button = user.find("Pay", QAbstractButton)
    user.click("Pay")
    user.window.sheets["main"].views["go"].fire()
    user.see("Settled")
    QTest.mouseDClick(button, Qt.MouseButton.LeftButton)
    QTest.mouseRelease(button, Qt.MouseButton.LeftButton)
    assert done(user, services) == "paid 10;receipt 10;"


def test_a_text_box_starts_its_run_when_it_is_left_and_not_at_each_key(desk, services):
    page = """
        runnables: {pay: {workflow: pay, inputs: {amount: "{{ go.value }}"}}}
        components:
          - id: go
            type: input
            props: {label: Note, inputType: textarea}
            events: {change: [{type: run, runnable: pay}]}
          - {id: other, type: input, layout: {y: 20}, props: {label: Other}}
    """
    user = desk(PAY, page=page)
    user.window.activateWindow()
    user.wait(user.window.isActiveWindow)
    user.type("Note", "125")
    user.type("Other", "")
    assert done(user, services) == "paid 125;"


def test_closing_the_window_asks_while_a_workflow_is_still_to_follow(desk, services, window):
    user = desk(APPROVAL, PAY)
    user.click("Pay")
    user.see("Pay 10?")
    assert not user.window.close()
    user.see("Close the app now?")
    user.click("Cancel")
    user.window.setParent(window, Qt.WindowType.Window)
    user.window.show()
    user.wait(lambda: not services.processes.active())
    window.quit()
    user.see("An app is waiting for a run")
    user.click("Cancel")
    user.click_row("Approvals", "Pay 10?")
    user.click("Approve")
    user.see("Settled")
