import csv
import io
from datetime import date

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.actions.conftest import Asked
from tipeline.sdk import DataError
from tipeline.tables.common import limits

CLEAN = "Name,Amount,Due\nMüller,1234.56,2026-03-14\nZoë Größe,-7,2026-04-03\nAnn,12.5,2026-01-25\n"
GERMAN = (
    "Name;Amount;Due\r\nMüller;1.234,56;14.03.2026\r\n;;\r\n\r\nZoë Größe;-7,00;03.04.2026\r\nAnn;12,50;25.01.2026\r\n"
)
ROWS = [
    {"Name": "Müller", "Amount": 1234.56, "Due": date(2026, 3, 14)},
    {"Name": "Zoë Größe", "Amount": -7, "Due": date(2026, 4, 3)},
    {"Name": "Ann", "Amount": 12.5, "Due": date(2026, 1, 25)},
]
HEADINGS, _, BODY = CLEAN.partition("\n")


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n"),
        HEADINGS + "\n" + BODY.replace("\n", ",\n"),
        CLEAN.replace("Ann", ' "Ann" '),
        CLEAN.replace("Ann", "Ann\u00a0"),
        CLEAN.replace("ü", "u\u0308"),
        CLEAN.replace("\nAnn", "\n   \n,,\nAnn") + ",,\n\n\x1a",
        "sep=;\n" + CLEAN.replace(",", ";"),
        "".join(f",{line}\n" for line in CLEAN.splitlines()),
        GERMAN.encode("utf-8-sig"),
    ],
)
def test_the_way_a_file_is_saved_does_not_change_its_rows(act, read, content):
    assert read(content) == ROWS
    assert act.warnings == []


@pytest.mark.parametrize(
    "content",
    [
        f"Open items, March\n\n{CLEAN}",
        f"Open items,,\n{CLEAN}",
        f"Offene Posten;;\r\n\r\n{GERMAN}".encode("utf-16"),
        f"Offene Posten\r\n{GERMAN}".encode("utf-8-sig"),
        f"Report,Sales\nExported,2026-01-01\nRows,3\n{CLEAN}",
        f"Customer,Invoice,\n{CLEAN}",
        f"Customer,Invoice,Invoice\n{CLEAN}",
        f"{HEADINGS}\n----,------,---\n{BODY}",
        f"{CLEAN}(3 rows affected)\n",
        f"{HEADINGS}\n,EUR,\n{BODY}",
        CLEAN.replace("Ann", f"{HEADINGS}\nAnn"),
        f"{CLEAN}Total,1240.06,\n",
        f"{CLEAN},1240.06,\n",
        f"{CLEAN}\nPrices exclude tax\n",
        f"{CLEAN}Source: ledger\n",
    ],
)
def test_what_surrounds_the_table_is_left_out(act, read, content):
    assert (read(content), act.warnings) == (ROWS, [])


def test_keep_all_rows_reads_a_total_as_data(act, read):
    assert read(f"{CLEAN}Total,1240.06,\n", keepAllRows=True)[-1] == {"Name": "Total", "Amount": 1240.06, "Due": None}
    assert act.warnings == []


