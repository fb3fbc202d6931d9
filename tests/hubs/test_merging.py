from hypothesis import given
from hypothesis import strategies as st

from tipeline.features.hubs.merge import ARRANGEMENT, merge, same
from tipeline.workflow.identifiers import walk_steps


def step(name, *inside, **params):
    return {
        "identifier": name,
        "group": "g",
        "name": "n",
        "params": params | ({"actions": [*inside]} if inside else {}),
    }


def flow(*steps):
    return {"name": "Flow", "pipeline": {"actions": [step(s) if isinstance(s, str) else s for s in steps]}}


def merged(base, mine, theirs, side="mine"):
    clashes = []
    return merge(base, mine, theirs, lambda clash: clashes.append(clash.place) or side), clashes


def test_added_removed_and_moved_steps_of_both_sides_come_together():
    result, clashes = merged(flow(*"abcd"), flow(*"axbc"), flow(*"cabyd"))
    assert (same(result, flow(*"caxby")), clashes) == (True, [])


def test_my_edit_follows_a_step_that_they_moved_into_a_loop():
    result, clashes = merged(flow("a"), flow(step("a", to=1)), flow(step("loop", step("a"))))
    assert (same(result, flow(step("loop", step("a", to=1)))), clashes) == (True, [])


def test_removing_what_the_other_has_changed_or_added_to_is_a_conflict():
    assert merged(flow("a"), flow(step("a", to=1)), flow())[1] == [("steps", "a")]
    result, clashes = merged(flow("loop"), mine := flow(step("loop", step("x"))), flow())
    assert (same(result, mine), clashes) == (True, [ARRANGEMENT])


def test_one_and_true_are_different_values():
    assert merged(flow(step("a", to=0)), flow(step("a", to=1)), flow(step("a", to=True)))[1] != []


@st.composite
def flows(draw):
    top, made = [], []
    for name in draw(st.lists(st.sampled_from("abcde"), unique=True)):
        new, parent = step(name, to=draw(st.integers(0, 1))), draw(st.sampled_from([None, None, *made]))
        (parent["params"].setdefault("actions", []) if parent else top).append(new)
        made.append(new)
    return flow(*top)


@given(flows(), flows())
def test_a_change_on_one_side_alone_is_taken_as_it_is(base, changed):
    for mine, theirs in ((base, changed), (changed, base), (changed, changed)):
        result, clashes = merged(base, mine, theirs)
        assert (same(result, changed), clashes) == (True, [])


@given(flows(), flows(), flows())
def test_no_step_is_doubled_and_none_of_mine_is_lost_unasked(base, mine, theirs):
    result = merged(base, mine, theirs)[0]
    old, own, kept = ([found["identifier"] for _, found, _ in walk_steps(side)] for side in (base, mine, result))
    assert len(kept) == len(set(kept))
    assert set(own) - set(old) <= set(kept)
