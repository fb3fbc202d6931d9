"""What the reader leaves out can be seen, and what may be a record is not left out unasked."""

import random

import pytest

from tests.actions.conftest import Asked

STAFF = "Name,Dept,City,Amount / Ann,Sales,Leeds,100 / Bob,HR,York,250 / Cy,HR,Hull,75 / "
BILLS = "Date,Payee,Ref,Amount / 2026-03-01,Acme,A1,100 / 2026-03-02,Bolt,A2,250 / 2026-03-04,Core,A3,75 / "


def lines(text):
    return text.replace(" / ", "\n") + "\n"


def amounts(rows):
    return [list(row.values())[-1] for row in rows]


def test_each_row_that_is_left_out_is_named_with_its_reason(act, read):
    text = "Sales /  / Item,Amount / ,EUR / Pen,10 / Cup,25 / Item,Amount / Mug,7 / Total,42 /  / * Before tax"
    assert amounts(read(lines(text))) == [10, 25, 7]
    assert act.said == [
        "Left out of table.csv: line 1 (above the headings); line 4 (units); "
        "line 7 (repeated headings and their titles); line 9 (total, balance or tax); line 11 (note)."
    ]
    assert act.warnings == []


def test_nothing_is_said_of_a_plain_table(act, read):
    assert len(read(lines(STAFF))) == 3
    assert act.said == []


def test_an_empty_json_file_is_asked_about_and_an_empty_list_is_not(act, read):
    assert read("[]", "a.json") == read("", "a.json", answers={"empty file": "accept"}) == []
    assert act.question("table.read", path="a.json").topic == "empty file"


def test_a_long_account_is_cut_short(act):
    text = "Item,Amount\n" + "".join(f"Pen,{n}1\nCup,{n}3\nTotal,{20 * n + 4}\n" for n in range(1, 201))
    for number in range(30):
        (act.folder / f"{number}.csv").write_text(text.replace("Pen", f"Pen {'x' * number}"))
    assert len(act("table.readFolder", folder=".")) == 30 * 400
    [said] = act.said
    assert said.startswith("Left out of 0.csv: 200 lines: 4, 7, 10, ")
    assert "… 601 (total" in said
    assert said.endswith("more files.")
    assert len(said) < 1000


def test_the_account_stays_with_its_step(flows):
    (flows.folder / "a.csv").write_text("Item,Amount\nPen,10\nCup,25\nTotal,35\n")
    failed = flows.run("""
        - {group: system, name: message, params: {text: Hello}}
        - {label: Orders, group: table, name: read, params: {path: a.csv}, destination: rows}
        - {group: file, name: read, params: {src: late.txt}}
    """)
    (flows.folder / "late.txt").write_text("x")
    result = flows.resume(failed)
    account = "Left out of a.csv: line 4 (total, balance or tax)."
    assert (result.status, result.warnings, result.notes) == ("success", [], [f"Orders: {account}"])
    log = flows.services.run_details.log(result.identifier, "", 0, 10)
    assert [line.note for line in log.rows] == [None, account, None]


@pytest.mark.parametrize(
    "text",
    [
        *(STAFF + last for last in (" / Mary Jane Smith,,,", ",HR,,pending", "Page Turner,HR,,", "*Dee,HR,,")),
        *(BILLS + last for last in ("pending,Dale,,", "31/02/2026,Dale,,", ",Dale,,ca. 50", "Postage 12.50,,,")),
    ],
)
def test_a_last_line_that_may_be_a_record_is_asked_about(act, read, text):
    assert len(read(lines(text), answers={"lines under the table": "row"})) == 4
    assert len(read(lines(text), answers={"lines under the table": "note"})) == 3
    assert act.question("table.read", path="table.csv").topic == "lines under the table"


@pytest.mark.parametrize(
    "text",
    [
        *(STAFF + last for last in (" / All amounts in EUR", "All amounts are in EUR and exclude tax.", "* estimated")),
        *(BILLS + last for last in (" / Checked by,Ann,,", " / Signature,Date,,", " / Thank You", "Printed today,Ann")),
    ],
)
def test_a_plain_note_is_left_out_unasked(read, text):
    assert amounts(read(lines(text))) == [100, 250, 75]


