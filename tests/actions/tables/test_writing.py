import pytest


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_a_written_table_reads_back(act, name):
    rows = [{"a": 1, "b": "x"}, {"a": 2.5, "b": "y"}]
    act("table.write", path=name, rows=rows)
    assert act("table.read", path=name) == rows
    assert act("table.group", rows=rows, by="b")[0] == {"b": "x", "rows": rows[:1]}
