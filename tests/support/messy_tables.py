"""Known rows, dressed up as offices and their programs do it, and saved as CSV, xlsx or PDF."""

import csv
import io
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal

from tests.support.pdf_tables import random_look, table_pdf
from tests.support.workbooks import as_excel_saves

# Subtotal, total, opening balance, closing balance. The reader has no words of the last two languages.
LANGUAGES = [
    ("Subtotal", "Total", "Opening balance", "Closing balance"),
    ("{} Total", "Grand Total", "Balance brought forward", "Balance carried forward"),
    ("Summe {}", "Gesamtsumme", "Alter Kontostand", "Neuer Kontostand"),
    ("Sous-total {}", "TOTAL GÉNÉRAL", "Solde initial", "Solde final"),
    ("Välisumma", "Yhteensä", "Alkusaldo", "Loppusaldo"),
    ("Fo-iomlán", "Iomlán", "Iarmhéid tosaigh", "Iarmhéid deiridh"),
    ("Jumla {}", "Jumla kuu", "Salio la mwanzo", "Salio la mwisho"),
]
NAMES = ["Alder", "Birch & Co", "Café Süd", "Dune Ltd", "Elm", "Fjord AS", "Grove", "Heath, Ann", "Ivy", "Juniper"]
LOOKALIKES = ["Total Energies", "Total Care Ltd", "Sum Ting", "New Balance", "Summit", "Balance transfer fee"]
REGIONS = ["North", "South", "East", "West"]


@dataclass
class Sum:
    """A figure that is no data. In a workbook it may be a formula over the rows `first` to `last`."""

    value: Decimal
    first: int | None = None
    last: int | None = None


@dataclass
class MessyTable:
    expected: list
    headings: list
    """One row or two."""
    lines: list
    merged: list = field(default_factory=list)
    """Runs of lines whose first cells are one."""
    title: list = field(default_factory=list)
    first_title: list = field(default_factory=list)
    """Of the first block, under the table's own title."""
    notes: list = field(default_factory=list)
    signs: str = "minus"
    german: bool = False


def messy_table(random, kind):
    table = random.choice([_statement, _sales, _plan, _price_list, _ledger])(random, random.choice(LANGUAGES), kind)
    table.german = random.random() < 0.5
    table.title = random.choice([[], [], ["Monthly report"], ["Harbour Supplies", "March 2026"]]) + table.first_title
    table.notes = random.choice([[], [], ["Source: ledger"], ["* All prices exclude tax"]])
    return table


def _money(random, low=1):
    return (
        Decimal(random.randint(low * 100, 300_000)) / 100 if random.random() < 0.8 else Decimal(random.randint(1, 90))
    )


def _name(random):
    return random.choice(LOOKALIKES if random.random() < 0.08 else NAMES)


def _statement(random, words, kind):
    days = sorted(date(2026, 3, 1) + timedelta(random.randrange(30)) for _ in range(random.randint(2, 14)))
    rows = [[day, _name(random), _money(random) * random.choice([1, -1])] for day in [*days, date(2026, 3, 31)]]
    if random.random() < 0.3:
        random.choice(rows)[1] = None
    lines, opening = [list(row) for row in rows], _money(random, 2000) * 10
    in_date_column, dated = random.random() < 0.4, random.random() < 0.4

    def balance(word, day, amount):
        return [word, None, Sum(amount)] if in_date_column else [day if dated else None, word, Sum(amount)]

    if random.random() < 0.6:
        lines.insert(0, balance(words[2], date(2026, 3, 1), opening))
        lines += [[]] * (random.random() < 0.5)
        lines.append(balance(words[3], date(2026, 3, 31), opening + sum(row[2] for row in rows)))
    elif random.random() < 0.5:
        lines.append(balance(words[1], None, sum(row[2] for row in rows)))
    signs = random.choice(["minus", "brackets", "trailing", "sides"])
    return _table(["Date", "Text", "Amount"], rows, lines, signs=signs)


