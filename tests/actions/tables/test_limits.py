"""Each limit on table files holds in a process with 1 GB of memory."""

import struct
import zipfile

import pytest
import xlsxwriter

from tests.support import xlsb
from tests.support.limits import refusal_under_cap, result_under_cap
from tests.support.workbooks import parts_of, save_rows

SHEET = "xl/worksheets/sheet1.xml"
SPREADSHEET_ML = "urn:schemas-microsoft-com:office:spreadsheet"
CELLS, COLUMNS = "limit of 25,000,000 cells", "limit of 16,384"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: "," * 2_000_000 + "\n" + "a\n" * 2000, COLUMNS),
        (lambda: "Id,Name\n" + "1,Ann\n" * 50 + "ab," * 20_000_000, COLUMNS),
        (lambda: "a," * 16_000 + "\n" + "1,2\n" * 2000, CELLS),
        (lambda: "ü,b,c,d,e\n" * 5_000_001, CELLS),
        (lambda: "[" + '{"a":1,"b":2},' * 12_500_001 + "{}]", CELLS),
        (lambda: "[" + ",".join(f'{{"{number}":1}}' for number in range(6000)) + "]", CELLS),
        (lambda: "<table><tr><td colspan=999999>a<td>b", COLUMNS),
        (lambda: "<table><tr><td colspan=9000>a<td>b" + "<tr><td>c" * 3000, CELLS),
        (lambda: "<table>" + "<tr><td>abc" * 4_600_000, "limit of 50 MB"),
        (
            lambda: (
                f'<Workbook xmlns="{SPREADSHEET_ML}"><Worksheet Name="a"><Table><Row Index="999999">'
                '<Cell Index="999"><Data Type="String">x</Data></Cell></Row></Table></Worksheet></Workbook>'
            ),
            CELLS,
        ),
    ],
    ids=["wide", "wide line", "ragged", "long", "json", "json keys", "wide page", "ragged page", "long page", "xml"],
)
def test_a_text_file_past_a_limit(tmp_path, make, message):
    (tmp_path / "a.xls").write_bytes(make().encode())
    assert message in refusal_under_cap(tmp_path, "table.read", path="a.xls")
    (tmp_path / "a.xls").unlink()


def test_a_long_value_with_many_commas_is_not_many_columns(read):
    value = "\n".join(["a," * 20_000] * 2) + "z"
    assert read(f'Id,Text\n1,"{value}"\n') == [{"Id": 1, "Text": value}]


def test_as_many_columns_as_the_limit_allows(tmp_path):
    names = [f"c{number}" for number in range(16_384)]
    (tmp_path / "a.csv").write_text(f"{','.join(names)}\n{'7,' * 16_383}7\n")
    assert result_under_cap(tmp_path, "table.read", path="a.csv") == [dict.fromkeys(names, 7)]


@pytest.mark.parametrize(("identifier", "name"), [("table.read", "path"), ("file.readCSV", "src")])
def test_a_file_past_250_mb(tmp_path, identifier, name):
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(250_000_001)
    assert "limit of 250 MB" in refusal_under_cap(tmp_path, identifier, **{name: "a.csv"})


def test_a_workbook_that_unpacks_past_the_limit(tmp_path):
    content = bytearray(save_rows(tmp_path / "a.xlsx", [["a"]]).read_bytes())
    struct.pack_into("<I", content, content.rindex(b"PK\x01\x02") + 24, 1_000_000_001)  # A part's size in the index.
    (tmp_path / "a.xlsx").write_bytes(content)
    assert "limit of 1,000 MB when unpacked" in refusal_under_cap(tmp_path, "table.read", path="a.xlsx")


