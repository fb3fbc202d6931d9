"""How often the assistant proposes the right workflow of the gallery first.

    python tests/benchmarks/assistant.py [ADDRESS OF A LLAMA.CPP SERVER]

The requests were written and labelled by a model, before the search was first run on them.
"""

import sys
import tempfile
from pathlib import Path

from tipeline.db.home import Home
from tipeline.features.assistant.candidates import find_workflows
from tipeline.features.assistant.conversation import Conversation
from tipeline.features.assistant.workflow_choice import choose
from tipeline.features.language_models.providers import Nonsense
from tipeline.redaction.redactor import Redactor
from tipeline.sdk.models import Endpoint
from tipeline.services import Services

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


def measure(title, installed, first_choice):
    right = 0
    for key, requests in REQUESTS.items():
        for words in requests:
            chosen = first_choice(words)
            if getattr(chosen, "key", None) == installed[key]:
                right += 1
            else:
                print(f"  {words} -> {getattr(chosen, 'name', chosen)}", flush=True)
    print(f"{title}: first in {right} of {sum(map(len, REQUESTS.values()))}", flush=True)


def main():
    with tempfile.TemporaryDirectory() as folder, Services.open(Home(Path(folder))) as services:
        installed = {
            template.key: services.gallery.install(template.key).identifier for template in services.gallery.list()
        }
        print(f"{len(installed)} workflows")

        def by_search(words):
            proposal = services.assistant.wait(services.assistant.ask(words).id).details.proposal
            return proposal and proposal.workflow

        def by_model(words):
            """The assistant's own choice, without the second call that fills in the form."""
            model = Conversation(Endpoint("llama.cpp", sys.argv[1]), Redactor(), 600, lambda: None, [])
            matches, unmatched = find_workflows(services.store, services.gallery, services.hubs, words)
            try:
                return choose(model, words, matches + unmatched)
            except Nonsense as nonsense:
                return nonsense.message

        measure("No model", installed, by_search)
        if len(sys.argv) > 1:
            measure("With the model", installed, by_model)


if __name__ == "__main__":
    main()
