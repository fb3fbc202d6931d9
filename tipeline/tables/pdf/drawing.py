"""The words and rules that a PDF's page draws, turned so that most of its text is upright."""

import ctypes
import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise

from pypdfium2 import PdfMatrix, PdfObject, PdfPage, PdfTextPage, raw

from tipeline.tables.pdf.page import Rule, Word

_THICKEST_RULE_POINTS = 3
_MOST_RULE_SEGMENTS = 20_000
# Of the letters' size. Where no space is typed, only a small gap stands for one.
_TOUCHING, _WIDEST_IN_WORD, _WIDEST_GAP, _WIDEST_SPACE = 0.1, 0.3, 0.42, 0.75
_STROKE_HEIGHTS = 0.52, 0.14
"""Of the letters' size, above their baseline."""
_LINE_END_HYPHENS = {2: "-", 0xFFFE: "-", 0xAD: "-"}

Box = tuple[float, float, float, float]


class Drawing:
    def __init__(self, page: PdfPage) -> None:
        self.words: list[Word] = []
        self.sideways: list[Word] = []
        self.across: list[Rule] = []
        self.down: list[Rule] = []
        with closing(page.get_textpage()) as text:
            count = text.count_chars()
            angles = Counter(round(_slant(text, at)[0] / 90) % 4 for at in range(0, count, count // 60 + 1))
            self._angle = 90 * max(angles, key=angles.__getitem__, default=0)
            self._view = PdfMatrix().rotate(self._angle).scale(1, -1)
            self._read_words(text)
        self._thin: list[Rule] = []
        self._read_rules(page)
        self._find_struck(page)
        _, top, _, bottom = self._view.on_rect(*page.get_bbox())
        self.edges = top, bottom

    def _read_words(self, text: PdfTextPage) -> None:
        word: Word | None = None
        first, foot, typed_sizes, untyped = 0, 0.0, set(), []
        for at, letter, spaces, (left, _, right, bottom) in self._letters(text):
            level = word is not None and abs(bottom - foot) < word.size / 2
            gap = max(left - word.right, word.left - right) / word.size if word and level else math.inf
            # Text that is too long for its cell runs on under the next cell's.
            if word and spaces is None and gap < -_WIDEST_SPACE and not _is_one_text(text, at - 1, at):
                gap = math.inf
            if word and (gap < _WIDEST_IN_WORD if spaces is None else not spaces and abs(gap) < _TOUCHING):
                word = Word(word.text + letter, min(left, word.left), max(right, word.right), *word[3:])
                continue
            self.words += [word] if word else []
            angle, size = _slant(text, at)
            turn = (angle - self._angle + 180) % 360 - 180
            if abs(turn) > 10:  # What is neither upright nor on its side is a watermark or a stamp.
                self.sideways += [Word(letter, left, right, bottom, size)] if abs(abs(turn) - 90) < 10 else []
                word = None
                continue
            follows = -_TOUCHING < gap < _WIDEST_SPACE if spaces == 1 else False
            typed_sizes |= {round(size)} if follows else set()
            if not spaces and 0 < gap < _WIDEST_GAP and not (follows := _is_one_text(text, first, at)):
                untyped.append(len(self.words))
            word = Word(letter, left, right, self._baseline(text, at), size, _is_bold(text, at), follows)
            first, foot = at, bottom
        self.words += [word] if word else []
        for at in untyped:
            if round(self.words[at].size) not in typed_sizes:  # Such text is placed word by word.
                self.words[at] = self.words[at]._replace(follows=True)

    def _letters(self, text: PdfTextPage) -> Iterator[tuple[int, str, int | None, Box]]:
        """With the number of spaces typed before each: 0 where PDFium only supposes one, and None inside a word."""
        box, handle, high = raw.FS_RECTF(), text.raw, ""
        spaces: int | None = None
        a, b, c, d = (round(part) for part in self._view.get()[:4])
        for at in range(text.count_chars()):
            code = raw.FPDFText_GetUnicode(handle, at)
            letter = _LINE_END_HYPHENS.get(code) or chr(min(code, 0x10FFFF))
            if letter.isspace() or not code:
                spaces = (spaces or 0) + (not raw.FPDFText_IsGenerated(handle, at))
            elif 0xD800 <= code < 0xDC00:
                high = letter
            else:
                if 0xDC00 <= code < 0xE000:
                    letter = (high + letter).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
                raw.FPDFText_GetLooseCharBox(handle, at, box)
                x1, x2 = a * box.left + c * box.top, a * box.right + c * box.bottom
                y1, y2 = b * box.left + d * box.top, b * box.right + d * box.bottom
                yield at, letter, spaces, (min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2))
                spaces = None

    def _baseline(self, text: PdfTextPage, at: int) -> float:
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(text, at, x, y)
        return float(self._view.on_point(x.value, y.value)[1])

    def _read_rules(self, page: PdfPage) -> None:
        placings, areas = [self._view], dict[tuple[int, ...], list[Box]]()
        filled, stroked = ctypes.c_int(), ctypes.c_int()
        for part in page.get_objects([raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_FORM]):
            placings[part.level + 1 :] = [part.get_matrix().multiply(placings[part.level])]
            if not raw.FPDFPath_GetDrawMode(part, filled, stroked):
                continue
            for points in _outlines(part, placings[-1]):
                if stroked.value:
                    for (x1, y1), (x2, y2) in pairwise(points):
                        self._add_rule((min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)))
                elif filled.value:
                    xs, ys = zip(*points, strict=True)
                    if not self._add_rule(box := (min(xs), min(ys), max(xs), max(ys))):
                        self._add_area(box, areas.setdefault(_colour(part), []))

    def _find_struck(self, page: PdfPage) -> None:
        """A line through the middle of a word strikes it out, and is no border between rows."""
        lines = sorted({*self._thin, *_strike_marks(page, self._view)})
        strokes: set[Rule] = set()
        for at, word in enumerate(self.words):
            top, bottom = (word.base - word.size * height for height in _STROKE_HEIGHTS)
            level = lines[bisect_left(lines, (top,)) : bisect_left(lines, (bottom,))]
            through = {line: min(line.end, word.right) - max(line.start, word.left) for line in level}
            if sum(width for width in through.values() if width > 0) > (word.right - word.left) / 2:
                self.words[at] = word._replace(struck=True)
                strokes |= {line for line, width in through.items() if width > 0}
        self.across += [line for line in self._thin if line not in strokes]

    def _add_rule(self, box: Box) -> bool:
        left, top, right, bottom = box
        if min(right - left, bottom - top) > _THICKEST_RULE_POINTS:
            return False
        if right - left > bottom - top:
            self._thin.append(Rule((top + bottom) / 2, left, right))
        else:
            self.down.append(Rule((left + right) / 2, top, bottom))
        return True

    def _add_area(self, box: Box, of_its_colour: list[Box]) -> None:
        """Word shades a cell, and then each line in it again. Those edges cannot be seen."""
        left, top, right, bottom = box
        for other in of_its_colour[-1:]:
            if other[0] - 1 < left and other[1] - 1 < top and right < other[2] + 1 and bottom < other[3] + 1:
                return
        of_its_colour.append(box)
        self.across += [Rule(top, left, right), Rule(bottom, left, right)]


