"""The editors by themselves, in a window without a builder."""

from datetime import date

import pytest
import shiboken6
from PySide6.QtCore import QLocale, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QCalendarWidget, QLineEdit

from tests.ui.builder.hands import Hands
from tipeline.ui.fields.editor import Editor
from tipeline.ui.fields.factory import make_editor, parameter_of
from tipeline.ui.fields.form import ParameterForm
from tipeline.ui.fields.rows import MOST_ROWS
from tipeline.ui.fields.scope import FieldScope, Name
from tipeline.ui.widgets import column, holding

ROW = {"Customer": "Alder Ltd", "Unit price": 2.5, "Quantity": 3, "Due": date(2031, 1, 31)}
NAMES = [Name(("order",), ROW), Name(("orders",), [ROW, ROW]), Name(("limit",), 100)]


@pytest.fixture
def scope(services, tmp_path):
    return FieldScope(NAMES, folder=str(tmp_path), comparisons=services.actions.comparisons())


@pytest.fixture
def hands(qtbot, session):
    window = holding(column())
    window.session = session
    window.resize(340, 800)
    window.show()
    yield Hands(qtbot, window)
    window.deleteLater()


@pytest.fixture
def form(services, hands, scope):
    """Shows an action's form, and gives the values as they are edited."""

    def show(action, **values):
        made = ParameterForm(services.actions.get(action).parameters, values, lambda: scope)
        made.edited.connect(values.update)
        hands.window.layout().addLayout(column(made, *made.make_fields(made.advanced), None))
        return values

    return show


def test_every_action_gets_a_form_that_changes_nothing_by_being_shown(services, session, scope):
    for action in services.actions.list():
        made, edits = ParameterForm(action.parameters, {}, lambda: scope), []
        made.edited.connect(edits.append)
        for field in made.make_fields(made.advanced):
            made.layout().addWidget(field)
        for editor in made.findChildren(Editor):
            editor.refresh()
            editor.commit()
        expected = {parameter.name for parameter in action.parameters if parameter.editor != "steps"} - {"compareAs"}
        assert (made.fields.keys() - {"compareAs"}, edits) == (expected, []), action.key
        shiboken6.delete(made)


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("multiline", "Dear {{ order.Customer }}, 🙂 {{ limit }}{{ limit }}\n\n{% if a %}b{% endif %}\tc\u00a0d"),
        ("any", {"a": [1, "02", {"b": "{= limit =}"}], "c": True}),
        ("list", list(range(MOST_ROWS + 5))),
        ("list", "{= orders =}"),
        ("number", 0),
        ("number", 1234.5),
        ("boolean", "{= order.Paid =}"),
        ("condition", "(a > 1 or b > 2) and c"),
        ("secret", "{{ _global.KEY }}"),
    ],
)
def test_an_editor_gives_back_what_it_was_given(hands, scope, kind, value):
    editor = make_editor(parameter_of("x", "X", kind), lambda: scope)
    hands.window.layout().addWidget(editor)
    editor.set_value(value)
    assert editor.value() == value


def test_the_picker_offers_real_columns_with_samples_and_narrows_as_one_types(hands, form):
    values = form("system.message")
    hands.type("Text", "Price: ")
    hands.click_inside("Text", "Insert a variable")
    assert hands.suggestions().items() >= {"order › Customer": "Alder Ltd", "limit": "100"}.items()
    QTest.keyClicks(hands.find("Text"), "unit p")
    assert hands.suggestions() == {"order › Unit price": "2.5"}
    hands.press("Return")
    assert values["text"] == 'Price: {{ order["Unit price"] }}'
    hands.see("For example: Price: 2.5")


def test_a_word_in_a_sentence_stays_a_word_unless_its_suggestion_is_chosen(hands, form):
    values = form("system.message")
    hands.type("Text", "Dear customer")
    assert list(hands.suggestions()) == ["order › Customer"]
    hands.press("Return")
    hands.write("Text", "cust")
    hands.press("Down")
    hands.press("Return")
    assert values["text"] == "Dear customer\n{{ order.Customer }}"


