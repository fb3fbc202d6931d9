"""Two columns of figures under one heading, such as last year's Price and this year's."""

from collections import Counter
from collections.abc import Mapping, Sequence

from tipeline.tables.common.profile import Cells, kind_of
from tipeline.tables.common.questions import Asker
from tipeline.tables.common.words import subject_of

_SAMPLE = 100


def with_twins_settled(
    positions: dict[str, int], headings: Sequence[str], cells: Sequence[Cells], body: Sequence[int], ask: Asker
) -> dict[str, int]:
    """The columns, with the heading's own name for the one that is meant. Repeated groups of headings do not ask."""
    repeated = [(heading, count) for heading, count in Counter(filter(None, headings)).items() if count > 1]
    if len(repeated) != 1 or repeated[0][1] > 2 or subject_of(heading := repeated[0][0]) not in ("money", "measure"):
        return positions
    twins: Mapping[str, int] = {name: at for name, at in positions.items() if headings[at : at + 1] == [heading]}
    (name, first), (other, last) = twins.items()
    has_figures = all("number" in map(kind_of, cells[at][:_SAMPLE]) for at in (first, last))
    if not has_figures or list(cells[first]) == list(cells[last]):
        return positions
    message = f"{ask.grid.name} has two columns headed “{heading}”. Which is “{name}”? The other is called “{other}”."
    choice = ask(f"two columns “{heading}”", message, {"first": "The left one", "last": "The right one"}, body)
    names = {name: other, other: name} if choice == "last" else {}
    return {names.get(each, each): at for each, at in positions.items()}
