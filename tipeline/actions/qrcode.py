"""QR codes."""

from typing import Annotated, Literal

from tipeline.sdk import Context, DataError, Effect, Field, InputFile, Multiline, OutputFile, action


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
def read(run: Context, path: InputFile) -> str:
    """Gives the text of a QR code.

    Args:
        path: A picture or a PDF. Of several pages, the first with a code counts.
    """
    import zxingcpp

    from tipeline.actions._pdfium import pages_as_pictures

    wanted = zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.QRCode)
    for page in pages_as_pictures(run, run.files.read_bytes(path), path.name):
        codes = zxingcpp.read_barcodes(page, wanted, text_mode=zxingcpp.TextMode.Plain)
        if len({code.text for code in codes}) > 1:
            run.warn(f"{path.name} has {len(codes)} QR codes. The topmost was read.")
        if codes:
            return str(min(codes, key=lambda code: code.position.top_left.y).text)
    raise DataError(f"No QR code was found in {path.name}.", fix="Use a sharper picture that shows the whole code.")
