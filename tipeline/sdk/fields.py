"""The types of action parameters. Each one converts its own values and says which editor a form gives it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

from tipeline.sdk.quoting import to_url
from tipeline.sdk.values import Row, Value, to_table

Editor: TypeAlias = Literal[
    "any", "text", "multiline", "html", "sql", "secret", "number", "integer", "boolean", "date", "choice",
    "inputFile", "outputFile", "folder", "path", "list", "mapping", "table", "column", "options", "handle",
    "variable", "workflow", "operator", "formula", "condition", "steps", "element", "account",
]  # fmt: skip


@dataclass(frozen=True)
class Field:
    """Details of a parameter, given as `Annotated[str, Field(...)]`. Several on one parameter add up."""

    label: str | None = None
    editor: Editor | None = None
    name: str | None = None
    """The name in workflow files, where it is not the camelCase of the Python name."""
    convert: Callable[[Value], Any] | None = None
    minimum: float | None = None
    maximum: float | None = None
    advanced: bool | None = None
    """Forms show it under "More options"."""
    literal: bool | None = None
    """It must be written out; a template is refused."""
    may_be_missing: bool | None = None
    """A name that does not exist arrives as `Missing` instead of failing the step."""
    provides: tuple[str, ...] | None = None
    """The names that a Formula or Condition is called with."""
    quoting: Literal["html", "detected", "own"] | None = None
    """How the values that a template puts into its text are kept from being read as more than values.

    html: they are escaped. detected: as the typed text shows it to be HTML, JSON or an address. own: the text arrives
    as a `quoting.Filled`, for `convert` or the action to hand to one of the functions in `quoting`.
    """


Multiline: TypeAlias = Annotated[str, Field(editor="multiline")]
Html: TypeAlias = Annotated[str, Field(editor="html", quoting="html")]
"""Values that a template puts into it are escaped."""
Url: TypeAlias = Annotated[str, Field(label="Address", quoting="own", convert=to_url)]
"""Values that a template puts into it are encoded."""
Sql: TypeAlias = Annotated[str, Field(editor="sql", literal=True)]
Secret: TypeAlias = Annotated[str, Field(editor="secret")]
"""Hidden in every record for the rest of the run."""
Column: TypeAlias = Annotated[str, Field(editor="column")]
VariableName: TypeAlias = Annotated[str, Field(editor="variable")]

# Paths arrive absolute. Use them only through `run.files`.
InputFile: TypeAlias = Annotated[Path, Field(editor="inputFile")]
OutputFile: TypeAlias = Annotated[Path, Field(editor="outputFile")]
Folder: TypeAlias = Annotated[Path, Field(editor="folder")]

Table: TypeAlias = Annotated[list[Row], Field(editor="table", convert=to_table)]

# These arrive unevaluated, for the action to call with further names: `keep({"row": row})`.
Formula: TypeAlias = Annotated[Callable[[Mapping[str, Value]], Value], Field(editor="formula")]
Condition: TypeAlias = Annotated[Callable[[Mapping[str, Value]], bool], Field(editor="condition")]
RowFormula: TypeAlias = Annotated[Formula, Field(provides=("row",))]
RowCondition: TypeAlias = Annotated[Condition, Field(provides=("row",))]
