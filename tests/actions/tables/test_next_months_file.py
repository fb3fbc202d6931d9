"""A remembered answer names what it is about, and not the place where that stood."""

import pytest

STOCK, PEOPLE = "Item,Qty,Price\nTea,1,2.5\nBun,2,1.5\n", "Name,Town,Age\nAnn,Leeds,30\nBob,York,41\n"
CARS = "Plate,Make,Miles\nA1,Ford,900\nB2,Fiat,700\n"


def as_page(*tables):
    def markup(text):
        head, *lines = text.splitlines()
        body = "".join("<tr><td>" + line.replace(",", "<td>") for line in lines)
        return f"<table><tr><th>{head.replace(',', '<th>')}{body}</table>"

    return "".join(map(markup, tables))


@pytest.mark.parametrize(("name", "joined"), [("a.csv", lambda *tables: "\n".join(tables)), ("a.xls", as_page)])
def test_a_table_is_remembered_by_its_headings(act, name, joined):
    (act.folder / name).write_text(joined(STOCK, PEOPLE, CARS))
    remembered = act.question("table.read", path=name).choices[1].params
    (act.folder / name).write_text(joined(STOCK, CARS, PEOPLE))
    assert [row["Name"] for row in act("table.read", path=name, **remembered)] == ["Ann", "Bob"]


def test_headings_that_look_like_data_are_found_again_on_another_line(act):
    (act.folder / "a.csv").write_text("\n\n304,310,306\n2,3,4\n5,6,7\n8,9,1\n")
    remembered = act.question("table.read", path="a.csv").choices[1].params
    (act.folder / "a.csv").write_text("304,310,306\n1,2,3\n4,5,6\n7,8,9\n")
    assert [row["304"] for row in act("table.read", path="a.csv", **remembered)] == [1, 4, 7]
