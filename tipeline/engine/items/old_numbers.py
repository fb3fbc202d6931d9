"""Whether a failed item had taken its running number, in a run of release 0.1.0, which did not note that."""

from collections.abc import Collection

from tipeline.engine.basics.arguments import destination_of
from tipeline.engine.basics.frames import Execution
from tipeline.engine.host import Journal, JournalEntry
from tipeline.engine.items.journal_items import JournalItem
from tipeline.engine.state.lane import Lane
from tipeline.sdk import Choice, Question
from tipeline.workflow.data_flow import names_set
from tipeline.workflow.model import Step, descend

_CHOICES = [Choice("yes", "It had: it keeps its place"), Choice("no", "It had not: do it after the others")]


def had_number(
    journal: Journal, lane: Lane, loop: Execution, item: JournalItem, names: Collection[str], *, by_workbook: bool
) -> bool:
    """The items count on in the variables `names`, by an open workbook's rows, or else in a global."""
    body = loop.site.step.body

    def counts(step: Step) -> bool:
        changes = {destination_of(step), *names_set(step)}
        return not changes.isdisjoint(names) or (by_workbook and step.action.gives_handle)

    def record(step: Step) -> JournalEntry | None:
        return journal.inherited.get(journal.digest(f"{loop.address}/{item.key}/{step.identifier} ".encode()))

    first = next((place for place, step in enumerate(body) if any(map(counts, descend([step])))), None)
    if first is None:  # The number is in a global.
        digest = journal.digest(f"{loop.block.labels}/{item.key}".encode())
        return any(entry.kind == "global" and entry.item == digest for entry in journal.inherited.values())
    if any(map(record, body[first + 1 :])):
        return True
    for step in body[: first + 1]:
        ends_item = step.on_error != "continue" and not step.fallback
        if ends_item and (found := record(step)) and found.state in ("failed", "doubtful"):
            return False
    message = (
        f"{item.label} failed before the upgrade, and later items have counted on. "
        f"Had it come past “{body[first].name}”? It had if the numbers of the done items have a gap for it."
    )
    return lane.questions.choose(loop, Question("had its number", message, _CHOICES, item.as_rows())) == "yes"