def _strike_marks(page: PdfPage, view: PdfMatrix) -> Iterator[Rule]:
    """The strokes that somebody has added in a PDF viewer."""
    quad = raw.FS_QUADPOINTSF()
    for at in range(raw.FPDFPage_GetAnnotCount(page)):
        mark = raw.FPDFPage_GetAnnot(page, at)
        is_stroke = raw.FPDFAnnot_GetSubtype(mark) == raw.FPDF_ANNOT_STRIKEOUT
        for part in range(raw.FPDFAnnot_CountAttachmentPoints(mark) if is_stroke else 0):
            raw.FPDFAnnot_GetAttachmentPoints(mark, part, quad)
            corners = (quad.x1, quad.y1), (quad.x2, quad.y2), (quad.x3, quad.y3), (quad.x4, quad.y4)
            xs, ys = zip(*(view.on_point(*corner) for corner in corners), strict=True)
            yield Rule((min(ys) + max(ys)) / 2, min(xs), max(xs))
        raw.FPDFPage_CloseAnnot(mark)


def _slant(text: PdfTextPage, at: int) -> tuple[float, float]:
    """A letter's angle in degrees, and its size."""
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(text, at, matrix)
    size = raw.FPDFText_GetFontSize(text, at) * math.hypot(matrix.c, matrix.d)
    if abs(size) < 2:  # A font that is drawn from pictures has a scale of its own.
        _, bottom, _, top = text.get_charbox(at, loose=True)
        size = max(top - bottom, 2)
    return math.degrees(math.atan2(matrix.b, matrix.a)), abs(size)


def _is_bold(text: PdfTextPage, at: int) -> bool:
    name = ctypes.create_string_buffer(128)
    raw.FPDFText_GetFontInfo(text, at, name, len(name), None)
    return b"bold" in name.value.lower()


def _is_one_text(text: PdfTextPage, one: int, other: int) -> bool:
    first, second = (ctypes.cast(raw.FPDFText_GetTextObject(text, at), ctypes.c_void_p).value for at in (one, other))
    return first == second


def _colour(path: PdfObject) -> tuple[int, ...]:
    parts = [ctypes.c_uint() for _ in "RGBA"]
    raw.FPDFPageObj_GetFillColor(path, *parts)
    return tuple(part.value for part in parts)


def _outlines(path: PdfObject, placing: PdfMatrix) -> list[list[tuple[float, float]]]:
    outlines: list[list[tuple[float, float]]] = []
    x, y, count = ctypes.c_float(), ctypes.c_float(), raw.FPDFPath_CountSegments(path)
    for at in range(count if count <= _MOST_RULE_SEGMENTS else 0):
        segment = raw.FPDFPath_GetPathSegment(path, at)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        if not outlines or raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_MOVETO:
            outlines.append([])
        outlines[-1].append(placing.on_point(x.value, y.value))
    return outlines
