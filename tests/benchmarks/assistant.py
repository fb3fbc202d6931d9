"""How often the assistant proposes the right workflow of the gallery first.

    python tests/benchmarks/assistant.py [ADDRESS OF A LLAMA.CPP SERVER]

The requests were written and labelled by a model, before the search was first run on them.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from tipeline.core import Core
from tipeline.store.home import Home

REQUESTS = {
    "order-check": [
        "Write the packing lists for today's orders",
        "Check the orders for discounts over 15 percent",
        "The warehouse needs to know what to put in each box",
        "Go through orders.csv and set aside the ones with too much discount",
    ],
    "merge-months": [
        "Merge the monthly files",
        "Combine all the spreadsheets in the Months folder into one",
        "I want January to December in a single workbook with totals per region",
    ],
    "reconcile": [
        "Reconcile the ledger with the bank statement",
        "Which payments are in our books but not at the bank",
        "Compare two lists and show me the differences",
        "Do the month-end bank rec",
    ],
    "mail-merge": [
        "Make Word letters for the unpaid invoices",
        "Do a mail merge with reminder.docx",
        "I need printed dunning notices to put in the post",
    ],
    "sort-pdfs": [
        "Sort the scanned invoices by supplier",
        "File the PDFs in the inbox folder",
        "Rename the scans with their date and number",
    ],
    "invoice-register": [
        "Copy the invoice totals from the PDFs into Excel",
        "Update the invoice register",
        "Enter the new supplier bills in our spreadsheet",
    ],
    "look-up-prices": [
        "Look up the prices for these order lines",
        "Do a vlookup against the price list",
        "Work out what each ordered product costs",
    ],
    "split-table": [
        "Split the costs by department",
        "One Excel file per cost centre, zipped",
        "Break this big sheet into separate workbooks",
    ],
    "clean-list": [
        "Remove the duplicates from the customer list",
        "Tidy up our contacts",
        "Some clients appear twice and have broken e-mail addresses",
    ],
    "approve-expenses": [
        "Approve the expense claims",
        "Prepare the payment list for the teams' expenses",
        "Reimburse staff for their travel once I have signed it off",
    ],
    "mail-reminders": [
        "Send the April reminders",
        "E-mail everyone who has not paid yet",
        "Chase the overdue invoices by mail",
        "Nudge our late payers",
    ],
    "save-attachments": [
        "Save the attachments of new mails",
        "Download the PDFs from my unread e-mails",
        "Get the files that people sent me out of Outlook",
        "File incoming attachments by sender",
    ],
}


def measure(core, installed, title):
    right = offered = errors = 0
    seconds = []
    for key, requests in REQUESTS.items():
        for words in requests:
            start = time.perf_counter()
            request = core.assistant.wait(core.assistant.ask(words).id)
            seconds.append(time.perf_counter() - start)
            first = request.task == installed[key]
            right += first
            offered += first or installed[key] in (other.key for other in request.details.others)
            errors += request.status == "error"
            if not first or request.error:
                print(f"  {words} -> {request.error or request.workflow or request.answer}", flush=True)
    print(
        f"{title}: first in {right} of {len(seconds)}, first or among the others in {offered}, {errors} errors, "
        f"median {statistics.median(seconds):.2f} s",
        flush=True,
    )


def main():
    with tempfile.TemporaryDirectory() as folder, Core(Home(Path(folder))) as core:
        installed = {template.key: core.gallery.install(template.key).identifier for template in core.gallery.list()}
        print(f"{len(installed)} workflows")
        measure(core, installed, "No model")
        if len(sys.argv) > 1:
            core.assistant.set_model("llama.cpp", sys.argv[1])
            core.settings.set("aiSeconds", 600)
            measure(core, installed, "With the model")


if __name__ == "__main__":
    main()
