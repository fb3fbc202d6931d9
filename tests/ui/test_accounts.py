from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication, QComboBox

from tests.support.schedules import install
from tests.support.servers.daemons import HOST
from tests.support.servers.mail import PASSWORD
from tipeline.ui.builder.editor_state import Library
from tipeline.ui.fields.factory import make_editor
from tipeline.ui.fields.scope import FieldScope


def test_an_account_is_tested_corrected_saved_and_deleted(user, services, smtp, mailbox):
    user.open("variables")
    user.tab("Mail accounts")
    user.see("No mail accounts yet")
    user.click("Add an account")
    user.click("Test")
    user.see("Give the account's mail address.")
    user.type("Mail address", mailbox.address)
    user.type("Password", "wrong")
    for title, port in (("Outgoing server (SMTP)", smtp.port), ("Incoming server (IMAP)", mailbox.server.tls_port)):
        user.type(title, HOST)
        user.find(f"{title}: port").setValue(port)
    user.click("Test")
    user.see("Reading does not work. The mail server")
    user.find("Password").setText(PASSWORD)
    assert "does not work" not in user.text()
    user.click("Test")
    user.see("Sending works. Reading works.")
    assert services.accounts.list() == []
    user.click("Save")
    user.see(f"office | {HOST} | Send and read")

    user.tab("Global variables")
    user.click_row("Global variables", "office")
    user.click("Test")
    user.see("Sending works. Reading works.")
    user.click("Cancel")
    user.tab("Mail accounts")
    user.click_row("Mail accounts", "office", -1)
    user.click("Delete")
    user.see("No mail accounts yet")


def test_the_port_follows_the_security_until_one_is_typed(user):
    user.open("variables")
    user.click("New mail account")
    security, port = user.find("Outgoing server (SMTP): security"), user.find("Outgoing server (SMTP): port")
    security.setCurrentText("TLS")
    assert port.value() == 465
    port.setValue(2525)
    security.setCurrentText("None")
    assert port.value() == 2525
    user.click("Cancel")


def test_a_sign_in_goes_through_the_browser(user, services, provider, sign_ins, mailbox, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: not opened.append(url.toEncoded().data().decode()))
    user.open("variables")
    user.click("New mail account")
    user.find("Service").setCurrentText("Microsoft 365")
    user.type("Mail address", mailbox.address)
    user.click("Sign in…")
    user.see("Waiting for you")
    sign_ins.visit(opened[0])
    user.see("Signed in.")
    user.click("Test")
    user.see("Sending works. Reading works.")
    user.click("Save")
    user.wait(lambda: not QApplication.activeModalWidget())
    assert services.accounts.get("office").signed_in


def test_a_workflow_is_set_to_run_when_a_mail_arrives(user, services, mail_account):
    install(services)
    user.open("schedules")
    user.click("New schedule")
    user.find("When").setCurrentText("When a mail arrives")
    user.type("Only with an attachment like", "*.xlsx")
    user.see("One run for each mail")
    user.click("Save")
    assert user.wait(lambda: not QApplication.activeModalWidget() and services.schedules.get("Report")).description == (
        "When a mail with *.xlsx arrives in office"
    )


def test_a_mail_step_offers_the_accounts(qtbot, services, mail_account):
    library = Library.read(services)
    parameter = next(one for one in library.actions["email.search"].parameters if one.name == "account")
    qtbot.addWidget(editor := make_editor(parameter, lambda: FieldScope(accounts=library.accounts)))
    editor.set_value(None)
    qtbot.keyClicks(editor.findChild(QComboBox), "o")
    assert editor.value() == "office"
