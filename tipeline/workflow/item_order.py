"""Finds the updates that make the order of a loop's items matter, as far as the workflow's text shows."""

import re
from functools import lru_cache

from tipeline.workflow.data_flow import influenced_by, names_read, names_set
from tipeline.workflow.model import Step, Workflow, descend


@lru_cache(maxsize=256)
def updates_in_order(loop: Step, workflow: Workflow) -> list[Step]:
    """The steps that set a cell which the items also go by, such as a meter's last reading.

    A balance is no such cell: each item builds on it, so it comes out the same in any order.
    """
    body = [step for step in descend(loop.body) if not step.disabled]
    found = []
    for update in (step for step in body if step.action.updates_row):
        readers = (step for step in body if step is not update and step.params.get("path") == update.params["path"])
        read = influenced_by(set[str]().union(*map(names_set, readers)), [workflow], but=names_set(loop))
        users = [step for step in body if step is not update and not step.body and names_read(step) & read]
        values = update.params["values"]
        for column, value in values.items() if isinstance(values, dict) else ():
            is_set_anew = not any(_mentions(str(value), name) for name in read)
            if is_set_anew and any(
                _mentions(f"{step.params} {step.when and step.when.source}", column) for step in users
            ):
                found.append(update)
                break
    return found


def _mentions(text: str, name: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text, re.IGNORECASE) is not None
