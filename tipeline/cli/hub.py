"""`tipeline hub`."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Literal, TypeAlias

import typer

from tipeline.cli.console import ALL_ROWS, FAILED, open_services, say, show, show_table, table, warn
from tipeline.cli.options import TaskArgument, read_secret

if TYPE_CHECKING:
    from tipeline.features.hubs.schemas import AccessRow, InstalledRow, InstallOutcome, Review

app = typer.Typer()

Hub: TypeAlias = Annotated[str, typer.Argument(metavar="HUB", help="A hub's id or name.")]
Installed: TypeAlias = Annotated[
    str, typer.Argument(metavar="ITEM", help="The identifier or name of what is installed.")
]
Yes: TypeAlias = Annotated[bool, typer.Option("--yes", "-y", help="Accept the access that it lists, without asking.")]
Token: TypeAlias = Annotated[
    str | None, typer.Option("--token", metavar="TOKEN", help="Of a private hub. With -, it is read from stdin.")
]
Side: TypeAlias = Literal["mine", "theirs"]

_TYPES = {"remote": "remote", "url": "remote", "local_folder": "local_folder", "folder": "local_folder"}


@app.command()
def add(
    name: Annotated[str, typer.Argument(metavar="NAME")],
    kind: Annotated[str, typer.Argument(metavar="TYPE", help="local_folder (or folder), or remote (or url).")],
    target: Annotated[str, typer.Argument(metavar="TARGET", help="The folder, the address or a GitHub repository.")],
    token: Token = None,
) -> None:
    """Add a hub, and fetch its catalog."""
    from tipeline.features.hubs.sources import is_address

    if _TYPES.get(kind.lower()) != (fits := "remote" if is_address(target) else "local_folder"):
        raise typer.BadParameter(f"for that target it is {fits}.", param_hint="TYPE")
    with open_services() as services:
        row = services.hubs.add(name, target, token and read_secret(token, "Token"))
    show(row, f"The hub “{row.name}” is added. Items: {row.item_count:,}.")


@app.command()
def edit(
    hub: Hub, target: Annotated[str | None, typer.Option(help="Where it has moved to.")] = None, token: Token = None
) -> None:
    """Give a hub a new place or token. Without --token, it has none."""
    with open_services() as services:
        row = services.hubs.edit(hub, target, token and read_secret(token, "Token"))
    show(row, f"The hub “{row.name}” is changed.")


@app.command("list")
def list_() -> None:
    """List the hubs."""
    with open_services() as services:
        rows = services.hubs.list()
    lines = ((r.id, r.name, r.target, r.enabled, r.item_count, r.last_checked_at, r.problem) for r in rows)
    show_table(rows, ("Id", "Name", "Place", "Enabled", "Items", "Checked", "Problem"), lines, "There are no hubs.")


@app.command()
def enable(hub: Hub) -> None:
    """Browse and check a hub again."""
    with open_services() as services:
        show(row := services.hubs.set_enabled(hub, True), f"The hub “{row.name}” is enabled.")


@app.command()
def disable(hub: Hub) -> None:
    """Neither browse nor check a hub."""
    with open_services() as services:
        show(row := services.hubs.set_enabled(hub, False), f"The hub “{row.name}” is disabled.")


@app.command()
def remove(hub: Hub) -> None:
    """Remove a hub. What was installed from it stays."""
    with open_services() as services:
        services.hubs.remove(hub)
    show({"hub": hub}, "The hub is removed.")


@app.command()
def catalog(
    hub: Hub, search: Annotated[str, typer.Option(metavar="WORDS", help="Only items with these.")] = ""
) -> None:
    """List what a hub offers. If it cannot be reached, this is its last catalog."""
    with open_services() as services:
        if problem := services.hubs.refresh(hub).problem:
            warn(f"{problem} This is the last catalog that could be read.")
        rows = services.hubs.catalog(hub, search, limit=ALL_ROWS).rows
    lines = ((r.type, r.identifier, r.name, r.version, r.installed_version, r.problem) for r in rows)
    show_table(rows, ("Type", "Identifier", "Name", "Version", "Installed", "Problem"), lines, "There are no items.")


@app.command()
def install(
    kind: Annotated[str, typer.Argument(metavar="TYPE", help="task (or workflow), app or plugin.")],
    hub: Hub,
    item: Annotated[str, typer.Argument(metavar="ITEM", help="Its identifier or name in the catalog.")],
    yes: Yes = False,
) -> None:
    """Show what an item may do, and install it with all that it needs."""
    with open_services() as services:
        offer = services.hubs.offer(hub, kind, item)
        _say_access(f"“{offer.item.name}” {offer.item.version} may:", offer.access)
        _consent(yes)
        _show_outcome(services.hubs.install(hub, kind, item, offer.digest), "is installed")


@app.command()
def installed() -> None:
    """List what is installed from hubs."""
    with open_services() as services:
        _show_items(services.hubs.installed(), "Nothing is installed from a hub.")


@app.command()
def uninstall(item: Installed) -> None:
    """Move a hub's workflow to the Trash, or delete its plugin."""
    with open_services() as services:
        services.hubs.uninstall(item)
    show({"item": item}, "It is removed.")


