"""QR codes."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from tipeline.sdk import Context, DataError, Effect, Field, InputFile, Multiline, OutputFile, Row, action
from tipeline.sdk.questions import Choice, Question

_MOST_OFFERED = 6


@action(Effect.FILES, title="Make a QR code", sentence="Save a QR code of {text} as {path}",
        keywords="barcode payment link")  # fmt: skip
def generate(
    run: Context,
    text: Multiline,
    path: OutputFile,
    scale: Annotated[int, Field(minimum=1, maximum=40, advanced=True)] = 8,
    error_correction: Annotated[Literal["L", "M", "Q", "H"], Field(advanced=True)] = "M",
) -> bool:
    """Saves a text as a QR code.

    Args:
        text: What the code says, such as a web address.
        path: A .png or .svg file.
        scale: The pixels across each of its squares.
        error_correction: How much damage it survives, from L to H. A higher level makes it larger.
    """
    import zxingcpp
    from PIL import Image

    if path.suffix.lower() not in (".png", ".svg"):
        raise DataError(f"A QR code cannot be saved as {path.name}.", fix="End the name with .png or .svg.")
    try:
        code = zxingcpp.create_barcode(text, zxingcpp.BarcodeFormat.QRCode, ec_level=error_correction)
    except ValueError as error:
        problem = f"A text of {len(text):,} characters does not fit in a QR code." if text else "The text is empty."
        raise DataError(problem, fix="Give a text of up to about 2,000 plain characters.") from error
    with run.files.writing(path) as content:
        if path.suffix.lower() == ".svg":
            content.write_text(code.to_svg(scale), "utf-8")
        else:
            Image.fromarray(code.to_image(scale)).save(content)
    return True


@action(Effect.READS, title="Read a QR code", sentence="Read the QR code in {path}", result="text",
        keywords="barcode scan decode")  # fmt: skip
def read(
    run: Context,
    path: InputFile,
    starts_with: Annotated[str, Field(advanced=True)] = "",
    first: Annotated[bool, Field(label="Take the first of several", advanced=True)] = False,
) -> str:
    """Gives the text of a QR code. If there are several different ones, it asks which.

    Args:
        path: A picture or a PDF.
        starts_with: Only a code whose text starts so, such as BCD or SPC for a payment.
        first: Take the topmost code of the first page that has one, without asking.
    """
    pages: dict[str, int] = {}
    for page, text in _codes(run, path):
        if text.startswith(starts_with):
            if first:
                return text
            pages.setdefault(text, page)
    if not pages:
        which = f" that starts with “{starts_with}”" if starts_with else ""
        raise DataError(
            f"No QR code{which} was found in {path.name}.", fix="Use a sharper picture that shows the whole code."
        )
    texts = list(pages)
    return texts[int(run.ask(_which(path, pages))) - 1] if len(texts) > 1 else texts[0]


def _codes(run: Context, path: Path) -> Iterator[tuple[int, str]]:
    """With the number of its page, each from top to bottom."""
    import zxingcpp

    from tipeline.connectors.imaging.pdfium import pages_as_pictures

    wanted = zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.QRCode)
    for number, page in enumerate(pages_as_pictures(run, run.files.read_bytes(path), path.name), 1):
        codes = zxingcpp.read_barcodes(page, wanted, text_mode=zxingcpp.TextMode.Plain)
        yield from ((number, code.text) for code in sorted(codes, key=lambda code: code.position.top_left.y))


def _which(path: Path, pages: dict[str, int]) -> Question:
    offered = list(enumerate(pages, 1))[:_MOST_OFFERED]
    choices = [Choice(str(number), f"Code {number}", {"first": True} if number == 1 else {}) for number, _ in offered]
    rows: list[Row] = [{"Code": number, "Page": pages[text], "Text": text} for number, text in offered]
    message = f"{path.name} has {len(pages):,} different QR codes. Which is meant?"
    return Question("several codes", message, choices, rows)
