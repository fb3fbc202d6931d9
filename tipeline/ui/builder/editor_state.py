"""The workflow that is open, and what all parts of the builder know about it."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from datetime import date
from itertools import takewhile
from typing import Any, Literal, NamedTuple, Self

from PySide6.QtCore import QObject, Signal

from tipeline.features.runs.requests import Samples
from tipeline.features.runs.schemas import RunChoice, RunQuestion
from tipeline.features.workflows.actions import ActionInfo, ComparisonKind
from tipeline.features.workflows.schemas import WorkflowDetails
from tipeline.services import Services
from tipeline.ui.builder.model.findings import Finding
from tipeline.ui.builder.model.history import History
from tipeline.ui.builder.model.lines import heading_key, hiding
from tipeline.ui.builder.model.outline import Node, Outline, Spot, StepBlock
from tipeline.ui.builder.model.scopes import NO_SAMPLES, names_before
from tipeline.ui.fields.scope import UNKNOWN, FieldScope, Name
from tipeline.ui.session import Session
from tipeline.ui.text import tr
from tipeline.workflow.source import Document

_MOST_LISTED = 1000


@dataclass(frozen=True)
class Library:
    """The actions, comparisons, workflows, global variables and mail accounts that a workflow can use."""

    actions: dict[str, ActionInfo] = field(default_factory=dict)
    comparisons: list[ComparisonKind] = field(default_factory=list)
    workflows: dict[str, str] = field(default_factory=dict)
    globals: list[Name] = field(default_factory=list)
    accounts: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, services: Services) -> Self:
        return cls(
            {action.key: action for action in services.actions.list()},
            services.actions.comparisons(),
            {task.identifier: task.name for task in services.workflows.list(limit=_MOST_LISTED).rows},
            [
                Name(("_global", row.name), UNKNOWN if row.secret else row.value, row.type, note="••••")
                for row in services.variables.list(limit=_MOST_LISTED).rows
            ],
            [account.name for account in services.accounts.list()],
        )

    def wordings(self) -> dict[str, str]:
        operators = (operator for comparison in self.comparisons for operator in comparison.operators)
        return {operator.name: operator.wording for operator in operators} | self.workflows


class DraftQuestion(NamedTuple):
    """The question at which a preview of the draft has stopped."""

    by: Literal["trial", "sampler"]
    question: RunQuestion
    params: dict[str, Any]
    """The step's parameters when the step asked."""
    go_on: Callable[[RunChoice], object]
    """Called once the choice's parameters, if it has any, are in the step."""