def _sales(random, words, kind):
    rows, lines, merged, invoice = [], [], [], random.randint(700, 999)
    with_subtotals, place = random.random() < 0.8, random.randrange(3)
    merges = kind == "xlsx" and random.random() < 0.4

    def total(label, group, first):
        line = [None, None, None, *(Sum(sum(row[at] for row in group), first, len(lines) - 1) for at in (3, 4))]
        line[place] = label
        return line

    for region in REGIONS[: random.randint(2, 4)]:
        group = [
            [region, f"{(invoice := invoice + 1):06}", _name(random), Decimal(random.randint(1, 9)), _money(random)]
            for _ in range(random.randint(1, 5))
        ]
        first = len(lines)
        rows += group
        lines += [list(row) for row in group]
        merged += [(first, len(lines) - 1)] * (merges and len(group) > 1)
        if with_subtotals:
            lines.append(total(words[0].format(region), group, first))
            lines += [[]] * (random.random() < 0.2)
    if random.random() < 0.8:
        lines.append(total(words[1], rows, 0))
    return _table(["Region", "Invoice", "Customer", "Qty", "Amount"], rows, lines, merged=merged)


def _ledger(random, words, kind):
    """Each supplier's name stands once: in a title, on its opening balance, or over repeated headings."""
    way = random.choice(["title", "two cells", "second line", "months", "opening", *["headings"] * (kind != "pdf")])
    names, rows, lines, number = ["Date", "Ref", "Text", "Amount"], [], [], 4100
    suppliers = random.sample([*NAMES, *LOOKALIKES[:2]], random.randint(2, 4))
    has_totals = way == "opening" or random.random() < 0.7
    for at, name in enumerate(suppliers):
        phone = "Tel 0113 496 0000" if at == 1 else None
        opening = _money(random) if way == "opening" else 0
        lines += {
            "two cells": [[f"S0{at}", name]],
            "second line": [[name], *[[phone]] * bool(phone)],
            "opening": [[name, date(2026, 1, 1), None, "Balance b/f", Sum(opening)]],
            "headings": [[], [name], names] * bool(at),
        }.get(way, [[name]])
        first = len(rows)
        for month, title in enumerate(["January", "February"][: random.randint(1, 2) if at else 2], 1):
            lines += [[title]] * (way == "months")
            for day in sorted(random.sample(range(13, 28), random.randint(1, 3))):
                row = [date(2026, month, day), f"R{(number := number + 1)}", "Invoice", _money(random)]
                lines.append([None] * (way == "opening") + row)
                groups = {"two cells": [f"S0{at} {name}"], "second line": [name, phone], "months": [name, title]}
                rows.append([name, *row] if way == "opening" else row + groups.get(way, [name]))
        total = Sum(opening + sum(row[3 + (way == "opening")] for row in rows[first:]))
        lines += [[None] * (2 + (way == "opening")) + [words[0].format(name), total]] * has_totals
    headings = ["Supplier"] * (way == "opening") + names
    table = _table([*headings, "Group", "Group 2"][: len(rows[0])], rows, lines)
    table.headings, table.first_title = [headings], suppliers[:1] * (way == "headings")
    return table


def _plan(random, words, kind):
    rows = [[name, *(_money(random) for _ in range(4))] for name in random.sample(NAMES, random.randint(3, 8))]
    lines = [list(row) for row in rows]
    if random.random() < 0.7:
        lines.append([words[1], *(Sum(sum(row[at] for row in rows), 0, len(rows) - 1) for at in range(1, 5))])
    table = _table(["Customer", "Q1 Plan", "Q1 Actual", "Q2 Plan", "Q2 Actual"], rows, lines)
    table.headings = [["", "Q1", "", "Q2", ""], ["", "Plan", "Actual", "Plan", "Actual"]]
    table.headings[random.randrange(2)][0] = "Customer"
    return table


def _price_list(random, words, kind):
    rows = [[f"1.{number}", _name(random), _money(random)] for number in range(1, random.randint(11, 14))]
    if random.random() < 0.5:
        random.choice(rows)[2] = "n/a"
    if random.random() < 0.3:  # A real row that happens to be the sum of those above it.
        rows[:3] = [[*row[:2], Decimal(amount)] for row, amount in zip(rows, (10, 20, 30), strict=False)]
    lines = [list(row) for row in rows]
    if random.random() < 0.5:
        lines.append([None, words[1], Sum(sum(row[2] for row in rows if row[2] != "n/a"), 0, len(rows) - 1)])
    return _table([random.choice(["Pos", "Line"]), "Supplier", "Price"], rows, lines)


