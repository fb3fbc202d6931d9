import pytest
from PySide6.QtCore import QEvent, QMimeData, QObject, QPoint, Qt, QUrl
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication, QListView, QListWidget

from tests.ui.builder.documents import each, if_, otherwise, read, say, shape, step, workflow
from tipeline.ui.builder.step_list import ACTION_TYPE

CONTROL = Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def loop(build):
    return build(say("first"), each("loop", say("inner"), of=[1, 2], item="n"), say("last"))


def palette(hands):
    return [entry.text for entry in hands.find("Steps to add", QListWidget).entries]


def test_the_palette_shows_everyday_steps_and_search_finds_the_rest_by_other_words(hands, build):
    build()
    assert {"Read a table", "If"} <= set(palette(hands))
    assert "Repeat while" not in palette(hands)
    hands.type("Find a step", "vlookup")
    hands.wait(lambda: palette(hands)[0] == "Look up in another table")
    hands.press("Return")
    hands.see_line("1 Look up in another table")
    hands.type("Find a step", "qqqq")
    hands.see("No step matches “qqqq”")


def test_a_step_is_dragged_into_a_loop_and_out_again_by_how_far_right_it_is_dropped(hands, loop):
    hands.click_line("last")
    hands.drag_selection(hands.point("inner", x=200, down=0.9))
    assert shape(hands.document) == "first loop(inner last)"
    hands.click_line("inner")
    hands.drag_selection(hands.point("last", x=20, down=0.9))
    assert shape(hands.document) == "first loop(last) inner"
    hands.drag_selection(hands.point("first", down=0.2))
    assert shape(hands.document) == "inner first loop(last)"


def test_a_loop_cannot_be_dropped_into_itself(hands, loop):
    hands.click_line("2 loop")
    assert not hands.drag_selection(hands.point("inner", down=0.2))


def test_a_step_is_dragged_from_the_palette_into_a_section(hands, loop):
    hands.click_line("If the run fails")
    (data := QMimeData()).setData(ACTION_TYPE, b"system.message")
    hands.drop(data, hands.point("If the run fails"))
    hands.insert("Text", "failure › message")
    assert hands.document["pipeline"]["onError"][0]["params"] == {"text": "{{ _error.message }}"}
    hands.see_line("If the run fails (1 step)")


def test_dropping_a_spreadsheet_on_an_empty_workflow_reads_it_and_shows_its_rows(hands, build, orders):
    build()
    (data := QMimeData()).setUrls([QUrl.fromLocalFile(str(orders))])
    hands.drop(data, QPoint(200, 300))
    hands.see_line("1 Read a table: Read the table in orders.csv into rows · 5 rows")
    assert hands.rows("Data")[1] == ["A-2", "Birch & Co", "40", "1"]


def test_an_empty_workflow_offers_to_start_with_a_spreadsheet(hands, build, orders):
    build()
    hands.click("Choose a spreadsheet…")
    hands.pick_path(orders)
    hands.see_line("Read the table in orders.csv")
    assert "Start with your data" not in hands.text()


def test_a_file_that_cannot_be_read_says_why_in_place_of_its_rows(hands, build, orders):
    build(read(path="ordres.csv"))
    hands.click_line("Read a table")
    hands.wait(lambda: "ordres.csv" in hands.text())


def test_several_steps_are_duplicated_turned_off_and_deleted_and_each_is_undone(hands, loop):
    before = hands.document
    hands.click_line("first")
    hands.click_line("2 loop", CONTROL)
    hands.see("2 steps selected")
    hands.press("Ctrl+D")
    assert shape(hands.document) == "first loop(inner) first loop(inner) last"
    hands.press("Ctrl+E")
    assert [bool(step.get("disabled")) for step in hands.document["pipeline"]["actions"]] == [0, 0, 1, 1, 0]
    hands.see_line("Off")
    hands.press("Del")
    assert shape(hands.document) == "first loop(inner) last"
    for _ in range(3):
        hands.press("Ctrl+Z")
    assert hands.document == before
    hands.click("Redo")
    assert shape(hands.document) == "first loop(inner) first loop(inner) last"


