"""How much is written on a picture of a page, without reading it."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL import Image

_CONTRAST = 70
_LEAST_PAPER = 0.6
_LEAST_STROKES = 150
"""About the strokes of one short word, on a page that is 1,000 pixels wide."""


def ink_of(picture: "Image.Image") -> "Image.Image":
    """Returns a mask that is white where the picture is clearly darker than its paper, and black elsewhere."""
    grey = picture.convert("L")
    levels = grey.histogram()
    paper = max(range(128, 256), key=levels.__getitem__)
    return grey.point(lambda level: 255 * (level < paper - _CONTRAST))


def strokes(picture: "Image.Image") -> int:
    """Counts how often ink begins or ends along the rows of pixels. A photograph has no paper, and counts as 0."""
    from PIL import ImageChops

    grey = picture.convert("L")
    if sum(grey.histogram()[150:]) < _LEAST_PAPER * grey.width * grey.height:
        return 0
    ink = ink_of(grey)
    return ImageChops.difference(ink, ImageChops.offset(ink, 1, 0)).histogram()[255]


def has_writing(picture: "Image.Image") -> bool:
    # A scanner leaves specks, which shrinking blurs away, and shadows along the edges.
    width, height = picture.size
    inner = picture.convert("L").crop((width // 40, height // 40, width - width // 40, height - height // 40))
    return strokes(inner.reduce(max(1, round(width / 1000)))) > _LEAST_STROKES
