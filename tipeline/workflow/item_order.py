"""Finds the updates that make the order of a loop's items matter, as far as the workflow's text shows."""

import re
from functools import lru_cache

from tipeline.workflow.data_flow import influenced_by, names_read, names_set
from tipeline.workflow.model import Step, Workflow, descend

_CAP = re.compile(r"\|\s*(at_most|at_least|min|max)\b")


@lru_cache(maxsize=256)
def updates_in_order(loop: Step, workflow: Workflow) -> list[Step]:
    """The steps that set a cell which the items also go by, such as a meter's last reading.

    A balance is no such cell: each item builds on it, so it comes out the same in any order.
    """
    found = []
    for update in (step for step in _body(loop) if step.action.updates_row):
        read, users = _read_back(update, loop, workflow)
        values = update.params["values"]
        for column, value in values.items() if isinstance(values, dict) else ():
            is_set_anew = not any(_mentions(str(value), name) for name in read)
            if is_set_anew and any(
                _mentions(f"{step.params} {step.when and step.when.source}", column) for step in users if not step.body
            ):
                found.append(update)
                break
    return found


@lru_cache(maxsize=256)
def bookings_against_limits(loop: Step, workflow: Workflow) -> list[Step]:
    """The steps that book on a balance or in a register which limits what the next item gets, such as an allowance."""
    found = []
    for booking in _body(loop):
        if booking.action.updates_row or (booking.action_name, booking.params.get("mode")) == ("table.write", "append"):
            users = _read_back(booking, loop, workflow)[1]
            if any(_CAP.search(str(step.params)) for step in users if not step.body) or any(map(_compares, users)):
                found.append(booking)
    return found


def _body(loop: Step) -> list[Step]:
    return [step for step in descend(loop.body) if not step.disabled]


def _read_back(write: Step, loop: Step, workflow: Workflow) -> tuple[set[str], list[Step]]:
    """The variables that the loop fills from the file that `write` changes, and the other steps that use them."""
    others = [step for step in _body(loop) if step is not write]
    readers = (step for step in others if step.params.get("path") == write.params["path"])
    read = influenced_by(set[str]().union(*map(names_set, readers)), [workflow], but=names_set(loop))
    return read, [step for step in others if names_read(step) & read]


def _compares(step: Step) -> bool:
    is_by_size = str(step.params.get("operator")).startswith(("gt", "lt"))
    return is_by_size or bool(step.when and re.search("[<>]", step.when.source))


def _mentions(text: str, name: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text, re.IGNORECASE) is not None