def test_those_who_know_the_syntax_get_completion_and_chips_too(hands, form):
    values = form("flow.fail")
    hands.type("Message", "{{ order.")
    assert list(hands.suggestions()) == list(ROW)
    hands.take("Quantity")
    hands.write("Message", " of {{limit}}")
    assert values["message"] == "{{ order.Quantity }} of {{ limit }}"
    hands.press("Backspace")
    assert values["message"] == "{{ order.Quantity }} of "


def test_a_required_text_can_be_given_as_nothing(hands, form, scope):
    values = form("variable.set", name="note")
    hands.insert("Value", "Nothing")
    assert scope.evaluate(values["value"]) == ""


def test_a_lone_chip_in_a_text_field_hands_over_the_whole_value(hands, form, scope):
    values = form("flow.fail")
    hands.insert("Message", "order")
    assert scope.evaluate(values["message"]) == ROW


def test_chips_survive_copy_and_paste(hands, form):
    values = form("flow.fail", message="a {{ limit }}")
    hands.find("Message").setFocus()
    for keys in ("Ctrl+A", "Ctrl+X", "Ctrl+V", "Ctrl+V"):
        hands.press(keys)
    assert (QGuiApplication.clipboard().text(), values["message"]) == ("a {{ limit }}", "a {{ limit }}" * 2)


def test_a_table_field_offers_only_lists_and_column_fields_offer_its_columns(hands, form):
    values = form("table.sort")
    hands.click_inside("Rows", "Insert a variable")
    assert hands.suggestions().keys() & {"orders", "order", "limit"} == {"orders"}
    hands.take("orders")
    name = hands.window.findChild(ParameterForm).fields["by"].title
    QTest.mouseClick(hands.find(f"{name} 1").viewport(), Qt.MouseButton.LeftButton)
    hands.take("Unit price")
    hands.click(f"Add to {name}")
    hands.type(f"{name} 2", "cu")
    hands.take("Customer")
    assert values == {"rows": "{= orders =}", "by": ["Unit price", "Customer"]}
    hands.click(f"Remove {name} 1")
    assert values["by"] == ["Customer"]


def test_price_times_quantity_is_a_star_after_a_chip(hands, form):
    values = form("table.addColumn", rows="{= orders =}")
    name = hands.window.findChild(ParameterForm).fields["value"].title
    hands.insert(name, "row › Unit price")
    hands.write(name, "*")
    hands.insert("Value 1", "row › Quantity")
    hands.see("row › Unit price × row › Quantity  =  7.5")
    hands.click("Add a line")
    hands.select("Operation 2", "Round to decimals")
    hands.type("Value 2", "0")
    hands.see("=  8")
    hands.click("Use")
    assert values["value"] == '{= row["Unit price"] | times: row.Quantity | round: 0 =}'


def test_a_calculation_that_cannot_work_says_so_and_a_total_offers_the_columns(hands, form):
    values = form("variable.set", name="total")
    hands.type("Value", "=")
    hands.insert("Start with", "order › Customer")
    hands.type("Value 1", "2")
    hands.see("“Alder Ltd”")
    hands.insert("Start with", "orders")
    hands.select("Operation 1", "Add up the column")
    hands.insert("Value 1", "Quantity")
    hands.see("=  6")
    hands.click("Use")
    assert values["value"] == '{= orders | sum: "Quantity" =}'


def test_conditions_are_joined_by_and_or_or(hands, form):
    values = form("table.filter", rows="{= orders =}")
    hands.insert("Condition 1", "row › Quantity")
    hands.select("Test 1", "is at least")
    hands.type("Compared with 1", "3")
    hands.click("Add a condition")
    hands.take("row › Customer")
    hands.select("Test 2", "does not contain")
    hands.type("Compared with 2", "Ltd.")
    assert values["where"] == 'row.Quantity >= 3 and not row.Customer contains "Ltd."'
    hands.select("And or or", "Any of these (or)")
    hands.select("Test 1", "is empty")
    assert values["where"] == 'row.Quantity == empty or not row.Customer contains "Ltd."'


def test_an_if_compares_as_what_the_chosen_value_is(hands, form):
    values = form("flow.ifConditional", compareAs="string", operator="contains")
    hands.insert("Value", "order › Due")
    assert (values["compareAs"], values["operator"]) == ("date", "eq")
    hands.select("Test", "is empty")
    assert "Compared with" not in hands.text()


