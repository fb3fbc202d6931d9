"""The words and rules of a page that is a picture.

Given a whole table, Tesseract passes over lone digits, and makes up letters in the gaps. So each phrase is cut out and
given a line of its own, which also shows when one was not recognised.
"""

from collections.abc import Iterator

from PIL import Image

from tipeline.connectors.imaging.tesseract import Recognized, Recognizer, sureness
from tipeline.tables.pdf.page import PdfPage, Rule, Word, page_of
from tipeline.tables.pdf.shapes import Patch, baseline, phrase_patches, straightened, take_out_rules

_SURELY_UPRIGHT = 75
_CAPITAL = 0.72
"""Of the letters' size."""
_TALLEST_LETTER = 4
"""In usual capitals. Anything taller is a picture."""
_MOST_SHEET_PIXELS = 8000
_MARGIN_PIXELS = 3


def scanned_page(number: int, picture: Image.Image, dots: float, recognizer: Recognizer, where: str) -> PdfPage:
    """`dots` is how many pixels make a point."""
    attempts = []
    for angle in (0, 270, 90, 180):
        attempts.append(_read(number, straightened(picture.rotate(angle, expand=True)), dots, recognizer, where))
        if sureness(attempts[-1][0]) >= _SURELY_UPRIGHT:
            break
    found, page = max(attempts, key=lambda attempt: sureness(attempt[0]))
    recognizer.check(found, picture, where)
    return page


def _read(
    number: int, picture: Image.Image, dots: float, recognizer: Recognizer, where: str
) -> tuple[list[Recognized], PdfPage]:
    across, down = take_out_rules(picture, dots)
    patches, dashes, capital = phrase_patches(picture, down, dots)
    read: dict[Patch, list[Recognized]] = {patch: [] for patch in patches}
    texts = [patch for patch in patches if patch.height < _TALLEST_LETTER * capital]
    for patch, word in _recognized(picture, texts, round(capital), recognizer, where):
        read[patch].append(word)
    words, unread = [], []
    for patch, found in read.items():
        base = baseline(picture, patch)
        size = (base - patch.top if base - patch.top > 1.4 * capital else capital) / _CAPITAL / dots
        if not found:
            unread.append(Word("", patch.left / dots, patch.right / dots, (patch.top + patch.bottom) / 2 / dots, size))
        for at, word in enumerate(found):
            left = patch.left if at == 0 else word.left
            right = patch.right if at == len(found) - 1 else word.left + word.width
            is_sure = not recognizer.doubts(word)
            words.append(Word(word.text, left / dots, right / dots, base / dots, size, follows=at > 0, sure=is_sure))
    for left, _, right, bottom in dashes:
        words.append(Word("-", left / dots, right / dots, (bottom + capital / 3) / dots, capital / _CAPITAL / dots))
    across, down = ([Rule(*(length / dots for length in rule)) for rule in rules] for rules in (across, down))
    page = page_of(number, words, across, down, unread, (0, picture.height / dots))
    return [word for found in read.values() for word in found], page


def _recognized(
    picture: Image.Image, patches: list[Patch], capital: int, recognizer: Recognizer, where: str
) -> Iterator[tuple[Patch, Recognized]]:
    """Each word with its phrase, and with its left edge on the page."""
    waiting, margin = patches[::-1], _MARGIN_PIXELS
    while waiting:
        tops, height = dict[Patch, int](), capital
        while waiting and height < _MOST_SHEET_PIXELS:
            tops[patch := waiting.pop()] = height
            height += patch.height + capital
        sheet = Image.new("L", (max(patch.width for patch in tops) + 2 * capital, height), 255)
        for patch, top in tops.items():
            piece = picture.crop((patch.left - margin, patch.top - margin, patch.right + margin, patch.bottom + margin))
            paper = max(range(128, 256), key=piece.histogram().__getitem__)
            sheet.paste(piece.point([min(255, level * 255 // paper) for level in range(256)]), (capital, top - margin))
        for word in recognizer.words(sheet, where):
            middle = word.top + word.height / 2
            patch = min(tops, key=lambda each: abs(tops[each] + each.height / 2 - middle))
            yield patch, word._replace(left=word.left - capital - margin + patch.left)
