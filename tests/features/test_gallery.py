"""Runs each template as it is, and holds what it wrote against values worked out by hand from its sample data."""

import zipfile
from datetime import datetime
from pathlib import Path

import docx
import openpyxl
import pytest

from tests.support.servers.mail import letter
from tests.support.site import need_browser
from tipeline.features.runs.requests import RunRequest
from tipeline.workflow.problems import UserError

pytestmark = pytest.mark.usefixtures("real_workers")


class Installed:
    def __init__(self, services, key):
        self.services = services
        self.task = services.gallery.install(key)
        self.folder = Path(self.task.folder)

    def run(self, status="success"):
        result = self.services.runs.wait(self.services.runs.start(RunRequest(task=self.task.identifier)).identifier)
        assert result.status == status, result.failures
        return result

    def sheets(self, name):
        """The rows under the headings, by sheet."""
        return {sheet.title: list(sheet.values)[1:] for sheet in openpyxl.load_workbook(self.folder / name)}

    def files(self, name):
        return sorted(path.relative_to(self.folder / name).as_posix() for path in (self.folder / name).rglob("*.*"))


@pytest.fixture
def template(services, request):
    return Installed(services, request.node.name.removeprefix("test_the_template_").replace("_", "-"))


def test_every_template_has_a_test_no_problem_and_nothing_to_ask(services):
    for row in services.gallery.list():
        assert f"test_the_template_{row.key.replace('-', '_')}" in globals()
        task = services.gallery.install(row.key)
        assert services.workflows.validate(task.document, task.identifier) == []
        assert all(variable.value is not None for variable in services.workflows.inputs(task.identifier))
    assert [row.installed is not None for row in services.gallery.list()] == [True] * 13


def test_an_unknown_template_is_refused(services):
    with pytest.raises(UserError, match="Did you mean “reconcile”"):
        services.gallery.install("reconcil")


def test_the_template_order_check(template, services):
    assert services.gallery.list()[0].installed == template.task.identifier
    result = template.run("partial")
    assert ([failure.item for failure in result.failures], result.outputs) == (["A-1004", "A-1009"], {"packed": 10})
    assert len(template.files("Packing lists")) == 10
    (rows,) = template.sheets("Packing lists/A-1003 Hilltop Dental.xlsx").values()
    assert rows == [("A-1003", "Hilltop Dental", "Printer paper", 20, 4.9, 0)]

    orders = template.folder / "orders.csv"
    orders.write_text(orders.read_text().replace(",35\n", ",15\n").replace(",25\n", ",15\n"))
    retried = services.runs.wait(services.runs.retry(result.identifier).identifier)
    assert (retried.status, retried.outputs, len(template.files("Packing lists"))) == ("success", {"packed": 12}, 12)


def test_the_template_merge_months(template):
    assert template.run().outputs["total"] == 8250
    sheets = template.sheets("All months.xlsx")
    assert (len(sheets["Sales"]), sheets["Sales"][6]) == (9, (datetime(2026, 3, 4), "North", 1049.5, "2026-03"))
    assert sheets["Regions"] == [("North", 3, 3750), ("South", 3, 2000), ("West", 3, 2500)]


def test_the_template_reconcile(template):
    assert template.run().outputs["matched"] == 5
    day = datetime(2026, 3, 9)
    assert template.sheets("Reconciliation.xlsx") == {
        "Different": [("INV-203", "Hilltop Dental", 98, 89, -9, day, day)],
        "Only in the ledger": [("INV-204", "Riverside Hotel", datetime(2026, 3, 11), 235)],
        "Only at the bank": [(datetime(2026, 3, 31), "ACCOUNT FEE", -12.5)],
    }


def test_the_template_mail_merge(template):
    template.run()
    letters = template.files("Letters")
    assert letters == [
        "INV-302 Elm Street School.docx",
        "INV-304 Riverside Hotel & Spa.docx",
        "INV-305 Corner Bookshop.docx",
    ]
    first, second = (
        "\n".join(p.text for p in docx.Document(template.folder / "Letters" / name).paragraphs) for name in letters[:2]
    )
    assert "Our invoice INV-302 for 1,410.50 was due on 18 March 2026" in first
    assert "Riverside Hotel & Spa\n30 River Walk" in second


def test_the_template_sort_pdfs(template, services):
    result = template.run("partial")
    assert [failure.item for failure in result.failures] == template.files("Inbox") == ["scan5.pdf"]
    assert template.files("Filed") == [
        "Birchwood Paper/2026-03-03 BP-7741.pdf",
        "Birchwood Paper/2026-03-17 BP-7802.pdf",
        "Coastal Couriers/2026-03-09 CC-0192.pdf",
        "Lantern Energy/2026-03-28 LE-55018.pdf",
    ]
    services.runs.undo(result.identifier)
    assert len(template.files("Inbox")) == 5


