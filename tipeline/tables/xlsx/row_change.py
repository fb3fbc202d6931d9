"""What becomes of a range when a table on its sheet gets longer or shorter."""

from dataclasses import dataclass

from tipeline.tables.common.addresses import MAX_SHEET_ROWS, Area


@dataclass(frozen=True)
class RowChange:
    table: Area
    """The rows of data as they are. Without any, its bottom is the row of headings."""
    end: int
    """The last row that is meant for data. A form has empty ones above its total."""
    new_last: int
    under: Area
    """What lies under the table, from the row after `end`."""
    down: int
    """How far that moves."""

    @property
    def highest_row(self) -> int:
        """A range that ends above it stays as it is."""
        return min(self.table.bottom, self.new_last + 1)

    def loses(self, row: int) -> bool:
        return self.new_last < row <= self.table.bottom

    def tears(self, area: Area) -> bool:
        """Whether a part of it would move, and the part beside that would not."""
        return bool(self.down) and area.top > self.end and area.overlaps(self.under) and not self._is_in_line(area)

    def follow(self, area: Area, *, grows: bool, from_heading: bool = False) -> Area | None:
        """None if all of its rows are taken out. One that `grows` and ended with the data still does afterwards."""
        top, bottom, last = area.top, area.bottom, self.table.bottom
        is_beside = area.right < self.table.left or area.left > self.table.right
        if self.down and (self._is_in_line(area) or (not is_beside and top <= self.end)):
            kept = self.end + min(self.down, 0)
            top = top + self.down if top > self.end else min(top, kept + 1)
            if bottom < MAX_SHEET_ROWS - 1:
                bottom = min(bottom + self.down, MAX_SHEET_ROWS - 1) if bottom > self.end else min(bottom, kept)
        lowest = self.end if self.down else MAX_SHEET_ROWS
        if grows and not is_beside and (last if from_heading else max(last, self.table.top)) <= area.bottom <= lowest:
            wanted = self.new_last if area.bottom == last else max(area.bottom, self.new_last)
            bottom = wanted if wanted >= top else bottom
        return area._replace(top=top, bottom=bottom) if top <= bottom else None

    def _is_in_line(self, area: Area) -> bool:
        return self.under.left <= area.left and area.right <= self.under.right
