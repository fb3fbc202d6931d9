"""`tipeline report`."""

from typing import Annotated

import typer

from tipeline.cli.console import open_services, show


def report(
    run: Annotated[str | None, typer.Argument(metavar="RUN", help="An identifier, a run id or last.")] = None,
    flow: Annotated[str | None, typer.Option(metavar="NAME", help="This workflow's latest run, or its digest.")] = None,
    since: Annotated[
        str | None,
        typer.Option(metavar="WHEN", help="A digest from today, yesterday, “last night”, 12h, 7d or a date."),
    ] = None,
) -> None:
    """Print the report of a run, or a digest of all runs since a time, in Markdown."""
    if run and (flow or since):
        raise typer.BadParameter("give a run, or --flow and --since, but not both.")
    with open_services() as services:
        text = services.insights.digest(since, flow) if since else services.insights.report(run or "last", flow)
    show({"report": text}, text.rstrip())