def test_the_template_invoice_register(template):
    template.run()
    template.run()
    (rows,) = template.sheets("Register.xlsx").values()
    assert [row[:3] for row in rows] == [
        ("BP-7741", "Birchwood Paper", 196),
        ("BP-7802", "Birchwood Paper", 61.25),
        ("CC-0192", "Coastal Couriers", 1284.5),
        ("LE-55018", "Lantern Energy", 742.1),
    ]


def test_the_invoice_register_knows_a_file_by_its_content(services):
    template = Installed(services, "invoice-register")
    pdfs = {path.stem: path.read_bytes() for path in (template.folder / "Invoices").iterdir()}
    for name, number in [("invoice", "BP-7741"), ("invoice", "CC-0192"), ("again", "BP-7741")]:
        for path in (template.folder / "Invoices").iterdir():
            path.unlink()
        (template.folder / f"Invoices/{name}.pdf").write_bytes(pdfs[number])
        template.run()
    assert [row[0] for rows in template.sheets("Register.xlsx").values() for row in rows] == ["BP-7741", "CC-0192"]


def test_the_template_look_up_prices(template):
    assert template.run().outputs == {"total": 328.4}
    sheets = template.sheets("Priced lines.xlsx")
    assert sheets["Priced"][0] == ("A-2001", "00410", 400, "Paper bags", 0.12, 48)
    assert sheets["Unknown codes"] == [("A-2003", "00999", 6)]


def test_the_template_split_table(template):
    template.run()
    with zipfile.ZipFile(template.folder / "Parts/All.zip") as packed:
        assert sorted(packed.namelist()) == ["Office.xlsx", "Sales.xlsx", "Warehouse.xlsx"]
    (rows,) = template.sheets("Parts/Office.xlsx").values()
    assert [row[2:] for row in rows] == [("Toner", 129.9), ("Window cleaning", 95)]


def test_the_template_clean_list(template):
    assert template.run().outputs == {"removed": 2}
    sheets = template.sheets("Clean list.xlsx")
    assert sheets["Customers"] == [
        ("Corner Bookshop", "books@corner.example", "20095"),
        ("Elm Street School", "office@school.example", "80331"),
        ("Harbour Bakery", "office@bakery.example", "01069"),
        ("Station Florist", "orders@florist.example", "04109"),
    ]
    assert [row[0] for row in sheets["To check"]] == ["Hilltop Dental", "Old Mill Cafe"]


def test_the_template_approve_expenses(template, services):
    run = template.run("paused").identifier
    (approval,) = services.approvals.list()
    assert (approval.title, approval.details.splitlines()[0]) == ("Pay 502.00 in expenses?", "Sales: 350.60")
    assert not (template.folder / "Payments.xlsx").exists()
    services.approvals.decide(run, True)
    assert services.runs.wait(run).outputs == {"total": 502}
    (rows,) = template.sheets("Payments.xlsx").values()
    assert rows == [("Sales", 2, 350.6), ("Office", 2, 61.45), ("Warehouse", 1, 89.95)]


def test_the_template_mail_reminders(template, mail_account, smtp, mailbox):
    assert [failure.item for failure in template.run("partial").failures] == ["INV-305"]
    source = template.folder / "invoices.csv"
    source.write_text(source.read_text().replace("books(at)", "books@"))
    template.run()
    drafts = mailbox.mails("Drafts")
    assert [(draft["To"], draft["Subject"]) for draft in drafts] == [
        ("office@school.example", "Reminder: invoice INV-302"),
        ("accounts@hotel.example", "Reminder: invoice INV-304"),
        ("books@corner.example", "Reminder: invoice INV-305"),
    ]
    assert "INV-302 for 1,410.50 was due on 18 March 2026" in drafts[0].get_content()
    assert smtp.mails == []


def test_the_template_save_attachments(template, mail_account, mailbox):
    day = datetime(2026, 3, 4, 12).astimezone()
    mailbox.receive(letter("Invoice 7", **{"scan.pdf": b"1", "terms.txt": b"2"}), arrived=day)
    mailbox.receive(letter("Lunch?"), arrived=day)
    mailbox.receive(letter("Invoice 7", **{"scan.pdf": b"3"}), arrived=day)
    template.run()
    template.run()
    assert template.files("Attachments/anna@example.com") == ["scan (2).pdf", "scan.pdf"]
    (rows,) = template.sheets("Received.xlsx").values()
    assert [row[1:] for row in rows] == [("anna@example.com", "Invoice 7", 1)] * 2
    assert mailbox.subjects(criteria="UNSEEN") == ["Lunch?"]


def test_the_template_fill_web_form(template):
    need_browser()
    entered = [{"number": number, "confirmation": f"OK-{number}"} for number in ("B-201", "B-202", "B-203")]
    assert [template.run().outputs for _ in range(2)] == [{"entered": entered}] * 2
