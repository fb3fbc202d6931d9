"""Opening picture files, upright and within limits."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from PIL import Image, ImageCms, ImageOps, ImageSequence

from tipeline.connectors.optional_dependencies import optional_package
from tipeline.sdk import DataError

MOST_PIXELS = 80_000_000

# Not every format that Pillow knows: for EPS, Pillow would run Ghostscript.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "GIF", "BMP", "AVIF", "ICO")
_HEIF_BRANDS = (b"ftypheic", b"ftypheix", b"ftyphevc", b"ftypmif1")


def check_size(width: float, height: float) -> None:
    if width * height > MOST_PIXELS:
        raise _too_large(f"A picture of {width:,.0f} × {height:,.0f} pixels")


def _too_large(what: str) -> DataError:
    return DataError(f"{what} is larger than the limit of {MOST_PIXELS // 10**6} megapixels.", fix="Make it smaller.")


def enable_heif() -> None:
    optional_package("pillow_heif", extra="heif").register_heif_opener()


@contextmanager
def opened_picture(content: bytes, name: str) -> Iterator[Image.Image]:
    """Opens a picture. Decode its pixels inside the block, so that a damaged file raises a clear error."""
    is_heif = content[4:12] in _HEIF_BRANDS
    if is_heif:
        enable_heif()
    try:
        with warnings.catch_warnings():
            # Pillow warns about faulty EXIF data, and about the size, which is checked here.
            warnings.simplefilter("ignore")
            with Image.open(io.BytesIO(content), formats=(*_FORMATS, "HEIF") if is_heif else _FORMATS) as picture:
                yield picture
    except Image.DecompressionBombError as error:
        raise _too_large(name) from error
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        raise DataError(
            f"{name} is damaged, or is not a picture.", fix="Give a JPEG, PNG, WebP, TIFF, GIF, BMP, AVIF or HEIC file."
        ) from error


def pixels_of(picture: Image.Image) -> Image.Image:
    """Returns the picture as a viewer shows it: upright, in gray or sRGB, with or without transparency."""
    check_size(*picture.size)
    pixels = ImageOps.exif_transpose(picture)
    if pixels.mode.startswith("I;16"):
        pixels = pixels.convert("I").point(lambda level: level / 257)
    colours = "L" if Image.getmodebase(pixels.mode) == "L" else "RGB"
    mode = colours + "A" * pixels.has_transparency_data
    if (profile := pixels.info.get("icc_profile")) and pixels.mode in ("RGB", "RGBA", "CMYK"):
        with suppress(ImageCms.PyCMSError):  # Viewers pass over a faulty profile too.
            srgb = ImageCms.createProfile("sRGB")
            pixels = ImageCms.profileToProfile(pixels, io.BytesIO(profile), srgb, outputMode=mode) or pixels
    pixels = pixels.convert(mode)
    pixels.info = {}
    return pixels


def on_white(pixels: Image.Image) -> Image.Image:
    if not pixels.has_transparency_data:
        return pixels
    paper = Image.new(pixels.mode.removesuffix("A"), pixels.size, "white")
    paper.paste(pixels, mask=pixels.getchannel("A"))
    return paper


def picture_pages(content: bytes, name: str) -> Iterator[Image.Image]:
    """Yields each page of a TIFF, but only the first frame of other formats: the rest are previews or animation."""
    with opened_picture(content, name) as picture:
        for page in ImageSequence.Iterator(picture) if picture.format == "TIFF" else [picture]:
            yield on_white(pixels_of(page))
