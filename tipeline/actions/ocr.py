"""Reading the text in scans and photos."""

from typing import Annotated

from tipeline.connectors.http.request import AllowPrivate, Exchange, private_help
from tipeline.connectors.imaging.tesseract import (
    CONFIDENCE_HELP,
    LANGUAGE_HELP,
    LEAST_CONFIDENCE,
    Confidence,
    Recognizer,
)
from tipeline.sdk import Context, DataError, Effect, Field, Row, action
from tipeline.sdk.parameters import to_path
from tipeline.sdk.shared_help import with_help


@action(Effect.READS, title="Read the text in a picture", sentence="Read the text in {source}", result="scan",
        keywords="ocr scan photo receipt recognise tesseract")  # fmt: skip
@private_help
@with_help(language=LANGUAGE_HELP, min_confidence=CONFIDENCE_HELP)
def recognize(
    run: Context,
    source: Annotated[str, Field(label="Picture or PDF", editor="inputFile", quoting="detected")],
    language: str,
    allow_private_network: AllowPrivate = False,
    min_confidence: Confidence = LEAST_CONFIDENCE,
) -> Row:
    """Gives the text of a scan or photo, and a confidence from 0 to 100. It needs the program Tesseract.

    Args:
        source: A file, or a web address.
    """
    from tipeline.connectors.imaging.pdfium import pages_as_pictures

    recognizer = Recognizer(run, language, min_confidence)
    if source.lower().startswith(("http://", "https://")):
        name, content = "the download", Exchange(run, "get", source, allow_private_network).fetch()[1]
    else:
        path = to_path(source, run.folder)
        name, content = path.name, run.files.read_bytes(path)
    pages = enumerate(pages_as_pictures(run, content, name), 1)
    texts = [recognizer.read(page, f"page {number} of {name}") for number, page in pages]
    if min_confidence and not any(texts):
        raise DataError(f"No text was found in {name}.", fix="To go on without any, set minConfidence to 0.")
    return {"text": "\n\n".join(texts), "confidence": recognizer.confidence}
