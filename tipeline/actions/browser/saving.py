"""Files from a page: pictures, PDF and downloads."""

import codecs
import io
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from tipeline.actions._shared.copy_move import free_name
from tipeline.connectors.browser.dialogs import Confirm
from tipeline.connectors.browser.elements import Element, ElementKind, clickable, find, named, shared_help
from tipeline.connectors.browser.masking import without_secrets
from tipeline.connectors.browser.session import Browser
from tipeline.sdk import Context, DataError, Effect, Field, Folder, Html, OutputFile, action, legal_filename

_NEVER_A_PAGE = (".pdf", ".csv", ".xlsx", ".docx", ".zip", ".json", ".png", ".jpg", ".jpeg")


@dataclass(frozen=True)
class PictureOptions:
    path: OutputFile
    full_page: bool = False
    quality: Annotated[int, Field(minimum=0, maximum=100)] = 85
    type: Literal["png", "jpeg", "webp"] | None = None


@dataclass(frozen=True)
class Margin:
    top: str = "0"
    right: str = "0"
    bottom: str = "0"
    left: str = "0"


@dataclass(frozen=True)
class Printing:
    path: OutputFile
    format: str = "A4"
    landscape: bool = False
    print_background: bool = False
    margin: Margin | None = None
    display_header_footer: bool = False
    header_template: Html | None = None
    footer_template: Html | None = None
    page_ranges: str | None = None
    scale: float = 1


@action(
    Effect.FILES, title="Take a picture of the page", sentence="Take a picture of the page", keywords="web screenshot"
)
@shared_help
def take_screenshot(run: Context, browser: Browser, options: PictureOptions) -> bool:
    """Saves what the page shows, with dots in place of secrets.

    Args:
        options: The file, whether to take the whole page, and the format if the file's name does not say it.
    """
    with browser.doing(run, "Taking the picture failed") as page:
        return _save(
            run,
            without_secrets(page, browser.is_secret, partial(page.screenshot, full_page=options.full_page)),
            options,
        )


@action(
    Effect.FILES,
    title="Take a picture of an element",
    sentence="Take a picture of {selector}",
    keywords="web screenshot",
)
@shared_help
def take_screenshot_element(
    run: Context, browser: Browser, selector: Element, options: PictureOptions, selector_type: ElementKind = "css"
) -> bool:
    """Saves what one element shows, with dots in place of secrets.

    Args:
        options: The file, and the format if its name does not say it.
    """
    with browser.doing(run, f"Taking a picture of {named(selector)} failed") as page:
        element = find(run, browser, selector, selector_type)
        return _save(run, without_secrets(page, browser.is_secret, element.screenshot), options)


@action(
    Effect.FILES, title="Print the page to PDF", sentence="Print the page to PDF", name="generatePDF", keywords="web"
)
@shared_help
def generate_pdf(run: Context, browser: Browser, options: Printing) -> bool:
    """Saves the page as the browser would print it.

    Args:
        options: The file, the paper, the margins (such as 2cm), and a header and footer.
    """
    settings: dict[str, Any] = asdict(options) | {"path": None}
    with browser.doing(run, "Printing failed") as page:
        run.files.write_bytes(options.path, page.pdf(**settings))
    return True


@action(
    Effect.EXTERNAL,
    title="Download from the page",
    sentence="Click {selector} and save the file in {path}",
    keywords="web save",
)
@shared_help
def download_file(
    run: Context,
    browser: Browser,
    selector: Element,
    path: Annotated[Folder, Field(label="Folder")],
    selector_type: ElementKind = "css",
    confirm: Confirm = None,
) -> bool:
    """Clicks a link or button, and saves the file that comes. A file of the same name that is there is kept.

    Args:
        path: Where to save it.
    """
    element = clickable(run, browser, selector, selector_type)
    browser.dialogs.allow(confirm)
    with browser.sending(run, f"Clicking {named(selector)} brought no file") as page:
        with page.expect_download() as coming:
            element.click()
            browser.dialogs.raise_refused()  # No file will come.
        target = path / legal_filename(coming.value.suggested_filename)
        with run.files.writing(free_name(run, target)) as scratch:
            coming.value.save_as(scratch)
            _refuse_page(scratch, target)
    return True


def _refuse_page(content: Path, target: Path) -> None:
    with content.open("rb") as file:
        start = file.read(1024).removeprefix(codecs.BOM_UTF8).lstrip().lower()
    if target.suffix.lower() in _NEVER_A_PAGE and start.startswith((b"<!doctype html", b"<html")):
        raise DataError(
            f"The site sent a web page in place of {target.name}.",
            cause="It may be asking for a login, or showing an error.",
            fix="Sign in before this step.",
        )


def _save(run: Context, png: bytes, options: PictureOptions) -> bool:
    kind = options.type or {".jpg": "jpeg", ".jpeg": "jpeg", ".webp": "webp"}.get(options.path.suffix.lower())
    with run.files.writing(options.path) as scratch:
        if kind in (None, "png"):
            scratch.write_bytes(png)
        else:
            from PIL import Image

            Image.open(io.BytesIO(png)).convert("RGB").save(scratch, kind, quality=options.quality)
    return True