def test_steps_are_copied_to_another_workflow_with_the_inputs_that_they_use(hands, build):
    who = {"name": "who", "type": "string", "visibility": "public"}
    build(say("greet", "Hello {{ who }}"), variables=[who, {"name": "unused", "type": "number"}])
    hands.click_line("greet")
    hands.press("Ctrl+C")
    build(say("own"))
    hands.press("Ctrl+V")
    assert (shape(hands.document), hands.document["pipeline"]["variables"]) == ("own greet", [who])


def test_the_menu_inserts_above_and_the_keyboard_moves_a_step(hands, loop):
    hands.click_line("first")
    viewport, point = hands.find("Steps", QListView).viewport(), hands.point("first")
    QApplication.sendEvent(
        viewport, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, viewport.mapToGlobal(point))
    )
    hands.choose("Insert a step above")
    hands.add("Stop here")
    assert hands.lines()[0].startswith("1 Stop here")
    hands.click_line("last")
    hands.press("Alt+Right")
    hands.press("Alt+Up")
    assert shape(hands.document).endswith("first loop(last inner)")


def test_otherwise_joins_the_if_that_the_selection_is_in(hands, build):
    build(if_("test", say("yes")), say("after"))
    hands.click_line("yes")
    hands.add("Otherwise")
    assert [step["name"] for step in hands.document["pipeline"]["actions"]] == [
        "ifConditional",
        "elseConditional",
        "message",
    ]


def test_a_loop_folds_and_opens_again_for_a_step_that_is_asked_for(hands, loop):
    hands.click_line("2 loop", x=-30)
    assert not any("inner" in line for line in hands.lines())
    hands.see_line("1 step")
    hands.open("builder", task=loop, step="inner")
    hands.see_line("2.1 inner")
    assert hands.find("Name of the step").text() == "inner"


def test_typing_is_undone_from_inside_the_field_and_goes_on_there(hands, loop):
    hands.click_line("first")
    hands.write("Text", " there")
    hands.press("Ctrl+Z")
    assert hands.lines()[0] == "1 first: Show “Hello”"
    hands.press("!")
    assert hands.lines()[0] == "1 first: Show “Hello!”"


def test_renaming_a_result_updates_its_uses_even_when_the_next_click_is_elsewhere(hands, build):
    build(read(), each("loop", say("greet", "{{ order.Customer }}")))
    hands.click_line("Read a table")
    hands.type("Call the result", "open orders")
    hands.click_line("2 loop")
    hands.see_line("Each order in openOrders")
    hands.type("Call each item", "sale")
    hands.press("Return")
    hands.see_line("Show sale › Customer")
    hands.type("Call each item", "true")
    hands.press("Return")
    hands.see("“true” has a meaning of its own")
    assert hands.document["pipeline"]["actions"][1]["params"]["currentItem"] == "sale"


def test_setting_another_variable_is_not_a_renaming(hands, build):
    steps = (step("variable.set", name, name="total", value=value) for name, value in (("a", 1), ("b", 2)))
    build(*steps, say("show", "{{ total }}"))
    hands.click_line("Set total to 2")
    hands.type("Name", "other")
    hands.press("Return")
    assert [line.partition(": ")[2] for line in hands.lines()[:3]] == ["Set total to 1", "Set other to 2", "Show total"]


def test_problems_appear_on_the_step_and_its_field_and_keep_it_from_being_saved(hands, build, services):
    task = build(read(into="invoices"), step("table.write", "write", path="a.xlsx", rows="{= invoces =}"))
    hands.see_line("Did you mean “invoices”?")
    hands.click_line("Write a table")
    hands.see("There is no variable “invoces”.")
    hands.type("File", "")
    hands.see_line("Fill in “File”")
    hands.see("This is needed.")
    hands.click_line("Read a table")
    hands.click("Save")
    hands.see("2  Write a table | Fill in “File”.")
    assert (hands.window.page.editor_state.current.identifier, services.workflows.get(task).revision) == ("write", 1)


