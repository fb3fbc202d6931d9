"""The rules on a scanned page, and the patches of ink that are its phrases. Lengths are in pixels."""

import re
from collections.abc import Iterator
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFilter, ImageOps, ImageStat

from tipeline.connectors.imaging.ink import ink_of
from tipeline.tables.pdf.page import Rule

_MOST_SKEW_TENTHS = 30
_DARK = 170
_WIDEST_SPACE = 0.85
"""Of a capital's height. It is measured from ink to ink, and so is wider than a space."""
# In points.
_SHORTEST_ACROSS, _SHORTEST_DOWN, _SMALLEST_LETTER = 30, 11, 3


class Patch(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    def __or__(self, other: "Patch") -> "Patch":
        return Patch(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))


def straightened(picture: Image.Image) -> Image.Image:
    ink = ink_of(picture).reduce(max(1, picture.width // 800))

    def sharpness(tenths: int) -> tuple[int, int]:
        rows = ink.rotate(tenths / 10, Image.Resampling.BILINEAR).resize((1, ink.height), Image.Resampling.BOX)
        return sum((one - other) ** 2 for one, other in pairwise(rows.tobytes())), -abs(tenths)

    rough = max(range(-_MOST_SKEW_TENTHS, _MOST_SKEW_TENTHS + 1, 5), key=sharpness)
    tenths = max(range(rough - 4, rough + 5), key=sharpness)
    return picture.rotate(tenths / 10, Image.Resampling.BICUBIC, fillcolor=255) if tenths else picture


def take_out_rules(picture: Image.Image, dots: float) -> tuple[list[Rule], list[Rule]]:
    """Leave only dark text on light paper, and give the rules across and down. `dots` pixels make a point."""
    across, pen = [], ImageDraw.Draw(picture)
    solid = ink_of(picture).filter(ImageFilter.BoxBlur(5 * dots)).point(lambda level: 255 * (level > 127))
    for area in _patches(solid, round(_SHORTEST_ACROSS * dots)):
        is_large = area.width > 2 * _SHORTEST_ACROSS * dots and area.height > 2 * _SMALLEST_LETTER * dots
        # Large letters blur into a band too, but have paper between them.
        if is_large and ImageStat.Stat(picture.crop(area)).median[0] < _DARK:
            picture.paste(ImageOps.autocontrast(ImageOps.invert(picture.crop(area)), cutoff=1), area[:2])
            pen.rectangle((area.left - 4, area.top - 4, area.right + 4, area.bottom + 4), outline=255, width=9)
            across += [Rule(at, area.left, area.right) for at in (area.top, area.bottom)]
    ink = ink_of(picture)
    across += _long_runs(ink, round(_SHORTEST_ACROSS * dots), dots)
    down = [
        rule
        for rule in _long_runs(ink.transpose(Image.Transpose.TRANSPOSE), round(_SHORTEST_DOWN * dots), dots)
        # The stem of a large letter is as long as a short rule, but meets none.
        if rule.end - rule.start > _SHORTEST_ACROSS * dots or any(_meet(rule, other) for other in across)
    ]
    for at, start, end in across:
        pen.rectangle((start - 2, at - 2, end + 2, at + 2), 255)
    for at, start, end in down:
        pen.rectangle((at - 2, start - 2, at + 2, end + 2), 255)
    return across, down


def phrase_patches(picture: Image.Image, down: list[Rule], dots: float) -> tuple[list[Patch], list[Patch], float]:
    """The phrases, the dashes that stand alone, and the usual height of a capital.

    Accents are part of their phrase, and specks are left out.
    """
    ink = ink_of(picture)
    heights = sorted(patch.height for patch in _patches(ink, 0) if patch.height > _SMALLEST_LETTER * dots)
    if not heights:
        return [], [], 0
    capital = median(heights[len(heights) // 2 :])
    pen = ImageDraw.Draw(ink)
    for at, start, end in down:  # Neither ink nor paper, so that no phrase reaches across.
        pen.line((at, start, at, end), 1)
    found = _patches(ink, round(_WIDEST_SPACE * capital))
    phrases = [patch for patch in found if patch.height > capital / 2]
    dashes = []
    for mark in (patch for patch in found if patch.height <= capital / 2):
        near = [at for at, each in enumerate(phrases) if each.left <= mark.right and mark.left <= each.right]
        near = [at for at in near if phrases[at].top - capital / 4 < mark.bottom and mark.top < phrases[at].bottom]
        if near:
            phrases[near[-1]] |= mark
        elif max(2 * mark.height, capital / 4) < mark.width < 1.5 * capital:
            is_level = any(capital / 4 < mark.top - each.top < capital * 0.8 for each in phrases)
            dashes += [mark] if is_level else []
    return phrases, dashes, capital


def baseline(picture: Image.Image, patch: Patch) -> int:
    """Few letters hang below it."""
    rows = ink_of(picture.crop(patch)).resize((1, patch.height), Image.Resampling.BOX).tobytes()
    return patch.top + max(at for at, ink in enumerate(rows) if ink * 4 >= max(rows)) + 1


def _patches(ink: Image.Image, gap: int) -> list[Patch]:
    """Ink that touches, or is no more than `gap` apart along a row of pixels."""
    runs = re.compile(rb"\xff+(?:\x00{1,%d}+\xff+)*" % gap if gap else rb"\xff+")
    pixels, width = ink.tobytes(), ink.width
    patches: list[Patch] = []
    joined: dict[int, int] = {}
    above: list[tuple[int, int, int]] = []
    for row in range(ink.height):
        level, first = [], 0
        for run in runs.finditer(pixels, row * width, (row + 1) * width):
            left, right, own = run.start() - row * width, run.end() - row * width, None
            while first < len(above) and above[first][1] < left:
                first += 1
            for at in range(first, len(above)):
                start, _, other = above[at]
                if start > right:
                    break
                while other in joined:
                    other = joined[other]
                if own is None:
                    own = other
                elif other != own:
                    patches[own] |= patches[other]
                    joined[other] = own
            if own is None:
                own = len(patches)
                patches.append(Patch(left, row, right, row + 1))
            patches[own] |= Patch(left, row, right, row + 1)
            level.append((left, right, own))
        above = level
    return [patch for at, patch in enumerate(patches) if at not in joined]


def _long_runs(ink: Image.Image, shortest: int, dots: float) -> Iterator[Rule]:
    """Along the rows of pixels, and thin: a dark area is no rule."""
    pixels, width, reach = ink.tobytes(), ink.width, round(3 * dots) * ink.width
    for run in re.finditer(rb"\xff{%d,}" % shortest, pixels):
        start, end = run.span()
        beside = (pixels[max(start + step, 0) : max(end + step, 0)].count(255) for step in (-reach, reach))
        if max(beside) * 2 < end - start:
            yield Rule(start // width, start % width, start % width + end - start)


def _meet(down: Rule, across: Rule) -> bool:
    return down.start - 2 < across.at < down.end + 2 and across.start - 9 < down.at < across.end + 9