@app.command()
def check(hub: Annotated[str | None, typer.Argument(metavar="[HUB]", help="At first: all.")] = None) -> None:
    """Apply the machine's policy, fetch the catalogs, and install the updates that need no review."""
    with open_services() as services:
        policy = services.policy.apply()
        checked = services.hubs.check(hub)
    lines = [f"“{name}” is installed by the policy." for name in policy.installed]
    lines += [f"“{row.name}” is updated to {row.version}." for row in checked.updated]
    lines += [f"“{row.name}” could go to {row.update}. {_note(row)}".strip() for row in checked.waiting]
    problems = policy.problems + [row.problem for row in checked.hubs if row.problem]
    result = {"hubs": checked.hubs, "updated": checked.updated, "waiting": checked.waiting, "policy": policy}
    show(result, "\n".join(lines) or (None if problems else "Everything is up to date."))
    for problem in problems:
        warn(problem)
    if problems or any(row.problem for row in checked.waiting):
        raise typer.Exit(FAILED)


@app.command()
def updates() -> None:
    """List the updates that the last check found and did not install."""
    with open_services() as services:
        _show_items([row for row in services.hubs.installed() if row.update], "There are no updates.")


@app.command()
def review(item: Installed) -> None:
    """Compare an update with what is installed."""
    with open_services() as services:
        show(found := services.hubs.review(item), _review_text(found))


@app.command()
def update(
    item: Installed,
    merge: Annotated[bool, typer.Option("--merge", help="Keep your changes, and add the hub's.")] = False,
    mine: Annotated[bool, typer.Option("--mine", help="Keep your copy, and skip this version.")] = False,
    theirs: Annotated[bool, typer.Option("--theirs", help="Replace your changes with the hub's version.")] = False,
    prefer: Annotated[Side | None, typer.Option(help="With --merge: the side that stays in a conflict.")] = None,
    yes: Yes = False,
) -> None:
    """Show an update, and install it."""
    if merge + mine + theirs > 1 or (prefer and not merge):
        raise typer.BadParameter("give one of --merge (with or without --prefer), --mine and --theirs.")
    with open_services() as services:
        if mine:
            return _show_outcome(services.hubs.update(item, "", "mine"), "stays as it is")
        found = services.hubs.review(item)
        say(_review_text(found))
        if found.new_access or found.affected:
            _consent(yes)
        choices = {conflict.key: prefer for conflict in found.conflicts} if prefer else {}
        outcome = services.hubs.update(item, found.digest, "merge" if merge else "theirs" if theirs else None, choices)
        return _show_outcome(outcome, "is installed")


@app.command()
def rollback(item: Installed) -> None:
    """Take back the last update. It needs no connection to the hub."""
    with open_services() as services:
        _show_outcome(services.hubs.roll_back(item), "is back")


@app.command("auto-update")
def auto_update(item: Installed, on: Annotated[bool, typer.Option("--on/--off")] = True) -> None:
    """Say whether patch and minor versions install on their own."""
    with open_services() as services:
        show(row := services.hubs.set_auto_update(item, on), f"Auto-update of “{row.name}” is {'on' if on else 'off'}.")


