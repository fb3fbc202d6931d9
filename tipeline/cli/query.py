"""`tipeline query`."""

from datetime import UTC
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias, get_args

import typer

from tipeline.cli.console import open_services, say, show, show_table, table, wants_json, warn
from tipeline.features.insights.exports import as_objects, stored_time
from tipeline.features.insights.queries import MOST_ROWS, Query, QueryResult
from tipeline.sdk.errors import choices_hint
from tipeline.services import Services
from tipeline.workflow.problems import UserError

TABLE_ROWS = 50
_CELL_WIDTH = 100
_WHEN = "today, yesterday, “last night”, 12h, 7d or a date"

Format: TypeAlias = Literal["table", "json", "csv", "md", "xlsx"]
_BY_SUFFIX: dict[str, Format] = {f".{name}": name for name in get_args(Format)}


def query(
    text: Annotated[str | None, typer.Argument(metavar="VIEW-OR-SELECT", help="Such as v_failures.")] = None,
    since: Annotated[str | None, typer.Option(metavar="WHEN", help=f"From {_WHEN}.")] = None,
    until: Annotated[str | None, typer.Option(metavar="WHEN", help="Up to then; a day that is named counts.")] = None,
    flow: Annotated[str | None, typer.Option(metavar="NAME", help="Only this workflow.")] = None,
    worker: Annotated[str | None, typer.Option(metavar="ID", help="Only this machine.")] = None,
    status: Annotated[str | None, typer.Option("--status", help="Such as failed or partial.")] = None,
    filters: Annotated[list[str] | None, typer.Option("--filter", metavar="COL=VALUE", help="May be repeated.")] = None,
    limit: Annotated[int | None, typer.Option(min=0, help=f"Rows at most; {TABLE_ROWS} in a table.")] = None,
    kind: Annotated[Format | None, typer.Option("--format", case_sensitive=False, help="Else by --output.")] = None,
    output: Annotated[Path | None, typer.Option(dir_okay=False, help="Write the answer to this file.")] = None,
    listing: Annotated[bool, typer.Option("--list", help="List the views.")] = False,
    describe: Annotated[bool, typer.Option("--describe", help="Explain the columns of one view, or all.")] = False,
) -> None:
    """Ask the run history a question. A query can only read, and is stopped after ten seconds."""
    with open_services() as services:
        if describe:
            return _describe(services, text)
        if listing or text is None:
            views = services.insights.views()
            return show_table(views, ("View", "Holds"), ((v.name, v.problem or v.description) for v in views))
        kind = _format(kind, output)
        if limit is None:
            limit = TABLE_ROWS if kind == "table" and not output else MOST_ROWS
        pairs = [_pair(pair) for pair in filters or ()]
        question = Query(text, since, until, flow, worker, status, pairs, limit, brief=kind == "table")
        answer = services.insights.query(question)
        content = _table(answer).encode() if kind == "table" else services.insights.export(answer, kind)
    if output:
        output.write_bytes(content)
        show({"path": output.resolve(), "rows": len(answer.rows)}, f"Rows written to {output}: {len(answer.rows):,}")
    elif wants_json():
        show(as_objects(answer))
    else:
        say(content.decode("utf-8-sig").replace("\r\n", "\n").removesuffix("\n"))
    if answer.more:
        advice = "Narrow the question" if limit >= MOST_ROWS else "Raise --limit"
        warn(f"These are the first {len(answer.rows):,} rows. {advice} to see the rest.")
    for note in answer.notes:
        warn(note)
    return None


def _format(kind: Format | None, output: Path | None) -> Format:
    if output:
        return kind or _BY_SUFFIX.get(output.suffix.lower(), "csv")
    if kind == "xlsx":
        raise typer.BadParameter("a workbook needs --output FILE.", param_hint="--format")
    return "json" if wants_json() else kind or "table"


def _pair(text: str) -> tuple[str, str]:
    column, equals, value = text.partition("=")
    if not equals:
        raise typer.BadParameter(f"“{text}” is not written as COL=VALUE.", param_hint="--filter")
    return column, value.strip()


def _table(answer: QueryResult) -> str:
    return (table(answer.columns, ([*map(_readable, row)] for row in answer.rows)) or "No rows.") + "\n"


def _readable(value: Any) -> Any:
    if isinstance(value, float):
        return round(value, 3) if abs(value) >= 0.1 else float(f"{value:.3g}")
    if not isinstance(value, str):
        return value
    if moment := stored_time(value):
        return moment.replace(tzinfo=UTC)
    return value if len(value) <= _CELL_WIDTH else value[: _CELL_WIDTH - 3] + "..."


def _describe(services: Services, name: str | None) -> None:
    views = services.insights.views()
    chosen = [view for view in views if name is None or view.name.lower() == name.lower()]
    if not chosen:
        raise UserError(f"There is no view “{name}”. {choices_hint(str(name), (view.name for view in views), most=40)}")
    texts = (
        f"{view.name}: {view.problem or view.description}\n\n{table(('Column', 'Meaning'), view.columns.items())}"
        for view in chosen
    )
    show(chosen, "\n\n".join(texts))
