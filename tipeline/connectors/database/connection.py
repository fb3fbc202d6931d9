"""An open database. Each step is one transaction, so a step that the journal records as done has been committed."""

import base64
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any, Self

from tipeline.connectors.database.driver import Driver, Result
from tipeline.connectors.database.drivers import DRIVERS
from tipeline.connectors.database.statements import Dialect, Statement
from tipeline.connectors.database.target import Target
from tipeline.connectors.servers import LONG_SECONDS, patience
from tipeline.sdk import Context, DataError, Handle, Row, StepError, Value

MOST_ROWS = 1_000_000

_TIMED_OUT = re.compile(r"^interrupted|statement timeout|execution was interrupted|timed out", re.IGNORECASE)
_WOULD_WRITE = re.compile(r"read[- ]?only (transaction|database)", re.IGNORECASE)


class DatabaseConnection(Handle, kind="dbConnection"):
    live = True

    def __init__(self, dialect: Dialect, target: Target, *, is_open: bool = True) -> None:
        self.dialect = dialect
        self._target = target
        self._is_open = is_open
        self._driver: Driver | None = None
        self._settings: list[tuple[Statement, Sequence[Value]]] = []
        self._has_state = False

    def state(self) -> Any:
        target = self._target
        return [self.dialect, target.host, target.port, target.database, target.user, "", None, target.filename]

    @classmethod
    def from_state(cls, state: Any) -> Self:
        return cls(state[0], Target(*state[1:]), is_open=False)

    def close(self) -> None:
        self._is_open = False
        self._drop()

    @property
    def is_unused_file(self) -> bool:
        return self._is_open and not self._target.host and not self._driver

    def driver(self, run: Context, *, create: bool = False) -> Driver:
        """Returns a connected driver. Reconnects if the server has hung up, as it does during a long wait."""
        if not self._is_open:
            raise StepError("The database connection is closed.", fix="Close it later, or connect again.")
        kind, seconds = DRIVERS[self.dialect], patience(run, LONG_SECONDS)
        error_type = kind.module().Error
        if self._driver:
            with suppress(error_type):
                self._driver.limit_time(seconds)
                return self._driver
            self._drop()
        if self._has_state:
            raise StepError(
                "The connection to the database was lost, and with it the temporary tables, locks or variables that "
                "earlier steps had made.",
                cause="The server or the network broke the connection off.",
                fix="Start the workflow anew. To be safe from this, make and use a temporary table in one step.",
            )
        if self._target.host:
            run.network.check(self._target.host, allow_private=True)
        try:
            self._driver = kind(run, self._target, create=create)
            for statement, values in self._settings:
                self._driver.carry_out(statement, values)
            self._driver.limit_time(seconds)
        except (error_type, OSError) as error:
            self._drop()
            raise StepError(f"The database at {self._target} could not be opened: {kind.said(error)}.") from error
        return self._driver

    def remember(self, statement: Statement, values: Sequence[Value]) -> None:
        """Records what a statement has left on the connection.

        Settings are repeated after a reconnect. Other state, such as a temporary table, cannot be restored.
        """
        if statement.is_setting:
            self._settings.append((statement, values))
        elif statement.leaves_state and self._target.host:
            self._has_state = True

    @contextmanager
    def reading(self, run: Context) -> Iterator[Driver]:
        driver = self.driver(run)
        try:
            driver.begin(reading=True)
            yield driver
        except driver.module().Error as error:
            raise self._failure(run, driver, error, reading=True) from error
        finally:
            self._roll_back(driver)

    @contextmanager
    def writing(self, run: Context, *, transaction: bool = True, revocable: bool = True) -> Iterator[Driver]:
        """Yields a driver for writing, then commits or rolls back.

        `revocable=False` means that the SQL may commit some of its work even inside a transaction.
        """
        if self._target.filename not in ("", ":memory:"):
            run.files.in_place(Path(self._target.filename))
        driver, committing = self.driver(run, create=True), not transaction
        try:
            if transaction:
                driver.begin(reading=False)
            yield driver
            if transaction:
                committing = True
                driver.commit()
        except driver.module().Error as error:
            lost = driver.is_lost(error)
            failure = self._failure(run, driver, error, reading=False)
            whole = not transaction or self._roll_back(driver)
            failure.maybe_sent = (lost and committing) or not whole or not revocable
            raise failure from error
        except BaseException as error:
            whole = transaction and self._roll_back(driver) and revocable
            if isinstance(error, StepError):
                error.maybe_sent = not whole
            raise

    def _roll_back(self, driver: Driver) -> bool:
        try:
            return driver.roll_back()
        except driver.module().Error:
            self._drop()  # The server rolls back the open transaction of a lost connection.
            return True

    def _drop(self) -> None:
        driver, self._driver = self._driver, None
        if driver:
            with suppress(driver.module().Error):
                driver.native.close()

    def _failure(self, run: Context, driver: Driver, error: Exception, *, reading: bool) -> StepError:
        said = driver.said(error)
        if _TIMED_OUT.search(said):
            fix = "Make the query simpler, or give the step a longer time limit."
            return StepError("The database did not finish in time.", cause=f"It said: {said}.", fix=fix)
        if driver.is_lost(error):
            cause = "The server or the network broke the connection off."
            return StepError(f"The connection to the database was lost: {said}.", cause=cause, fix="Resume the run.")
        if reading and _WOULD_WRITE.search(said):
            cause = "A SELECT may only read, since it also runs in a preview, and again after a failure."
            fix = "If it is meant to change data, turn on “It changes data” in the step (writes: true)."
            return StepError(f"The query tried to change the database: {said}.", cause=cause, fix=fix)
        if driver.is_about_data(error):
            cause = "A value does not fit its column, or breaks one of the table's rules."
            return DataError(
                f"The database refused the data: {said}.", cause=cause, fix="Correct the data, then retry."
            )
        return StepError(f"The database said: {said}.", fix="Check the SQL, and the names of tables and columns.")


def rows_of(run: Context, result: Result) -> list[Row]:
    names, found = _distinct(result[0]), []
    for number, row in enumerate(result[1]):
        if number == MOST_ROWS:
            raise DataError(f"The result has more than the limit of {MOST_ROWS:,} rows.", fix="Narrow it with WHERE.")
        if not number % 1000:
            run.check()
        found.append(dict(zip(names, map(_value, row), strict=True)))
    return found


def _distinct(names: Sequence[str]) -> list[str]:
    """Numbers repeated column names, which a join often gives, so that no column hides another."""
    found: list[str] = []
    for name in names:
        spellings = (f"{name} ({number})" if number > 1 else name for number in range(1, len(names) + 1))
        found.append(next(spelling for spelling in spellings if spelling not in found))
    return found


def _value(value: Any) -> Value:
    if value is None or isinstance(value, str | int | date | dict):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, Decimal):
        if value.is_finite() and value == value.to_integral_value():
            return int(value)
        return float(value) if value.is_finite() and Decimal(repr(float(value))) == value else format(value, "f")
    if isinstance(value, list | tuple):
        return [_value(item) for item in value]
    if isinstance(value, timedelta):  # MySQL's TIME
        minutes, seconds = divmod(abs(value), timedelta(minutes=1))
        return f"{'-' * (value.days < 0)}{minutes // 60:02}:{minutes % 60:02}:{str(seconds)[5:]}"
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)
