"""Files that are not what their names say, and workbooks that are locked or incomplete."""

import io
import struct
import zipfile
from datetime import date, datetime, time, timedelta
from email.message import EmailMessage

import pytest
from msoffcrypto.format.ooxml import OOXMLFile

from tests.support.grids import grid_of
from tests.support.workbooks import parts_of, rewrite_part, save_rows
from tipeline.sdk import DataError, StepError

HEAD = "<tr><th>Date<th>Text<th>Amount"
FIRST, SECOND = "<tr><td>2026-03-14<td>Café<td>10.50", "<tr><td>2026-03-15<td>Rent<td>-20.00"
TABLE = f"<table>{HEAD}{FIRST}{SECOND}</table>"
ROWS = [
    {"Date": date(2026, 3, 14), "Text": "Café", "Amount": 10.5},
    {"Date": date(2026, 3, 15), "Text": "Rent", "Amount": -20},
]
ACCOUNT = "<table><tr><td>Account<td>1234<tr><td>Owner<td>Ann<tr><td>Currency<td>EUR<tr><td>Branch<td>7</table>"


def archive(*pages):
    message = EmailMessage()
    message["MIME-Version"] = "1.0"
    message.make_related()
    for page in pages:
        message.add_related(page, subtype="html", charset="windows-1252", cte="quoted-printable")
    return message.as_bytes()


@pytest.mark.parametrize(
    "content",
    [
        f"<font style='font-size:10.0pt'><BR><BR>{TABLE}</font>",
        f"\ufeff\r\n\r\n<!-- export --><h2>Statement</h2>\n{TABLE}",
        f"Statement, March 2026\n{TABLE}",
        f'<?xml version="1.0"?>\n<html xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet">{TABLE}</html>',
        f"<script>var a = '<table>';</script>{TABLE}".encode("utf-16"),
        f"<meta charset=macintosh>{TABLE}".encode("mac-roman"),
        f"<meta charset=iso-8859-1>{TABLE}",
        f"<table><tr><td>Menu<td>{TABLE}<tr><td>Help<td>Imprint</table>",
        ACCOUNT + TABLE,
        f"<table>{HEAD}{FIRST}</table><p>Page 2<table>{HEAD}{SECOND}</table>",
        f"<table>{HEAD}{FIRST}</table><p>Page 2<table>{SECOND}</table>",
        f"<table><tr><td colspan=3>Page 1{HEAD}{FIRST}</table><table><tr><td colspan=3>Page 2{HEAD}{SECOND}</table>",
        f"<div><table>{HEAD}</table></div><div><table>{FIRST}{SECOND}</table></div>",
        TABLE.replace("Rent", "<table><tr><td>Rent</table>"),
        TABLE.replace("10.50", "<span style='display: none'>0001050</span>10.50"),
        TABLE.replace("<th>", "<td>"),
        archive(TABLE),
    ],
)
def test_a_web_page_saved_as_xls_is_read_however_it_begins(act, read, content):
    assert (read(content, "a.xls"), act.warnings) == (ROWS, [])


@pytest.mark.parametrize("quote", ['"', ""])
def test_a_csv_file_with_markup_in_a_field_stays_a_csv_file(read, quote):
    assert read(f"Id,Text\n1,{quote}{TABLE}{quote}\n") == [{"Id": 1, "Text": TABLE}]
    assert read("<DATE>,<OPEN>\n2026-03-14,5\n") == [{"<DATE>": date(2026, 3, 14), "<OPEN>": 5}]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("<h1>Please log in</h1>", "web page without a table"),
        ('<?xml version="1.0"?><orders/>', "not a table file"),
    ],
)
def test_what_is_no_table_is_named(read, content, message):
    with pytest.raises(DataError, match=message):
        read(content, "a.xls")


def test_a_page_with_different_tables_asks_which(act, read):
    page = TABLE + "<table><tr><th>Card<th>Limit<tr><td>Visa<td>500</table>"
    assert read(page, "a.xls", columns=["Card"]) == [{"Card": "Visa"}]
    question = act.question("table.read", path="a.xls")
    assert question.choices[1].params == {"sheet": "Table with Card and Limit"}
    assert question.rows[1] == {"Name": "Table 2", "Headings": "Card and Limit"}
    assert act("table.read", path="a.xls", sheet="Table 1") == ROWS