def _table(names, rows, lines, **looks):
    plain = [[float(cell) if isinstance(cell, Decimal) else cell for cell in row] for row in rows]
    return MessyTable([dict(zip(names, row, strict=True)) for row in plain], [names], lines, **looks)


def _texts(table, line):
    texts = []
    for cell in (cell.value if isinstance(cell, Sum) else cell for cell in line):
        if isinstance(cell, Decimal):
            is_count = table.headings[0][len(texts)] == "Qty"
            text = f"{abs(cell):,.{0 if is_count else 2}f}".translate(str.maketrans(",.", ".,") if table.german else {})
            forms = {"minus": ("{}", "-{}"), "brackets": ("{}", "({})"), "trailing": ("{}+", "{}-")}
            cell = forms.get(table.signs, ("{} CR", "{} DR"))[cell < 0].format(text)
        elif isinstance(cell, date):
            cell = cell.strftime("%d.%m.%Y" if table.german else "%m/%d/%Y")
        texts.append(cell or "")
    return texts


def save_csv(table, path, random):
    title, notes = ([[line] for line in lines] for lines in (table.title, table.notes))
    lines = [*title, *[[]] * bool(title), *table.headings, *(_texts(table, line) for line in table.lines), [], *notes]
    if random.random() < 0.5:  # As Excel saves it.
        lines = [line + [""] * (len(table.headings[0]) - len(line)) for line in lines]
    csv.writer(text := io.StringIO(), delimiter=";" if table.german else random.choice(",\t")).writerows(lines)
    path.write_bytes(text.getvalue().encode(random.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))


def save_pdf(table, path, random):
    lines = [*table.headings, *(_texts(table, line) for line in table.lines if line)]
    look, rows = random_look(random), len(table.headings)
    path.write_bytes(table_pdf(lines, look, above=table.title, below=table.notes, heading_rows=rows))


def save_xlsx(table, path, random):
    with_formulas = random.random() < 0.5
    with as_excel_saves(path) as book:
        sheet, top = book.add_worksheet(), len(table.title) + bool(table.title)
        day, code, credit, debit = (
            book.add_format({"num_format": shown}) for shown in ("dd/mm/yyyy", "000000", '0.00" Cr"', '0.00" Dr"')
        )
        sheet.write_column(0, 0, table.title)
        for at, headings in enumerate(table.headings, top):
            sheet.write_row(at, 0, headings)
        if len(table.headings) > 1 and random.random() < 0.7:
            sheet.merge_range(top, 1, top, 2, "Q1")
            sheet.merge_range(top, 3, top, 4, "Q2")
        top += len(table.headings)
        for at, line in enumerate(table.lines, top):
            for place, cell in enumerate(line):
                if isinstance(cell, Sum) and cell.first is not None and with_formulas:
                    area = f"{'ABCDE'[place]}{top + cell.first + 1}:{'ABCDE'[place]}{top + cell.last + 1}"
                    sheet.write_formula(at, place, f"=SUBTOTAL(9,{area})", None, float(cell.value))
                elif isinstance(number := cell.value if isinstance(cell, Sum) else cell, Decimal):
                    side = (debit if number < 0 else credit) if table.signs == "sides" else None
                    sheet.write_number(at, place, float(abs(number) if side else number), side)
                elif isinstance(cell, date):
                    sheet.write_datetime(at, place, cell, day)
                elif cell and cell.isdecimal():
                    sheet.write_number(at, place, int(cell), code)
                elif cell:
                    sheet.write_string(at, place, cell)
        for first, last in table.merged:
            sheet.merge_range(top + first, 0, top + last, 0, table.lines[first][0])
        sheet.write_column(top + len(table.lines) + 1, 0, table.notes)


SAVERS = {"csv": save_csv, "xlsx": save_xlsx, "pdf": save_pdf}
