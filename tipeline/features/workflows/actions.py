"""The catalog of actions as plain data, from which the palette, the forms and the reference are made."""

import builtins
import dataclasses
import re
from functools import lru_cache
from typing import Any

from tipeline.db.paging import Schema
from tipeline.features.workflows.action_words import KINDS, OPERATOR_WORDS, OTHER_TOPIC, SYNONYMS, TOPICS
from tipeline.features.workflows.ranking import ranked
from tipeline.rpc import operation
from tipeline.sdk import Action, Effect, choices_hint, plain
from tipeline.sdk.comparisons import OPERATORS, UNARY_OPERATORS
from tipeline.sdk.fields import Editor
from tipeline.sdk.parameters import Parameter
from tipeline.workflow.model import Catalog
from tipeline.workflow.problems import UserError
from tipeline.workflow.summaries import summary_of

_TOPIC_OF = {group: topic for topic, groups in TOPICS.items() for group in groups}


class ParameterInfo(Schema):
    name: str
    label: str
    help: str
    editor: Editor
    required: bool
    default: Any
    choices: list[Any]
    item: "ParameterInfo | None"
    """Describes each element of a list, or each value of a mapping."""
    options: "list[ParameterInfo] | None"
    """The parts of an `options` parameter."""
    advanced: bool
    literal: bool
    """True if the value cannot be a template."""
    minimum: float | None
    maximum: float | None
    provides: list[str]
    """The names that a formula or condition can use besides the variables."""


class ActionInfo(Schema):
    group: str
    name: str
    topic: str
    title: str
    sentence: str
    """The step as a sentence, with parameters in braces: "Write {rows} to {path}"."""
    help: str
    keywords: list[str]
    everyday: bool
    effect: str
    """An `Effect`, or "varies" where the parameters decide."""
    result: str | None
    """A good variable name for the result; None where it is of no use."""
    updates: str | None
    """The list or object parameter of which the result is a changed version."""
    parameters: list[ParameterInfo]

    @property
    def key(self) -> str:
        return f"{self.group}.{self.name}"


class Operator(Schema):
    name: str
    wording: str
    """The words between the two operands, such as "is more than"."""
    unary: bool


class ComparisonKind(Schema):
    compare_as: str
    label: str
    operators: list[Operator]


class Actions:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    @operation("view")
    def list(self, group: str | None = None) -> builtins.list[ActionInfo]:
        """Lists the actions by topic, in the order of the palette."""
        if group is None:
            return builtins.list(self._all)
        if group not in (groups := self._catalog.groups()):
            raise UserError(f"There is no group of actions “{group}”. {choices_hint(group, groups, most=40)}")
        return self._of(group)

    @operation("view")
    def topics(self) -> builtins.list[str]:
        return builtins.list(dict.fromkeys(action.topic for action in self._all))

    @operation("view")
    def get(self, key: str) -> ActionInfo:
        """`key` is group.name."""
        group, _, name = key.partition(".")
        actions = {action.name: action for action in self.list(group)}
        if name not in actions:
            raise UserError(f"There is no action “{key}”. {choices_hint(name, actions, most=60)}")
        return actions[name]

    @operation("view")
    def search(self, text: str, limit: int = 50) -> builtins.list[ActionInfo]:
        """Finds actions by title, keywords, name, help and synonyms. The best match comes first."""

        def texts(action: ActionInfo) -> builtins.list[str]:
            name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", action.name)
            known_as = " ".join([*action.keywords, action.key, name])
            return [action.title, known_as, action.topic, summary_of(action.help)]

        return ranked(sorted(self._all, key=lambda action: not action.everyday), text, texts, SYNONYMS)[:limit]

    @operation("view")
    def comparisons(self) -> builtins.list[ComparisonKind]:
        """The values of `compareAs`, each with its operators."""
        return [
            ComparisonKind(kind, KINDS[kind], [Operator(n, OPERATOR_WORDS[n], n in UNARY_OPERATORS) for n in names])
            for kind, names in OPERATORS.items()
        ]

    @property
    def _all(self) -> builtins.list[ActionInfo]:
        groups = self._catalog.groups()
        ordered = dict.fromkeys([*(group for group in _TOPIC_OF if group in groups), *groups])
        return [action for group in ordered for action in self._of(group)]

    def _of(self, group: str) -> builtins.list[ActionInfo]:
        return [_action_info(group, action) for action in self._catalog.actions(group).values()]


@lru_cache(maxsize=2000)
def _action_info(group: str, action: Action) -> ActionInfo:
    updated = (parameter for parameter in action.parameters.values() if action.updates == parameter.argument)
    return ActionInfo(
        group=group,
        name=action.name,
        topic=action.plugin or _TOPIC_OF.get(group, OTHER_TOPIC),
        title=action.title,
        sentence=action.sentence,
        help=action.help,
        keywords=list(action.keywords),
        everyday=action.everyday,
        effect=action.effect.value if isinstance(action.effect, Effect) else "varies",
        result=action.result,
        updates=next((parameter.name for parameter in updated), None),
        parameters=[_parameter_info(parameter) for parameter in action.parameters.values()],
    )


def _parameter_info(parameter: Parameter) -> ParameterInfo:
    details = parameter.details
    has_default = not parameter.required and not dataclasses.is_dataclass(parameter.default)
    return ParameterInfo(
        name=parameter.name,
        label=parameter.label,
        help=parameter.help,
        editor=parameter.editor,
        required=parameter.required,
        default=plain(parameter.default) if has_default else None,
        choices=list(parameter.choices),
        item=_parameter_info(parameter.item) if parameter.item else None,
        options=[_parameter_info(option) for option in parameter.options.values()] if parameter.options else None,
        advanced=bool(details.advanced),
        literal=bool(details.literal),
        minimum=details.minimum,
        maximum=details.maximum,
        provides=list(details.provides or ()),
    )