@app.command()
def allow(
    task: TaskArgument,
    yes: Yes = False,
    reset: Annotated[bool, typer.Option("--reset", help="Take back all that was allowed after the install.")] = False,
) -> None:
    """Show what a hub's workflow may do, and allow what its runs were refused."""
    from tipeline.workflow.access import Permit

    with open_services() as services:
        found = services.hubs.permissions(task)
        if found.asked and not reset:
            _say_access(f"“{found.name}” has asked to:", found.asked)
            _consent(yes)
        rows = [] if reset else found.allowed + found.asked
        found = services.hubs.set_allowed(task, [Permit(row.kind, row.target) for row in rows])
    _say_access(f"“{found.name}” may:", found.accepted + found.allowed)
    show(found)


@app.command()
def publish(
    hub: Annotated[str, typer.Argument(metavar="HUB", help="A folder hub's id or name, or a folder.")],
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="A workflow or its file, an app, or a plugin.")],
    version: Annotated[str | None, typer.Option(metavar="1.2.0", help="At first: the workflow's own.")] = None,
) -> None:
    """Write a workflow, an app or a plugin into a folder hub."""
    with open_services() as services:
        done = services.hubs.publish(hub, source, version)
    show(done, f"“{done.name}” {done.version} is published in {done.hub} as {done.identifier}.")


def _consent(yes: bool) -> None:
    from tipeline.workflow.problems import UserError

    if not yes and not (sys.stdin.isatty() and typer.confirm("Accept?", err=True)):
        raise UserError("Nothing has been changed. To accept this, add --yes.")


def _access_lines(rows: "list[AccessRow]") -> list[str]:
    from tipeline.features.hubs.schemas import FULL_RIGHTS

    return [f"  - {row.words}" for row in rows] + [FULL_RIGHTS] * any(row.unlimited for row in rows)


def _say_access(heading: str, rows: "list[AccessRow]") -> None:
    say("\n".join([heading, *_access_lines(rows)]))


def _note(row: "InstalledRow") -> str:
    gone = "It is no longer in the hub." if row.status == "missing" else ""
    return row.problem or " ".join(row.held) or gone


def _show_items(rows: "list[InstalledRow]", empty: str) -> None:
    lines = ((r.type, r.name, r.hub_name, r.version, r.update, r.status, _note(r)) for r in rows)
    show_table(rows, ("Type", "Name", "Hub", "Version", "Update", "Status", "Note"), lines, empty)


def _show_outcome(outcome: "InstallOutcome", verb: str) -> None:
    import msgspec

    lines = [f"“{outcome.item.name}” {outcome.item.version} {verb}."]
    lines += [f"It needs a value: tipeline variable set {name} -" for name in outcome.needs]
    lines += [f"Its code runs only after: tipeline plugin enable {name}" for name in outcome.disabled_plugins]
    rest = {"needs": outcome.needs, "disabledPlugins": outcome.disabled_plugins}
    show(msgspec.to_builtins(outcome.item) | rest, "\n".join(lines))


def _review_text(found: "Review") -> str:
    def changes() -> Iterable[tuple[object, ...]]:
        for side, listed in (("hub", found.theirs), ("you", found.mine)):
            for workflow, d in ((each.workflow, difference) for each in listed for difference in each.differences):
                fields = [(field.label, field.before, field.after) for field in d.fields] or [("", "", "")]
                yield from ((side, workflow, d.kind, d.name, *field) for field in fields)
        yield from (("hub", "", "file", name, "", "", "") for name in found.files)

    conflicts = ((conflict.subject, conflict.field, conflict.mine, conflict.theirs) for conflict in found.conflicts)
    parts = [
        f"“{found.item.name}” from {found.item.version} to {found.version}.",
        *found.reasons,
        *_access_lines(found.new_access),
        table(("By", "Workflow", "Change", "Of", "Field", "Was", "Now"), changes()),
        table(("Conflict in", "Field", "Yours", "The hub's"), conflicts),
    ]
    return "\n".join(filter(None, parts))
