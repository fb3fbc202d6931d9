from datetime import date

import pytest

from tipeline.sdk import DataError


@pytest.fixture
def months(act):
    def save(files):
        for name, text in files.items():
            (act.folder / name).parent.mkdir(exist_ok=True)
            (act.folder / name).write_text(text, "utf-8")

    save({"9.csv": "Day,Amount\n2026-09-01,1.5\n", "~$11.xlsx": "Excel's lock", "notes.txt": "x"})
    return save


def test_files_saved_in_different_ways_become_one_table(act, months):
    months({"10.CSV": "October;\n;\nAMOUNT;DAY\n1.234,50;14.10.2026\n", "12.csv": "Day,Amount\n"})
    act("table.write", path="11.xlsx", rows=[{"day": date(2026, 11, 2), "amount": 3}])
    assert act("table.readFolder", folder=".") == [
        {"Day": date(2026, 9, 1), "Amount": 1.5, "File": "9.csv"},
        {"Day": date(2026, 10, 14), "Amount": 1234.5, "File": "10.CSV"},
        {"Day": date(2026, 11, 2), "Amount": 3, "File": "11.xlsx"},
    ]
    assert act.warnings == []


def test_a_file_that_can_be_read_in_two_ways_is_read_as_its_like_are(act, months):
    months({"7.csv": "Day;Amount\n25/07/2026;1\n", "8.csv": "Day;Amount\n03/08/2026;2\n"})
    assert act("table.readFolder", folder=".")[1]["Day"] == date(2026, 8, 3)
    months({"6.csv": "Day;Amount\n06/25/2026;1\n"})
    assert "on line 2 of 8.csv" in act.question("table.readFolder", folder=".").message


def test_errors_name_the_file(act, months):
    months({"old/8.csv": "Day,Amount\n2026-08-03,2\n"})
    assert len(act("table.readFolder", folder=".", subfolders=True)) == 2
    with pytest.raises(DataError, match=r"9\.csv: There is no column “Price”"):
        act("table.readFolder", folder=".", columns=["Price"])
    with pytest.raises(DataError, match=r"no file like \*\.ods"):
        act("table.readFolder", folder=".", pattern="*.ods")


def test_a_report_saved_among_the_files_is_not_counted_twice(act, months):
    act("table.write", path="all.csv", rows=act("table.readFolder", folder="."))
    with pytest.raises(DataError, match=r"all\.csv has a column “File”"):
        act("table.readFolder", folder=".")
    months({"all.csv": "Amount\n1.5\n"})
    with pytest.raises(DataError, match=r"9\.csv has “Day”, and all\.csv does not"):
        act("table.readFolder", folder=".")
    assert act("table.readFolder", folder=".", columns=["amount"], fileColumn="") == [{"amount": 1.5}] * 2


def test_only_some_of_the_files_may_have_titles(act):
    (act.folder / "a.csv").write_text("Item,Amount\nNorth,\nPens,5\nInk,7\nTotal,12\nSouth,\nTape,3\nGlue,1\nTotal,4\n")
    (act.folder / "b.csv").write_text("Item,Amount\nPaper,9\n")
    rows = act("table.readFolder", folder=".")
    assert [(row["Group"], row["Amount"]) for row in rows][1:] == [("North", 7), ("South", 3), ("South", 1), (None, 9)]


def folder(act, files, **params):
    for name, text in files.items():
        (act.folder / name).write_text(text, "utf-8")
    return act("table.readFolder", folder=".", **params)


@pytest.mark.parametrize(
    "form", ["Staff,Amount\nAnn,{0} {1}\nBob,{0} 3\n", "Staff,Amount\n,{0}\nAnn,{1}\nBob,3\n",
             "Amounts in {0}\n\nStaff,Amount\nAnn,{1}\nBob,3\n"],
)  # fmt: skip
def test_files_in_different_currencies(act, form):
    assert list(folder(act, {"a.csv": form.format("GBP", 10), "b.csv": form.format("£", 5)})[0]) == [
        "Staff", "Amount", "File",
    ]  # fmt: skip
    act.answers["currencies in “Amount”"] = "split"
    rows = folder(act, {"b.csv": form.format("€", 5)})
    assert [(row["Amount"], row["Amount currency"]) for row in rows] == [(10, "GBP"), (3, "GBP"), (5, "€"), (3, "€")]


def test_dates_that_would_scatter_over_the_year_are_asked_about(act):
    act.answers["date order of “b.csv”"] = "month-first"
    days = {"a.csv": ["13/04", "02/04"], "b.csv": ["04/01", "04/07", "04/10"], "c.csv": ["01/05", "09/05"]}
    files = {name: "Date,Amount\n" + "".join(f"{day}/2026,5\n" for day in days[name]) for name in days}
    assert [f"{row['Date']:%d %b}" for row in folder(act, files)][2:] == [
        "01 Apr",
        "07 Apr",
        "10 Apr",
        "01 May",
        "09 May",
    ]


@pytest.mark.parametrize(
    ("name", "more", "answer", "total"),
    [("Leeds (1).csv", "", "leave", 30), ("Leeds - Copy.csv", "2026-04-15,5\n", "replace", 35),
     ("Monday's.csv", "", "both", 60), ("Sheffield.csv", "2026-04-15,5\n", "replace", 35)],
)  # fmt: skip
def test_a_copied_file_is_not_counted_twice_unasked(act, name, more, answer, total):
    text = "Date,Amount\n2026-04-13,10\n2026-04-14,20\n"
    act.answers = {f"copy “{name}”": answer} if answer else {}
    assert sum(row["Amount"] for row in folder(act, {"Leeds.csv": text, name: text + more})) == total
