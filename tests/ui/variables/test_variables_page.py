from PySide6.QtWidgets import QLineEdit

from tests.support.sample_runs import letters, run
from tipeline.db.globals import read_global


def test_a_typed_variable_is_made_changed_and_deleted(user, services):
    user.open("variables")
    user.click("New variable")
    user.type("Name", "rate")
    user.find("Type").setCurrentText("Number")
    user.type("Value", "much")
    user.click("Read-only: workflows cannot change it")
    user.click("Save")
    user.see("“much” is not a number")
    user.type("Value", "0.19")
    user.click("Save")

    user.click_row("Global variables", "Number, read-only")
    user.type("Name", "vat")
    user.click("Save")
    user.see("vat | 0.19")
    assert read_global(services.store, "vat").value == 0.19

    user.click_row("Global variables", "vat", column=-1)
    user.click("Delete")
    user.see("No variables yet")


def test_a_password_is_secret_by_itself_is_never_shown_and_survives_an_edit(user, services):
    user.open("variables")
    user.click("New variable")
    user.type("Name", "mailPassword")
    user.type("Value", "hunter22")
    assert user.find("Value").echoMode() == QLineEdit.EchoMode.Password
    user.click("Save")

    user.click_row("Global variables", "Secret")
    assert user.find("Value").text() == ""
    user.type("Description", "Office mailbox")
    user.click("Save")

    user.wait(lambda: services.variables.get("mailPassword").description)
    assert read_global(services.store, "mailPassword").value == "hunter22"


def test_a_new_variable_never_replaces_one_of_the_same_name(user, services):
    services.variables.set("city", "Bonn")
    user.open("variables")
    user.click("New variable")
    user.type("Name", "city")
    user.type("Value", "Graz")

    user.click("Save")

    user.see("There is already a variable “city”")
    assert services.variables.get("city").value == "Bonn"


def test_a_forgotten_item_is_done_again(user, services):
    run(services, task := letters(services, 1, 2, once=True))
    user.open("variables")
    user.tab("Remembered items")

    user.click_row("Remembered items", "N2", column=-1)
    user.click("Forget")

    user.wait(lambda: [cells[0] for cells in user.rows("Remembered items")] == ["N1"])
    run(services, task)
    assert [(services.home.files / name).read_text() for name in ("N1.txt", "N2.txt")] == ["Pay", "PayPay"]