def test_a_huge_sheet_is_refused_by_the_size_that_it_states(tmp_path):
    parts = parts_of(save_rows(tmp_path / "a.xlsx", [["a"]]))
    parts[SHEET] = parts.pop(SHEET).replace(b'"A1:A1"', b'"A1:Z1000000"') + b" " * 8_000_000
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
        archive.getinfo(SHEET).file_size = 700_000_000  # What so many cells take.
    assert CELLS in refusal_under_cap(tmp_path, "table.read", path="a.xlsx")


def test_a_huge_sheet_that_states_no_size_is_refused_without_being_loaded(tmp_path):
    parts = parts_of(save_rows(tmp_path / "a.xlsx", [["a"]]))
    start = parts.pop(SHEET).partition(b"<dimension")[0] + b"<sheetData>"
    rows = b"".join(b"<row>" + b"<c><v>%d</v></c>" % number * 26 + b"</row>" for number in range(10_000, 20_000))
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
        with archive.open(SHEET, "w") as file:
            file.writelines([start, *[rows] * 100, b"</sheetData></worksheet>"])
    assert CELLS in refusal_under_cap(tmp_path, "table.read", path="a.xlsx")


def test_a_workbook_that_is_padded(tmp_path):
    parts = parts_of(save_rows(tmp_path / "a.xlsx", [["a"]]))
    parts[SHEET] = parts[SHEET].replace(b"</sheetData>", b"<row/>" * 17_000_000 + b"</sheetData>")
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    assert "limit of 100 times its size" in refusal_under_cap(tmp_path, "table.read", path="a.xlsx")


def save_strays(path, *cells):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["Id", 1])
        for cell in cells:
            sheet.write(cell, " ")


@pytest.mark.parametrize("cells", [("XFD2", "A1048576"), ("Z1048576",)])
def test_a_stray_cell_past_the_limit_in_xlsx(tmp_path, cells):
    save_strays(tmp_path / "a.xlsx", *cells)
    assert CELLS in refusal_under_cap(tmp_path, "table.read", path="a.xlsx")


@pytest.mark.parametrize("cell", ["XFD1500", "W1048576"])
def test_a_stray_cell_just_within_the_limit_does_not_use_up_the_memory(tmp_path, cell):
    save_strays(tmp_path / "a.xlsx", cell)
    assert "nearly all empty" in refusal_under_cap(tmp_path, "table.read", path="a.xlsx")


@pytest.mark.parametrize("cell", ["XFD700", "K1048576"])
def test_a_stray_cell_within_the_limits_is_passed_over(tmp_path, cell):
    save_strays(tmp_path / "a.xlsx", cell)
    assert result_under_cap(tmp_path, "table.read", path="a.xlsx") == [{"Id": 1}]


def test_a_stray_cell_past_the_limit_in_xlsb(tmp_path):
    xlsb.save_xlsb(tmp_path / "a.xlsb", {"a": xlsb.sheet([[1] * 16_000, *[[1]] * 2000])})
    assert CELLS in refusal_under_cap(tmp_path, "table.read", path="a.xlsb")


def test_a_repeated_cell_past_the_limit_in_ods(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr(
            "content.xml",
            '<t:table xmlns:t="urn:oasis:names:tc:opendocument:xmlns:table:1.0">'
            '<t:table-row t:number-rows-repeated="1000000"><t:table-cell t:number-columns-repeated="1000">'
            "<p>x</p></t:table-cell></t:table-row></t:table>",
        )
    assert CELLS in refusal_under_cap(tmp_path, "table.read", path="a.ods")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: [{"a": 1}] * 1_048_576, "1,048,576"),
        (lambda: [dict.fromkeys(map(str, range(16_385)), 1)], "XFD"),
        (lambda: [{"a": "x" * 32_768}], "32,767"),
    ],
    ids=["rows", "columns", "characters"],
)
def test_a_sheet_that_is_written_past_a_limit(tmp_path, make, message):
    assert message in refusal_under_cap(tmp_path, "table.write", path="a.xlsx", rows=make())
    assert not (tmp_path / "a.xlsx").exists()