def test_a_failure_is_handled_by_choosing_from_lists(hands, loop):
    hands.click_line("inner")
    hands.select("If this step fails", "Try 2 more times, then go to the next item")
    hands.select("Wait between tries", "Wait 30 seconds between tries")
    hands.click("More options")
    hands.select("Time limit", "1 minute")
    hands.click("Run other steps in its place if it fails")
    hands.click("Add a condition")
    hands.take("n")
    hands.type("Compared with 1", "2")
    hands.see_line("only if n is 2; on a failure, go to the next item · 2 retries")
    hands.click_line("Add a step inside")
    hands.add("Go to the next item")
    inner = hands.document["pipeline"]["actions"][1]["params"]["actions"][0]
    assert [fallback["name"] for fallback in inner["fallback"]] == ["next"]
    assert (inner["retry"], inner["timeout"], inner["when"]) == ({"times": 2, "wait": "30s"}, "1m", "n == 2")


def test_an_input_is_declared_used_and_renamed(hands, build, services):
    task = build(say("greet"))
    hands.tab("Inputs")
    hands.click("Add an input")
    hands.type("Label", "Lowest amount")
    hands.select("Kind", "Number")
    hands.type("Starting value", "100")
    hands.click("It must be filled in")
    hands.tab("Steps")
    hands.click_line("greet")
    hands.insert("Text", "lowestAmount")
    hands.see("For example: Hello100")
    hands.tab("Inputs")
    hands.type("Variable", "floor")
    hands.click("Save")
    hands.see("Saved · version 2")
    (asked,) = services.workflows.inputs(task)
    assert (asked.name, asked.label, asked.type, asked.value, asked.required) == (
        "floor",
        "Lowest amount",
        "number",
        100,
        True,
    )
    assert services.workflows.get(task).document["pipeline"]["actions"][0]["params"]["text"] == "Hello{{ floor }}"


def test_the_yaml_tab_follows_the_steps_and_the_steps_follow_it(hands, loop):
    hands.tab("YAML")
    text = hands.find("YAML")
    hands.wait(lambda: "label: inner" in text.toPlainText())
    text.find("label: inner")
    text.insertPlainText("label: typed")
    hands.wait(lambda: shape(hands.document) == "first loop(typed) last")
    hands.click("Undo")
    hands.wait(lambda: "label: inner" in text.toPlainText())
    text.find("label: last")
    text.insertPlainText("label: quick")
    hands.tab("Steps")
    assert shape(hands.document) == "first loop(inner) quick"


def test_yaml_that_cannot_be_read_names_its_line_and_is_neither_taken_nor_lost(hands, loop, services):
    hands.tab("YAML")
    text, before = hands.find("YAML"), hands.document
    hands.wait(text.toPlainText)
    text.insertPlainText("tags: [a\n")
    hands.see("Line 2: ")
    hands.tab("Steps")
    hands.click("Run")
    hands.see("The YAML cannot be read yet")
    assert (hands.document, services.runs.list().total) == (before, 0)
    assert hands.find("YAML").toPlainText().startswith("tags: [a")


def test_tab_goes_through_a_form_from_top_to_bottom_even_after_rows_were_added(hands, loop):
    hands.click_line("inner")
    hands.click("Add a condition")
    hands.press("Esc")
    hands.find("Text").setFocus()
    reached = []
    while "If this step fails" not in reached:
        hands.press("Tab")
        reached.append(hands.window.focusWidget().accessibleName())
        assert len(reached) < 12
    stops = [name for name in reached if name != "Insert a variable"]
    assert stops[:5] == ["Condition 1", "Remove condition 1", "Test 1", "Compared with 1", "Add a condition"]


def test_a_sub_workflow_is_chosen_by_name_and_offers_its_inputs_and_results(hands, build, services):
    variables = [
        {"name": "amount", "type": "number", "visibility": "public"},
        {"name": "tax", "type": "number", "visibility": "public", "output": True},
    ]
    callee = services.workflows.create(workflow(say("a"), variables=variables) | {"name": "Work out tax"}).identifier
    build()
    hands.add("Run a workflow")
    hands.see_line("Choose a workflow")
    hands.select("Workflow", "Work out tax")
    hands.settle()
    hands.find("Name of Inputs 1").setFocus()
    hands.press("Down")
    hands.take("amount")
    hands.type("Inputs 1", "5")
    hands.type("Name of Results 1", "due")
    hands.insert("Results 1", "tax")
    params = hands.document["pipeline"]["actions"][0]["params"]
    assert params == {"identifier": callee, "props": {"amount": 5}, "outputs": {"due": "tax"}}
    hands.see_line("Run Work out tax")


