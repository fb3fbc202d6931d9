import json
import threading
from datetime import date, datetime

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.workbooks import cells_of, save_rows
from tipeline.engine.files import locks
from tipeline.sdk import DataError, StepError

ROWS = [
    {"Name": "Müller, Ann", "Amount": 12.5, "Due": date(2026, 3, 14), "At": datetime(2026, 1, 2, 3, 4), "Paid": True},
    {"Name": 'a "b"\nc', "Amount": -5, "Due": None, "At": None, "Paid": False},
]


@pytest.fixture(params=["a.csv", "a.tsv", "a.json", "a.jsonl", "a.xlsx", "a.xlsm", "existing.xlsx"])
def path(request, act):
    if request.param == "existing.xlsx":
        save_rows(act.folder / request.param, [["Old", "Older"], [date(2020, 1, 1), date(2020, 1, 2)], [1], [2]])
        act.answers["sheet"] = "1"
    return act.folder / request.param


def test_a_written_table_reads_back_the_same(act, path):
    assert act("table.write", path=path, rows=ROWS) == str(path)
    assert act("table.read", path=path) == ROWS
    assert act.warnings == []


def test_appended_rows_follow_the_order_of_the_file(act, path):
    act("table.write", path=path, rows=ROWS[:1])
    act("table.write", path=path, rows=[dict(reversed(ROWS[1].items()))], mode="append")
    act("table.write", path=path, rows=[], mode="append")
    assert act("table.read", path=path) == ROWS


def test_identifiers_stay_unchanged_texts(act, read, path):
    rows = read('a,b,c,d,e\n00742,"0815",12345678901234567890,3E5,NA\n')
    assert list(rows[0].values()) == ["00742", "0815", "12345678901234567890", "3E5", "NA"]
    act("table.write", path=path, rows=rows)
    assert act("table.read", path=path, encoding="utf-8") == rows


def test_text_that_looks_like_a_formula_opens_as_text(act):
    rows = [{"=a": "=1+1", "b": "@SUM(A1)", "c": -5, "d": "+49 30", "e": "x;=1", "f": "{=A1}", "g": "http://a.example"}]
    save_rows(act.folder / "old.xlsx", [])
    for name in ("new.xlsx", "old.xlsx"):
        act("table.write", path=name, rows=rows)
        headings, cells = openpyxl.load_workbook(act.folder / name).active.iter_rows()
        assert [cell.value for cell in cells] == list(rows[0].values())
        assert [cell.data_type for cell in (headings[0], *cells)] == list("sssnssss")
    act("table.write", path="a.csv", rows=rows)
    act("file.writeCSV", src="b.csv", rows=rows)
    expected = "'=a,b,c,d,e,f,g\n'=1+1,'@SUM(A1),-5,'+49 30,\"x;=1\",{=A1},http://a.example\n"
    assert (act.folder / "a.csv").read_text() == (act.folder / "b.csv").read_text() == expected
    assert act("table.read", path="a.csv") == rows
    act("table.write", path="a.csv", rows=[{"a": "=1+1"}], escapeFormulas=False)
    assert (act.folder / "a.csv").read_text() == "a\n=1+1\n"


@pytest.mark.parametrize("exists", [False, True])
def test_a_new_sheet_has_a_bold_frozen_header_fitted_widths_and_real_dates(act, exists):
    if exists:
        save_rows(act.folder / "a.xlsx", [["other"]])
    act("table.write", path="a.xlsx", rows=ROWS, sheet="Report")
    sheet = openpyxl.load_workbook(act.folder / "a.xlsx")["Report"]
    assert (sheet["A1"].font.b, sheet["A2"].font.b, sheet.freeze_panes) == (True, False, "A2")
    assert 13 <= sheet.column_dimensions["A"].width < 14
    assert (sheet["C2"].value, sheet["C2"].number_format) == (datetime(2026, 3, 14), "yyyy-mm-dd")


def test_what_a_cell_cannot_hold_exactly_is_written_as_text(act):
    act("table.write", path="a.xlsx", rows=[{"a": 10**17 + 1, "b": date(1850, 1, 2)}])
    assert cells_of(act.folder / "a.xlsx")[1] == ["100000000000000001", "1850-01-02"]


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"rows": [{"a": "x" * 40_000}]}, "does not fit into a cell"),
        ({"rows": [{"a": 1}] * 1_048_576}, "A sheet ends at row"),
        ({"rows": ROWS, "sheet": "2026/03"}, "cannot be named"),
        ({"rows": ROWS, "columns": ["Nmae"]}, "Did you mean “Name”"),
    ],
)
def test_what_cannot_be_written_is_refused_and_leaves_no_file(act, params, message):
    with pytest.raises(DataError, match=message):
        act("table.write", path="a.xlsx", **params)
    assert not (act.folder / "a.xlsx").exists()


