"""Known rows drawn as a table in a PDF, in the styles that programs print."""

import io
import re
from dataclasses import dataclass

from pdfminer.fontmetrics import FONT_METRICS

from tests.support.pdfs import pdf_of

STYLES = ("grid", "cells", "open", "striped", "lines", "columns", "filled", "underlined", "bare")
"""All rules; a box around each cell; no outer rules; every other row grey; rules between rows; rules between columns;
a grey heading; a rule under the heading; nothing but space."""

_LEFT, _SIZE, _LEADING = 40, 9, 11
_AMOUNT = re.compile(r"[-+(]?\D{0,4}\d[\d.,' ]*\D{0,4}")


@dataclass
class Look:
    style: str = "grid"
    rows_per_page: int = 40
    repeat_headings: bool = True
    letterhead: bool = False
    """A header and a footer with the page's number on each page."""
    amounts_right: bool = True
    align: str = "top"
    """Where a short cell stands beside a wrapped one: top, middle or bottom."""
    padding: int = 3
    gap: int = 14


def random_look(random):
    return Look(
        style=random.choice(STYLES),
        rows_per_page=random.choice([4, 7, 15]),
        repeat_headings=random.random() < 0.5,
        letterhead=random.random() < 0.5,
        amounts_right=random.random() < 0.7,
        align=random.choice(["top", "top", "middle"]),
        padding=random.choice([2, 3, 5]),
        gap=random.choice([10, 14, 30]),
    )


def table_pdf(rows, look=None, *, above=(), below=(), heading_rows=1, below_at=(0, 30)):
    """The file's content. The rows are texts in Windows-1252, headings first; "\\n" wraps a cell.

    `above` and `below` are lines of text before and after the table. `below_at` is from its lower left corner.
    """
    look = look or Look()
    rows = [[*row, *[""] * (max(map(len, rows)) - len(row))] for row in rows]
    head, body = rows[:heading_rows], rows[heading_rows:]
    edges, right = [_LEFT], []
    for column in zip(*rows, strict=True):
        edges.append(edges[-1] + max(width_of(line) for cell in column for line in cell.split("\n")) + look.gap)
        filled = [cell for cell in column[heading_rows:] if cell]
        right.append(look.amounts_right and sum(bool(_AMOUNT.fullmatch(cell)) for cell in filled) * 2 > len(filled))
    starts, pages = range(0, max(len(body), 1), look.rows_per_page), []
    for number, start in enumerate(starts, 1):
        shown = head if number == 1 or look.repeat_headings else []
        before = above if number == 1 else ()
        page = "".join(_text(_LEFT, 60 + 14 * at, line) for at, line in enumerate(before))
        top = 70 + 14 * len(before)
        drawn, top = _table([*shown, *body[start : start + look.rows_per_page]], len(shown), top, edges, right, look)
        if number == len(starts):
            page += "".join(
                _text(_LEFT + below_at[0], top + below_at[1] + 14 * at, line) for at, line in enumerate(below)
            )
        if look.letterhead:
            page += _text(_LEFT, 30, "Harbour Supplies Ltd") + _text(edges[-2], 42, "Account 4711")
            page += _text(_LEFT, 815, "Printed 31.03.2026") + _text(edges[-1], 815, f"Page {number} of {len(starts)}")
        pages.append(drawn + page)
    writer = pdf_of(*pages)
    for page in writer.pages:
        page.mediabox.right = max(595, edges[-1] + 90)
    writer.write(content := io.BytesIO())
    return content.getvalue()


def width_of(text):
    return sum(FONT_METRICS["Helvetica"][1].get(letter, 556) for letter in text) * _SIZE / 1000


def _table(rows, heading_rows, top, edges, right, look):
    drawn, texts, start, style = "", "", top, look.style
    for at, row in enumerate(rows):
        lines = max(cell.count("\n") + 1 for cell in row)
        bottom = top + lines * _LEADING + 2 * look.padding
        is_heading = at < heading_rows
        if (style == "striped" and at % 2 == 0) or (style == "filled" and is_heading):
            drawn += f"0.9 g {edges[0]} {842 - bottom} {edges[-1] - edges[0]} {bottom - top} re f 0 g\n"
        if style == "grid" and at == 0:
            drawn += _rule(edges[0], top, edges[-1], top)
        is_ruled = style in ("grid", "lines") or (style == "open" and at < len(rows) - 1)
        if is_ruled or (style in ("underlined", "columns") and at == heading_rows - 1):
            drawn += _rule(edges[0], bottom, edges[-1], bottom)
        for place, cell in enumerate(row):
            if style == "cells":
                drawn += f"{edges[place]} {842 - bottom} {edges[place + 1] - edges[place]} {bottom - top} re S\n"
            spare = (lines - cell.count("\n") - 1) * {"top": 0, "middle": 0.5, "bottom": 1}[look.align]
            for number, line in enumerate(cell.split("\n")):
                left = edges[place + 1] - 4 - width_of(line) if right[place] else edges[place] + 4
                texts += _text(left, top + look.padding + (spare + number) * _LEADING + 8.5, line)
        top = bottom
    for edge in {"grid": edges, "columns": edges, "open": edges[1:-1]}.get(style, []):
        drawn += _rule(edge, start, edge, top)
    return drawn + texts, top


def _rule(left, top, right, bottom):
    return f"0.5 w {left:.2f} {842 - top} m {right:.2f} {842 - bottom} l S\n"


def _text(left, baseline, text):
    escaped = re.sub(r"([()\\])", r"\\\1", text)
    return f"BT /F {_SIZE} Tf {left:.2f} {842 - baseline} Td ({escaped}) Tj ET\n" if text else ""
