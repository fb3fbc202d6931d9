"""Images from and to files."""

import base64
import io
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, Annotated, Literal, TypeAlias, get_args

from tipeline.actions.image.picture import Picture, image_help
from tipeline.sdk import Context, DataError, Effect, Field, InputFile, OutputFile, Row, Value, action
from tipeline.sdk.questions import Choice, Question
from tipeline.sdk.shared_help import with_help

if TYPE_CHECKING:
    from PIL import Image

_Format: TypeAlias = Literal["jpeg", "png", "webp", "tiff", "avif", "gif", "heif", "bmp"]
_Quality: TypeAlias = Annotated[int, Field(minimum=1, maximum=100, advanced=True)]

_FORMAT_NAMED = {name: name for name in get_args(_Format)}
_FORMAT_NAMED |= {"jpg": "jpeg", "mpo": "jpeg", "tif": "tiff", "heic": "heif"}

_quality_help = with_help(quality="For jpeg, webp, avif and heif: higher is sharper and larger.")


@action(Effect.READS, title="Open an image", sentence="Open the image {path}", result="image",
        keywords="picture photo load")  # fmt: skip
def load(run: Context, path: InputFile, page: Annotated[int | None, Field(minimum=1, advanced=True)] = None) -> Picture:
    """Opens a picture for other image steps. A photo is turned upright, as a viewer shows it.

    Args:
        path: A JPEG, PNG, WebP, TIFF, GIF, BMP, AVIF or HEIC file.
        page: Which page of a scan, or frame of an animation. When empty, the step asks if there are several.
    """
    from tipeline.connectors.imaging.pictures import opened_picture, pixels_of

    content = run.files.read_bytes(path)
    with opened_picture(content, path.name) as opened:
        # A camera's further pictures are previews, or other exposures of the same scene.
        pages = 1 if opened.format in ("MPO", "HEIF") else getattr(opened, "n_frames", 1)
        if page is None and pages > 1:
            message = f"{path.name} has {pages:,} pages or frames, and an image holds only one."
            run.ask(Question("several pages", message, [Choice("first", "Open only the first", {"page": 1})]))
        if page and page > pages:
            raise DataError(f"{path.name} has no page {page:,}: it has {pages:,}.", fix="Correct “Page”.")
        if page and page > 1:
            opened.seek(page - 1)
        pixels, details = pixels_of(opened), _details(opened) | {"size": len(content), "pages": pages}
        source = content if page in (None, 1) else None
        return Picture(pixels, _FORMAT_NAMED.get(str(opened.format).lower(), "png"), details, source)


def _details(opened: "Image.Image") -> Row:
    from PIL import ExifTags

    exif = opened.getexif()
    tags = {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}
    named = {ExifTags.TAGS[tag]: _plain(value) for tag, value in tags.items() if tag in ExifTags.TAGS}
    details = {
        "density": _plain(opened.info.get("dpi", [None])[0]),
        "exif": {name: value for name, value in named.items() if value is not None},
    }
    return {name: value for name, value in details.items() if value}


def _plain(value: object) -> Value:
    if isinstance(value, str):
        return value.strip("\0 ")
    return value if isinstance(value, int) else float(value) if isinstance(value, Real) and float(value) > 0 else None


@action(Effect.PURE, title="Get the details of an image", sentence="Get the details of {image}", result="details",
        keywords="size width height exif camera date")  # fmt: skip
@image_help
def metadata(image: Picture) -> Row:
    """Gives the format, width, height, channels and hasAlpha, and from the file its size, pages, density and exif."""
    pixels = image.pixels
    shape = {"width": pixels.width, "height": pixels.height, "channels": len(pixels.getbands())}
    return {"format": image.format, **shape, "hasAlpha": pixels.has_transparency_data, **image.details}


@action(Effect.PURE, title="Choose an image's format", sentence="Make {image} a {format}", result="image",
        keywords="convert jpg png")  # fmt: skip
@image_help
def to_format(image: Picture, format: _Format) -> Picture:
    """Sets the format that the image is saved in when nothing else says.

    Args:
        format: The kind of file.
    """
    return replace(image, format=format)


@action(Effect.PURE, title="Turn an image into Base64", sentence="Turn {image} into Base64", result="base64",
        keywords="buffer encode embed")  # fmt: skip
@_quality_help
@image_help
def to_buffer(image: Picture, format: _Format | None = None, quality: _Quality = 85) -> str:
    """Gives the image's file as Base64 text.

    Args:
        format: The kind of file. When empty, the image's own.
    """
    return base64.b64encode(_encoded(image, format or image.format, quality)).decode()


@action(Effect.FILES, title="Save an image", sentence="Save {image} as {output}", keywords="picture photo convert")
@_quality_help
@image_help
def to_file(run: Context, image: Picture, output: OutputFile, quality: _Quality = 85) -> bool:
    """Saves an image, without the camera's notes such as the place. In a jpeg, what is transparent becomes white.

    Args:
        output: The file to write. Its ending, such as .jpg or .png, chooses the format.
    """
    format = _FORMAT_NAMED.get(output.suffix[1:].lower()) if output.suffix else image.format
    if format is None:
        raise DataError(f"An image cannot be saved as {output.name}.", fix="End the name with .jpg, .png or .webp.")
    run.files.write_bytes(output, _encoded(image, format, quality))
    return True


def _encoded(image: Picture, format: str, quality: int) -> bytes:
    from tipeline.connectors.imaging.pictures import enable_heif, on_white

    if format == "heif":
        enable_heif()
    pixels = on_white(image.pixels) if format in ("jpeg", "bmp") else image.pixels
    options: Row = {"compression": "tiff_lzw"} if format == "tiff" else {"quality": quality}
    if "density" in image.details:
        options["dpi"] = (image.details["density"],) * 2
    content = io.BytesIO()
    try:
        (pixels.convert("RGBA") if pixels.mode == "LA" and format == "gif" else pixels).save(content, format, **options)
    except (OSError, ValueError) as error:
        raise DataError(
            f"The image cannot be saved as {format}.", cause=str(error), fix="Make it smaller, or save it as png."
        ) from error
    return content.getvalue()