def test_csv_follows_the_locale_and_marks_utf8_for_excel(act):
    act("table.write", path="a.csv", rows=ROWS[:1], columns=["Amount", "Name"], locale="de-DE")
    assert (act.folder / "a.csv").read_bytes() == '\ufeffAmount;Name\r\n12,5;"Müller, Ann"\r\n'.encode()
    act("table.write", path="a.csv", rows=[], columns=["Amount"])
    assert (act.folder / "a.csv").read_bytes() == "\ufeffAmount\r\n".encode()


def test_json_holds_plain_values(act):
    act("table.write", path="a.json", rows=ROWS[:1], columns=["Due"])
    assert json.loads((act.folder / "a.json").read_text()) == [{"Due": "2026-03-14"}]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
def test_appending_writes_as_the_file_does_and_above_its_total(act, encoding):
    head = "Prüfung März\r\n\r\nName;Betrag;Fällig\r\nGrößer;1.234,50;14.03.2026\r\n"
    (act.folder / "a.csv").write_bytes(f"{head}Summe;1.234,50;".encode(encoding))
    act("table.write", path="a.csv", rows=[{"fällig": date(2026, 4, 3), "Name": "Jörg", "Betrag": 2.5}], mode="append")
    assert (act.folder / "a.csv").read_bytes() == f"{head}Jörg;2,50;03.04.2026\r\nSumme;1.237,00;".encode(encoding)


def test_appending_a_new_column_adds_it(act):
    (act.folder / "a.csv").write_bytes(b'a,b\n"1\n2",x')
    act("table.write", path="a.csv", rows=[{"a": 3, "c": "y"}], mode="append")
    assert (act.folder / "a.csv").read_bytes() == b'a,b,c\n"1\n2",x,\n3,,y\n'
    assert act.warnings == []


def test_updating_a_csv_file_changes_only_that_field(act):
    text = 'Title\nId, Note ,Status\n"007","a\nb",open\n7, "x, y" ,open\r\n\n8,1.50,open'
    (act.folder / "a.csv").write_bytes(text.encode())
    act("table.update", path="a.csv", key={"id": 7}, values={"Status": "Sent"})
    assert (act.folder / "a.csv").read_bytes() == text.replace(" ,open", " ,Sent").encode()


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_an_update_needs_exactly_one_row(act, name):
    act("table.write", path=name, rows=[{"Id": 1, "Who": "Ann"}, {"Id": 1, "Who": "Bob"}])
    with pytest.raises(DataError, match=r"2 rows where Id is “1”: \w+ 2 and 3"):
        act("table.update", path=name, key={"Id": 1}, values={"Who": "x"})
    with pytest.raises(DataError, match="no row where Id is “2”"):
        act("table.update", path=name, key={"Id": 2}, values={"Who": "x"})
    act("table.update", path=name, key={"Id": "1", "Who": "bob"}, values={"Sent": date(2026, 3, 14)})
    assert [row["Sent"] for row in act("table.read", path=name)] == [None, date(2026, 3, 14)]


def test_a_locked_workbook_is_waited_for_and_left_alone_if_it_stays_locked(act, monkeypatch):
    path = save_rows(act.folder / "book.xlsx", [["a"], [1]])
    before, marker = path.read_bytes(), act.folder / "~$book.xlsx"
    with path.open("rb") as held:  # Windows goes by the open file, other systems by Excel's marker.
        marker.touch()
        with monkeypatch.context() as patch:
            patch.setattr(locks, "LOCK_WAIT_SECONDS", 0.1)
            with pytest.raises(StepError, match=r"book\.xlsx is open in another program"):
                act("table.write", path=path, rows=[{"a": 2}])
        assert path.read_bytes() == before
        closing = threading.Timer(0.5, lambda: (held.close(), marker.unlink()))
        closing.start()
        act("table.write", path=path, rows=[{"a": 2}])
        closing.join()
    assert cells_of(path) == [["a"], [2]]


def test_write_csv_takes_lists_as_well(act):
    assert act("file.writeCSV", src="a.csv", rows=[["a", "b"], [1.5, None]]) is True
    assert (act.folder / "a.csv").read_bytes() == b"a,b\n1.5,\n"


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(st.lists(st.from_regex(r"['=@+-]{0,2}q[a-z,;\t\n\"'<&\x01é]{0,5}(_x0041_)?z", fullmatch=True), min_size=1))
def test_any_text_survives_writing_and_reading(act, path, texts):
    rows = [{"Number": number, "Text": text} for number, text in enumerate(texts)]
    act("table.write", path=path, rows=rows)
    assert act("table.read", path=path, encoding="utf-8") == rows


def test_a_shorter_table_leaves_no_empty_rows_of_the_one_that_it_replaces(act, tmp_path):
    act("table.write", path="t.xlsx", rows=[{"a": 1}, {"a": 2}, {"a": 3}])
    act("table.write", path="t.xlsx", rows=[{"a": 4}])
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert list(sheet.values) == [("a",), (4,)]


def test_a_name_without_an_extension_says_which_format_it_gets(act):
    act("table.write", path="Report", rows=[{"a": 1}])
    assert (act.folder / "Report").read_text() == "a\n1\n"
    assert "written as CSV" in act.warnings[0]
