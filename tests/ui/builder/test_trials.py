"""Previews, and stepping through."""

import pytest

from tests.ui.builder.documents import each, read, say, step


@pytest.fixture
def letters(build, orders):
    write = step("file.write", "write", src="{{ order.Order }}.txt", data="{{ greeting }} {{ order.Customer }}")
    greet = step("variable.set", "greet", name="greeting", value="Dear")
    return build(read(), greet, each("loop", write), say("done"))


def test_a_preview_up_to_one_step_shows_its_table_and_ignores_unfinished_steps_after_it(hands, build, orders):
    keep = step("table.filter", "keep", keys={"destination": "big"}, rows="{= orders =}", where="row.Amount > 100")
    build(read(), keep, step("file.write", "write", src="a.txt", data="x"))
    hands.click_line("Write a text file")
    hands.type("Text", "")
    hands.click_line("Filter rows")
    hands.tab("Problems")
    hands.click("Preview this step")
    hands.see("2 rows")
    assert [row[0] for row in hands.rows("Data")] == ["A-1", "A-3"]
    hands.click("Preview")
    hands.see("Put this right first: Fill in “Text”.")


def test_a_preview_names_the_items_that_would_fail_and_leads_to_their_step(hands, build, orders):
    check = step("flow.fail", "check", keys={"when": "order.Amount > 1000"}, message="Too much")
    loop = each("loop", check) | {"onError": "nextItem"}
    loop["params"]["itemLabel"] = "{{ order.Order }}"
    build(read(), loop)
    hands.click("Preview")
    hands.see("1 item would fail.")
    assert hands.wait(lambda: hands.rows("What would fail")) == [["Report a problem", "Too much", "A-3"]]
    hands.click_row("What would fail", "A-3")
    hands.type("Message", "Far too much")
    hands.see("The steps have changed since.")


def test_a_preview_asks_once_for_a_required_input_whose_file_then_gives_the_columns(hands, build, orders):
    source = {"name": "source", "type": "string", "visibility": "public", "required": True}
    build(read(path="{{ source }}"), each("loop", say("greet")), variables=[source])
    hands.click("Preview")
    hands.type("source", "orders.csv")
    hands.click("Preview")
    hands.see("Nothing was changed.")
    hands.click_line("greet")
    hands.click_inside("Text", "Insert a variable")
    assert hands.suggestions()["order › Amount"] == "250.5"


@pytest.mark.usefixtures("real_workers")
def test_stepping_goes_into_and_over_a_loop_and_changes_nothing(hands, letters, orders):
    hands.click("Step through")
    for before in ("Read a table", "Set a variable", "loop"):
        hands.see(f"Before “{before}”")
        hands.click("Next step")
    hands.see("Before “Write a text file”")
    assert "Next" in hands.lines()[3]
    assert ["orders", "5 rows"] in [row[:2] for row in hands.rows("Variables")]
    hands.click("Stop")
    hands.see("It was stopped before its end.")

    hands.click_line("3 loop", x=35)
    hands.click("Step through")
    hands.see("Before “loop”")
    hands.click("Step over")
    hands.see("Before “done”")
    hands.click("Continue")
    hands.see("A real run would write 5 files.")
    assert [path.name for path in orders.parent.iterdir()] == ["orders.csv"]


@pytest.mark.usefixtures("real_workers")
def test_variables_that_are_changed_at_a_breakpoint_are_used(hands, letters, orders):
    hands.click_line("Write a text file")
    hands.press("F9")
    hands.click("More")
    hands.choose("Save and step through a real run")
    hands.click_row("Variables", "greeting")
    hands.type("Value", "Hello")
    hands.click("Change")
    hands.click_row("Variables", "order")
    hands.type("Amount", "much")
    hands.click("Change")
    hands.see("“much”")
    hands.type("Amount", "5")
    hands.type("Customer", "Ash")
    hands.click("Change")
    hands.click_line("Write a text file")
    hands.press("F9")
    hands.click("Continue")
    hands.see("The run has ended.")
    assert [(orders.parent / f"A-{n}.txt").read_text("utf-8") for n in (1, 2)] == ["Hello Ash", "Hello Birch & Co"]


@pytest.mark.usefixtures("real_workers")
def test_leaving_the_builder_ends_a_halted_run(hands, letters, services):
    hands.click("Step through")
    hands.see("Before “Read a table”")
    hands.open("workflows")
    hands.wait(lambda: not services.processes.active())
