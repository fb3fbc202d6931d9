"""The reader's questions. The step's `answers` settle them beforehand."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from tipeline.sdk import Choice, DataError, Question, Row, display
from tipeline.tables.common.addresses import letters
from tipeline.tables.common.grid import Grid, is_blank

_SHOWN_ROWS = 10
_SHOWN_COLUMNS = 12


@dataclass
class Asker:
    grid: Grid
    ask: Callable[[Question], str]
    answers: Mapping[str, str]
    names: Mapping[int, str] = field(default_factory=dict)
    """The headings, once they are known."""
    signs_of: Callable[[float], list[str]] = lambda _: []
    """For a writer: the currency signs with which the run has read an amount."""

    def knows(self, topic: str) -> str | None:
        return next((key for name, key in self.answers.items() if _spelled(name) == _spelled(topic)), None)

    def __call__(
        self,
        topic: str,
        message: str,
        choices: Mapping[str, str],
        rows: Sequence[int],
        params: Callable[[str], Row] | None = None,
    ) -> str:
        """The key of one of the `choices`, each of which has a label. `rows` are places in the grid.

        `params` are for an answer that has a parameter of its own.
        """
        if (given := self.knows(topic)) is None:
            params = params or (lambda key: {"answers": {topic: key}})
            buttons = [Choice(key, label, params(key)) for key, label in choices.items()]
            return self.ask(Question(topic, message, buttons, self.shown(rows)))
        if given not in choices:
            raise DataError(
                f"“{given}” does not answer this question: {message}",
                fix=f"Under Answers, set “{topic}” to {' or '.join(choices)}, or remove it.",
            )
        return given

    def shown(self, rows: Sequence[int]) -> list[Row]:
        """Those rows as they stand in the file, each with its number."""
        grid, rows = self.grid, rows[:_SHOWN_ROWS]
        places = sorted({place for at in rows for place, cell in enumerate(grid.rows[at]) if not is_blank(cell)})
        names = {place: self.names.get(place, letters(place)) for place in places[:_SHOWN_COLUMNS]}
        unit = grid.unit.capitalize() + " no." * (grid.unit.capitalize() in names.values())
        return [
            {unit: grid.number(at)}
            | {name: "".join(map(display, grid.rows[at][place : place + 1])) for place, name in names.items()}
            for at in rows
        ]


def _spelled(topic: str) -> str:
    """People do not type the curly quotation marks."""
    return re.sub('[“”"]', "", topic).casefold()
