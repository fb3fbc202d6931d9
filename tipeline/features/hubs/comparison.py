"""Compares an installed workflow with the release that it came from, and with the release that is offered."""

from collections.abc import Mapping

from tipeline.db.database import Store
from tipeline.db.models.workflows import WorkflowDraft, WorkflowRecord
from tipeline.db.sources import read_document, working_folder
from tipeline.features.hubs.download import MAIN
from tipeline.features.hubs.files import clashing_files
from tipeline.features.hubs.installed_items import State
from tipeline.features.hubs.merge import ARRANGEMENT, Clash, Side, merge, same
from tipeline.features.hubs.schemas import Changes, Conflict
from tipeline.features.workflows.versions import compare_without_secrets
from tipeline.workflow.diff import Difference
from tipeline.workflow.identifiers import walk_steps
from tipeline.workflow.model import Catalog
from tipeline.workflow.secrets import split_secrets
from tipeline.workflow.source import Document

_FILING = ("name", "tags")
"""Keys that only organize a workflow. The user's changes to these keys count as no edit, and survive updates."""
_KEPT_APART = (*_FILING, "version")


class Comparison:
    """A three-way comparison of the user's copy, the old release and the new release. Use it inside a transaction."""

    def __init__(self, store: Store, catalog: Catalog, old: State, new: State) -> None:
        self._catalog = catalog
        self._old, self._new = old, new
        found = (
            (key, WorkflowRecord.get_or_none(WorkflowRecord.identifier == identifier))
            for key, identifier in old.members.items()
        )
        self.tasks: dict[str, WorkflowRecord] = {key: task for key, task in found if task}
        self._mine = {key: read_document(store, task) for key, task in self.tasks.items()}
        self.clashing_files = clashing_files(working_folder(store, self.tasks[MAIN]), old.files, new.files)

    @property
    def edited(self) -> bool:
        drafts = WorkflowDraft.select().where(WorkflowDraft.task.in_([task.id for task in self.tasks.values()]))
        changed = any(not same(_work(self._old.documents[key]), _work(mine)) for key, mine in self._mine.items())
        return bool(changed or self.clashing_files or drafts.exists())

    def my_changes(self) -> list[Changes]:
        return self._changes({key: self._old.documents[key] for key in self._mine}, self._mine)

    def their_changes(self) -> list[Changes]:
        return self._changes(self._old.documents, self._new.documents)

    def theirs(self) -> dict[str, Document]:
        return {key: document | self._filing(key) for key, document in self._new.documents.items()}

    def merged(self, choices: Mapping[str, Side]) -> tuple[dict[str, Document], list[Conflict]]:
        """Returns the merged documents, and the conflicts that `choices` leaves open. These keep the user's side."""
        documents = self.theirs()
        conflicts = [
            Conflict(file_key(name), name, "File", "your file", "the hub's file") for name in self.clashing_files
        ]
        for key in (key for key in self._mine if key in documents):
            sides = [self._old.documents[key], self._mine[key], self._new.documents[key]]
            merged, clashes = _merge(key, sides, choices)
            documents[key] = {n: value for n, value in documents[key].items() if n in _KEPT_APART} | merged
            safe = [split_secrets(side, self._catalog)[0] for side in sides]
            shown = {clash.place: clash for clash in _merge(key, safe, {})[1]}
            hidden = "(secret)"
            conflicts += (self._conflict(key, shown.get(c.place, Clash(c.place, hidden, hidden))) for c in clashes)
        return documents, [conflict for conflict in conflicts if conflict.key not in choices]

    def _filing(self, key: str) -> Document:
        mine, base = self._mine.get(key, {}), self._old.documents.get(key, {})
        return {name: mine[name] for name in _FILING if name in mine and mine[name] != base.get(name)}

    def _changes(self, before: dict[str, Document], after: dict[str, Document]) -> list[Changes]:
        found = []
        for key, document in (before | after).items():
            name = str(document["name"])
            if key not in before or key not in after:
                found.append(Changes(name, [Difference("added" if key in after else "removed", "details", name)]))
            elif differences := compare_without_secrets(_work(before[key]), _work(after[key]), self._catalog):
                found.append(Changes(name, differences))
        return found

    def _conflict(self, key: str, clash: Clash) -> Conflict:
        mine, (section, *rest) = self._mine[key], clash.place
        subject, within = str(mine["name"]), rest
        if clash.place == ARRANGEMENT:
            return Conflict(_key(key, clash), subject, "Which steps go where", "your order", "the hub's order")
        if section != "details":
            subject, within = rest[0], rest[1:]
        if section == "steps":
            steps = (step for side in (mine, self._new.documents[key]) for _, step, _ in walk_steps(side))
            step = next(step for step in steps if step["identifier"] == subject)
            action = self._catalog.actions(step["group"]).get(step["name"])
            subject = step.get("label") or (action.title if action else f"{step['group']}.{step['name']}")
            if within[:1] == ["params"]:
                known = action and action.parameters.get(within[1])
                within = [known.label if known else within[1], *within[2:]]
        values = [v if within else "changed" if v else "removed" for v in (clash.mine, clash.theirs)]
        return Conflict(_key(key, clash), str(subject), " › ".join(within), *values)


def file_key(name: str) -> str:
    return f"files/{name}"


def _work(document: Document) -> Document:
    return {key: value for key, value in document.items() if key not in _KEPT_APART}


def _key(workflow: str, clash: Clash) -> str:
    return "/".join(filter(None, [workflow, *clash.place]))


def _merge(key: str, sides: list[Document], choices: Mapping[str, Side]) -> tuple[Document, list[Clash]]:
    clashes = []

    def settle(clash: Clash) -> Side:
        clashes.append(clash)
        return choices.get(_key(key, clash), "mine")

    base, mine, theirs = map(_work, sides)
    return merge(base, mine, theirs, settle), clashes
