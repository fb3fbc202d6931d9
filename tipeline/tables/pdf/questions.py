"""The questions about a PDF's tables."""

from collections.abc import Mapping
from dataclasses import replace

from tipeline.sdk import Context, Row
from tipeline.tables.common.grid import Grid, listed
from tipeline.tables.common.questions import Asker
from tipeline.tables.pdf.columns import Cells
from tipeline.tables.pdf.table import TablePart

_MOST_ROWS_SHOWN = 10


class Doubts:
    def __init__(self, run: Context, name: str, answers: Mapping[str, str]) -> None:
        self._run, self._name, self._answers = run, name, answers

    def confirm_left_out(self, lines: list[Row]) -> None:
        if lines:
            message = (
                f"A table in {self._name} may be incomplete. This, on page {lines[0]['Page']}, is in none of its "
                f"cells: {lines[0]['Left out']}"
            )
            self._ask("text outside the table", message, {"ignore": "It is no part of the table"}, lines)

    def confirm_words(self, part: TablePart) -> None:
        unsure: list[Row] = [
            {"Read as": word.text, "In the line": line.text}
            for line in (*part.heading.lines, *part.lines)
            if line in part.page.lines
            for phrase in line.phrases
            for word in phrase.words
            if not word.sure
        ]
        if unsure:
            where = f"page {part.page.number} of {self._name}"
            message = f"“{unsure[0]['Read as']}” on {where} may have been misread. Compare these lines with the scan."
            # The answer is for these words, and not for those on the same page of the next scan.
            words = list(dict.fromkeys(each["Read as"] for each in unsure))
            topic = f"unsure words {listed(words, len(words))} on {where}"
            self._ask(topic, message, {"use": "They are right: use them"}, unsure)

    def is_rest_of_row(self, line: Cells, above: Cells) -> bool:
        message = (
            f"“{line.line.text}” on page {line.part.page.number} of {self._name} stands under "
            f"“{above.line.text}”, and one of them has no figures. Does such a line belong to the row above?"
        )
        choices = {"join": "It belongs to the row above", "rows": "It is a row of its own"}
        rows: list[Row] = [{"Line": each.line.text} for each in (above, line)]
        return self._ask("lines without figures", message, choices, rows) == "join"

    def is_note(self, line: Cells, above: Cells) -> bool:
        message = f"A table on page {line.part.page.number} of {self._name} ends with “{line.line.text}”. What is that?"
        choices = {"note": "A note under the table", "row": "A row of the table"}
        rows: list[Row] = [{"Line": each.line.text} for each in (above, line)]
        return self._ask("last line", message, choices, rows) == "note"

    def is_cut_by_page(self, above: Cells, line: Cells) -> bool:
        message = (
            f"Page {line.part.page.number} of {self._name} goes on with “{line.line.text}” after “{above.line.text}”. "
            "Are two such lines one row, which the end of the page has cut?"
        )
        choices = {"join": "They are one row", "rows": "They are two rows"}
        rows: list[Row] = [{"Page": each.part.page.number, "Line": each.line.text} for each in (above, line)]
        return self._ask("lines at the end of a page", message, choices, rows) == "join"

    def is_one_word(self, column: str, start: str, rest: str) -> bool:
        message = f"“{start}” fills its cell in {self._name}, and “{rest}” is under it. Are such pieces one word?"
        choices = {"join": f"One word: {start}{rest}", "apart": f"Two words: {start} {rest}"}
        return self._ask(f"broken words under “{column}”", message, choices, []) == "join"

    def _ask(self, topic: str, message: str, choices: dict[str, str], rows: list[Row]) -> str:
        shown = rows[:_MOST_ROWS_SHOWN]
        ask = Asker(Grid(self._name, []), lambda asked: self._run.ask(replace(asked, rows=shown)), self._answers)
        return ask(topic, message, choices, [])