def test_a_remark_among_titles_does_not_take_the_rows_below(act, read):
    text = (
        "Date,Payee,Amount / Travel / 2026-03-01,Acme,100 / Paid late / 2026-03-04,Core,75 / Office supplies / "
        "2026-03-05,Dale,20"
    )
    rows = read(lines(text), answers={"lines between rows": "note"})
    assert [row["Group"] for row in rows] == ["Travel", "Travel", "Office supplies"]
    assert "“Paid late”" in act.question("table.read", path="table.csv").message


@pytest.mark.parametrize(
    "sample",
    ["e.g. 2026-01-31,e.g. Acme,99", "Example,Acme,99", "2026-01-31,Acme,99,Example", "e.g. 1 May,e.g. Acme,e.g. 99"],
)
def test_the_sample_row_of_a_form_is_left_out(act, read, sample):
    text = f"Date,Payee,Amount{',' * (sample.count(',') - 2)} / {sample} / 2026-03-01,Acme,100 / 2026-03-02,Bolt,250"
    assert [row["Amount"] for row in read(lines(text))] == [100, 250]
    assert "line 2 (an example)" in act.said[0]


def test_a_row_that_may_be_a_sample_is_asked_about(act, read):
    text = lines("Name,Kind,Amount / Ann,Sample,99 / Bob,Order,100 / Cy,Order,250")
    assert amounts(read(text, answers={"example": "read"})) == [99, 100, 250]
    assert act.question("table.read", path="table.csv").topic == "example"
    assert len(read(text + "Dee,Sample,5\n")) == 4
    assert len(read(lines("Name,Amount / Example Ltd,99 / Egon,100"))) == 2


def test_a_log_of_few_names_and_small_numbers_loses_no_row_and_hardly_ever_stops(read):
    stopped = []
    for seed in range(count := 1000):
        chance = random.Random(seed)
        names, top = chance.sample(["Ann", "Bob", "Cy", "Dee"], chance.randint(2, 4)), chance.choice([2, 3, 5, 9])
        rows = [f"{chance.choice(names)},{chance.randint(seed % 3 > 0, top)}" for _ in range(chance.randint(4, 20))]
        rows.sort(key=lambda row: row[:2] * (seed % 2))
        try:
            assert len(read("\n".join(["Name,Count", *rows, ""]))) == len(rows), rows
        except Asked:
            stopped.append(rows)
    assert len(stopped) < count / 200, stopped


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Cy,3 / Cy,4 / Jumla,7 / Ann,7 / Bob,2 / Ann,6 / Jumla,15", [3, 4, 7, 2, 6]),
        ("Cy,20 / Bob,1 / Jumla,21 / Bob,8 / Ann,12 / Ann,20 / Jumla,40 / Ann,17 / Bob,6 / Jumla,23",
         [20, 1, 8, 12, 20, 17, 6]),
        ("South,8 / South,1 / South,1 / South,10 / West,6 / West,9 / West,15", [8, 1, 1, 6, 9]),
        ("Ann,2 / Bob,2 / Bob,2 / Cy,1 / Cy,1", [2, 2, 2, 1, 1]),
        ("Bob,1 / Bob,1 / Dee,2 / Dee,1 / Dee,3 / Bob,1 / Bob,2 / Dee,3", [1, 1, 2, 1, 3, 1, 2, 3]),
    ],
)  # fmt: skip
def test_small_subtotals_are_told_from_chance(act, read, text, expected):
    act.answers |= {"row “South”": "total", "row “West”": "total"}
    assert amounts(read(lines(f"Name,Count / {text}"))) == expected


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("Day,Job,Hours / Cy / Mon,Post,8 / Tue,Filing,9 / Eve / Mon,Post,4 / Tue,Post,1", "Group"),
        ("Cy / Day,Job,Hours / Mon,Post,8 / Tue,Filing,9 / Eve / Day,Job,Hours / Mon,Post,4 / Tue,Post,1", "Group"),
        ("Name,Job,Hours / Cy,Post,8 / ,Filing,9 /  / Eve,Post,4 / ,Post,1", "Name"),
    ],
)
def test_a_block_for_each_person_is_read_unasked(read, text, column):
    assert [(row[column], row["Hours"]) for row in read(lines(text))] == [("Cy", 8), ("Cy", 9), ("Eve", 4), ("Eve", 1)]
