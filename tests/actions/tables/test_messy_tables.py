import random

import pytest

from tests.actions.conftest import Asked
from tests.support.messy_tables import SAVERS, messy_table
from tipeline.sdk import DataError


@pytest.mark.parametrize(("kind", "count"), [("csv", 400), ("xlsx", 150), ("pdf", 100)])
def test_a_messy_table_is_read_right_or_stops_and_seldom_stops(act, kind, count):
    stopped = []
    for seed in range(count):
        chance = random.Random(seed)
        table = messy_table(chance, kind)
        SAVERS[kind](table, act.folder / f"table.{kind}", chance)
        try:
            assert act("table.read", path=f"table.{kind}") == table.expected, f"seed {seed}"
        except (Asked, DataError) as stop:
            stopped.append((seed, str(stop)))
    assert len(stopped) <= count * 0.05, stopped
    assert act.warnings == []
