"""Generated workflows that mix the features, held against a simple model through everything that can befall a run."""

import pytest

from tests.support.mixed_runs import Operator


def work(flows, inbox, seed, **options):
    operator = Operator(flows, inbox, seed, **options)
    try:
        return operator.work()
    except AssertionError as error:
        error.add_note("\n".join(operator.story))
        raise


@pytest.mark.parametrize("seed", range(20))
def test_nothing_is_done_twice_lost_or_other_than_approved(flows, inbox, seed):
    assert work(flows, inbox, seed)["run"]


@pytest.mark.parametrize("seed", [1000, 1001])
def test_that_holds_through_kills_too(processes, inbox, seed):
    assert work(processes, inbox, seed, kills=True)["kill"]
