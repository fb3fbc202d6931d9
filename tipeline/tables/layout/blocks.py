"""A table whose headings are repeated: on each page, over each supplier or account, or over a copy of it all."""

import re
from bisect import bisect_right
from collections.abc import Collection, Sequence
from itertools import groupby, pairwise

from tipeline.sdk import display
from tipeline.tables.common.grid import Blocks, Grid
from tipeline.tables.common.names import folded
from tipeline.tables.common.profile import Cells, cell_at, filled, is_typed, kind_of, kinds_of
from tipeline.tables.common.questions import Asker
from tipeline.tables.common.titles import STAMP, Level, is_remark, start_anew, title_text
from tipeline.tables.common.words import label_of

_SAMPLE_ROWS = 20
_MOST_COPIES = 4
_COPY = re.compile(r"\b(cop(y|ie|ia)|kopie|dupli[ck]at\w*|remittance|durchschlag|zweitschrift)\b", re.IGNORECASE)


def without_repeats(grid: Grid, headings: range, body: list[int], ask: Asker | None) -> tuple[list[int], Blocks]:
    """A line over repeated headings goes only if it is the same on each page, or becomes its block's title."""
    rows = grid.rows
    if not (repeats := _repeats(grid, headings[-1], body)):
        return body, grid.blocks
    top = [at for at in range(headings[0]) if filled(rows[at])]
    known = [_said(row) for row in rows[: headings[-1]]]
    kinds = kinds_of([rows[at] for at in body[:_SAMPLE_ROWS] if any(map(is_typed, rows[at]))])
    typed, headers = [place for place in kinds if kinds[place] != "text"], {_text(rows[at]) for at in top}
    doubts: set[int] = set()

    def is_over_block(at: int) -> bool:
        said, above = _said(rows[at]), rows[at - 1]
        fits = {kind == kinds[place] for place in typed if (kind := kind_of(cell_at(rows[at], place)))}
        if not said or said in known or (fits == {False} and not _is_sum(rows[at])):
            return True
        alike = [other for other in known if other.keys() == said.keys()]
        if any(other[min(said)].split()[:1] == said[min(said)].split()[:1] for other in alike):
            return not is_typed(rows[at][min(said)])
        if alike and not fits and filled(above) and not _is_sum(above) and _text(above) not in headers:
            doubts.add(at)  # It may be the last row of the block above, without an amount.
        return bool(alike) and not fits

    heads: dict[int, list[int]] = {}
    for before, repeat in pairwise([headings[-1], *repeats]):
        start = repeat
        while start - 1 > before and is_over_block(start - 1):
            start -= 1
        heads[repeat] = [at for at in range(start, repeat) if filled(rows[at])]
    if doubts and _are_blocks(grid, body, heads, doubts):
        doubts.clear()
    upper = known[headings[0] :]
    lines = (at for at in (*top, *(at for head in heads.values() for at in head)) if _said(rows[at]) not in upper)
    texts = {at: text for at in lines if not _is_sum(rows[at]) and (text := _text(rows[at]))}
    touching = {at for start, head in heads.items() for at in _under_rows(grid, head, start) if at in texts}
    doubts |= touching if top and not filled(rows[top[-1] + 1]) else set()
    has_inner_titles = len(filled(rows[body[0]])) == 1
    blocks, unexplained = _titles(grid, texts, top, heads, touching - doubts, has_inner_titles=has_inner_titles)
    titles = {text for lines in blocks.values() for text in lines}
    if unsure := sorted(at for at in doubts if texts.get(at) in titles):
        message = (
            f"“{texts[unsure[0]]}” on {grid.where(unsure[0])} of {grid.name} is over repeated headings. What is it?"
        )
        choices = {"title": "A title of the rows below", "note": "A note: leave it out", "row": "A row of its own"}
        if (answer := ask("lines over headings", message, choices, unsure) if ask else "row") != "title":
            blocks, unexplained = _titles(grid, texts, top, heads, touching | doubts, has_inner_titles=has_inner_titles)
            unexplained -= set(unsure) if answer == "note" else set()
    left_out = set(repeats).union(*heads.values()) - unexplained
    return [at for at in body if at not in left_out], blocks


def _are_blocks(grid: Grid, body: list[int], heads: dict[int, list[int]], lines: set[int]) -> bool:
    """Rather than pages, which would hardly all end with a row that has only a name."""
    if not all(len(head) == 1 for head in heads.values()):
        return False
    place, over = filled(grid.rows[min(lines)])[0], set(heads).union(*heads.values())
    runs = (run for is_over, run in groupby(body, over.__contains__) if not is_over)
    sections = [[display(cell_at(grid.rows[at], place)) for at in run] for run in runs]
    return len(heads) > 2 or start_anew(sections, [display(cell_at(grid.rows[at], place)) for at in lines])


