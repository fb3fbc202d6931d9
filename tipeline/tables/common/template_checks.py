"""The questions of the table steps, for the templates of a run."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from tipeline.sdk import Context, DataError, Row, Value
from tipeline.sdk.currency_columns import mixed_currencies
from tipeline.sdk.yes_no import is_answer, marked_answers
from tipeline.tables.common.gaps import forgotten
from tipeline.tables.common.grid import listed
from tipeline.tables.common.pasted_rows import counts_once, pasted_in
from tipeline.tables.common.remarks import places_to_leave, remarks_in
from tipeline.tables.common.row_questions import FEWEST_ROWS, answer_about, confirm_skipping
from tipeline.tables.common.run_tables import KnownTable, RunTables
from tipeline.tables.common.sought_keys import respelled
from tipeline.tables.common.unit_columns import first_of_each_unit, stated_units, unit_column
from tipeline.tables.common.unit_products import confirm_adding_units, confirm_percentage, confirm_product

_SAMPLE = 100
_MOST_PRODUCTS = 10_000


class CurrentStep(NamedTuple):
    run: Context
    answers: Mapping[str, str] | None
    writes_mail: bool


class TemplateChecks:
    """Implements `sdk.row_checks.RowChecks`."""

    def __init__(self, step: Callable[[], CurrentStep], variables: Callable[[], Iterable[Value]]) -> None:
        self._step = step
        self._tables = RunTables(variables)
        self._products: set[Hashable] = set()

    @property
    def writes_mail(self) -> bool:
        return self._step().writes_mail

    def note_column(self, rows: list[Row], name: str) -> None:
        self._tables.note_column(rows, name)

    def rows_to_add(self, rows: list[Row], name: str, *, is_sum: bool = True) -> list[Row]:
        """Some rows of a table, such as one customer's, are judged by the whole table."""
        if not rows:
            return rows
        table, (run, answers, _) = self._tables.holding(rows), self._step()
        places = [table.places[id(row)] for row in rows]
        if is_sum and len(table.rows) >= FEWEST_ROWS and (empty := _forgotten(table, name).intersection(places)):
            confirm_skipping(run, table.rows, name, sorted(empty), answers)
        if column := unit_column(rows, name):
            firsts = [places[at] for at in first_of_each_unit(rows, column)]
            confirm_adding_units(run, table.rows, name, column, firsts, answers)
        if remarks := table.once("remarks", lambda: remarks_in(run, table.rows)):
            added = set(places)
            if left := places_to_leave(run, table.rows, remarks, answers, lambda own: not added.isdisjoint(own)):
                places = [at for at in places if at not in left]
                rows = [table.rows[at] for at in places]
        if not (pasted := table.once("pasted", lambda: pasted_in(table.rows))):
            return rows
        originals: dict[int, int] = {}
        for number, at in enumerate(places):
            if (original := pasted.copies.get(at, at)) not in originals or original == at:
                originals[original] = number
        if len(originals) < len(rows) and counts_once(run, table.rows, pasted, answers):
            return [rows[number] for number in originals.values()]
        return rows

    def cells_to_add(self, cells: list[Value], *, is_sum: bool = True) -> list[Value]:
        if not cells or not (column := self._tables.column_with(cells)):
            return cells
        (rows, name), (run, answers, _) = column, self._step()
        if mixed := mixed_currencies(rows, name):
            heading, firsts = mixed
            message = f"The total of “{name}” would add up {listed(list(firsts))}, as the column “{heading}” shows."
            choices = {"ignore": "Add them up all the same"}
            answer_about(run, "currencies", message, choices, rows, list(firsts.values()), answers)
        counted = self.rows_to_add(rows, name, is_sum=is_sum)
        return cells if counted is rows else [row.get(name) for row in counted]

    def meant_by(self, rows: list[Row], name: str, sought: str) -> set[int]:
        run, answers, _ = self._step()
        return set(respelled(run, rows, name, [sought], lambda _: True, answers))

    def marked_answer(self, row: Row, name: str) -> Value:
        table = self._tables.holding([row])

        def marked() -> dict[str, str]:
            sample = table.rows[:: len(table.rows) // _SAMPLE + 1]
            if len(table.rows) < 2 or not any(is_answer(each.get(name)) for each in sample):
                return {}
            return marked_answers(each.get(name) for each in table.rows)

        return table.once(("answers", name), marked).get(row[name], row[name])

    def confirm_product(
        self, factors: Sequence[tuple[str, Value]], constants: Collection[float], rows: Sequence[Value]
    ) -> None:
        figures = [(name, figure if type(figure) in (int, float) else None) for name, figure in factors]
        stated = stated_units(rows)
        if (product := (*figures, *constants, *stated)) not in self._products:
            run, answers, _ = self._step()
            confirm_product(run, figures, constants, answers, "formula", stated)
            if len(self._products) < _MOST_PRODUCTS:
                self._products.add(product)

    def confirm_percentages(self, factors: Sequence[tuple[str, Value]]) -> None:
        for name, figure in factors:
            if isinstance(figure, str | int | float) and (name, figure) not in self._products:
                run, answers, _ = self._step()
                confirm_percentage(run, name, figure, answers, "formula")
                if len(self._products) < _MOST_PRODUCTS:
                    self._products.add((name, figure))

    def confirm_hole(self, row: Row, name: str) -> None:
        table, (run, answers, _) = self._tables.holding([row]), self._step()
        if (at := table.places[id(row)]) not in _forgotten(table, name):
            return
        message = f"“{name}” is empty in row {at + 1}, so the mail would have nothing in its place."
        choices = {"fail": "Do not send this mail", "blank": "Leave the place empty"}
        if answer_about(run, f"empty “{name}”", message, choices, table.rows, [at], answers) == "fail":
            raise DataError(message, fix='Fill in the value. If it may be empty, add | default: "" to it in the text.')


def _forgotten(table: KnownTable, name: str) -> set[int]:
    return table.once(("forgotten", name), lambda: set(forgotten(table.rows, name)))
