"""`tipeline schedule`."""

from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias
from zoneinfo import ZoneInfo

import msgspec
import typer

from tipeline.cli.console import ALL_ROWS, cell, facts, open_services, show, show_table, warn
from tipeline.cli.options import VarOption, parse_vars
from tipeline.cli.outcome import STATUS_WORDS
from tipeline.features.schedules.schemas import (
    Ending,
    Following,
    MailWatch,
    Missed,
    Overlap,
    ScheduleRequest,
    ScheduleRow,
    SlotRow,
    Timing,
    Watch,
    Webhook,
    When,
)

if TYPE_CHECKING:
    from tipeline.services import Services

app = typer.Typer()


def _option(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text)


Which: TypeAlias = Annotated[
    str, typer.Argument(metavar="TASK", help="A workflow's identifier or name or, if it has several, a schedule's.")
]
Cron: TypeAlias = Annotated[str | None, _option("--cron", "CRON", "5 fields, or 6 with the seconds first.")]
Every: TypeAlias = Annotated[str | None, _option("--every", "DURATION", "Such as 15m or 13h.")]
At: TypeAlias = Annotated[str | None, _option("--at", "TIME", "Once, such as 2027-03-28T08:00.")]
Words: TypeAlias = Annotated[str | None, _option("--when", "WORDS", "Such as “every weekday at 8:30”.")]
Starting: TypeAlias = Annotated[str | None, _option("--starting", "TIME", "What --every counts from; else from now.")]
Zone: TypeAlias = Annotated[str, _option("--zone", "ZONE", "Such as Europe/Berlin; else this computer's.")]
Holidays: TypeAlias = Annotated[str, _option("--holidays", "COUNTRY", "Leave out its holidays: US, GB-ENG, DE-BY.")]
DaysOff: TypeAlias = Annotated[
    list[str] | None, _option("--day-off", "DATE", "Leave out this day. Repeat it for more.")
]


@dataclass
class _TimingOptions:
    cron: str | None
    every: str | None
    at: str | None
    words: str | None
    starting: str | None
    zone: str
    holidays: str
    days_off: list[str] | None

    @property
    def choices(self) -> dict[str, str | None]:
        return {"--cron": self.cron, "--every": self.every, "--at": self.at, "--when": self.words}

    def timing(self, services: "Services", after: datetime | None = None) -> Timing:
        from tipeline.features.schedules.phrase_parser import whole_seconds

        if self.words is not None:
            timing = services.schedules.read_words(self.words, self.zone, after)
        elif self.at is not None:
            timing = Timing(run_at=services.schedules.read_moment(self.at, self.zone, after))
        else:
            timing = Timing(self.cron, None if self.every is None else whole_seconds(self.every))
        if self.starting and not timing.every_seconds:
            raise typer.BadParameter("it goes only with an interval.", param_hint="--starting")
        if self.starting:
            timing.starts_at = services.schedules.read_moment(self.starting, self.zone, after)
        timing.zone, timing.holidays = self.zone, self.holidays
        timing.days_off = [_day(day) for days in self.days_off or () for day in days.split(",")]
        return timing


