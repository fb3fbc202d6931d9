"""The words and rules of a page that is a picture."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median

from PIL import Image, ImageChops, ImageDraw

from tipeline.actions._ink import ink_of
from tipeline.actions._pdf_tables.page import Page, Rule, Word, page_of
from tipeline.actions._tesseract import Recognized, Recognizer, is_figure, sureness

_WIDEST_SPACE = 0.6
"""Of the letters' size. Recognised boxes fit the ink, so their gaps are wider than a space."""
_SURELY_UPRIGHT = 70
_MOST_SKEW_DEGREES = 3
# In points.
_SHORTEST_ACROSS, _SHORTEST_DOWN, _SMALLEST_LETTER = 30, 13, 4


def scanned_page(number: int, picture: Image.Image, dots: float, recognizer: Recognizer, where: str) -> Page:
    """`dots` is how many pixels make a point."""
    attempts = []
    for angle in (0, 270, 90, 180):
        clean, across, down = _without_rules(_straight(picture.rotate(angle, expand=True)), dots)
        attempts.append((recognizer.words(clean, where), clean, across, down))
        if sureness(attempts[-1][0]) >= _SURELY_UPRIGHT:
            break
    found, clean, across, down = max(attempts, key=lambda attempt: sureness(attempt[0]))
    recognizer.check(found, picture, where)
    lines = (list(line) for _, line in groupby(found, lambda word: word.line))
    words = [word for line in lines for word in _placed(line, dots, recognizer)]
    # Boxes of ink are less exact than a PDF's own positions.
    size = median([word.size for word in words] or [0])
    words = [word._replace(size=size) if 0.7 < word.size / size < 1.3 else word for word in words]
    return page_of(number, words, across, down, list(_marks_left(clean, found, dots)))


def _straight(picture: Image.Image) -> Image.Image:
    ink = ink_of(picture).reduce(max(1, picture.width // 800))

    def sharpness(tenths: int) -> tuple[int, int]:
        rows = ink.rotate(tenths / 10, Image.Resampling.BILINEAR).resize((1, ink.height), Image.Resampling.BOX)
        return sum((one - other) ** 2 for one, other in pairwise(rows.tobytes())), -abs(tenths)

    rough = max(range(-10 * _MOST_SKEW_DEGREES, 10 * _MOST_SKEW_DEGREES + 1, 5), key=sharpness)
    tenths = max(range(rough - 4, rough + 5), key=sharpness)
    return picture.rotate(tenths / 10, Image.Resampling.BICUBIC, fillcolor=255) if tenths else picture


def _without_rules(picture: Image.Image, dots: float) -> tuple[Image.Image, list[Rule], list[Rule]]:
    """Tesseract would read rules as letters, and pass over the words that touch them."""
    ink = ink_of(picture)
    across = list(_long_runs(ink, round(_SHORTEST_ACROSS * dots), dots))
    down = list(_long_runs(ink.transpose(Image.Transpose.TRANSPOSE), round(_SHORTEST_DOWN * dots), dots))
    # The stem of a large letter is as long as a short rule, but meets none.
    down = [
        rule
        for rule in down
        if rule.end - rule.start > _SHORTEST_ACROSS * dots
        or any(
            rule.start - 2 < other.at < rule.end + 2 and other.start - 9 < rule.at < other.end + 9 for other in across
        )
    ]
    clean = picture.copy()
    pen = ImageDraw.Draw(clean)
    for at, start, end in across:
        pen.rectangle((start - 2, at - 2, end + 2, at + 2), 255)
    for at, start, end in down:
        pen.rectangle((at - 2, start - 2, at + 2, end + 2), 255)
    in_points = ([Rule(*(length / dots for length in rule)) for rule in rules] for rules in (across, down))
    return clean, next(in_points), next(in_points)


def _long_runs(ink: Image.Image, shortest: int, dots: float) -> Iterator[Rule]:
    """Along the rows of pixels, and thin: a dark area is no rule."""
    pixels, width, reach = ink.tobytes(), ink.width, round(3 * dots) * ink.width
    for run in re.finditer(rb"\xff{%d,}" % shortest, pixels):
        start, end = run.span()
        beside = (pixels[max(start + step, 0) : max(end + step, 0)].count(255) for step in (-reach, reach))
        if max(beside) * 2 < end - start:
            yield Rule(start // width, start % width, start % width + end - start)


def _placed(line: list[Recognized], dots: float, recognizer: Recognizer) -> Iterator[Word]:
    # Most words have a tall letter and none that hangs below the line.
    level = [word for word in line if not re.search(r"[gjpqyQ,;()\[\]/$|]", word.text) and len(word.text) > 1]
    base = median(word.top + word.height for word in level or line)
    size = max(base - median(word.top for word in line), 1) / 0.72
    for before, word in zip([None, *line], line, strict=False):
        follows = before is not None and word.left - before.left - before.width < _WIDEST_SPACE * size
        is_sure = not recognizer.doubts(word) or not (is_figure(word.text) or len(word.text) < 3)
        left, right = word.left / dots, (word.left + word.width) / dots
        yield Word(word.text, left, right, base / dots, size / dots, follows=follows, sure=is_sure)


def _marks_left(picture: Image.Image, found: list[Recognized], dots: float) -> Iterator[Word]:
    """What is as large as a letter, and is in none of the words."""
    ink = ink_of(picture)
    pen = ImageDraw.Draw(ink)
    for word in found:
        pen.rectangle((word.left - 4, word.top - 4, word.left + word.width + 4, word.top + word.height + 4), 0)
    side = round(_SMALLEST_LETTER * dots / 2)
    marked = ink.reduce(side).point(lambda level: 255 * (level > 50))
    tall = ImageChops.darker(marked, ImageChops.offset(marked, 0, 1))
    tall = ImageChops.darker(tall, ImageChops.offset(tall, 0, -1))
    scale = side / dots
    for run in re.finditer(rb"\xff+", tall.tobytes()):
        row, column = divmod(run.start(), tall.width)
        yield Word("", column * scale, (column + len(run[0])) * scale, (row + 1) * scale, _SMALLEST_LETTER)
