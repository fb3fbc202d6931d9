import subprocess
import time as clock
import zipfile
from datetime import date, datetime, time, timedelta

import pytest
import xlsxwriter
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900

from tests.support.workbooks import as_excel_saves, save_rows
from tipeline.sdk import DataError
from tipeline.tables.common import limits


@pytest.fixture(params=["UTC", "Pacific/Kiritimati", "America/Los_Angeles"])
def any_zone(request):
    if not hasattr(clock, "tzset"):
        pytest.skip("the zone of a process cannot be changed here")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", request.param)
        clock.tzset()
        yield
    clock.tzset()


@pytest.mark.usefixtures("any_zone")
@pytest.mark.parametrize("epoch", [CALENDAR_WINDOWS_1900, CALENDAR_MAC_1904])
def test_a_date_cell_is_a_date_and_the_same_number_in_general_format_a_number(act, epoch):
    path = save_rows(act.folder / "a.xlsx", [["Day", "Number"], [date(2026, 3, 8), 46089]], epoch)
    act("table.write", path=path, rows=[{"Day": date(2026, 3, 9), "Number": 46090}], mode="append")
    assert act("table.read", path=path) == [
        {"Day": date(2026, 3, 8), "Number": 46089},
        {"Day": date(2026, 3, 9), "Number": 46090},
    ]
    first = act("table.read", path=path, types={"Number": "date"})[0]["Number"]
    assert first == (date(2030, 3, 9) if epoch == CALENDAR_MAC_1904 else date(2026, 3, 8))


def test_cells_become_workflow_values(act):
    rows = [
        [],
        [None, "Count", 2026, "When", "At", "Took", "Paid"],
        [None, 3, " 1,5 ", datetime(2026, 1, 2, 3, 4), time(9, 30), timedelta(hours=37, seconds=5), True],
        [None, "(4)", 2.25, datetime(2026, 1, 3), None, None, False],
    ]
    first, second = act("table.read", path=save_rows(act.folder / "a.xlsx", rows))
    assert list(first.values()) == [3, 1.5, datetime(2026, 1, 2, 3, 4), "09:30", "37:00:05", True]
    assert second == {"Count": -4, "2026": 2.25, "When": datetime(2026, 1, 3), "At": None, "Took": None, "Paid": False}
    assert type(first["Count"]) is int
    assert act.warnings == []


def test_an_error_cell_is_not_taken_for_an_empty_one(act):
    with as_excel_saves(act.folder / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["Share", 0.5])
        sheet.write_formula("A3", "=1/0", None, "#DIV/0!")
    question = act.question("table.read", path="a.xlsx")
    assert "#DIV/0! in A3" in question.message
    act.answers[question.topic] = "text"
    assert act("table.read", path="a.xlsx") == [{"Share": 0.5}, {"Share": "#DIV/0!"}]


@pytest.mark.usefixtures("libreoffice")
@pytest.mark.parametrize("kind", ["xls", "ods"])
def test_older_formats_give_the_same_rows_and_show_their_errors(act, kind):
    source = save_rows(act.folder / "a.xlsx", [["Id", "Day", "Share"], ["007", date(2026, 3, 14), "=1/0"]])
    profile = f"-env:UserInstallation={(act.folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", kind, "--outdir", act.folder, source]
    subprocess.run(command, check=True, capture_output=True)
    act.answers[act.question("table.read", path=f"a.{kind}").topic] = "text"
    assert act("table.read", path=f"a.{kind}") == [{"Id": "007", "Day": date(2026, 3, 14), "Share": "#DIV/0!"}]
    with pytest.raises(DataError, match=f"cannot be written to a .{kind} file"):
        act("table.write", path=f"a.{kind}", rows=[])


def test_a_damaged_workbook_is_refused(act, read):
    whole = save_rows(act.folder / "a.xlsx", [["a"], [1]]).read_bytes()
    for content in (whole[:-200], whole[:1500] + bytes(2000) + whole[3500:], b"\xd0\xcf\x11\xe0" + bytes(600)):
        with pytest.raises(DataError, match=r"b\.xlsx is damaged"):
            read(content, "b.xlsx")


def test_one_stray_cell_far_away_is_refused_before_memory_is_taken(act):
    with xlsxwriter.Workbook(act.folder / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "x")
        sheet.write("XFD2", "x")
        sheet.write("A1048576", "x")
    with pytest.raises(DataError, match="1,048,576 rows and 16,384 columns"):
        act("table.read", path="a.xlsx")


def test_a_workbook_that_unpacks_past_the_limit_is_refused(act, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1_000_000)
    path = save_rows(act.folder / "a.xlsx", [["a"]])
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.bin", bytes(1_000_001))
    for action in ("table.read", "spreadsheet.open"):
        with pytest.raises(DataError, match="limit of 1 MB when unpacked"):
            act(action, path=path)


@pytest.mark.parametrize("name", ["deaths.xlsx", "deaths.xls"])
@pytest.mark.parametrize(("sheet", "last"), [("arts", "George Michael"), ("other", "Pat Summit")])
def test_a_table_between_notes_is_found(act, shared, name, sheet, last):
    rows = act("table.read", path=shared / "data" / "readxl" / name, sheet=sheet)
    assert list(rows[0]) == ["Name", "Profession", "Age", "Has kids", "Date of birth", "Date of death"]
    assert (len(rows), rows[-1]["Name"]) == (10, last)
    assert act.warnings == []


def test_the_readxl_samples_give_their_known_values(act, shared):
    folder = shared / "data" / "readxl"
    assert len(act("table.read", path=folder / "datasets.xlsx", sheet="quakes")) == 1000
    mixed = act("table.read", path=folder / "type-me.xlsx", sheet="numeric_coercion")
    expected = [None, True, False, date(2014, 12, 23), "123456", 123456, "cabbage"]
    assert [row["maybe numeric?"] for row in mixed] == expected
    for sheet, length in (("logical_coercion", 10), ("date_coercion", 7), ("text_coercion", 6)):
        assert len(act("table.read", path=folder / "type-me.xlsx", sheet=sheet)) == length