def test_a_look_at_another_way_to_give_a_value_loses_nothing(hands, form):
    values = form("array.push", value="{= limit | plus: 5 =}")
    hands.click("A row")
    assert not values["value"]
    hands.click("One value")
    assert values["value"] == "{= limit | plus: 5 =}"


def test_a_value_can_be_a_row_of_names_and_values(hands, form):
    values = form("array.push")
    hands.click("A row")
    hands.type("Name of Value 1", "Who")
    hands.insert("Value 1", "order › Customer")
    hands.click("Add to Value")
    hands.type("Name of Value 2", "Who")
    hands.see("“Who” is there twice")
    hands.type("Name of Value 2", "Paid")
    hands.type("Value 2", "0")
    assert values["value"] == {"Who": "{= order.Customer =}", "Paid": 0}


@pytest.mark.parametrize(
    ("locale", "typed", "number"),
    [("de_DE", "1.250,5", 1250.5), ("en_GB", "1,250", 1250), ("de_DE", "2.5", 2.5), ("en_GB", "12,50", "12,50")],
)
def test_a_number_is_typed_as_the_locale_writes_it(hands, form, locale, typed, number):
    QLocale.setDefault(QLocale(locale))
    values = form("flow.wait")
    hands.type("Milliseconds", typed)
    assert values["timeout"] == number


def test_a_chosen_file_is_relative_inside_the_working_folder(hands, form, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.csv").touch()
    values = form("table.read")
    hands.click_inside("File", "Browse")
    hands.pick_path(tmp_path / "in" / "a.csv")
    assert values["path"] == "in/a.csv"
    hands.type("File", '"C:\\Data\\b.csv"')
    assert values["path"] == "C:\\Data\\b.csv"


def test_a_date_comes_from_a_calendar_and_options_have_a_field_each(hands, form):
    values = form("datetime.add", dateTime="2031-01-30")
    fields = hands.window.findChild(ParameterForm).fields
    hands.click_inside(fields["dateTime"].title, "Choose a date")
    calendar = hands.window.findChild(QCalendarWidget)
    for key in (Qt.Key.Key_Right, Qt.Key.Key_Return):
        QTest.keyClick(calendar.focusProxy(), key)
    hands.type(f"{fields['duration'].title}: Days", "14")
    assert values == {"dateTime": "2031-01-31", "duration": {"days": 14}}


def test_a_typed_secret_is_not_shown(hands, form):
    form("pdf.extractText", password="hunter2")
    assert hands.find("Password").echoMode() == QLineEdit.EchoMode.Password


def test_an_element_is_picked_by_clicking_it_on_the_page(form, hands, web, monkeypatch):
    from tests.support.site import HTML, need_browser
    from tipeline.connectors.browser import picker

    def open_and_click(url, open_picker=picker.Picking):
        picker = open_picker(url, headless=True)
        picker.browser.page.click("input")
        return picker

    need_browser()
    monkeypatch.setattr(picker, "Picking", open_and_click)
    values = form("browser.clickElement")
    hands.click_inside("Element", "Pick on page")
    hands.type("Address", web.page("/", (200, HTML, "<label>Customer <input></label>")))
    hands.click("Open the page")
    hands.wait(lambda: values.get("selector"))
    assert values["selector"] == "label=Customer"


def test_a_product_inside_a_sum_gets_a_bracket(hands, form):
    values = form("variable.set", name="total")
    hands.type("Value", "=")
    hands.insert("Start with", "limit")
    for keys in ("+", "2", "*", "3"):
        hands.press(keys)
    hands.see("2 × 3  =  6")
    hands.click("Use")
    hands.see("limit + (2 × 3)  =  106")
    hands.click("Use")
    assert values["value"] == "{= limit | plus: (2 | times: 3) =}"


def test_rare_settings_are_explained_in_full_and_an_automatic_one_can_be_turned_off(hands, form):
    values = form("table.read")
    hands.see("It settles values such as 03/04/2026 and 2.500.")
    for answer, value in {"No": False, "Yes": True, "Automatic": None}.items():
        hands.select("Fill merged cells", answer)
        assert values["fillMerged"] is value
