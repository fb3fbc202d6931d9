"""Time zones, and what a time on the wall clock means when the clocks change."""

from bisect import bisect_left
from datetime import UTC, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from tipeline.sdk.errors import nearest
from tipeline.workflow.problems import UserError


@cache
def zone_names() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def zone_name(typed: str) -> str:
    """Returns the zone's full name, from its name or city in any letter case. "" means this computer's zone."""
    if not (wanted := typed.strip().replace(" ", "_").casefold()):
        from tzlocal import get_localzone_name

        return get_localzone_name() or "UTC"
    found = [name for name in zone_names() if name.casefold() == wanted]
    found = found or [name for name in zone_names() if name.casefold().endswith(f"/{wanted}") and "Etc/" not in name]
    if not found:
        guess = nearest(typed, zone_names())
        hint = f"Did you mean “{guess}”?" if guess else "Write it like Europe/Berlin or America/New_York."
        raise UserError(f"There is no time zone “{typed}”. {hint}")
    return found[0]


def wall_time(moment: datetime, zone: ZoneInfo) -> datetime:
    return moment.astimezone(zone).replace(tzinfo=None, fold=0)


def moments_at(wall: datetime, zone: ZoneInfo) -> list[datetime]:
    """Returns the UTC moments at which the clock shows `wall`: none if the time is skipped, two if it is repeated."""
    first, second = _readings(wall, zone)
    return [first] if first == second else [first, second] if first < second else []


def fixed_moment(wall: datetime, zone: ZoneInfo) -> datetime:
    """Returns one UTC moment for `wall`: the first if the time is repeated, or the gap's end if it is skipped."""
    first, second = _readings(wall, zone)
    if first <= second:
        return first
    seconds = range(int(second.timestamp()), int(first.timestamp()) + 1)
    end = bisect_left(seconds, True, key=lambda second: wall_time(datetime.fromtimestamp(second, UTC), zone) > wall)
    return datetime.fromtimestamp(seconds[end], UTC)


def set_back_by(wall: datetime, zone: ZoneInfo) -> timedelta:
    """Returns how much later the clock shows `wall` a second time, or zero if the time is not repeated."""
    first, second = _readings(wall, zone)
    return max(second - first, timedelta())


def in_utc(moment: datetime, zone: ZoneInfo) -> datetime:
    """A time without a zone of its own is read in `zone`."""
    return moment.astimezone(UTC) if moment.tzinfo else fixed_moment(moment, zone)


def _readings(wall: datetime, zone: ZoneInfo) -> tuple[datetime, datetime]:
    return wall.replace(tzinfo=zone, fold=0).astimezone(UTC), wall.replace(tzinfo=zone, fold=1).astimezone(UTC)