@pytest.mark.parametrize(
    ("content", "last"),
    [
        (f"{CLEAN}Bob,,\n", {"Name": "Bob", "Amount": None, "Due": None}),
        (f"{CLEAN},3,\n", {"Name": None, "Amount": 3, "Due": None}),
        ("Vendor,Amount\nShell,10\nEsso,20\nTotal,45\n", {"Vendor": "Total", "Amount": 45}),
        ("Name,Age\nAnn,3\nBob,4\n\nCy,\n", {"Name": "Cy", "Age": None}),
        (",Id,Count\n,1,1\n,2,1\n,3,1\n,4,3\n", {"Id": 4, "Count": 3}),
        ("Subject,Owner\nHello,Ann\nRe: hello,\n", {"Subject": "Re: hello", "Owner": None}),
        ("Id,Note\nA,x\nB,y\n#3,\n", {"Id": "#3", "Note": None}),
        ("Name,City,Note\nAnn,,\nBob,,\n\nCy,,\n", {"Name": "Cy", "City": None, "Note": None}),
    ],
)
def test_a_last_row_that_only_resembles_a_note_or_total_is_data(read, content, last):
    assert read(content)[-1] == last


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("Amount\n12,5\n3,75\n", [{"Amount": 12.5}, {"Amount": 3.75}]),
        ("Name\nSmith, Ann\nDoe, Jo\n", [{"Name": "Smith, Ann"}, {"Name": "Doe, Jo"}]),
        ("To\na;b\nc\nd\n", [{"To": "a;b"}, {"To": "c"}, {"To": "d"}]),
        ("Name, first;Sum\nA;1,5\n", [{"Name, first": "A", "Sum": 1.5}]),
        ("Name,Tags\nA,x;y\nB,z;w\n", [{"Name": "A", "Tags": "x;y"}, {"Name": "B", "Tags": "z;w"}]),
        ("Sales\nRegion,2025,2026\nNorth,1,2\n", [{"Region": "North", "2025": 1, "2026": 2}]),
        ("Account:,4711\n\nDay,Sum\nMon,5\n", [{"Day": "Mon", "Sum": 5}]),
        (",value\nx,y\nz,w\n", [{"Column A": "x", "value": "y"}, {"Column A": "z", "value": "w"}]),
        ("a,a,\n1,2,3\n", [{"a": 1, "a 2": 2, "Column C": 3}]),
        ('a,b\n"two\r\nlines","say ""hi"""\n"Big" Joe,5" disk\n',
         [{"a": "two\nlines", "b": 'say "hi"'}, {"a": '"Big" Joe', "b": '5" disk'}]),
        ("Konto 1;;5,00\nMärz\nA;B;C\nx;1,5;y\n", [{"A": "x", "B": 1.5, "C": "y"}]),
        ("a,b\n", []),
    ],
)  # fmt: skip
def test_the_delimiter_and_the_headings_are_found(read, content, rows):
    assert read(content) == rows


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("a,b\nx,y\nx,y,z\n", 3),
        ("a,b\nx,y,z\nx,y\n", 2),
        ('a,b\n"x\ny",1\n\nx,1,5\n', 5),
        ("Name,Street,Note\nA,Main 1,\nB,Main, 2,\nC,Side 3,\n", 3),
    ],
)
def test_a_row_with_too_many_fields_is_refused_with_its_line(read, content, line):
    with pytest.raises(DataError, match=f"Line {line} of table.csv has . fields"):
        read(content)


def test_an_unclosed_quote_does_not_swallow_the_rest(read):
    with pytest.raises(DataError, match=r"Line 3 .* not closed"):
        read('a,b\n1,x\n2,"y\n3,z\n4,"w"\n')


@pytest.mark.parametrize("content", ["", "\ufeff", "\r\n \r\n"])
def test_an_empty_file_is_asked_about_unlike_one_with_headings(act, read, content):
    assert read("Id,Amount\n") == []
    (act.folder / "table.csv").write_text(content, "utf-8")
    (accept,) = act.question("table.read", path="table.csv").choices
    assert (read(content, **accept.params), act.warnings) == ([], [])


def test_options_say_where_the_table_is(act, read):
    text = "x,y,z\nA,B,C\n1,2,3\n4,5,6\n"
    assert read(text, headerRow=2) == [{"A": 1, "B": 2, "C": 3}, {"A": 4, "B": 5, "C": 6}]
    assert read(text, range="B2:C3") == [{"B": 2, "C": 3}]
    assert read(text, range="b3:b", headerRow=0) == [{"Column B": 2}, {"Column B": 5}]
    assert read("a b\n1 2\n", delimiter="space") == [{"a": 1, "b": 2}]
    assert act.warnings == []
    assert read(text, columns=["c", "a"]) == [{"c": 3, "a": 1}, {"c": 6, "a": 4}]


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"columns": ["Amuont"]}, "Did you mean “Amount”"),
        ({"types": {"Nmae": "text"}}, "Did you mean “Name”"),
        ({"headerRow": 9}, "no headings on line 9"),
        ({"range": "here"}, "not a range"),
        ({"delimiter": "::"}, "cannot be a delimiter"),
        ({"locale": "xx-YY"}, "not a known locale"),
    ],
)
def test_a_wrong_option_is_named(read, params, message):
    with pytest.raises(DataError, match=message):
        read(CLEAN, **params)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", '[{"a": 1, "b": {"c": [2]}}, {"a": "2.5", "d": "2026-03-14"}]'),
        ("a.json", '{"items": [{"a": 1.0, "b": {"c": [2]}}, {"a": 2.5, "b": null, "d": "2026-03-14"}]}'),
        ("a.jsonl", '{"a": 1, "b": {"c": [2]}}\n\n{"a": 2.5, "d": "2026-03-14"}\n'),
        ("a.json", '[["a", "b", "d"], [1, {"c": [2]}], [2.5, null, "2026-03-14"]]'),
    ],
)
def test_json_in_its_usual_shapes_is_a_table(read, name, content):
    assert read(content, name) == [{"a": 1, "b": {"c": [2]}, "d": None}, {"a": 2.5, "b": None, "d": date(2026, 3, 14)}]


