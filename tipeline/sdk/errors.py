"""How an action says that it failed, and what the user can do about it."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Literal, TypeAlias

ErrorCode: TypeAlias = Literal["not_a_number", "unfinished_condition"]


class StepError(Exception):
    """A technical failure: the world did not cooperate, and trying again may help.

    `message` says what happened and `fix` what to do, both in the user's words. An action with an outside effect sets
    `maybe_sent` when it cannot tell whether the effect took place; such a step is never repeated unasked.
    """

    def __init__(self, message: str, *, cause: str = "", fix: str = "", maybe_sent: bool = False) -> None:
        super().__init__(message)
        self.message = message
        self.cause = cause
        self.fix = fix
        self.maybe_sent = maybe_sent
        self.parameter: str | None = None
        self.code: ErrorCode | None = None
        """Set for the few failures that other code treats in a way of their own."""
        self.http_status: int | None = None

    def about(self, parameter: str, label: str) -> None:
        """Name the parameter whose value is at fault."""
        if self.parameter is None:
            self.parameter = parameter
            self.message = f"{label}: {self.message}"
            self.args = (self.message,)


class DataError(StepError):
    """A business failure: the data breaks a rule, so trying again cannot help until it is corrected."""


def nearest(name: str, known: Iterable[str], least_likeness: float = 0.6) -> str | None:
    """The known name that `name` is most likely a misspelling of."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    matches = get_close_matches(name.casefold(), by_folded, n=1, cutoff=least_likeness)
    return by_folded[matches[0]] if matches else None


def nearest_file(name: str, known: Iterable[str]) -> str | None:
    """A shared ending makes any two short names look alike, such as rates.csv and register.csv."""
    return nearest(name, known, 0.75)


def choices_hint(name: str, known: Iterable[str], most: int = 15) -> str:
    """A sentence or two that follow "there is no such name": the likely one, and those that exist."""
    names = [str(candidate) for candidate in known]
    if not names:
        return "There are none."
    listed = ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
    guess = nearest(name, names)
    return (f"Did you mean “{guess}”? " if guess else "") + f"There {'are' if len(names) > 1 else 'is'}: {listed}."


def no_such_column(name: str, columns: Iterable[str]) -> DataError:
    return DataError(
        f"There is no column “{name}”. {choices_hint(name, columns)}",
        cause=f"The step asks for “{name}”, which the data does not have.",
        fix="Correct the name in the step, or the heading in the file.",
    )
