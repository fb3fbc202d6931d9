from hypothesis import given
from hypothesis import strategies as st

from tipeline.actions import BuiltIn
from tipeline.workflow.diff import FieldChange, compare


def say(identifier, text="hi"):
    return {
        "identifier": identifier,
        "label": identifier,
        "group": "system",
        "name": "message",
        "params": {"text": text},
    }


def loop(*steps):
    return {
        "identifier": "loop",
        "label": "loop",
        "group": "flow",
        "name": "forEachLoop",
        "params": {"actions": list(steps)},
    }


def workflow(*steps, variables=(), **details):
    return {"name": "A", **details, "pipeline": {"variables": list(variables), "actions": list(steps)}}


def differences(before, after):
    return [(found.kind, found.subject, found.name) for found in compare(before, after, BuiltIn())]


def test_added_and_removed_steps_move_no_others():
    found = differences(workflow(say("a"), say("b"), say("c")), workflow(say("new"), say("a"), say("c")))
    assert found == [("added", "step", "new"), ("removed", "step", "b")]


def test_a_change_inside_a_loop_is_the_inner_steps_alone():
    (found,) = compare(workflow(loop(say("a", 1))), workflow(loop(say("a", True))), BuiltIn())
    label = BuiltIn().actions("system")["message"].parameters["text"].label
    assert (found.identifier, found.fields) == ("a", [FieldChange("params.text", label, 1, True)])


def test_a_step_dragged_into_a_loop_has_moved():
    assert differences(workflow(say("a"), loop()), workflow(loop(say("a")))) == [("moved", "step", "a")]


@given(st.integers(0, 7), st.integers(0, 7))
def test_one_dragged_step_is_one_move(source, target):
    steps = [say(name) for name in "abcdefgh"]
    dragged = list(steps)
    dragged.insert(target, dragged.pop(source))
    assert [kind for kind, _, _ in differences(workflow(*steps), workflow(*dragged))] == ["moved"] * (source != target)


def test_details_and_variables_are_compared():
    before = workflow(variables=[{"name": "a", "value": 1}, {"name": "b"}])
    after = workflow(variables=[{"name": "a", "value": 2}, {"name": "c"}], timeout="1h")
    assert differences(before, after) == [
        ("changed", "details", "A"),
        ("changed", "variable", "a"),
        ("removed", "variable", "b"),
        ("added", "variable", "c"),
    ]
