"""References to an Excel table's columns. Excel shows [@Qty], but a file must hold Orders[[#This Row],[Qty]]."""

import re
from collections.abc import Callable

from tipeline.sdk import DataError, choices_hint
from tipeline.tables.xlsx.book import Book
from tipeline.tables.xlsx.sheet import Sheet

_ITEM = re.compile(r"\[((?:'.|[^\[\]'])*)\]")
_PARTS = {part.casefold(): part for part in ("#All", "#Data", "#Headers", "#Totals", "#This Row")}


def stored_selector(
    token: re.Match[str], book: Book, sheet: Sheet, cell: tuple[int, int], refusal: Callable[[str, str], DataError]
) -> tuple[str, bool]:
    """The reference, and whether it stands for several cells."""
    if token["table"]:
        tables = (t for each in book.sheets for t in each.tables if t.name.casefold() == token["table"].casefold())
    else:
        tables = (t for t in sheet.tables if t.area.holds(*cell))
    table = next(tables, None)
    if table is None:
        fix = "Put the name of an Excel table before the brackets, such as Orders[@Qty]."
        raise refusal(f"uses {token[0]}, which names no Excel table of this workbook", fix)
    inside = token["columns"][1:-1].strip()
    parts = ["#This Row"] if inside.startswith("@") else []
    inside = inside.removeprefix("@")
    known = {name.casefold(): name for name in table.columns}
    columns = []
    for item in _ITEM.findall(inside) if inside.startswith("[") else filter(None, [inside]):
        name = re.sub(r"'(.)", r"\1", item)
        if item.casefold() in _PARTS:
            parts.append(_PARTS[item.casefold()])
        elif name.casefold() in known:
            columns.append(re.sub(r"['#\[\]]", r"'\g<0>", known[name.casefold()]))
        else:
            raise refusal(f"uses “{name}”, which is no column of {table.name}", choices_hint(name, table.columns))
    if len(columns) != 1 + ("]:[" in inside.replace(" ", "")) and columns:
        raise refusal(f"lists several columns in {token[0]}", "Name one, or a run such as [[Qty]:[Price]].")
    items = [f"[{part}]" for part in parts] + ([":".join(f"[{name}]" for name in columns)] if columns else [])
    is_simple = len(parts) + len(columns) == 1 and not re.search(r"[^\w ]", "".join(columns))
    is_one_cell = len(columns) == 1 and parts in (["#This Row"], ["#Headers"], ["#Totals"])
    return table.name + (items[0] if is_simple else f"[{','.join(items)}]"), not is_one_cell
