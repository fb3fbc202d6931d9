"""Workbooks made and inspected with other libraries than the code under test uses for the same job."""

import zipfile
from contextlib import contextmanager

import openpyxl
import xlsxwriter


def save_rows(path, rows, epoch=None):
    """As openpyxl saves them: formulas have no value."""
    book = openpyxl.Workbook()
    if epoch:
        book.epoch = epoch
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


@contextmanager
def as_excel_saves(path):
    """An XlsxWriter workbook whose formula values count as calculated."""
    with xlsxwriter.Workbook(path) as book:
        yield book
    rewrite_part(path, "xl/workbook.xml", b' fullCalcOnLoad="1"', b"")


def parts_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite_part(path, part, old, new):
    parts = parts_of(path)
    assert old in parts[part]
    parts[part] = parts[part].replace(old, new)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)


def cells_of(path, sheet=None, *, values=False):
    """Formulas as typed, or with `values` what is stored for them."""
    book = openpyxl.load_workbook(path, data_only=values)
    return [list(row) for row in (book[sheet] if sheet else book.worksheets[0]).iter_rows(values_only=True)]
