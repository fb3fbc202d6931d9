from datetime import date, timedelta

import pytest
from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QFileDialog, QToolButton, QToolTip

from tipeline.db.paging import PAGE_SIZE, Page
from tipeline.ui import text, theme
from tipeline.ui.widgets import Card, Column, Dialog, Label, Markdown, Table, ValueView, choose_path
from tipeline.ui.widgets.dialogs import open_folder


def test_a_table_of_a_million_rows_fetches_only_the_pages_that_are_looked_at(user, session, qtbot):
    fetched = []

    def fetch(_, offset, limit):
        fetched.append(offset)
        return Page(list(range(offset, offset + limit)), 1_000_000, offset)

    qtbot.addWidget(table := Table("Numbers", [Column("Number", str)]))
    table.set_source(session, fetch)
    table.show()
    user.settle()
    table.scrollToBottom()

    user.wait(lambda: table.model().index(999_999, 0).data() == "999999")
    table.refresh()
    user.settle()
    assert fetched == [0, 1_000_000 - PAGE_SIZE, 1_000_000 - PAGE_SIZE]


def test_a_dialog_is_as_tall_as_its_text_needs(window):
    dialog = Dialog(window, "Title", "A sentence that would wrap in a narrow dialog, but not in this one.", 600)
    dialog.open()
    assert dialog.height() == dialog.heightForWidth(600)


def test_a_folder_that_cannot_be_opened_says_so(session, tmp_path):
    open_folder(tmp_path / "gone")
    assert "gone cannot be opened" in QToolTip.text()


def test_markdown_shows_neither_html_nor_images(session):
    view = Markdown("**Pay** <h1>now</h1> ![a](logo.png) ![b][c] !\\\n[d](e.png)\n\n[c]: logo.png")

    assert "Pay <h1>now</h1>" in view.toPlainText()
    assert "<img" not in view.toHtml()


def test_content_that_cannot_grow_stays_at_the_top_of_its_card(session, qtbot):
    (content := Label("Content")).setFixedHeight(40)
    qtbot.addWidget(card := Card("Title", content))
    card.resize(200, 400)
    card.show()
    assert content.y() < 50


def test_the_corner_between_two_scroll_bars_is_blank(session, qtbot):
    qtbot.addWidget(view := ValueView("Wide"))
    view.set_value([{f"Column {number}": number for number in range(20)}] * 20)
    view.resize(300, 200)
    view.show()
    corner = view.grab().toImage().copy(289, 189, 11, 11)
    assert len({corner.pixel(x, y) for x in range(11) for y in range(11)}) == 1


def test_an_empty_table_has_no_scroll_bar_under_its_message(session, qtbot):
    qtbot.addWidget(table := Table("Wide", [Column("Number", str, 900)]))
    table.set_empty(Label("Nothing"))
    table.resize(300, 200)
    table.show()
    table.set_rows([1])
    qtbot.waitUntil(table.horizontalScrollBar().isVisible)
    table.set_rows([])
    qtbot.waitUntil(lambda: not table.horizontalScrollBar().isVisible())


def test_the_arrows_of_the_file_dialog_can_be_seen_in_the_dark(window):
    theme.apply_theme("dark")
    choose_path(window, "Choose", print)
    dialog = window.findChild(QFileDialog)
    arrow = dialog.findChild(QToolButton, "toParentButton").icon().pixmap(16).toImage()
    dialog.reject()
    assert max(arrow.pixelColor(x, 8).lightness() for x in range(16)) > 200


def test_a_value_is_shown_the_way_that_suits_it(user):
    view = ValueView("Value")

    view.set_value([{"Name": "Nut", "Price": 2.5}, {"Name": "Bolt", "Sold": True}, "... 9 more"])
    assert user.rows(view.table) == [["Nut", "2.5", ""], ["Bolt", "", "yes"]]
    view.set_value({"Lines": [{"a": 1}], "Note": None})
    assert user.rows(view.table) == [["Lines", "1 row"], ["Note", "empty"]]
    view.set_value("<b>two</b>\nlines")
    assert view.currentWidget().toPlainText() == "<b>two</b>\nlines"


@pytest.mark.parametrize(
    ("seconds", "said"),
    [(0.004, "4 ms"), (0.0996, "0.1 s"), (9.96, "10 s"), (59.7, "1 min"), (125, "2 min 5 s"), (7322, "2 h 2 min")],
)
def test_a_duration_is_rounded_for_reading(session, seconds, said):
    assert text.duration(seconds) == said


def test_numbers_and_days_follow_the_locale(session):
    QLocale.setDefault(QLocale("de_DE"))
    assert (text.number(1284), text.brief(2.5), text.day(date(2001, 5, 3))) == ("1.284", "2,5", "3 Mai 2001")
    QLocale.setDefault(QLocale("en_US"))
    assert (text.day(date(2001, 5, 3)), text.day(date.today() - timedelta(1))) == ("May 3 2001", "Yesterday")


def luminance(color):
    parts = (part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in color.getRgbF()[:3])
    return sum(weight * part for weight, part in zip((0.2126, 0.7152, 0.0722), parts, strict=True))


@pytest.mark.parametrize("choice", ["light", "dark"])
def test_text_has_the_contrast_that_wcag_asks_for(session, choice):
    theme.apply_theme(choice)
    pairs = [(ink, ground) for ink in ("text", "muted") for ground in ("surface", "canvas", "selected")]
    pairs += [(tone, f"{tone}_soft") for tone in ("accent", "good", "warn", "bad", "neutral")]
    for pair in [*pairs, ("on_solid", "accent_solid"), ("on_solid", "bad_solid")]:
        darker, lighter = sorted(luminance(theme.color(token)) + 0.05 for token in pair)
        assert lighter / darker >= 4.5, pair