@pytest.mark.parametrize(
    ("content", "message"),
    [('[{"a": 1},]', "line 1 has “]”"), ("[1, 2]", "not hold a table"), ("[" * 99_999, "JSON")],
)
def test_json_that_is_no_table_is_refused(read, content, message):
    with pytest.raises(DataError, match=message):
        read(content, "a.json")


def test_an_excel_export_that_is_really_a_web_page_or_text_is_read(read):
    page = "<html><table><tr><th>Team<th>Id<tr><td rowspan=2>A &amp; B<td>007<tr><td>008</table>"
    assert read(page, "a.xls", fillMerged=True) == [{"Team": "A & B", "Id": "007"}, {"Team": "A & B", "Id": "008"}]
    assert read(CLEAN.replace(",", "\t"), "b.xls") == ROWS


def test_a_file_past_a_limit_is_refused_before_it_is_read(act, read):
    with (act.folder / "big.csv").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(DataError, match="limit of 250 MB"):
        act("table.read", path="big.csv")
    with pytest.raises(DataError, match="limit of 25,000,000 cells"):
        read(",".join(f"h{number}" for number in range(10_000)) + "\n" + "x,y\n" * 10_000)


def test_northwind_gives_its_known_figures(act, shared):
    folder = shared / "data" / "northwind"
    lines = act("table.read", path=folder / "order-details.csv")
    assert (len(lines), len(act("table.group", rows=lines, by="orderID"))) == (2155, 830)
    assert lines[1] == {"orderID": 10248, "productID": 42, "unitPrice": 9.8, "quantity": 10, "discount": 0}
    assert len(act("table.read", path=folder / "products.csv")) == 77
    assert act.warnings == []
    with pytest.raises(DataError, match=r"Line 4 of orders.csv has 15 fields.* 175 more"):
        act("table.read", path=folder / "orders.csv")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    cells=st.lists(
        st.tuples(st.from_regex(r'q[a-z ,;|"\n]{0,6}z', fullmatch=True), st.integers(-999, 999)), min_size=1
    ),
    delimiter=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n"]),
    title=st.sampled_from(["", "Report\n", "Report\n\n"]),
)
def test_any_dialect_gives_the_rows_that_were_saved(read, cells, delimiter, line_end, title):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=line_end).writerows([("Name", "Count"), *cells])
    assert read(title + text.getvalue()) == [{"Name": name, "Count": count} for name, count in cells]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=300)
@given(st.lists(st.sampled_from([*',,;\n\n\r" :-', "a", "1", "2.500", "Total", "1/2/26", "(kg)", "€"]), max_size=30))
def test_any_text_gives_rows_of_one_shape_or_a_clear_refusal(read, pieces):
    try:
        rows = read("".join(pieces), encoding="utf-8")
    except DataError as error:
        rows = [{"fix": error.fix}]
    except Asked as asked:
        rows = asked.question.rows
    assert len({tuple(row) for row in rows}) <= 1


def test_read_csv_gives_fields_as_text(act):
    (act.folder / "a.csv").write_text("id; name\n\n007; Ann \n")
    assert act("file.readCSV", src="a.csv", options={}) == [["id", " name"], [""], ["007", " Ann "]]
    assert act("file.readCSV", src="a.csv", options={"columns": True, "trim": True}) == [{"id": "007", "name": "Ann"}]
    options = {"columns": ["x", "y"], "skip_empty_lines": True, "delimiter": ";"}
    assert act("file.readCSV", src="a.csv", options=options)[1] == {"x": "007", "y": " Ann "}
    with pytest.raises(DataError, match=r"Line 1 .* 2 fields"):
        act("file.readCSV", src="a.csv", options={"columns": ["x"]})
