"""Which sheet of a workbook, or which list of a JSON file, is read when the step names none."""

import json
import random

import pytest
import xlsxwriter

from tests.support import xlsb
from tipeline.sdk import DataError

JAN, FEB = [["Id", "Amount"], [1, 10]], [["Id", "Amount"], [2, 20]]
RATES = [["Country", "Rate", "Since"], ["DE", 19, 2007]]
NOTES = [["Read me"], ["Figures in euros."]]


def save(act, sheets, active=None, hidden=()):
    with xlsxwriter.Workbook(act.folder / "a.xlsx") as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
            if title == active:
                sheet.activate()
            if title in hidden:
                sheet.hide()


@pytest.mark.parametrize(
    ("sheets", "saved"),
    [
        ({"Data": JAN, "Sheet2": [], "Sheet3": []}, {"active": "Sheet3"}),
        ({"Sheet1": [], "Data": JAN}, {}),
        ({"Data": JAN, "Rates": RATES, "Notes": NOTES}, {}),
        ({"Cover": NOTES, "Data": JAN}, {"active": "Data"}),
        ({"Old": FEB, "Data": JAN}, {"active": "Data", "hidden": ["Old"]}),
    ],
)
def test_the_sheet_that_is_plainly_meant_is_read(act, sheets, saved):
    save(act, sheets, **saved)
    assert (act("table.read", path="a.xlsx"), act.warnings) == ([{"Id": 1, "Amount": 10}], [])


@pytest.mark.parametrize(
    ("sheets", "active", "reason"),
    [
        ({"Rates": RATES, "Feb": FEB}, "Feb", "was saved on the sheet Feb"),
        ({"Jan": JAN, "Feb": FEB}, "Jan", "same columns on the sheets Jan and Feb"),
        ({"Jan": [["January"], [], ["AMOUNT", "Id", "Note"], [10, 1, "x"]], "Feb": FEB}, "Jan", "same columns"),
        ({"Cover": NOTES, "Feb": FEB}, "Cover", "does not look like a table"),
    ],
)
def test_otherwise_the_step_asks(act, sheets, active, reason):
    save(act, sheets, active)
    question = act.question("table.read", path="a.xlsx")
    assert reason in question.message
    assert [choice.params for choice in question.choices] == [{"sheet": title} for title in sheets]
    assert act("table.read", path="a.xlsx", sheet="feb ") == [{"Id": 2, "Amount": 20}]
    act.answers[question.topic] = "Feb"
    assert act("table.read", path="a.xlsx") == [{"Id": 2, "Amount": 20}]


@pytest.mark.parametrize(
    "second", [[["Item", "Feb sales"], ["b", 2]], [["b", 2], ["c", 3]]], ids=["own name in a heading", "no headings"]
)
def test_a_sheet_that_goes_on_from_the_first_is_not_passed_over(act, second):
    save(act, {"Jan": [["Item", "Jan sales"], ["a", 1]], "Feb": second})
    assert "Jan and Feb" in act.question("table.read", path="a.xlsx").message


def test_the_columns_that_the_step_names_settle_it(act):
    save(act, {"Rates": RATES, "Feb": FEB})
    assert act("table.read", path="a.xlsx", columns=["amount"]) == [{"amount": 20}]


def test_a_sheet_that_is_only_a_chart_does_not_count(act):
    with xlsxwriter.Workbook(act.folder / "a.xlsx") as book:
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=Data!$A$2:$A$2"})
        book.add_chartsheet().set_chart(chart)
        book.add_worksheet("Data").write_column("A1", ["Id", 7], book.add_format({"num_format": "000"}))
    assert act("table.read", path="a.xlsx") == [{"Id": "007"}]


def test_a_sheet_that_is_not_there_is_named(act):
    save(act, {"March": JAN, "April": FEB})
    with pytest.raises(DataError, match="Did you mean “April”"):
        act("table.read", path="a.xlsx", sheet="Aprl")


def test_a_large_workbook_is_judged_by_its_first_rows_and_read_whole(act):
    chance = random.Random(1)
    rows = [["Id", "Amount"], *([chance.random(), chance.random()] for _ in range(9000))]
    save(act, {"Data": rows, "Rates": RATES})
    assert len(act("table.read", path="a.xlsx")) == 9000
    save(act, {"Jan": JAN, "Feb": rows})
    assert "Jan and Feb" in act.question("table.read", path="a.xlsx").message


def test_an_xlsb_file_knows_the_sheet_on_which_it_was_saved(act):
    xlsb.save_xlsb(act.folder / "a.xlsb", {"Rates": xlsb.sheet(RATES), "Feb": xlsb.sheet(FEB)}, active=1)
    assert "saved on the sheet Feb" in act.question("table.read", path="a.xlsb").message


@pytest.mark.parametrize(
    "document",
    [
        {"count": 1, "total": 500, "next": None, "errors": [], "orders": [{"a": 1}]},
        {"status": "ok", "data": {"items": [{"a": 1}]}},
        {"columns": ["a"], "index": [0], "data": [[1]]},
        {"columns": [{"name": "a", "type": "int"}], "rows": [[1]]},
    ],
)
def test_what_stands_beside_the_list_of_a_json_file_is_left_out(act, read, document):
    assert (read(json.dumps(document), "a.json"), act.warnings) == ([{"a": 1}], [])


def test_an_empty_list_in_json_is_the_table_only_where_it_is_the_result(read):
    assert read('{"status": "ok", "items": []}', "a.json") == []
    assert read('{"name": "Ann", "tags": []}', "a.json") == [{"name": "Ann", "tags": []}]


def test_json_with_several_lists_asks_which(act, read):
    assert read('{"open": [{"a": 1}], "paid": [{"a": 2}]}', "a.json", sheet="paid") == [{"a": 2}]
    choices = act.question("table.read", path="a.json").choices
    assert [choice.params for choice in choices] == [{"sheet": "open"}, {"sheet": "paid"}]


@pytest.mark.parametrize(
    "more", [{"has_more": True}, {"@odata.nextLink": "x"}, {"totalCount": 9}, {"meta": {"page": 1, "total": 9}}]
)
def test_json_that_is_one_page_of_many_asks(act, read, more):
    assert read(json.dumps({"items": [{"a": 1}], **more}), "a.json", sheet="items") == [{"a": 1}]
    question = act.question("table.read", path="a.json")
    assert ("only a part" in question.message, question.choices[0].params) == (True, {"sheet": "items"})


def test_a_key_that_json_has_twice_fails_unless_both_values_agree(read):
    assert read('[{"a": 1, "a": 1}]', "a.json") == [{"a": 1}]
    with pytest.raises(DataError, match="has “a” twice, as 1 and 2"):
        read('[{"a": 1, "a": 2}]', "a.json")
