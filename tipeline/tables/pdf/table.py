"""A table as it is found: the lines that it has on each page."""

from dataclasses import dataclass, field

from tipeline.tables.pdf.headings import Heading
from tipeline.tables.pdf.kinds import CellKind, is_money
from tipeline.tables.pdf.page import PdfPage, TextLine
from tipeline.tables.pdf.pattern import Pattern


@dataclass(eq=False)
class TablePart:
    """What one page has of a table."""

    page: PdfPage
    heading: Heading
    lines: list[TextLine] = field(default_factory=list)


@dataclass(eq=False)
class PdfTable:
    parts: list[TablePart]
    pattern: Pattern = field(default_factory=Pattern)
    is_closed: bool = False
    priced: int = 0
    """How many of its lines have an amount of money."""

    def take(self, lines: list[TextLine]) -> None:
        self.parts[-1].lines += lines
        self.priced += sum(any(is_money(each.text) for each in line.phrases) for line in lines)

    @property
    def heading(self) -> Heading:
        return self.parts[-1].heading

    @property
    def is_plain_to_see(self) -> bool:
        """Addresses and an invoice's details stand in columns too."""
        heading, rows, priced = self.parts[0].heading, self.pattern.rows, self.priced
        if not heading.lines:
            return rows > 1 if heading.borders else priced > 2
        if heading.borders or any(name.endswith(":") for name in heading.names):
            return bool(heading.borders) and any(part.lines for part in self.parts)
        is_marked = heading.is_underlined or (heading.main.bold and not self.pattern.bold_rows)
        is_marked &= not any(": " in name for name in heading.names)
        has_figures = self.pattern.shapes.total() > 2 and all(CellKind.NUMBER in shape for shape in self.pattern.shapes)
        return priced * 2 > rows or priced > 1 or has_figures or (is_marked and rows > (2 - heading.is_underlined))

    @property
    def is_list(self) -> bool:
        """Whether its lines stand in columns, though nothing else may mark them as a table."""
        pattern, half = self.pattern, len(self.heading.titles) / 2
        # Without figures, the lines of wrapped cells count as rows too.
        wide = 0 if pattern.has_figures else sum(count for shape, count in pattern.shapes.items() if len(shape) > half)
        return pattern.rows > 1 and (pattern.cells > half or wide > max(1, pattern.rows / 5))

    @property
    def is_long_list(self) -> bool:
        """Too long and too wide for addresses or an invoice's details."""
        lines = [line for part in self.parts for line in part.lines]
        has_labels = any(": " in f"{line.text} " for line in lines)
        is_header = all(line.recurs for line in lines)
        return self.is_list and self.pattern.rows > 6 and self.pattern.cells > 2 and not (has_labels or is_header)
