"""The whole way, as someone who knows spreadsheets goes it: clicks and ordinary typing, and no template syntax."""

import openpyxl
import pytest
from PySide6.QtTest import QTest


@pytest.mark.usefixtures("real_workers")
def test_a_workflow_is_built_previewed_run_broken_fixed_and_restored(hands, services, orders, monkeypatch):
    typed, key_clicks = [], QTest.keyClicks
    monkeypatch.setattr(QTest, "keyClicks", lambda widget, text: (typed.append(text), key_clicks(widget, text)))
    folder = orders.parent

    hands.open("workflows")
    hands.click("New workflow")
    hands.see("Saved · version 1")
    hands.click("Rename")
    hands.type("Name", "Thank big customers")
    hands.click("OK")

    hands.add("Read a table")
    hands.click_inside("File", "Browse")
    hands.pick_path(orders)
    hands.type("Call the result", "orders")
    hands.press("Return")
    hands.see("A-3 | Cedar A/S | 1200 | 5")
    hands.see_line("Read the table in orders.csv into orders · 5 rows")

    hands.add("For each item")
    hands.see_line("Each order in orders")
    hands.add("If")
    hands.insert("Value", "order › Amount")
    hands.select("Test", "is more than")
    hands.type("Compared with", "100")
    hands.see_line("order › Amount is more than 100")

    hands.add("Write a text file")
    hands.type("File", "letters/")
    hands.insert("File", "order › Customer")
    hands.write("File", ".txt")
    hands.type("Text", "Thank you for am")
    assert hands.suggestions() == {"order › Amount": "250.5"}
    hands.take("order › Amount")

    hands.add("Add to a list")
    hands.insert("Value", "order")
    hands.click_line("Add a step")
    hands.add("Write a table")
    hands.type("File", "summary.xlsx")
    hands.see_line("Write results to summary.xlsx")

    hands.click("Preview")
    hands.see("Nothing was changed.\nA real run would write 3 files.")
    assert sorted(path.name for path in folder.iterdir()) == ["orders.csv"]

    hands.click("Save and run")
    hands.see("3 files written")
    letters = {path.name: path.read_text("utf-8") for path in (folder / "letters").iterdir()}
    assert letters == {"Alder Ltd.txt": "Thank you for 250.5", "Cedar A_S.txt": "Thank you for 1200"}
    assert list(openpyxl.load_workbook(folder / "summary.xlsx").active.values) == [
        ("Order", "Customer", "Amount", "Quantity"),
        ("A-1", "Alder Ltd", 250.5, 2),
        ("A-3", "Cedar A/S", 1200, 5),
    ]

    (task,) = services.workflows.list().rows
    hands.click("Workflows")
    hands.click_row("Workflows", "Thank big customers")
    hands.click_line("is more than 100")
    hands.type("Compared with", "one thousand")
    hands.click("Save and run")
    hands.see("What happened")
    hands.see("“one thousand”")

    hands.click("Edit this step")
    hands.type("Compared with", "1000")
    hands.click("Save and go back to the run")
    hands.click("Retry 5 items")
    hands.see("5 of 5 items done")
    hands.find("Run again")
    summary = openpyxl.load_workbook(folder / "summary.xlsx").active
    assert [row[1] for row in summary.values if any(row)] == ["Customer", "Cedar A/S"]

    hands.click("Workflows")
    hands.click_row("Workflows", "Thank big customers")
    hands.tab("Versions")
    hands.click_row("Versions", "Version 2")
    hands.select("Comparison", "What has changed since")
    hands.see("Changed | If | 100 → 1000")
    hands.click("Restore this version")
    hands.click("Restore")
    hands.see("Saved · version 5")
    hands.tab("Steps")
    hands.see_line("order › Amount is more than 100")
    assert services.workflows.get(task.identifier).document == services.workflows.version(task.identifier, 2)
    assert not set("{}|%") & set("".join(typed))
