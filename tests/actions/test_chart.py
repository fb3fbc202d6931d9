import sys
from datetime import date
from pathlib import Path

import matplotlib
import pytest
from matplotlib.font_manager import fontManager
from PIL import Image
from pypdf import PdfReader

from tipeline.sdk import DataError, StepError

ROWS = [
    {"Shop": "$5 to $10", "Day": date(2026, 3, 2), "Sales": 1_000_000, "_Costs": 400_000},
    {"Shop": "Köln", "Day": date(2026, 3, 1), "Sales": "3000000", "_Costs": None},
]
FIRST_COLOUR = (0x2F, 0x6F, 0xDE)


def test_columns_are_as_tall_as_their_numbers(act):
    with Image.open(act("chart.save", path="a.png", rows=ROWS, x="Shop", y="Sales", width=400, height=300)) as chart:
        assert chart.size == (400, 300)
        left, right = (sum(chart.getpixel((x, y))[:3] == FIRST_COLOUR for y in range(300)) for x in (130, 310))
    assert right / left == pytest.approx(3, abs=0.1)


@pytest.mark.parametrize(
    ("kind", "x", "y", "texts"),
    [
        ("column", "Shop", ["Sales", "_Costs"], ["$5 to $10", "Köln", "_Costs", "3,000,000"]),
        ("bar", "Shop", ["Sales"], ["$5 to $10", "Sales"]),
        ("line", "Day", ["Sales"], ["Mar"]),
        ("scatter", "_Costs", ["Sales"], ["_Costs"]),
        ("pie", "Shop", ["Sales"], ["25%", "75%"]),
    ],
)
def test_a_chart_shows_its_labels_as_they_are_written(act, kind, x, y, texts):
    path = act("chart.save", path="a.pdf", rows=ROWS, x=x, y=y, kind=kind, title="Q1 in $ and US$")
    shown = PdfReader(path).pages[0].extract_text()
    assert [text for text in ("Q1 in $ and US$", *texts) if text not in shown] == []
    assert act.warnings == []


def test_the_same_rows_give_the_same_file(act):
    for name in ("a.svg", "b.svg"):
        act("chart.save", path=name, rows=ROWS, x="Shop", y="Sales")
    assert (act.folder / "a.svg").read_bytes() == (act.folder / "b.svg").read_bytes()


def test_letters_that_the_font_lacks_come_from_another_or_fail_the_step(act, monkeypatch):
    own = [font for font in fontManager.ttflist if font.fname.startswith(matplotlib.get_data_path())]
    monkeypatch.setattr(fontManager, "ttflist", own)
    monkeypatch.setattr("matplotlib.font_manager.findSystemFonts", list)
    path = act("chart.save", path="a.svg", rows=ROWS, x="Shop", y="Sales", title="Plan ⓐ")
    assert "STIX" in Path(path).read_text("utf-8")
    assert "LastResort" not in Path(path).read_text("utf-8")
    with pytest.raises(DataError, match="has the letters “告報”"):
        act("chart.save", path="a.jpeg", rows=ROWS, x="Shop", y="Sales", title="報告")


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"y": "Sale"}, "Did you mean “Sales”"),
        ({"y": "shop"}, "Row 1, Shop: .* is not a number"),
        ({"rows": []}, "nothing to draw"),
        ({"rows": ROWS * 300}, "limited to 500 numbers"),
        ({"kind": "pie", "y": ["Sales", "_Costs"]}, "A pie needs one column"),
        ({"path": "a.xlsx"}, "cannot be saved as"),
    ],
)
def test_what_cannot_be_drawn_is_refused(act, params, message):
    with pytest.raises(DataError, match=message):
        act("chart.save", **{"path": "a.png", "rows": ROWS, "x": "Shop", "y": "Sales"} | params)


def test_without_its_package_the_step_says_what_to_install(act, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(StepError, match="not installed") as failure:
        act("chart.save", path="a.png", rows=ROWS, x="Shop", y="Sales")
    assert "tipeline[charts]" in failure.value.fix