def without_copies(grid: Grid, body: list[int], blocks: Blocks, ask: Asker) -> list[int]:
    """Such as a statement and its remittance advice. Under titles of their own, equal blocks are different things."""
    for count in range(_MOST_COPIES, 1, -1) if blocks else ():
        size, rest = divmod(len(body), count)
        if rest or size < 2 or not any(body[size - 1] < start <= body[size] for start in blocks):
            continue
        if any(_said(grid.rows[one]) != _said(grid.rows[other]) for one, other in zip(body, body[size:], strict=False)):
            continue
        titles = {" ".join(lines) for lines in blocks.values()} - {""}
        if any(map(_COPY.search, titles)):
            return body[:size]
        if len(titles) > 1:
            break
        is_summed = any(_is_sum(grid.rows[at]) for at in body[size - 2 : size])
        texts = (cell for at in body[:size] for cell in grid.rows[at] if kind_of(cell) == "text")
        has_references = any(any(map(str.isdigit, display(cell))) for cell in texts)
        message = f"From {grid.where(body[size])}, {grid.name} has the same rows again. Is that a copy?"
        choices = {"once": "Yes: read them once", "all": "No: read them all"}
        if (is_summed and has_references) or ask("copies", message, choices, body[size:]) == "once":
            return body[:size]
        break
    return body


def with_block_titles(inner: list[Level], blocks: Blocks, body: Sequence[int]) -> list[Level]:
    """A level for each line of the titles, before the `inner` ones. A block without a title has the one before it."""
    starts = sorted(start for start, lines in blocks.items() if lines)
    titles = {at: blocks[starts[max(bisect_right(starts, at) - 1, 0)]] for at in body} if starts else {}
    depth = max(map(len, titles.values()), default=0)
    levels: list[Level] = [{at: lines[n] for at, lines in titles.items() if n < len(lines)} for n in range(depth)]
    if not (levels := [level for level in levels if len({level.get(at) for at in body}) > 1]):
        return inner

    def says_the_same(level: Level) -> bool:
        pairs = {(display(name), " ".join(titles[at])) for at, name in level.items() if at in titles}
        return all(_is_within(name, [title]) or _is_within(title, [name]) for name, title in pairs)

    return levels + [level for level in inner if not says_the_same(level)]


def _titles(
    grid: Grid,
    texts: dict[int, str],
    top: list[int],
    heads: dict[int, list[int]],
    notes: set[int],
    *,
    has_inner_titles: bool,
) -> tuple[Blocks, set[int]]:
    """What tells the blocks apart, and the lines that are neither that nor a page's header."""
    rows = grid.rows
    first = [texts[at] for at in top if at in texts]
    later = {start: [at for at in head if at in texts] for start, head in heads.items()}
    pages = [{texts[at] for at in head} for head in later.values() if head]
    blocks: Blocks = {start: [] for start in heads}
    if all(_is_within(text, first) for page in pages for text in page):
        return blocks, set()
    everywhere = set.intersection(*pages)
    headers = {text for text in everywhere if _is_within(text, first) or (len(pages) > 1 and not first)}
    first = [text for text in first if text not in headers]
    unexplained: set[int] = set()
    for start, head in later.items():
        own = [at for at in head if texts[at] not in headers]
        if not first:
            unexplained.update(at for at in own if not any(STAMP.match(display(cell)) for cell in rows[at]))
        elif has_inner_titles and start + 1 < len(rows) and len(filled(rows[start + 1])) > 1:
            unexplained.update(own)  # The page has ended between a title and its rows.
        else:
            unexplained.update(at for at in own if at in notes)
            blocks[start] = [texts[at] for at in own if at not in notes]
    if model := min(filter(None, blocks.values()), key=len, default=None):
        blocks[0] = _like(model, first)
    return blocks, unexplained


def _under_rows(grid: Grid, head: list[int], end: int) -> Collection[int]:
    """The lines that touch the rows above, if an empty row parts them from the headings below."""
    gap = next((at for at in range(head[0] - 1, end) if not filled(grid.rows[at])), 0) if head else 0
    return [at for at in head if at < gap]


def _like(model: list[str], lines: list[str]) -> list[str]:
    """Of the lines over the table, those that are the first block's title, as `model` is a later one's."""
    starts = {text.split()[0] for text in model}
    if len(labelled := [text for text in lines if text.split()[0] in starts]) == len(model):
        return labelled
    names = [at for at, text in enumerate(lines) if not is_remark(text)]
    count = sum(not is_remark(text) for text in model)
    return lines[names[-count] :] if 0 < count <= len(names) else lines[-len(model) :]


def _repeats(grid: Grid, header: int, body: list[int]) -> list[int]:
    rows = grid.rows
    if len(places := filled(rows[header])) < 2:
        return []
    first = folded(rows[header][places[0]])
    texts = (cell for at in body if type(cell := cell_at(rows[at], places[0])) is str)
    alike = {text for text in texts if text.strip()[:1].casefold() == first[:1]}
    spellings = {text for text in alike if folded(text) == first}
    likely = [at for at in body if display(cell_at(rows[at], places[0])) in spellings] if spellings else []
    return [at for at in likely if _said(rows[at]) == _said(rows[header])]


def _is_within(text: str, lines: Sequence[str]) -> bool:
    return set(text.casefold().split()) <= set(" ".join(lines).casefold().split())


def _is_sum(row: Cells) -> bool:
    labels = (label_of(cell) for cell in row if type(cell) is str)
    return any(label and not label.rest for label in labels) and any(kind_of(cell) == "number" for cell in row)


def _text(row: Cells) -> str:
    return title_text(display(row[at]) for at in filled(row))


def _said(row: Cells) -> dict[int, str]:
    return {at: folded(row[at]) for at in filled(row)}