@app.command("set")
def set_(
    task: Which,
    cron: Cron = None,
    every: Every = None,
    at: At = None,
    words: Words = None,
    watch: Annotated[str | None, _option("--watch", "FOLDER", "When a file has arrived there.")] = None,
    following: Annotated[str | None, _option("--following", "TASK", "When that workflow has run.")] = None,
    mail: Annotated[str | None, _option("--mail", "ACCOUNT", "When a mail has arrived for that account.")] = None,
    webhook: Annotated[bool, typer.Option("--webhook", help="When a secret address is called.")] = False,
    starting: Starting = None,
    zone: Zone = "",
    holidays: Holidays = "",
    days_off: DaysOff = None,
    pattern: Annotated[str | None, _option("--pattern", "NAMES", "With --watch: such as *.csv,*.xlsx.")] = None,
    into: Annotated[str | None, _option("--into", "INPUT", "With --watch: the input that is given the file.")] = None,
    on: Annotated[Ending | None, typer.Option(help="With --following. At first: finishes.")] = None,
    folder: Annotated[str, _option("--mail-folder", "NAME", "With --mail: another folder than the inbox.")] = "",
    sender: Annotated[str, _option("--from", "TEXT", "With --mail: part of the sender.")] = "",
    subject: Annotated[str, _option("--subject", "TEXT", "With --mail: part of the subject.")] = "",
    attachment: Annotated[str, _option("--attachment", "NAMES", "With --mail: such as *.xlsx.")] = "",
    missed: Annotated[Missed, typer.Option(help="How many of the runs that were missed to make up for.")] = "once",
    overlap: Annotated[
        Overlap | None, typer.Option(help="If the last run is still going. At first: skip, or queue for a trigger.")
    ] = None,
    expect_by: Annotated[str | None, _option("--expect-by", "HH:MM", "Alert if no run has succeeded by then.")] = None,
    variables: VarOption = None,
    add: Annotated[bool, typer.Option("--add", help="Keep the workflow's other schedules.")] = False,
) -> None:
    """Say when a workflow runs on its own. This replaces its schedule of the same kind."""
    options = _TimingOptions(cron, every, at, words, starting, zone, holidays, days_off)
    triggers = {"--watch": watch, "--following": following, "--mail": mail, "--webhook": "" if webhook else None}
    chosen = _one_of(options.choices | triggers)
    misplaced = {"--pattern": pattern, "--into": into} if watch is None else {}
    misplaced |= {"--on": on} if following is None else {}
    if mail is None:
        misplaced |= {"--mail-folder": folder, "--from": sender, "--subject": subject, "--attachment": attachment}
    if chosen not in options.choices:
        misplaced |= {"--starting": starting, "--holidays": holidays, "--day-off": ",".join(days_off or ())}
    if name := next((name for name, value in misplaced.items() if value), None):
        raise typer.BadParameter(f"it does not go with {chosen}.", param_hint=name)
    inputs = parse_vars(variables)
    with open_services() as services:
        when: When
        if watch is not None:
            when = Watch(watch, pattern or "*", into, zone=zone)
        elif mail is not None:
            when = MailWatch(mail, folder, sender, subject, attachment, zone=zone)
        elif webhook:
            when = Webhook(zone=zone)
        elif following is not None:
            when = Following(following, on or "finishes", zone=zone)
        else:
            when = options.timing(services)
        request = ScheduleRequest(task, when, None, inputs, str(Path.cwd()), missed, overlap, expect_by)
        row = services.schedules.save(request) if add else services.schedules.set(request)
        is_attended = services.background.status().others
        path = services.webhooks.new_address(row.identifier, only_first=True) if webhook else None
    if path:
        show(msgspec.to_builtins(row) | {"address": path}, f"{_details(row)}\n{_address_text(path)}")
    else:
        show(row, _details(row))
    if not is_attended:
        warn("Nothing is running the schedules yet. Open the window, or run “tipeline service install”.")


@app.command()
def address(task: Which) -> None:
    """Give a webhook a new secret address. The earlier one stops working."""
    with open_services() as services:
        path = services.webhooks.new_address(task)
    show({"address": path}, _address_text(str(path)))


def _address_text(path: str) -> str:
    return f"POST to this path of “tipeline serve --listen”. Copy it now: it cannot be shown again.\n{path}"


