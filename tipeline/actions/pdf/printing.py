"""A PDF from HTML."""

import base64
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from tipeline.actions._shared.decoding import from_base64
from tipeline.actions.pdf.fields import Target
from tipeline.connectors import libreoffice
from tipeline.connectors.html.page import parsed
from tipeline.sdk import Choice, Context, Effect, Field, Html, Question, action
from tipeline.sdk.parameters import to_path

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

_PAPER_MILLIMETRES = {"A4": (210, 297), "A3": (297, 420), "A5": (148, 210), "Letter": (216, 279), "Legal": (216, 356)}
_MARGIN_MILLIMETRES = 20
_PIXELS_PER_MILLIMETRE = 96 / 25.4
_STYLE = """
    body, p, td, th, li, h1, h2, h3, h4, h5, h6 { font-family: Arial, 'Liberation Sans', sans-serif }
    td, th { padding: 4px; border-bottom: 1px solid #cccccc; text-align: left }
"""
_TABLE_LAYOUT = {"width": "100%", "cellspacing": "0", "cellpadding": "4"}
_LOADS_MORE = re.compile(r"url\s*\([^)]*\)?|@import[^;]*;?|[\\<]", re.IGNORECASE)
_LAYOUT = {"class", "id", "style", "align", "valign", "width", "height", "border", "bgcolor", "color", "face", "size",
           "cellpadding", "cellspacing", "dir", "lang"}  # fmt: skip


@action(Effect.FILES, title="Make a PDF from HTML", sentence="Save {html} as the PDF {output}", result="pdf",
        keywords="report letter print convert")  # fmt: skip
def from_html(
    run: Context,
    html: Annotated[Html, Field(label="HTML")],
    output: Target,
    paper: Literal["A4", "A3", "A5", "Letter", "Legal"] = "A4",
    landscape: bool = False,
    unprintable: Annotated[Literal["ask", "skip"], Field(label="What cannot be printed", advanced=True)] = "ask",
) -> Path:
    """Prints headings, text, tables and pictures to a PDF, and gives its path. It needs the program LibreOffice.

    Nothing is fetched from the web and no script runs. For a modern page layout, print it with a browser step.

    Args:
        html: The page. A picture's src is the path of a file, or a data: address.
        output: The file to write.
        paper: The size of the pages.
        landscape: Turn the pages on their side.
        unprintable: With skip, drawings, frames and whatever is on the web are left out without a question.
    """
    width, height = sorted(_PAPER_MILLIMETRES[paper], reverse=landscape)
    page = parsed(html)
    if unprintable == "ask" and (missing := list(dict.fromkeys(_unprintable(page)))):
        message = f"{output.name} would lack {missing[0]}, which cannot be printed here. A browser step can print it."
        choice = Choice("skip", "Print without it", {"unprintable": "skip"})
        run.ask(Question("what cannot be printed", message, [choice], [{"Left out": what} for what in missing[:10]]))
    body = _self_contained(run, page, (width - 2 * _MARGIN_MILLIMETRES) * _PIXELS_PER_MILLIMETRE)
    style = f"@page {{ size: {width}mm {height}mm; margin: {_MARGIN_MILLIMETRES}mm }}"
    source = run.files.scratch() / "page.html"
    source.write_text(f'<html><head><meta charset="utf-8"><style>{style}</style></head><body>{body}</body>', "utf-8")
    printed = libreoffice.convert(run, source, "pdf:writer_pdf_Export", import_filter="HTML (StarWriter)")
    run.files.write_bytes(output, printed.read_bytes())
    return output


def _unprintable(page: "LexborHTMLParser") -> Iterator[str]:
    for element in page.css("link[rel~=stylesheet i], iframe, object, embed, svg, canvas, img"):
        source = element.attributes.get("src") or element.attributes.get("href") or ""
        if element.tag != "img" or (source and _is_elsewhere(source)):
            what = {"img": "the picture", "link": "the style sheet"}.get(element.tag or "", f"the <{element.tag}>")
            yield f"{what} {source[:100]}".strip()
    styles = [sheet.text() for sheet in page.css("style")]
    styles += [element.attributes.get("style") or "" for element in page.css("[style]")]
    for reference in re.findall(r"url\s*\([^)]*\)|@import[^;]*", " ".join(styles), re.IGNORECASE):
        yield f"the style {reference[:100]}"


def _is_elsewhere(source: str) -> bool:
    return not source.startswith("data:") and re.match(r"\w{2,}:|[/\\]{2}", source) is not None


def _self_contained(run: Context, page: "LexborHTMLParser", line_pixels: float) -> str:
    """A body that refers to nothing else: LibreOffice would fetch it by itself, past the run's checks."""
    import css_inline
    import nh3

    for picture in page.css("img"):
        _embed(run, picture, line_pixels)
    for table in page.css("table"):
        for name, default in _TABLE_LAYOUT.items():
            table.attrs[name] = table.attributes.get(name) or default
    rules = " ".join([_STYLE, *(sheet.text() for sheet in page.css("style"))])
    page.strip_tags(["style", "link"])
    # LibreOffice applies few rules from a style sheet, but most that stand on the element itself.
    styled = parsed(css_inline.inline(page.html or "", extra_css=rules, load_remote_stylesheets=False)).body
    return nh3.clean(
        (styled and styled.inner_html) or "",
        tags=nh3.ALLOWED_TAGS | {"font", "tfoot"},
        attributes=nh3.ALLOWED_ATTRIBUTES | {"*": _LAYOUT},
        attribute_filter=_without_references,
        url_schemes={"data", "http", "https", "mailto", "tel"},
    )


def _without_references(tag: str, attribute: str, value: str) -> str | None:
    if attribute == "src":
        return value if value.startswith("data:") else None
    if attribute == "style":
        return None if tag == "img" else _LOADS_MORE.sub(" ", value)
    return value


def _embed(run: Context, element: "LexborNode", line_pixels: float) -> None:
    from tipeline.connectors.imaging.pictures import opened_picture, pixels_of

    source = element.attributes.get("src") or ""
    if source.startswith("data:"):
        name, content = "A picture in the page", from_base64(source)
    elif not source or _is_elsewhere(source):
        element.decompose()
        return
    else:
        name, content = source, run.files.read_bytes(to_path(source, run.folder))
    with opened_picture(content, name) as opened:
        pixels = pixels_of(opened)
    pixels.save(png := io.BytesIO(), "PNG", compress_level=1)
    element.attrs["src"] = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"

    # LibreOffice neither keeps a picture's shape nor keeps it on the page.
    width, height = (_pixels(element.attributes.get(side), line_pixels) for side in ("width", "height"))
    width = width or (height * pixels.width / pixels.height) or pixels.width
    height = height or width * pixels.height / pixels.width
    scale = min(line_pixels / width, 1)
    element.attrs["width"], element.attrs["height"] = (str(round(side * scale)) for side in (width, height))


def _pixels(length: str | None, line_pixels: float) -> float:
    found = re.match(r"\s*(\d{1,6})(%?)", length or "")
    return int(found[1]) * (line_pixels / 100 if found[2] else 1) if found else 0
