from datetime import date
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.apps import parsed
from tipeline.app_document import data
from tipeline.app_document.bindings import Values
from tipeline.app_document.document import Box, empty_app, read_app
from tipeline.app_document.edits import Draft
from tipeline.app_document.grid import overlap, settle
from tipeline.sdk import StepError
from tipeline.workflow.problems import UserError

boxes = st.builds(Box, st.integers(-2, 14), st.integers(0, 40), st.integers(0, 14), st.integers(1, 20))


@given(st.lists(boxes, min_size=1, max_size=12))
def test_no_component_covers_another_and_the_held_one_stays(listed):
    wanted = {str(place): box for place, box in enumerate(listed)}
    placed = settle(wanted, "0")
    assert not any(overlap(*pair) for pair in combinations(placed.values(), 2))
    assert placed["0"] == wanted["0"]
    assert all(placed[name].x == box.x and placed[name].y >= box.y for name, box in wanted.items())
    assert settle(placed) == placed


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{name: A, pipeline: {}}", "is a workflow, not an app"),
        ("{name: A, schemaVersion: 5, pages: []}", "schemaVersion 5"),
        ("{name: A, pages: []}", "needs a page"),
        ("{name: A, pages: [{id: p}, {id: p}]}", "Two pages"),
        ("{name: A, pages: [{id: p, components: [{id: a, type: text}, {id: a, type: kpi}]}]}", "the id “a”"),
        ("{name: A, pages: [{id: p, components: [{id: a, type: text, layout: {x: left}}]}]}", r"layout\.x"),
    ],
)
def test_a_document_that_cannot_be_shown_is_refused_with_the_cause(text, message):
    with pytest.raises(UserError, match=message):
        read_app(parsed(text))


def test_keys_left_empty_and_numbers_in_quotes_are_read():
    app = read_app(
        parsed("{name: A, state: , pages: [{id: p, components: [{id: a, type: x, props: , layout: {w: '4'}}]}]}")
    )
    assert (app.state, app.pages[0].components[0].layout.w) == ({}, 4)


def test_a_binding_waits_for_what_is_not_there_yet_but_reports_a_wrong_name():
    values = Values({"n": 3}, {})
    values.follow_page(read_app(parsed("{name: A, pages: [{id: p, runnables: {r: {}}}]}")).pages[0])
    assert values.evaluate(["{{ state.n }}", "{{ state.n }} x", "{{ runnables.r.outputs.a | plus: 1 }}"]) == [
        3,
        "3 x",
        None,
    ]
    values.put(("runnables", "r", "outputs"), {"total": 1})
    with pytest.raises(StepError, match="totl"):
        values.evaluate("{{ runnables.r.outputs.totl }}")


def test_sorting_puts_numbers_before_dates_and_texts_and_empty_cells_last():
    cells = ["b", None, 10, date(2026, 1, 2), "A", 9.5, "", date(2025, 5, 5)]
    rows, ordered = [{"c": cell} for cell in cells], [9.5, 10, date(2025, 5, 5), date(2026, 1, 2), "A", "b"]
    assert [row["c"] for row in data.sort(rows, "c", False)] == [*ordered, None, ""]
    assert [row["c"] for row in data.sort(rows, "c", True)] == [*reversed(ordered), None, ""]


def test_a_chart_adds_up_rows_with_the_same_label_and_refuses_what_is_no_number():
    rows = [{"Amount": 1, "Region": "N"}, {"Amount": None, "Region": "S"}, {"Amount": 2.5, "Region": "N"}]
    assert data.plot(rows, None, None) == (["N", "S"], [("Amount", [3.5, None])])
    with pytest.raises(StepError, match="many"):
        data.plot([*rows, {"Amount": "many"}], "Region", ["Amount"])
    with pytest.raises(StepError, match="Regoin"):
        data.plot(rows, "Regoin", None)


def test_every_edit_can_be_undone_and_typing_is_undone_at_once():
    draft = Draft(start := empty_app("A"), lambda: None)
    text = draft.add_component("main", "text")
    for typed in ("H", "Hi"):
        draft.change(("main", "components", text, "props"), {"content": typed})
    draft.place("main", draft.duplicate("main", text), Box(0, 0, 6, 4))
    assert draft.boxes("main")[text].y == 4
    end = draft.document
    for _ in range(4):
        draft.undo()
    assert (draft.document, draft.can_undo) == (start, False)
    for _ in range(4):
        draft.redo()
    assert draft.document == end