class EditorState(QObject):
    opened = Signal()
    """Another workflow has been opened."""
    changed = Signal()
    selected = Signal()
    folded_changed = Signal()
    marked = Signal()
    """The findings, the breakpoints or the step at which the debugger has halted have changed."""
    sampled = Signal()
    settling = Signal()
    """The document is about to be used, so a field that holds back what was typed must report it now."""

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.session = session
        self.library = Library()
        self.is_typing = False
        """True while `changed` is emitted for an edit that touched only one field."""
        self.task: WorkflowDetails | None = None
        self._reset({"name": ""})

    def _reset(self, document: Document) -> None:
        self.history, self.outline = History(document), Outline(document)
        self.selection: tuple[str, ...] = ()
        self.aim: Spot | None = None
        """Where the next new step goes. If None, the selection decides."""
        self.folded = {heading_key(StepBlock("", "onError")), heading_key(StepBlock("", "finally"))}
        self.breakpoints: set[str] = set()
        self.halted_at: str | None = None
        self.findings: list[Finding] = []
        self.findings_on: dict[str | None, list[Finding]] = {}
        self.samples = NO_SAMPLES
        self.rough: set[str] = set()
        """The steps whose samples come from first items only."""
        self.unread: dict[str, str] = {}
        """Why a step has no sample, by step identifier."""
        self.warnings: list[Finding] = []
        """What steps said while their samples were made, such as that a title was left out."""
        self._asked: dict[str, DraftQuestion | None] = {"trial": None, "sampler": None}
        self.inputs: dict[str, Any] = {}
        """The inputs that were last entered in the run form."""
        self._scopes: dict[str | None, FieldScope] = {}

    @property
    def document(self) -> Document:
        return self.outline.document

    @property
    def actions(self) -> dict[str, ActionInfo]:
        return self.library.actions

    @property
    def current(self) -> Node | None:
        """The selected step, if there is just one."""
        return self.outline.nodes.get(self.selection[0]) if len(self.selection) == 1 else None

    def open(self, task: WorkflowDetails | None, document: Document) -> None:
        self.task = task
        self._reset(document)
        self.opened.emit()

    def edit(self, document: Document, select: Iterable[str] | None = None, typing_in: Hashable = None) -> None:
        if document is not self.document:
            self.history.record(document, self.selection, typing_in)
            self.is_typing = typing_in is not None
            self._follow_history(select)
            self.is_typing = False

    def undo(self) -> None:
        self.settling.emit()
        self._follow_history(self.history.undo(self.selection))

    def redo(self) -> None:
        self.settling.emit()
        self._follow_history(self.history.redo(self.selection))

    def select(self, keys: Iterable[str]) -> None:
        """Selects lines by their keys, and unfolds any block that hides a selected line."""
        self.settling.emit()
        self.selection, self.aim = tuple(keys), None
        nodes = filter(None, map(self.outline.nodes.get, self.selection))
        if hidden_by := self.folded & {key for node in nodes for key in hiding(node)}:
            self.fold(hidden_by, False)
        self.selected.emit()

    def point_at(self, step: str | None) -> None:
        """Select a step, if the workflow has it."""
        if step in self.outline.nodes:
            self.select([step])

    def fold(self, keys: Iterable[str], folded: bool) -> None:
        self.folded = self.folded | set(keys) if folded else self.folded - set(keys)
        self.folded_changed.emit()

    def set_findings(self, findings: list[Finding]) -> None:
        self.findings = sorted(findings, key=lambda finding: not finding.blocks)
        self.findings_on = {}
        for finding in self.findings:
            self.findings_on.setdefault(finding.step, []).append(finding)
        self.marked.emit()

    def set_samples(self, samples: Samples) -> None:
        self.samples, self._scopes = samples, {}
        self.sampled.emit()

    def set_asked(self, by: str, asked: DraftQuestion | None) -> None:
        if asked is not self._asked[by]:
            self._asked[by] = asked
            self.sampled.emit()

    def questions(self) -> list[DraftQuestion]:
        """Returns the open questions of the steps whose parameters have not changed since they asked."""
        found = ((asked, self.outline.nodes.get(asked.question.step_id)) for asked in self._asked.values() if asked)
        return [asked for asked, node in found if node and node.params == asked.params]

    def asked_by(self, step: str) -> DraftQuestion | None:
        return next((asked for asked in self.questions() if asked.question.step_id == step), None)

    def answers(self) -> dict[str, Any]:
        """Returns the values last entered in the run form, for the inputs that the workflow still has."""
        asked = [variable.get("name") for variable in self.outline.variables if variable.get("visibility") == "public"]
        return {name: value for name, value in self.inputs.items() if name in asked}

    def toggle_breakpoints(self, identifiers: Iterable[str]) -> None:
        self.breakpoints ^= set(identifiers)
        self.marked.emit()

    def scope(self, before: str | None) -> FieldScope:
        """Returns the variables and choices that the step `before` can use. None means the end of the workflow."""
        if before not in self._scopes:
            node, library = self.outline.nodes.get(before or ""), self.library
            names = names_before(self.outline, self.actions, self.samples, before)
            if node and (node.section != "actions" or any(n.block.key == "fallback" for n in node.lineage())):
                notes = {"message": tr("what went wrong"), "step": tr("where"), "suggestedFix": tr("what to do")}
                names = [Name(("_error", key), type="string", note=note) for key, note in notes.items()] + names
            names += [Name(("_run", "today"), date.today()), *library.globals]
            others = {
                key: name for key, name in library.workflows.items() if not self.task or key != self.task.identifier
            }
            earlier = takewhile(lambda other: other is not node, self.outline.nodes.values())
            pages = ["", *(str(other.params.get("url", "")) for other in earlier if other.action == "browser.goTo")]
            folder = self.task.folder if self.task else ""
            self._scopes[before] = FieldScope(
                names,
                folder=folder,
                workflows=others,
                comparisons=library.comparisons,
                page=pages[-1].partition("{")[0],
                accounts=library.accounts,
            )
        return self._scopes[before]

    def _follow_history(self, select: Iterable[str] | None) -> None:
        self.outline, self._scopes, self.aim = Outline(self.history.document), {}, None
        # The edit may have changed the preview's data. Only the sampler runs again by itself.
        self._asked["trial"] = None
        if select is not None:
            self.selection = tuple(select)
        self.changed.emit()
        if select is not None:
            self.select(self.selection)
