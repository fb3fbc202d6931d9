"""Changes to an app document, each of which can be undone."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import msgspec

from tipeline.app_document.bindings import RESERVED
from tipeline.app_document.document import AppDocument, AppPage, Box, free_id, read_app
from tipeline.app_document.grid import bottom, settle
from tipeline.app_document.kinds import KINDS
from tipeline.workflow.source import Document, copied

_MOST_UNDONE = 200


class Draft:
    """`page` is a page's id throughout. A change that would make the document unreadable raises, and is not made."""

    def __init__(self, document: Document, changed: Callable[[], object]) -> None:
        self.document = document
        self.app: AppDocument = read_app(document)
        self._changed = changed
        self._past: list[Document] = []
        self._future: list[Document] = []
        self._typing: Hashable = None

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def undo(self) -> None:
        self._step(self._past, self._future)

    def redo(self) -> None:
        self._step(self._future, self._past)

    def replace(self, document: Document) -> None:
        with self._editing() as edited:
            edited.clear()
            edited |= copied(document)

    def page(self, page: str) -> AppPage:
        return self.app.page(page) or self.app.pages[0]

    def part(self, *place: str) -> Document:
        """Returns a copy of the part at `place`: () for the app, (PAGE,), or a path like (PAGE, "components", ID)."""
        return _find(copied(self.document), place)

    def change(self, place: tuple[str, ...], values: Mapping[str, Any]) -> None:
        """Sets keys of the part at `place`; None removes a key. Successive changes to the same keys undo together."""
        with self._editing((place, *values)) as document:
            part = _find(document, place)
            for key, value in values.items():
                if value is None:
                    part.pop(key, None)
                else:
                    part[key] = value

    def add_component(self, page: str, kind: str, box: Box | None = None, props: Document | None = None) -> str:
        """Adds a component and returns its id. Without a `box`, the component goes below all others."""
        return self._add(page, {"type": kind, "props": copied(KINDS[kind].start) | (props or {})}, box)

    def duplicate(self, page: str, component: str) -> str:
        box = self.boxes(page)[component]
        return self._add(page, self.part(page, "components", component), Box(box.x, box.y + box.h, box.w, box.h))

    def boxes(self, page: str) -> dict[str, Box]:
        return settle({component.id: component.layout for component in self.page(page).components})

    def place(self, page: str, component: str, box: Box) -> None:
        """Moves or resizes a component. Components that it would cover move down."""
        with self._editing() as document:
            _lay_out(_find(document, (page,)), settle(self.boxes(page) | {component: box}, component))

    def remove_component(self, page: str, component: str) -> None:
        with self._editing() as document:
            _find(document, (page,))["components"].remove(_find(document, (page, "components", component)))

    def add_page(self, name: str) -> str:
        identifier = free_id(name, (page.id for page in self.app.pages))
        with self._editing() as document:
            document["pages"].append({"id": identifier, "name": name, "runnables": {}, "components": []})
        return identifier

    def remove_page(self, page: str) -> None:
        with self._editing() as document:
            document["pages"].remove(_find(document, (page,)))

    def add_runnable(self, page: str, task: str, name: str) -> str:
        known = (alias for alias, ref in self.app.workflows.items() if ref.identifier == task)
        alias, runnable = next(known, free_id(name, self.app.workflows)), free_id(name, self.page(page).runnables)
        with self._editing() as document:
            document["workflows"] = (document.get("workflows") or {}) | {alias: {"identifier": task}}
            _find(document, (page, "runnables"))[runnable] = {"mode": "run", "workflow": alias, "trigger": "manual"}
        return runnable

    def remove_runnable(self, page: str, runnable: str) -> None:
        """Removes a runnable, and also its workflow from the app if nothing else uses that workflow."""
        alias = self.page(page).runnables[runnable].workflow
        users = [part.workflow for each in self.app.pages for part in each.runnables.values()]
        users += [str(part.props.get("workflow")) for each in self.app.pages for part in each.components]
        with self._editing() as document:
            del _find(document, (page, "runnables"))[runnable]
            if users.count(alias) == 1 and alias in self.app.workflows:
                del document["workflows"][alias]

    def _add(self, page: str, component: Document, box: Box | None) -> str:
        boxes = self.boxes(page)
        identifier = free_id(component["type"], [*boxes, *RESERVED])
        box = box or Box(0, bottom(boxes), *KINDS[component["type"]].size)
        with self._editing() as document:
            holder = _find(document, (page,))
            holder["components"] = [*(holder.get("components") or []), {"id": ""} | component | {"id": identifier}]
            _lay_out(holder, settle(boxes | {identifier: box}, identifier))
        return identifier

    @contextmanager
    def _editing(self, typing: Hashable = None) -> Iterator[Document]:
        yield (document := copied(self.document))
        if document != self.document:
            self.app = read_app(document)
            if typing is None or typing != self._typing:
                self._past = [*self._past[-_MOST_UNDONE:], self.document]
            self.document, self._future, self._typing = document, [], typing
            self._changed()

    def _step(self, source: list[Document], target: list[Document]) -> None:
        if source:
            target.append(self.document)
            self.document, self._typing = source.pop(), None
            self.app = read_app(self.document)
            self._changed()


def _find(document: Document, place: tuple[str, ...]) -> Document:
    part: Any = document["pages"] if place else document
    for step in place:
        if isinstance(part, list):
            part = next(entry for entry in part if entry["id"] == step)
        else:
            part[step] = part.get(step) or {}
            part = part[step]
    found: Document = part
    return found


def _lay_out(page: Document, boxes: Mapping[str, Box]) -> None:
    for component in page["components"]:
        component["layout"] = (component.get("layout") or {}) | msgspec.to_builtins(boxes[component["id"]])
