"""An image's size and position, and what lies on it."""

import math
from typing import TYPE_CHECKING, Annotated, Literal, TypeAlias

from tipeline.actions.image.picture import Picture, image_help
from tipeline.sdk import Context, DataError, Effect, Field, InputFile, Number, action, describe
from tipeline.sdk.questions import Choice, Question
from tipeline.sdk.shared_help import with_help

if TYPE_CHECKING:
    from PIL import Image

_Length: TypeAlias = Annotated[int, Field(minimum=1, maximum=1_000_000)]
_Distance: TypeAlias = Annotated[int, Field(minimum=0, maximum=1_000_000)]

_background_help = with_help(background="The colour of the added area, such as #FFFFFF, black or transparent.")
_corner_help = with_help(left="Pixels from the left edge.", top="Pixels from the top edge.")


@action(Effect.PURE, title="Resize an image", sentence="Resize {image} to {width} by {height}", result="image",
        keywords="scale shrink thumbnail")  # fmt: skip
@image_help
def resize(
    image: Picture,
    width: _Length | None = None,
    height: _Length | None = None,
    fit: Literal["cover", "inside", "fill"] = "cover",
) -> Picture:
    """Makes an image larger or smaller. With only a width or only a height, it keeps its shape.

    Args:
        width: In pixels.
        height: In pixels.
        fit: With both: cover cuts off what sticks out, inside keeps the whole picture, and fill stretches it.
    """
    from PIL import Image, ImageOps

    from tipeline.connectors.imaging.pictures import check_size

    pixels, smoothly = image.pixels, Image.Resampling.LANCZOS
    if not (width and height) or fit == "inside":
        scale = min((new / old for new, old in zip((width, height), pixels.size, strict=True) if new), default=1)
        width, height, fit = max(round(pixels.width * scale), 1), max(round(pixels.height * scale), 1), "fill"
    size = (width, height)
    check_size(*size)
    return image.showing(ImageOps.fit(pixels, size, smoothly) if fit == "cover" else pixels.resize(size, smoothly))


@action(Effect.PURE, title="Rotate an image", sentence="Rotate {image} by {angle}°", result="image", keywords="turn")
@_background_help
@image_help
def rotate(image: Picture, angle: Number, background: Annotated[str, Field(advanced=True)] = "#000000") -> Picture:
    """Turns an image. It grows so that no corner is cut off.

    Args:
        angle: Degrees, clockwise.
    """
    from PIL import Image

    from tipeline.connectors.imaging.pictures import check_size

    width, height = image.pixels.size
    cos, sin = abs(math.cos(math.radians(angle))), abs(math.sin(math.radians(angle)))
    check_size(width * cos + height * sin, width * sin + height * cos)
    pixels, colour = _with_colour(image.pixels, background)
    return image.showing(pixels.rotate(-angle, Image.Resampling.BICUBIC, expand=True, fillcolor=colour))


@action(Effect.PURE, title="Flip an image", sentence="Flip {image} top to bottom", result="image", keywords="vertical")
@image_help
def flip(image: Picture) -> Picture:
    """Swaps an image's top and bottom."""
    from PIL import ImageOps

    return image.showing(ImageOps.flip(image.pixels))


@action(Effect.PURE, title="Mirror an image", sentence="Mirror {image}", result="image", keywords="horizontal flip")
@image_help
def flop(image: Picture) -> Picture:
    """Swaps an image's left and right."""
    from PIL import ImageOps

    return image.showing(ImageOps.mirror(image.pixels))


@action(Effect.PURE, title="Crop an image", sentence="Crop {image} to {width} by {height}", result="image",
        keywords="cut extract")  # fmt: skip
@_corner_help
@image_help
def crop(image: Picture, left: _Distance, top: _Distance, width: _Length, height: _Length) -> Picture:
    """Keeps a rectangle of an image.

    Args:
        width: In pixels.
        height: In pixels.
    """
    if left + width > image.pixels.width or top + height > image.pixels.height:
        raise DataError(
            f"The rectangle reaches outside the image, which is {image.pixels.width} × {image.pixels.height} pixels.",
            fix="Choose a smaller one, or resize the image first.",
        )
    return image.showing(image.pixels.crop((left, top, left + width, top + height)))


@action(Effect.PURE, title="Add a border to an image", sentence="Add a border to {image}", result="image",
        keywords="extend pad margin")  # fmt: skip
@_background_help
@with_help(**dict.fromkeys(("top", "bottom", "left", "right"), "The pixels to add on this side."))
@image_help
def extend(
    image: Picture,
    top: _Distance = 0,
    bottom: _Distance = 0,
    left: _Distance = 0,
    right: _Distance = 0,
    background: str = "#FFFFFF",
) -> Picture:
    """Adds a margin in one colour."""
    from PIL import ImageOps

    from tipeline.connectors.imaging.pictures import check_size

    check_size(left + image.pixels.width + right, top + image.pixels.height + bottom)
    pixels, colour = _with_colour(image.pixels, background)
    return image.showing(ImageOps.expand(pixels, (left, top, right, bottom), colour))


@action(Effect.READS, title="Put a picture on an image", sentence="Put {overlay} on {image}", result="image",
        keywords="watermark logo stamp composite")  # fmt: skip
@_corner_help
@image_help
def composite(
    run: Context,
    image: Picture,
    overlay: InputFile,
    top: _Distance = 0,
    left: _Distance = 0,
    if_too_large: Annotated[Literal["ask", "shrink", "cut"], Field(label="If it does not fit", advanced=True)] = "ask",
) -> Picture:
    """Lays a picture, such as a logo, over an image.

    Args:
        overlay: The picture's file. The image shows through where that is transparent.
        if_too_large: Make it smaller, or cut off what reaches outside the image.
    """
    from tipeline.connectors.imaging.pictures import opened_picture, pixels_of

    with opened_picture(run.files.read_bytes(overlay), overlay.name) as opened:
        upper = pixels_of(opened).convert("RGBA")
    pixels = image.pixels.convert("RGBA")
    room, size = (pixels.width - left, pixels.height - top), f"{pixels.width} × {pixels.height} pixels"
    if min(room) < 1:
        raise DataError(f"{overlay.name} would lie outside the image, which is {size}.", fix="Lower “Top” or “Left”.")
    *_, right, bottom = upper.getbbox() or (0, 0, 0, 0)  # A transparent margin may reach outside.
    if right > room[0] or bottom > room[1]:
        labels = {"shrink": "Make it smaller", "cut": "Cut it off"}
        choices = [Choice(key, label, {"ifTooLarge": key}) for key, label in labels.items()]
        question = Question("too large", f"{overlay.name} reaches outside the image, which is {size}.", choices)
        if (run.ask(question) if if_too_large == "ask" else if_too_large) == "shrink":
            upper.thumbnail(room)
    pixels.alpha_composite(upper, (left, top))
    return image.showing(pixels if image.pixels.has_transparency_data else pixels.convert("RGB"))


def _with_colour(pixels: "Image.Image", name: str) -> tuple["Image.Image", tuple[int, ...]]:
    """The pixels in a mode that can hold a colour, and that colour."""
    from PIL import ImageColor

    try:
        colour = (0, 0, 0, 0) if name.strip().lower() == "transparent" else ImageColor.getrgb(name.strip())
    except ValueError as error:
        raise DataError(f"There is no colour {describe(name)}.", fix="Write it like #FF8800 or white.") from error
    return pixels.convert("RGBA" if pixels.has_transparency_data or len(colour) == 4 else "RGB"), colour
