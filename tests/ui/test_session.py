import threading

from PySide6.QtCore import QObject
from shiboken6 import delete


def test_work_runs_off_the_gui_thread_and_its_answer_arrives_on_it(user, session):
    threads = []

    session.call(
        session, lambda _: threading.current_thread(), lambda there: threads.extend([there, threading.current_thread()])
    )

    user.settle()
    assert threads[0] is not threads[1] is threading.main_thread()


def test_a_refusal_is_shown(user, session):
    session.call(session, lambda services: services.workflows.get("Payroll"))

    user.see("There is no installed workflow “Payroll”")


def test_an_answer_for_a_deleted_widget_is_dropped(user, session):
    owner, answers = QObject(), []

    session.call(owner, lambda _: 1, answers.append)
    delete(owner)

    user.settle()
    assert answers == []


def test_of_a_flood_of_loads_only_the_first_and_the_last_are_made(user, session):
    answers = []

    for number in range(100):
        session.load(session, lambda _, number=number: number, answers.append)

    user.settle()
    assert answers == [0, 99]


def test_closing_carries_out_what_was_asked_for_in_order(session, services):
    for number in range(20):
        session.call(session, lambda services, number=number: services.variables.set("n", number), in_order=True)

    session.close()

    assert services.variables.get("n").value == 19
