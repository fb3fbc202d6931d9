"""An image's colours and sharpness."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, TypeAlias

from tipeline.actions.image.picture import Picture, image_help
from tipeline.sdk import Effect, Field, Number, action

if TYPE_CHECKING:
    from PIL import Image

_Level: TypeAlias = Annotated[int, Field(minimum=0, maximum=255)]
_Factor: TypeAlias = Annotated[Number, Field(minimum=0, maximum=100)]


def _recoloured(image: Picture, change: Callable[["Image.Image"], "Image.Image"]) -> Picture:
    """What is transparent stays so."""
    pixels = change(image.pixels.convert(image.pixels.mode.removesuffix("A")))
    if image.pixels.has_transparency_data:
        pixels.putalpha(image.pixels.getchannel("A"))
    return image.showing(pixels)


@action(Effect.PURE, title="Make an image gray", sentence="Make {image} gray", result="image",
        keywords="greyscale black white")  # fmt: skip
@image_help
def grayscale(image: Picture) -> Picture:
    """Takes the colour out of an image."""
    return _recoloured(image, lambda pixels: pixels.convert("L"))


@action(Effect.PURE, title="Invert an image", sentence="Invert {image}", result="image", keywords="negative")
@image_help
def negate(image: Picture) -> Picture:
    """Turns each colour into its opposite."""
    from PIL import ImageOps

    return _recoloured(image, ImageOps.invert)


@action(Effect.PURE, title="Tint an image", sentence="Tint {image}", result="image", keywords="colour sepia")
@image_help
def tint(
    image: Picture,
    r: Annotated[_Level, Field(label="Red")],
    g: Annotated[_Level, Field(label="Green")],
    b: Annotated[_Level, Field(label="Blue")],
) -> Picture:
    """Gives an image one colour, and keeps what is light and what is dark.

    Args:
        r: From 0 to 255.
        g: From 0 to 255.
        b: From 0 to 255.
    """
    from PIL import ImageOps

    lightness = round(0.299 * r + 0.587 * g + 0.114 * b)
    return _recoloured(
        image, lambda pixels: ImageOps.colorize(pixels.convert("L"), "black", "white", (r, g, b), midpoint=lightness)
    )


@action(Effect.PURE, title="Adjust an image's colours", sentence="Adjust the colours of {image}", result="image",
        keywords="brightness saturation hue lighten darken")  # fmt: skip
@image_help
def modulate(image: Picture, brightness: _Factor = 1, saturation: _Factor = 1, hue: Number = 0) -> Picture:
    """Makes an image lighter, darker, paler or more vivid.

    Args:
        brightness: 1 leaves it, 0.5 is half as bright and 2 twice.
        saturation: 1 leaves it, 0 is gray and 2 twice as vivid.
        hue: Degrees around the colour wheel: 120 turns red into green.
    """
    from PIL import Image, ImageEnhance

    def adjusted(pixels: Image.Image) -> Image.Image:
        if shift := round(hue % 360 / 360 * 255):
            hues, *others = pixels.convert("RGB").convert("HSV").split()
            pixels = Image.merge("HSV", [hues.point(lambda level: (level + shift) % 255), *others]).convert("RGB")
        return ImageEnhance.Brightness(ImageEnhance.Color(pixels).enhance(saturation)).enhance(brightness)

    return _recoloured(image, adjusted)


@action(Effect.PURE, title="Blur an image", sentence="Blur {image}", result="image", keywords="soften gaussian")
@image_help
def blur(image: Picture, sigma: Annotated[Number, Field(label="Strength", minimum=0.3, maximum=1000)]) -> Picture:
    """Makes an image soft.

    Args:
        sigma: About how many pixels each one is spread over.
    """
    from PIL import ImageFilter

    return image.showing(image.pixels.filter(ImageFilter.GaussianBlur(sigma)))


@action(Effect.PURE, title="Sharpen an image", sentence="Sharpen {image}", result="image", keywords="crisp")
@image_help
def sharpen(image: Picture) -> Picture:
    """Makes an image's edges a little crisper."""
    from PIL import ImageFilter

    return _recoloured(image, lambda pixels: pixels.filter(ImageFilter.SHARPEN))
