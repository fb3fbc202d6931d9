"""What all components share: bindings that are kept current, events, and a place for what has gone wrong."""

from typing import Any, ClassVar

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QLayout

from tipeline.app_document.bindings import reads_of, touches
from tipeline.app_document.document import Component, Reaction
from tipeline.app_document.kinds import KINDS
from tipeline.app_document.props import spelt_out, wrong_choices
from tipeline.sdk import StepError, display, is_empty
from tipeline.sdk.by_meaning import is_true
from tipeline.ui.apps.page_run import PageRun
from tipeline.ui.text import tooltip, tr
from tipeline.ui.widgets import Label, Notice, column, restyle
from tipeline.workflow.templates import Reference


class View(QFrame):
    """A subclass makes its widgets in `build`, and fills them in `present`."""

    framed: ClassVar[bool] = True
    margins: ClassVar[tuple[int, int, int, int]] = (16, 12, 16, 12)

    def __init__(self, page: PageRun, component: Component) -> None:
        super().__init__()
        self.page, self.session, self.component = page, page.session, component
        self.props: dict[str, Any] = {}
        self.reads = reads_of(component.props)
        self._is_presented = False
        self._fault = self._failure = ""
        self.problem = Notice()
        self.problem.setParent(self)
        restyle(self.problem, compact=True)
        self.setProperty("role", "card" if self.framed else "")
        self._room = column(margins=self.margins if self.framed else 0)
        self._room.addLayout(self.build())
        self._room.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.setLayout(self._room)

    @property
    def title(self) -> str:
        kind = KINDS.get(self.component.type)
        return self.text("label") or self.component.name or (tr(kind.title) if kind else self.component.type)

    @property
    def heading(self) -> str:
        return self.text("label")

    @property
    def reactions(self) -> list[Reaction]:
        return self.component.events.get(KINDS[self.component.type].event, [])

    @property
    def is_busy(self) -> bool:
        """Whether the component's event, or a run that the event would start, is under way."""
        names = (reaction.runnable for reaction in self.reactions if reaction.type == "run")
        return self.page.events.is_busy(self.component.id) or any(map(self.page.attempts.is_running, names))

    def build(self) -> QLayout:
        raise NotImplementedError

    def present(self) -> None:
        """Shows the current `props`. May raise StepError."""

    def follow_runs(self) -> None:
        """Called when a runnable has started, made progress or ended."""

    def text(self, prop: str, default: str = "") -> str:
        return default if is_empty(value := self.props.get(prop)) else display(value)

    def notice(self, path: Reference) -> None:
        if touches(self.reads, path):
            self.refresh()
        if path[0] == "runnables":
            self.follow_runs()

    def refresh(self) -> None:
        """Evaluates the props' bindings and shows the result. A prop whose binding fails counts as not given."""
        props, faults = {}, []
        for name, value in self.component.props.items():
            try:
                props[name] = self.page.values.evaluate(value)
            except StepError as error:
                faults.append(error.message)
        declared = KINDS[self.component.type].props
        props = spelt_out(props, declared)
        faults += wrong_choices(props, declared)
        # A binding with an empty result hides the component, but a bare `visible:` counts as not given.
        shown = props.pop("visible", True)
        self.setHidden(
            not (is_true(shown) or self.component.props.get("visible") in (None, "") or self.page.app.is_edited)
        )
        if props != self.props or not self._is_presented or self._fault:
            self.props, self._is_presented = props, True
            try:
                self.present()
            except StepError as error:
                faults.append(error.message)
        self.show_fault(next(iter(faults), ""))

    def give(self, value: Any) -> None:
        self.page.put((self.component.id, KINDS[self.component.type].gives), value)

    def fire(self) -> None:
        self.page.events.fire(self.component.id, self.reactions)

    def show_fault(self, message: str) -> None:
        """Shows a problem of the component itself. `show_failure` shows the failure of a workflow."""
        self._fault = message
        self._show_problem()

    def show_failure(self, message: str) -> None:
        if message != self._failure:
            self._failure = message
            self._show_problem()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place_problem()

    def _show_problem(self) -> None:
        self.problem.say(self._fault or self._failure)
        self.problem.setToolTip(tooltip(self.problem.text()))
        self._place_problem()

    def _place_problem(self) -> None:
        """Puts the problem notice at the bottom. The content shrinks to make room, so that buttons stay reachable."""
        inset, (left, top, right, bottom) = 8 * self.framed, self.margins if self.framed else (0, 0, 0, 0)
        if not self.problem.isHidden():
            width = self.width() - 2 * inset
            height = min(self.problem.heightForWidth(width), max(self.height() - 2 * inset - 36, 24))
            self.problem.setGeometry(inset, self.height() - height - inset, width, height)
            self.problem.raise_()
            bottom = height + inset + 2
        self._room.setContentsMargins(left, top, right, bottom)


class Unknown(View):
    def build(self) -> QLayout:
        text = tr("This version cannot show a “{}”.").format(self.component.type)
        restyle(self, role="placeholder")
        return column(Label(text, "muted", wrap=True))

    def refresh(self) -> None:
        """Does nothing, since the props of an unknown component may mean anything."""
