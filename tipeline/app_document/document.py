"""An app document, read into structs. What is saved is the plain document, so unknown keys and types survive."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any, Literal

import msgspec

from tipeline.workflow.problems import InvalidWorkflow, Problem
from tipeline.workflow.source import Document

SCHEMA_VERSION = 4
COLUMNS = 12
ROW_PIXELS = 10
MOST_ROWS = 3000
MOST_COMPONENTS = 500


class _Part(msgspec.Struct, rename="camel"):
    pass


class WorkflowRef(_Part):
    identifier: str = ""
    file: str = ""
    hub: str = ""

    @property
    def key(self) -> str:
        return self.identifier or self.file or self.hub


class Reaction(_Part):
    """One thing that an event does: run, toast, navigate or setState."""

    type: str
    runnable: str = ""
    message: Any = ""
    variant: str = "success"
    page: str = ""
    params: dict[str, Any] = {}
    key: str = ""
    value: Any = None


class Runnable(_Part):
    workflow: str = ""
    mode: Literal["run", "history"] = "run"
    trigger: Literal["load", "manual"] = "manual"
    inputs: dict[str, Any] = {}
    outputs: list[str] | dict[str, str] = []
    """The variables to read, as a list or under the app's own names. If empty, all outputs that an app may read."""
    persist: bool = True
    confirm: str | bool = False
    on_success: list[Reaction] = []
    on_error: list[Reaction] = []

    @property
    def output_names(self) -> dict[str, str]:
        return self.outputs if isinstance(self.outputs, dict) else {name: name for name in self.outputs}

    @property
    def only_looks(self) -> bool:
        return self.mode == "history" or not self.persist


class Box(_Part):
    x: int = 0
    y: int = 0
    w: int = COLUMNS
    h: int = 8

    def __post_init__(self) -> None:
        self.w, self.h = min(max(self.w, 1), COLUMNS), min(max(self.h, 3), MOST_ROWS)
        self.x, self.y = min(max(self.x, 0), COLUMNS - self.w), min(max(self.y, 0), MOST_ROWS)


class Component(_Part):
    id: str
    type: str
    name: str = ""
    layout: Box = msgspec.field(default_factory=Box)
    props: dict[str, Any] = {}
    events: dict[str, list[Reaction]] = {}


class AppPage(_Part):
    id: str
    name: str = ""
    icon: str = ""
    runnables: dict[str, Runnable] = {}
    components: list[Component] = []

    @property
    def title(self) -> str:
        return self.name or self.id

    def started_by(self, reactions: Iterable[Reaction]) -> set[str]:
        """Returns the runnables that the reactions start, directly or through other runnables' events."""
        started: set[str] = set()
        waiting = list(reactions)
        for reaction in waiting:
            if reaction.type == "run" and reaction.runnable in self.runnables.keys() - started:
                started.add(reaction.runnable)
                waiting += self.runnables[reaction.runnable].on_success + self.runnables[reaction.runnable].on_error
        return started


class AppDocument(_Part):
    name: str
    pages: list[AppPage]
    schema_version: int = SCHEMA_VERSION
    version: str | float = "1.0.0"
    description: str = ""
    author: str = ""
    state: dict[str, Any] = {}
    workflows: dict[str, WorkflowRef] = {}

    def page(self, identifier: str) -> AppPage | None:
        return next((page for page in self.pages if page.id == identifier), None)


class InvalidApp(InvalidWorkflow):
    pass


def read_app(document: Document, file: str = "App") -> AppDocument:
    """Parses an app, and refuses only an app that cannot be shown at all. `check_app` finds the other problems."""

    def refusal(message: str) -> InvalidApp:
        return InvalidApp([Problem(file, None, message)])

    if "pipeline" in document and "pages" not in document:
        raise refusal("This is a workflow, not an app. Install it as a workflow, and choose “Make an app”.")
    if str(version := document.get("schemaVersion", SCHEMA_VERSION)) != str(SCHEMA_VERSION):
        raise refusal(f"This app has the schemaVersion {version}, and only {SCHEMA_VERSION} can be read.")
    try:
        app = msgspec.convert(_filled(document), AppDocument, strict=False)
    except msgspec.ValidationError as error:
        raise refusal(f"This is not a valid app: {str(error).replace('$.', '')}.") from None
    if not app.pages:
        raise refusal("An app needs a page.")
    for page in app.pages:
        if len(page.components) > MOST_COMPONENTS:
            raise refusal(f"The page “{page.title}” has more than the limit of {MOST_COMPONENTS} components.")
        if twice := _repeated(component.id for component in page.components):
            raise refusal(f"Two components of the page “{page.title}” have the id “{twice}”.")
    if twice := _repeated(page.id for page in app.pages):
        raise refusal(f"Two pages have the id “{twice}”.")
    return app


def reactions_of(page: AppPage) -> Iterator[Reaction]:
    for runnable in page.runnables.values():
        yield from (*runnable.on_success, *runnable.on_error)
    for component in page.components:
        for reactions in component.events.values():
            yield from reactions


def empty_app(name: str) -> Document:
    page = {"id": "main", "name": "Main", "runnables": {}, "components": []}
    return {"schemaVersion": SCHEMA_VERSION, "name": name, "version": "1.0.0", "workflows": {}, "pages": [page]}


def free_id(words: str, taken: Iterable[str]) -> str:
    """Returns an unused name that is valid in a binding: “Merge monthly files” gives mergeMonthlyFiles."""
    first, *rest = re.findall(r"[A-Za-z][A-Za-z0-9]*", words)[:3] or ["item"]
    stem, used = first[0].lower() + first[1:] + "".join(word.capitalize() for word in rest), set(taken)
    names: Iterator[str] = (f"{stem}{number if number > 1 else ''}" for number in count(1))
    return next(name for name in names if name not in used)


def _filled(value: Any, key: str = "") -> Any:
    """Drops keys whose value is None, so that defaults apply. The app's own values, such as props, are left alone."""
    if key in ("state", "props", "inputs", "params", "value"):
        return value
    if isinstance(value, dict):
        return {name: _filled(part, name) for name, part in value.items() if part is not None}
    return [_filled(part) for part in value] if isinstance(value, list) else value


def _repeated(names: Iterable[str]) -> str | None:
    return next((name for name, times in Counter(names).items() if times > 1), None)
