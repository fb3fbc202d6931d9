"""Cron expressions, with Debian's rules for clock changes.

croniter is asked only about the wall clock, since it would fire a fixed time twice in autumn.
"""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

from croniter import CroniterBadDateError, CroniterError, croniter

from tipeline.features.schedules.zones import fixed_moment, moments_at, set_back_by, wall_time
from tipeline.workflow.problems import UserError

MAX_LENGTH = 500

_NAMED = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@weekly": "0 0 * * 0"}
_NAMED |= {"@monthly": "0 0 1 * *", "@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *"}
_RANDOM = re.compile(r"(^|[ ,])[hr](?![a-z])", re.IGNORECASE)


def checked_cron(typed: str) -> str:
    expression = " ".join(typed.split())
    expression = _NAMED.get(expression.lower(), expression)
    if len(expression) > MAX_LENGTH:
        raise UserError(f"A cron expression can have {MAX_LENGTH} characters at most.")
    if len(expression.split()) not in (5, 6):
        raise UserError(
            f"“{expression}” is not a cron expression. It needs 5 fields (minute, hour, day, month, weekday), "
            "or 6 with the seconds first, such as 30 8 * * 1-5."
        )
    if _RANDOM.search(expression):
        raise UserError(f"“{expression}” has a random field, so nobody could tell whether a run was missed.")
    try:
        croniter.expand(expression, second_at_beginning=True)
    except (CroniterError, ValueError) as error:
        raise UserError(f"“{expression}” is not a cron expression: {str(error).rstrip('.')}.") from error
    return expression


class Cron:
    """The times that match a cron expression. Not thread-safe."""

    def __init__(self, expression: str, zone: ZoneInfo) -> None:
        self._zone = zone
        self._walls = croniter(expression, second_at_beginning=True, implement_cron_bug=True)
        minute, hour = expression.split()[-5:-3]
        self._fixed = not minute.startswith("*") and not hour.startswith("*")

    def after(self, moment: datetime) -> datetime | None:
        wall = wall_time(moment, self._zone)
        found = self._first(wall, moment)
        if not self._fixed and (shift := set_back_by(wall, self._zone)):  # Earlier times on the clock will come again.
            again = self._first(wall - shift, moment)
            return min(filter(None, (found, again)), default=None)
        return found

    def _first(self, wall: datetime, moment: datetime) -> datetime | None:
        """The first match after `wall` that also lies after `moment`."""
        wall = wall.replace(microsecond=0)
        while True:
            try:
                wall = self._walls.get_next(datetime, start_time=wall)
            except CroniterBadDateError:
                return None
            for found in [fixed_moment(wall, self._zone)] if self._fixed else moments_at(wall, self._zone):
                if found > moment:
                    return found
