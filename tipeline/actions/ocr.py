"""Reading the text in scans and photos."""

from typing import Annotated

from tipeline.actions._help import with_help
from tipeline.actions._tesseract import LANGUAGE_HELP, Recognizer
from tipeline.sdk import Context, DataError, Effect, Field, Row, StepError, action
from tipeline.sdk.parameters import to_path

MOST_DOWNLOAD_BYTES = 100_000_000


@action(Effect.READS, title="Read the text in a picture", sentence="Read the text in {source}", result="scan",
        keywords="ocr scan photo receipt recognise tesseract")  # fmt: skip
@with_help(language=LANGUAGE_HELP)
def recognize(
    run: Context,
    source: Annotated[str, Field(label="Picture or PDF", editor="inputFile")],
    language: str,
    allow_private_network: Annotated[bool, Field(literal=True, advanced=True)] = False,
) -> Row:
    """Gives the text of a scan or photo, and a confidence from 0 to 100. It needs the program Tesseract.

    Args:
        source: A file, or a web address.
        allow_private_network: Allow an address on this computer or in your own network.
    """
    from tipeline.actions._pdfium import pages_as_pictures

    recognizer = Recognizer(run, language)
    if source.lower().startswith(("http://", "https://")):
        name, content = "the download", _downloaded(run, source, allow_private_network)
    else:
        path = to_path(source, run.folder)
        name, content = path.name, run.files.read_bytes(path)
    pages = enumerate(pages_as_pictures(run, content, name), 1)
    texts = [recognizer.read(page, f"page {number} of {name}") for number, page in pages]
    return {"text": "\n\n".join(texts), "confidence": recognizer.confidence}


def _downloaded(run: Context, url: str, allow_private: bool) -> bytes:
    import httpx

    content = bytearray()
    client = run.network.http(allow_private=allow_private)
    try:
        with client.stream("GET", url, follow_redirects=True, timeout=run.seconds_left or 60) as reply:
            if not reply.is_success:
                raise StepError(f"The server answered {reply.status_code} for the picture.", fix="Check the address.")
            for block in reply.iter_bytes():
                run.check()
                content += block
                if len(content) > MOST_DOWNLOAD_BYTES:
                    raise DataError(f"The download is larger than the limit of {MOST_DOWNLOAD_BYTES // 10**6} MB.")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise StepError("The picture could not be downloaded.", cause=str(error), fix="Check the address.") from error
    return bytes(content)
