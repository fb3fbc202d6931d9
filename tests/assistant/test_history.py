import time
from datetime import datetime, timedelta

import pytest

from tests.support.models import error
from tipeline.db.models.runs import FailureRecord
from tipeline.features.assistant.history import answer_common
from tipeline.workflow.problems import UserError

HISTORY = {"workflow": "A question about past runs"}


@pytest.fixture
def failed(flows):
    return flows.run(
        """
        - group: flow
          name: forEachLoop
          onError: nextItem
          params:
            iterable: [{id: A1, mail: ann@example.com}, {id: A2, mail: bo@example.com}]
            currentItem: order
            itemLabel: "{{ order.id }}"
            actions:
              - {label: Check it, group: flow, name: fail, params: {message: "No stock for {{ order.mail }}"}}
        """,
        name="Bo's orders",
    )


def test_common_questions_are_answered_with_their_rows_and_no_model(failed, model, ask):
    asked = ask("What failed today, and where?")
    assert asked.answer == "2 failures today, over all workflows.\n• 2 in “Bo's orders”, at the step “Check it”."
    assert [row[3] for row in asked.details.rows.rows] == ["A2", "A1"]
    assert ask("Did bo's orders run this week?").answer.startswith("1 run of “Bo's orders” this week.")
    assert "The longest was “Bo's orders”" in ask("Which runs were slowest?").answer
    assert ask("Any errors yesterday?").answer == "No failures yesterday, over all workflows."
    assert not model.calls


def test_last_night_is_from_the_evening_to_the_morning(services, failed, flows):
    morning = datetime(2026, 4, 15, 9).astimezone()
    for hours_before, found in ((16, 0), (14, 2), (2, 2), (0.5, 0)):
        with services.store.writing():
            FailureRecord.update(failed_at=morning - timedelta(hours=hours_before)).execute()
        assert len(answer_common(services.home, "What failed last night?", [], morning).rows.rows) == found


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the zone cannot be changed on this system")
def test_a_month_starts_at_its_own_midnight_although_the_clocks_have_changed_since(services):
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
            time.tzset()
            found = answer_common(services.home, "What failed last month?", [], datetime(2026, 4, 15, 9).astimezone())
    finally:
        time.tzset()
    assert "'2026-02-28 23:00:00.000000' AND failed_at < '2026-03-31 22:00:00.000000'" in found.sql


@pytest.mark.parametrize("period", ["in March", "on Monday", "before yesterday", "3 days ago", "on 2026-03-01"])
def test_a_period_that_is_not_known_is_not_taken_for_another(ask, period):
    assert "Without a model" in ask(f"What failed {period}?").error


def test_a_model_s_query_can_only_read_and_is_repaired_once(services, failed, model, ask):
    sql = "SELECT count(DISTINCT loop_item) AS items FROM v_failures"
    model.say(HISTORY, {"sql": "DELETE FROM failures"}, {"sql": sql}, {"answer": "Two orders."})
    asked = ask("How many orders were out of stock each month?")
    assert (asked.details.rows.rows, asked.details.query, asked.details.remark) == ([[2]], sql, "Two orders.")

    model.say(HISTORY, *[{"sql": "SELECT * FROM global_variable"}] * 2)
    assert "its query did not work" in ask("Tell me everything").error


def test_a_failure_is_explained_from_its_record_and_then_by_the_model(services, failed, model):
    model.say({"cause": "It is sold out.", "fix": "Order more."}, error(400))
    second = failed.failures[1].id
    explained = services.assistant.wait(services.assistant.explain(failed.identifier, second).id)
    assert explained.answer.startswith("“Check it” failed for the item A2: No stock for [email]\nWhy: ")
    assert explained.details.remark == "Why: It is sold out.\nWhat to do: Order more."
    assert "A2" in model.heard
    assert "example.com" not in model.heard

    alone = services.assistant.wait(services.assistant.explain("last").id)
    assert (alone.status, "A1" in alone.answer, "refused the request" in alone.details.notes[0]) == ("done", True, True)
    with pytest.raises(UserError, match="no such failure"):
        services.assistant.explain("last", second + 1)
