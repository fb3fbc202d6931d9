"""Writes the gallery's sample Word and PDF files. All that they say is made up."""

from pathlib import Path

import docx
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

GALLERY = Path(__file__).parents[1] / "resources/gallery"

INVOICES = [
    ("Birchwood Paper", "BP-7741", "2026-03-03", "Printer paper, 40 reams", "196.00"),
    ("Coastal Couriers", "CC-0192", "2026-03-09", "Deliveries in February", "1284.50"),
    ("Birchwood Paper", "BP-7802", "2026-03-17", "Envelopes, 5 boxes", "61.25"),
    ("Lantern Energy", "LE-55018", "2026-03-28", "Electricity, first quarter", "742.10"),
]

REMINDER = [
    "{{ Customer }}\n{{ Address }}",
    "Dear customer,",
    "Our invoice {{ Invoice }} for {{ Amount }} was due on {{ Due }}, and we have not yet received your payment.",
    "Please pay it within ten days. If you have done so in the meantime, thank you, and please ignore this letter.",
    "Kind regards,\nThe accounts team",
]


def write_pdf(path: Path, title: str, lines: list[str]) -> None:
    def named(**entries: str) -> DictionaryObject:
        return DictionaryObject({NameObject(f"/{key}"): NameObject(f"/{name}") for key, name in entries.items()})

    writer = PdfWriter()
    page = writer.add_blank_page(595, 842)
    fonts = DictionaryObject({NameObject("/F"): named(Type="Font", Subtype="Type1", BaseFont="Helvetica")})
    page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
    body = " ".join(f"({line}) '" for line in lines)
    content = DecodedStreamObject()
    content.set_data(f"BT 72 750 Td /F 24 Tf ({title}) Tj 22 TL T* /F 12 Tf {body} ET".encode("ascii"))
    page.replace_contents(content)
    path.parent.mkdir(exist_ok=True)
    writer.write(path)


def main() -> None:
    for count, (supplier, number, day, item, total) in enumerate(INVOICES, 1):
        lines = [
            f"Supplier: {supplier}",
            f"Invoice number: {number}",
            f"Date: {day}",
            "",
            item,
            "",
            f"Total: {total} EUR",
        ]
        write_pdf(GALLERY / f"05-sort-pdfs/Inbox/scan{count}.pdf", "Invoice", lines)
        write_pdf(GALLERY / f"06-invoice-register/Invoices/{number}.pdf", "Invoice", lines)
    write_pdf(GALLERY / "05-sort-pdfs/Inbox/scan5.pdf", "Spring offers", ["Ten percent off all ring binders in April."])
    letter = docx.Document()
    letter.core_properties.author = letter.core_properties.comments = ""
    letter.add_heading("Payment reminder", 1)
    for paragraph in REMINDER:
        letter.add_paragraph(paragraph)
    letter.save(str(GALLERY / "04-mail-merge/reminder.docx"))


if __name__ == "__main__":
    main()
