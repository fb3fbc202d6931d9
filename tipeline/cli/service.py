"""`tipeline service`."""

from typing import TYPE_CHECKING, Annotated

import typer

from tipeline.cli.console import open_services, show
from tipeline.cli.server_options import BehindProxy, Certificate, Key, Listen, read_listening

if TYPE_CHECKING:
    from tipeline.features.admin.system_service import ServiceStatus

app = typer.Typer()


@app.command()
def install(
    at_boot: Annotated[
        bool,
        typer.Option(
            "--at-boot", help="Start before anyone logs in. The home's key moves from the keyring to a private file."
        ),
    ] = False,
    listen: Listen = None,
    certificate: Certificate = None,
    key: Key = None,
    behind_proxy: BehindProxy = False,
) -> None:
    """Run the schedules in the background, from now and from each login on."""
    listening = read_listening(listen, certificate, key, behind_proxy)
    with open_services() as services:
        found = services.system_service.install(at_boot, listening.options() if listening else ())
    show(found, _installation(found))


@app.command()
def uninstall() -> None:
    """Stop the service, and no longer start it."""
    with open_services() as services:
        found = services.system_service.uninstall()
    show(found, _installation(found))


@app.command()
def status() -> None:
    """Say whether the service is installed, and whether anything is firing the schedules."""
    with open_services() as services:
        found = services.system_service.status()
    firing = "The schedules are running." if found.running else "Nothing is running the schedules at present."
    show(found, f"{_installation(found)} {firing}")


def _installation(found: "ServiceStatus") -> str:
    if not found.installed:
        return "The service is not installed."
    return f"The service is installed in {found.manager} as {found.name}, and starts at {found.starts_at}."