def test_every_step_of_every_template_opens_without_changing_or_flashing_a_window(hands, services):
    class Watcher(QObject):
        def eventFilter(self, watched, event):
            if event.type() == QEvent.Type.Show and watched.isWidgetType() and watched.isWindow():
                flashed.append(watched)
            return False

    flashed, seen, watcher = [], set(), Watcher()
    for template in services.gallery.list():
        task = services.gallery.install(template.key)
        page = hands.open("builder", task=task.identifier, step=None)
        assert not [line for line in hands.lines() if "{{" in line or "{=" in line]
        for node in (node for node in page.editor_state.outline.nodes.values() if node.action not in seen):
            seen.add(node.action)
            QApplication.instance().installEventFilter(watcher)
            page.editor_state.select([node.identifier])
            QApplication.instance().removeEventFilter(watcher)
        assert (page.editor_state.history.can_undo, flashed) == (False, []), template.key


def test_a_step_of_an_unknown_kind_is_shown_and_kept(hands, build):
    build(step("acme.frob", "x", keys={"source": "plugin"}, depth=3))
    hands.click_line("acme.frob: This kind of step is not installed")
    hands.see("needs the plugin “acme”")
    assert hands.find("depth").toPlainText() == "3"


def test_an_if_takes_several_tests_and_leaves_the_rest_to_otherwise(hands, build, orders):
    def note(identifier):
        return step("file.write", identifier, src=f"{identifier} {{{{ order.Order }}}}.txt", data="x")

    test = {"firstOperand": "{= order.Amount =}", "compareAs": "number", "operator": "gt", "secondOperand": 1000}
    build(read(), each("loop", step("flow.ifConditional", "if", [note("odd")], **test), otherwise("o", note("usual"))))
    hands.click_line("is more than 1000")
    hands.see_line("5 rows")
    hands.click("Add another test")
    hands.see_line("Finish the condition")
    hands.insert("Condition 2", "order › Customer")
    hands.insert("Compared with 2", "Dogwood")
    hands.select("And or or", "Any of these (or)")
    hands.see_line("If: order › Amount is more than 1000 or order › Customer is Dogwood")
    hands.click("Preview")
    written = hands.wait(lambda: [row[1].rpartition("/")[2] for row in hands.rows("What a run would do")])
    assert written == ["usual A-1.txt", "usual A-2.txt", "odd A-3.txt", "odd A-4.txt", "usual A-5.txt"]
    hands.click("Remove condition 2")
    hands.click("Remove condition 1")
    hands.see_line("Finish the condition")
    hands.click("More options")
    hands.click("Start again with one test")
    hands.see_line("Fill in “Value”")


def test_the_options_of_the_whole_workflow_are_set_checked_and_undone(hands, loop):
    hands.tab("Options")
    hands.type("Minutes saved", "2.5")
    hands.select("Runs only on", "Linux")
    hands.type("Worker label", "accounts")
    hands.type("Fields to hide", "IBAN, Salary")
    hands.select("Time limit", "1 hour")
    expected = {"minutesSaved": 2.5, "platform": "linux", "workerLabel": "accounts", "redact": ["IBAN", "Salary"]}
    assert hands.document.items() >= (expected | {"timeout": "1h"}).items()
    hands.type("Version number", "two")
    hands.see("The version should be three numbers")
    hands.click("Undo")
    assert hands.find("Version number").text() == ""


def test_browser_steps_are_dragged_into_signing_in(hands, build):
    build()
    for title in ("Open a browser", "Click on the page", "Sign in to a site"):
        hands.add(title)
    hands.click_line("Click on the page")
    hands.drag_selection(hands.point("Sign in to a site", x=200, down=0.9))
    _, block = hands.document["pipeline"]["actions"]
    assert (block["name"], [inner["name"] for inner in block["params"]["actions"]]) == ("signIn", ["clickElement"])