@app.command()
def preview(
    cron: Cron = None,
    every: Every = None,
    at: At = None,
    words: Words = None,
    starting: Starting = None,
    zone: Zone = "",
    holidays: Holidays = "",
    days_off: DaysOff = None,
    after: Annotated[str | None, _option("--after", "ISO", "In place of now.")] = None,
    count: Annotated[int, _option("--count", "N", "How many times.")] = 5,
) -> None:
    """Show a timing in words, with its next times."""
    options = _TimingOptions(cron, every, at, words, starting, zone, holidays, days_off)
    _one_of(options.choices)
    with open_services() as services:
        moment = services.schedules.read_moment(after, zone) if after else None
        found = services.schedules.preview(options.timing(services, moment), moment, count)
    lines = [f"{found.description} ({found.timing.zone})", *(_local(time, found.timing.zone) for time in found.times)]
    show(found.times, "\n  ".join(lines))


@app.command("list")
def list_(task: Annotated[str | None, typer.Argument(metavar="TASK", help="Only this workflow's.")] = None) -> None:
    """List the schedules and triggers."""
    with open_services() as services:
        rows = services.schedules.list(task, limit=ALL_ROWS).rows
    lines = (
        (row.workflow, row.description, _state(row), row.next_run_at, _outcome(row.last_slot), row.identifier)
        for row in rows
    )
    show_table(rows, ("Workflow", "When", "State", "Next", "Last", "Identifier"), lines, "There are no schedules.")


@app.command()
def history(task: Which, limit: Annotated[int, typer.Option(min=1, help="How many.")] = 50) -> None:
    """Show what came of each time or event, newest first."""
    with open_services() as services:
        slots = services.schedules.slots(task, limit=limit).rows
    lines = ((slot.due_at, _outcome(slot), slot.run_id, f"{slot.label} {slot.reason}") for slot in slots)
    show_table(slots, ("Due", "Outcome", "Run", "Note"), lines, "It has not been due yet.")


@app.command()
def pause(task: Which) -> None:
    """Keep a schedule, but stop it from firing."""
    with open_services() as services:
        row = services.schedules.pause(task)
    show(row, _details(row))


@app.command()
def resume(task: Which) -> None:
    """Let a paused schedule fire again."""
    with open_services() as services:
        row = services.schedules.resume(task)
    show(row, _details(row))


@app.command()
def remove(task: Which) -> None:
    """Delete a schedule. Its runs stay in the history."""
    with open_services() as services:
        row = services.schedules.remove(task)
    show(row, f"Removed from “{row.workflow}”: {row.description}.")


def _one_of(choices: dict[str, str | None]) -> str:
    if len(given := [name for name, value in choices.items() if value is not None]) != 1:
        raise typer.BadParameter(f"give exactly one of {', '.join(choices)}.")
    return given[0]


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text.strip())
    except ValueError:
        raise typer.BadParameter(f"“{text}” is not a date like 2027-12-24.", param_hint="--day-off") from None


def _local(moment: datetime, zone: str) -> str:
    return f"{moment.astimezone(ZoneInfo(zone)):%a %Y-%m-%d %H:%M:%S %Z}"


def _state(row: ScheduleRow) -> str:
    if not row.enabled:
        return "off"
    if row.problem:
        return f"not working since {cell(row.problem_since)}: {row.problem}"
    return "overdue" if row.overdue_since else "on"


def _outcome(slot: SlotRow | None) -> str:
    if slot is None:
        return ""
    status = f": {STATUS_WORDS[slot.run_status]}" if slot.run_status else ""
    status += f", retry: {STATUS_WORDS[slot.retry_status]}" if slot.retry_status else ""
    return slot.outcome + " late" * (slot.late and slot.outcome == "ran") + status


def _details(row: ScheduleRow) -> str:
    return facts(
        [
            ("Workflow", row.workflow),
            ("When", f"{row.description} ({row.when.zone})"),
            ("State", _state(row)),
            ("Next run", row.next_run_at and _local(row.next_run_at, row.when.zone)),
            ("File goes to", getattr(row.when, "input", None)),
            ("Inputs", [*row.inputs, *row.secret_inputs]),
            ("Expected by", row.expect_by),
            ("Identifier", row.identifier),
        ]
    )