def test_the_sheets_of_a_web_archive_have_their_names(act, read):
    names = "".join(f"<x:ExcelWorksheet>\n<x:Name>{name}</x:Name></x:ExcelWorksheet>" for name in ("Jan", "Feb"))
    content = archive(f"<html><!--{names}--></html>", f"<table>{HEAD}{FIRST}</table>", f"<table>{HEAD}{SECOND}</table>")
    assert read(content, "a.xls", sheet="Feb") == ROWS[1:]
    assert [choice.key for choice in act.question("table.read", path="a.xls").choices] == ["Jan", "Feb"]


def test_a_page_has_formats_merged_cells_and_errors_as_excel_opens_it(tmp_path):
    (tmp_path / "a.xls").write_text(
        r"""<style>.id {mso-number-format:000000;} .dr {mso-number-format:"0\.00\0022 Dr\0022";}</style><table>
        <tr><td colspan=99>Title<tr><td class=id rowspan=2>742<td class=dr>5<tr><td>#N/A
        <tr><td style='mso-number-format:"000000"'>15<td x:fmla="=SUM(B2:B3)">5</table>"""
    )
    grid = grid_of(tmp_path / "a.xls")
    assert grid.rows == [["Title", ""], ["000742", 5], ["", "#N/A"], ["000015", "5"]]
    assert (grid.codes, grid.signs, grid.sums, grid.errors) == ({0}, {1: {1: "Dr"}}, {3}, {(2, 1): "#N/A"})
    assert grid.merged == [(0, 0, 0, 1), (1, 0, 2, 0)]


def xml_book(rows, start='<?xml version="1.0"?>\n', after=""):
    namespace = "urn:schemas-microsoft-com:office:spreadsheet"
    formats = {"id": "000000", "cr": "0.00&quot; Cr&quot;", "day": "Short Date", "long": "[h]:mm"}
    styles = "".join(
        f'<Style ss:ID="{key}"><NumberFormat ss:Format="{code}"/></Style>' for key, code in formats.items()
    )
    return (
        f'{start}<Workbook xmlns="{namespace}" xmlns:ss="{namespace}" xmlns:x="urn:schemas-microsoft-com:office:excel">'
        f'<Styles>{styles}</Styles><Worksheet ss:Name="Data"><Table>{rows}</Table>{after}</Worksheet></Workbook>'
    )


def cell(kind, text, attributes=""):
    return f'<Cell {attributes}><Data ss:Type="{kind}">{text}</Data></Cell>'


def xml_row(*cells):
    return f"<Row>{''.join(cells)}</Row>"


@pytest.mark.usefixtures("no_libreoffice")
@pytest.mark.parametrize(
    ("start", "encoding"),
    [
        ('<?xml version="1.0"?>\n<?mso-application progid="Excel.Sheet"?>\n', "utf-8"),
        ('\r\n  <?xml version="1.0" encoding="UTF-16"?>', "utf-16"),
        ('<?xml version="1.0" encoding="macintosh"?>', "mac-roman"),
        ("", "utf-8-sig"),
    ],
)
def test_excel_2003_xml_is_read_however_it_begins(read, start, encoding):
    rows = xml_row(*(cell("String", name) for name in ROWS[0])) + "".join(
        xml_row(cell("DateTime", f"{day}T00:00:00.000"), cell("String", text), cell("Number", amount))
        for day, text, amount in map(dict.values, ROWS)
    )
    assert read(xml_book(rows, start).encode(encoding), "a.xls") == ROWS


