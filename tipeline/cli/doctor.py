"""`tipeline doctor`."""

import typer

from tipeline.cli.console import FAILED, open_services, show_table


def doctor() -> None:
    """Check the database, the key, the schedules and the optional programs, and say how to mend what is wrong."""
    with open_services() as services:
        findings = services.doctor.examine()
    rows = ((found.subject, found.verdict, f"{found.text} {found.fix}") for found in findings)
    show_table(findings, ("Check", "Result", ""), rows)
    if any(found.verdict == "fault" for found in findings):
        raise typer.Exit(FAILED)
