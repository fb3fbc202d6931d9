import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.ui.builder.documents import each, if_, otherwise, say, shape, workflow
from tipeline.ui.builder.model import edits
from tipeline.ui.builder.model.history import History
from tipeline.ui.builder.model.lines import gaps_below, visible_lines
from tipeline.ui.builder.model.outline import Outline, Spot, StepBlock, identify, is_outlined

DOCUMENT = workflow(say("a"), each("loop", if_("if", say("b")), otherwise("else", say("c")), say("d")), say("e"))


def moved(identifiers, spot):
    outline = Outline(DOCUMENT)
    return shape(edits.move(outline, outline.units(identifiers), spot))


def test_steps_are_numbered_as_the_run_records_number_them():
    assert [node.number for node in Outline(DOCUMENT).nodes.values()] == [
        "1",
        "2",
        "2.1",
        "2.2",
        "2.3",
        "2.4",
        "2.5",
        "3",
    ]


def test_an_if_moves_with_its_otherwise():
    assert moved(["if"], Spot(StepBlock(), 3)) == "a loop(d) e if(b) else(c)"


def test_nothing_lands_between_an_if_and_its_otherwise():
    assert moved(["a"], Spot(StepBlock("loop"), 1)) == "loop(if(b) else(c) a d) e"


def test_steps_from_several_levels_move_together_in_their_order():
    assert moved(["e", "b", "a"], Spot(StepBlock("else"), 1)) == "loop(if else(c a b e) d)"


def test_a_loop_does_not_go_into_itself():
    assert moved(["loop"], Spot(StepBlock("if"), 0)) == shape(DOCUMENT)


@pytest.mark.parametrize(
    ("step", "direction", "expected"),
    [
        ("d", "up", "a loop(d if(b) else(c)) e"),
        ("a", "down", "loop(if(b) else(c) d) a e"),
        ("d", "down", "a loop(if(b) else(c)) d e"),
        ("b", "out", "a loop(if else(c) b d) e"),
        ("c", "up", "a loop(c if(b) else d) e"),
        ("e", "in", "a loop(if(b) else(c) d e)"),
    ],
)
def test_the_keyboard_moves_a_step_past_whole_chains(step, direction, expected):
    outline = Outline(DOCUMENT)
    assert moved([step], edits.beside(outline, outline.units([step]), direction)) == expected


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.tuples(st.sets(st.sampled_from(list(Outline(DOCUMENT).nodes))), st.integers(0, 99)), max_size=6))
def test_no_series_of_drags_loses_a_step_or_changes_an_earlier_document(drags):
    untouched, history = copy.deepcopy(DOCUMENT), History(DOCUMENT)
    for identifiers, choice in drags:
        outline = Outline(history.document)
        lines = visible_lines(outline, {}, ())
        gaps = [spot for row in range(-1, len(lines)) for _, spot in gaps_below(outline, lines, row)]
        history.record(edits.move(outline, outline.units(identifiers), gaps[choice % len(gaps)]))
        assert sorted(Outline(history.document).nodes) == sorted(outline.nodes)
    while history.can_undo:
        history.undo(())
    assert history.document == untouched


def test_typing_in_one_field_is_undone_as_one_until_it_pauses():
    now = [0]
    history = History({"name": ""}, lambda: now[0])
    for at, name, field in [(0, "a", "x"), (1, "ab", "x"), (9, "abc", "x"), (9, "abcd", "y")]:
        now[0] = at
        history.record({"name": name}, typing_in=field)
    assert [history.undo(()) or history.document["name"] for _ in range(3)] == ["abc", "ab", ""]
    history.redo(())
    history.record({"name": "z"})
    assert not history.can_redo


def test_the_clipboard_carries_declarations_but_no_secret_value():
    variables = [{"name": "key", "type": "string", "secret": True, "value": "hunter2"}, {"name": "x", "type": "number"}]
    outline = Outline(workflow(each("loop", say("a")), variables=variables))
    steps, declared = edits.from_clipboard(edits.to_clipboard(outline, outline.units(["loop"]), {"key"}))
    assert (shape(steps), declared) == ("loop(a)", [{"name": "key", "type": "string", "secret": True}])
    assert not Outline(workflow(*steps)).nodes.keys() & outline.nodes.keys()


@pytest.mark.parametrize(
    "text", ["", "hello", "[1]", '{"tipelineSteps": [3], "variables": []}', "[" * 100_000], ids=len
)
def test_other_text_on_the_clipboard_is_no_steps(text):
    assert edits.from_clipboard(text) == ([], [])


@pytest.mark.parametrize(
    "pipeline", [None, [], {"actions": {}}, {"actions": ["a"]}, {"variables": [1]}, {"finally": [{"params": 3}]}]
)
def test_a_document_of_the_wrong_shape_is_not_taken(pipeline):
    assert not is_outlined({"name": "x", "pipeline": pipeline})


def test_a_step_that_was_copied_as_text_gets_an_identifier_of_its_own():
    assert len(Outline(identify(workflow(say("a"), say("a"), {"group": "flow", "name": "stop"}))).nodes) == 3
