import io

import docx
import xlsxwriter

from tipeline.features.hubs.text_extraction import searchable
from tipeline.workflow.packages import zipped

SECRET = "hünter<2>&co"


def workbook(*cells):
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        book.add_worksheet().write_row(0, 0, cells)
    return file.getvalue()


def test_a_cell_is_found_also_in_a_zip_file_and_never_joined_to_the_next():
    found = searchable(zipped({"book.xlsx": workbook(SECRET, "abc", "def", 987, 654)}))
    assert [text.encode() in found for text in (SECRET, "abcdef", "987654")] == [True, False, False]


def test_a_word_is_found_although_half_of_it_is_bold():
    document = docx.Document()
    document.add_paragraph(SECRET[:4]).add_run(SECRET[4:]).bold = True
    document.save(file := io.BytesIO())
    assert SECRET.encode() in searchable(file.getvalue())


def test_what_only_looks_like_a_zip_file_is_searched_as_it_is():
    assert searchable(b"PKW,Preis") == b"PKW,Preis"
