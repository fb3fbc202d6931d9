"""A compiled workflow: what the engine runs. Nothing in it is parsed again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

from tipeline.sdk import Action
from tipeline.sdk.quoting import Language
from tipeline.workflow.problems import Problem
from tipeline.workflow.schema import TopLevel
from tipeline.workflow.source import Source
from tipeline.workflow.templates import Compiled, Reference
from tipeline.workflow.templates.compiled import MayBeMissing
from tipeline.workflow.variables import Variable

GLOBAL = "_global."
LOOPS = frozenset({"flow.simpleLoop", "flow.forEachLoop", "flow.conditionalLoop"})
SIGN_IN = "browser.signIn"
OPENS_CHAIN = frozenset({"flow.ifConditional", "flow.switchConditional"})
FOLLOWS = {
    "flow.elseIfConditional": ("flow.ifConditional", "flow.elseIfConditional"),
    "flow.elseConditional": ("flow.ifConditional", "flow.elseIfConditional"),
    "flow.caseConditional": ("flow.switchConditional", "flow.caseConditional"),
    "flow.defaultConditional": ("flow.switchConditional", "flow.caseConditional"),
}
"""The actions that continue a chain, such as Otherwise, each with the actions that it may follow."""


class Catalog(Protocol):
    def groups(self) -> list[str]: ...
    def actions(self, group: str) -> dict[str, Action]: ...


@dataclass(frozen=True, slots=True)
class Retry:
    times: int
    wait: float
    backoff: float
    even_if_sent: bool


@dataclass(frozen=True, slots=True)
class Caching:
    seconds: float
    key: Compiled | None = None
    inputs: list[str] | None = None


@dataclass(eq=False, slots=True)
class Step:
    identifier: str
    action_name: str
    action: Action
    name: str
    number: str
    """The step's number as the builder shows it: 2.3 is the third step anywhere inside step 2."""
    place: str
    line: int | None
    disabled: bool
    destination: str | None
    on_error: str
    params: dict[str, Any]
    """The parameters as written, without the nested steps."""
    fixed: dict[str, Any] = field(default_factory=dict)
    """Arguments that hold no template, converted once."""
    dynamic: dict[str, Compiled] = field(default_factory=dict)
    deferred: dict[str, Compiled] = field(default_factory=dict)
    """Formulas and conditions, which the action evaluates itself."""
    password: str | None = None
    """The parameter whose text the step types into a password field."""
    when: Compiled | None = None
    retry: Retry | None = None
    timeout: float | None = None
    cache: Caching | None = None
    overwrite: bool = False
    """Whether the step may replace what another item has made, or a file that is too large to keep for undo."""
    writes_mail: bool = False
    """Whether the step makes the text of a mail."""
    item_variables: frozenset[str] = frozenset()
    """For a loop: the variables that its steps set, and that a pass must not inherit from the pass before."""
    set_before: frozenset[str] = frozenset()
    """The `item_variables` that are declared, or may be set before the loop."""
    carried: frozenset[str] = frozenset()
    """For a loop: the variables that a pass reads as the pass before has left them."""
    only_declared: frozenset[str] = frozenset()
    """The declared `item_variables` that only this loop sets. If empty before the loop, they start each pass empty."""
    per_item: frozenset[str] = frozenset()
    """These variables of `set_before` are no running values, so each pass starts with their values from before."""
    may_carry: frozenset[str] = frozenset()
    """These variables of `per_item` may be meant to carry down, like a heading over rows, so the run asks."""
    body: list["Step"] = field(default_factory=list)
    fallback: list["Step"] = field(default_factory=list)

    @property
    def is_labelled_loop(self) -> bool:
        return "itemLabel" in self.deferred

    def references(self) -> Iterator[tuple[str, Reference]]:
        """Like `reads`, but only the names that must exist."""
        return (read for read in self.reads() if not isinstance(read[1], MayBeMissing))

    def reads(self) -> Iterator[tuple[str, Reference]]:
        """Each name that the step reads, with the parameter (or "when") that reads it."""
        for name, compiled in (*self.dynamic.items(), *self.deferred.items(), ("when", self.when)):
            for reference in compiled.reads if compiled else ():
                yield name, reference


@dataclass(eq=False)
class Workflow:
    source: Source
    details: TopLevel
    variables: dict[str, Variable]
    sections: dict[str, list[Step]]
    """The lists of steps, under the keys "steps", "on_error" and "finally"."""
    timeout: float | None
    cache: Caching | None
    problems: list[Problem]
    first_values: dict[str, Compiled] = field(default_factory=dict)
    """The compiled starting values of the variables whose `value` is a template."""
    encoded: dict[str, Language | Literal["csv"]] = field(default_factory=dict)
    """The variables whose text is encoded already."""

    def __post_init__(self) -> None:
        self.folder = Path(self.source.folder)
        self.uses_previous = "_previous" in str(self.source.document)

    @property
    def name(self) -> str:
        return self.details.name

    def steps(self) -> Iterator[Step]:
        """Every step, parents first."""
        for steps in self.sections.values():
            yield from descend(steps)

    def plugin_groups(self) -> set[str]:
        return {step.action_name.partition(".")[0] for step in self.steps() if step.action.plugin}

    def output_names(self) -> list[str]:
        marked = [variable.name for variable in self.variables.values() if variable.output]
        return marked or [v.name for v in self.variables.values() if v.visibility == "public" and not v.secret]


def descend(steps: Sequence[Step]) -> Iterator[Step]:
    for step in steps:
        yield step
        yield from descend(step.body)
        yield from descend(step.fallback)
