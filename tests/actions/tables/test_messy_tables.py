import random

import pytest

from tests.actions.conftest import Asked
from tests.support.messy_tables import SAVERS, messy_table
from tipeline.sdk import DataError

NAMES = [first + last for first in ("Al", "Bo", "Ca", "Do", "El") for last in ("an", "ris", "ton", "ley")]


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


def test_a_plain_list_of_small_numbers_with_gaps_loses_no_row_and_seldom_stops(read):
    """Here rows often add up by chance."""
    stopped = []
    for seed in range(count := 600):
        chance = random.Random(seed)
        amounts = chance.choice([range(1, 5), range(9), (10, 20, 25, 50, 100), (1, 2, 3, 5, 8)])
        width, gaps = chance.randint(1, 3), chance.choice([0, 0.1, 0.3])
        names = [f"Total {name}" if chance.random() < (seed % 10 == 0) * 0.6 else name for name in NAMES]
        lines = [
            [
                "" if chance.random() < gaps / 2 else name,
                "" if chance.random() < gaps else chance.choice(["card", "cash", "post"]),
                *(str(chance.choice(amounts)) for _ in range(width)),
            ]
            for name in chance.sample(names, chance.randint(3, len(names)))
        ]
        lines = [line for line in lines if line[0] or line[1]]
        text = "".join(
            ",".join(line) + "\n" * (1 + (seed % 7 == 0)) for line in [["Name", "Way", *"ABC"[:width]], *lines]
        )
        try:
            assert len(read(text)) == len(lines), text
        except Asked:
            stopped.append(text)
    assert len(stopped) <= count * 0.02, stopped