def test_excel_2003_xml_has_all_that_a_sheet_has(tmp_path):
    rows = (
        '<Column ss:StyleID="id"/>'
        + xml_row(cell("String", "A & B", 'ss:MergeAcross="1"'), cell("Error", "#N/A"))
        + xml_row(cell("Number", 742), cell("Number", 5, 'ss:StyleID="cr"'), cell("Boolean", 1))
        + xml_row(cell("Number", 46095, 'ss:Index="3" ss:StyleID="day"')).replace(
            "<Row", '<Row ss:Index="4" ss:Hidden="1"'
        )
        + xml_row(cell("Number", 5, 'ss:Index="2" ss:Formula="=SUM(R[-3]C:R[-1]C)"'), cell("Number", "n/a"))
        + xml_row(
            cell("DateTime", "1899-12-31T09:30:00.000"),
            cell("DateTime", "1900-01-01T13:00:00.000", 'ss:StyleID="long"'),
            cell("DateTime", "2026-03-14T09:30:00"),
        )
    )
    active = '<x:AutoFilter x:Range="R1C1:R4C3"><x:AutoFilterColumn x:Type="Custom"/></x:AutoFilter>'
    (tmp_path / "a.xls").write_text(xml_book(rows, after=active))
    grid = grid_of(tmp_path / "a.xls")
    assert grid.rows == [
        ["A & B", "", "#N/A"],
        ["000742", 5, True],
        ["", "", ""],
        ["", "", date(2026, 3, 14)],
        ["", 5, "n/a"],
        [time(9, 30), timedelta(hours=37), datetime(2026, 3, 14, 9, 30)],
    ]
    assert (grid.codes, grid.signs, grid.sums, grid.filtered) == ({0}, {1: {1: "Cr"}}, {4}, {3})
    assert (grid.merged, grid.errors) == ([(0, 0, 0, 1)], {(0, 2): "#N/A"})


UNCALCULATED = xml_book(
    xml_row(cell("String", "Net"), cell("String", "Twice"))
    + xml_row(cell("Number", 4), '<Cell ss:Formula="=RC[-1]*2"/>')
)


@pytest.mark.usefixtures("libreoffice")
def test_a_formula_without_a_value_in_xml_is_calculated(read):
    assert read(UNCALCULATED, "a.xls") == [{"Net": 4, "Twice": 8}]


@pytest.mark.usefixtures("no_libreoffice")
def test_a_formula_without_a_value_in_xml_is_not_read_as_empty(read):
    with pytest.raises(StepError, match="not calculated, in B2"):
        read(UNCALCULATED, "a.xls")


def test_the_xls_file_of_a_simple_export_script_is_read(read):
    def label(row, column, text):
        return struct.pack("<6H", 0x204, 8 + len(text), row, column, 0, len(text)) + text.encode("cp1252")

    cells = label(0, 0, "Text") + label(0, 1, "Amount") + label(1, 0, "Café €")
    cells += struct.pack("<5Hd", 0x203, 14, 1, 1, 0, 10.5)
    content = struct.pack("<6H", 0x809, 8, 0, 0x10, 0, 0) + cells + struct.pack("<2H", 0x0A, 0)
    assert read(content, "a.xls") == [{"Text": "Café €", "Amount": 10.5}]


def locked(path, password):
    with io.BytesIO(save_rows(path, [["Id"], [7]]).read_bytes()) as plain, path.open("wb") as file:
        OOXMLFile(plain).encrypt(password, file)
    return path


def test_a_workbook_with_a_password_needs_the_right_one(tmp_path):
    path = locked(tmp_path / "a.xlsx", "Grün 1")
    assert grid_of(path, password="Grün 1").rows == [["Id"], [7]]
    with pytest.raises(DataError, match=r"a\.xlsx is protected by a password"):
        grid_of(path)
    with pytest.raises(DataError, match=r"The password for a\.xlsx is wrong"):
        grid_of(path, password="grün 1")


def test_excels_default_password_and_a_workbook_without_one_need_none(tmp_path):
    assert grid_of(locked(tmp_path / "a.xlsx", "VelvetSweatshop")).rows == [["Id"], [7]]
    assert grid_of(save_rows(tmp_path / "b.xlsx", [["Id"]]), password="unused").rows == [["Id"]]


@pytest.mark.parametrize(
    "styles", [b"", b'<styleSheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"/>', None]
)
def test_a_workbook_with_an_empty_style_sheet_or_none_is_read(act, styles):
    path = save_rows(act.folder / "a.xlsx", [["Id"], [7]])
    parts = parts_of(path)
    rewrite_part(path, "xl/styles.xml", parts.pop("xl/styles.xml"), styles or b"")
    if styles is None:
        with zipfile.ZipFile(path, "w") as file:
            for name, content in parts.items():
                file.writestr(name, content)
    assert act("table.read", path=path) == [{"Id": 7}]
