import pytest
from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QTableWidget, QTableWidgetItem

from tipeline.ui.runs.inputs import InputsForm
from tipeline.workflow.variables import Variable


@pytest.mark.parametrize(
    ("locale", "kind", "typed", "value"),
    [
        ("en_GB", "number", "1,250.5", 1250.5),
        ("de_DE", "number", "1.250,5", 1250.5),
        ("de_DE", "number", "1.250", 1250),
        ("en_GB", "number", "9007199254740993", 9007199254740993),
        ("en_GB", "number", "12,50", "12,50"),
        ("en_GB", "date", "3/4/2026", "2026-04-03"),
        ("en_US", "date", "03/04/2026", "2026-03-04"),
        ("de_DE", "date", "03.04.2026", "2026-04-03"),
        ("de_DE", "date", "2026-04-03", "2026-04-03"),
        ("en_GB", "date", "3/4/26", "3/4/26"),
    ],
)
def test_numbers_and_dates_are_read_by_the_locale_and_otherwise_left_to_be_refused(session, locale, kind, typed, value):
    QLocale.setDefault(QLocale(locale))
    form = InputsForm([Variable("x", kind)])

    form.findChild(QLineEdit).setText(typed)

    assert form.values() == {"x": value}


def test_an_untouched_form_changes_nothing(session):
    defaults = {
        "string": "a\nb",
        "number": 0.1,
        "boolean": True,
        "date": "2026-01-02",
        "array": [1],
        "object": {"a": "b"},
    }
    variables = [Variable(kind, kind, value) for kind, value in defaults.items()]
    variables += [Variable("key", "string", secret=True), Variable("size", "number", 2, choices=[1, 2])]

    assert InputsForm(variables).values() == {}
    assert InputsForm(variables, {"array": ["x", " y"]}).values() == {"array": ["x", " y"]}


def test_lists_and_mappings_are_typed_as_lines_and_rows(session):
    form = InputsForm([Variable("names", "array"), Variable("rates", "object")])

    form.findChild(QPlainTextEdit).setPlainText("North\n\n South ")
    grid = form.findChild(QTableWidget)
    grid.setItem(0, 0, QTableWidgetItem("EUR"))
    grid.setItem(0, 1, QTableWidgetItem("1"))

    assert form.values() == {"names": ["North", "South"], "rates": {"EUR": "1"}}
    assert grid.rowCount() == 2
