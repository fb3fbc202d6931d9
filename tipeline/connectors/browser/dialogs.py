"""The dialogs that a page opens: its messages, its questions, and its warning when it is left."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

from tipeline.sdk import Effect, Field, StepError

if TYPE_CHECKING:
    from playwright.sync_api import Dialog

LEAVE_PAGE = "Leave this page?"
"""Stands in for the browser's own warning about leaving a page, whose text the browser does not pass on."""

Confirm: TypeAlias = Annotated[list[str] | None, Field(label="Answer OK to", advanced=True)]


def effect_of_confirming(arguments: Mapping[str, Any]) -> Effect:
    """The effect of a step that only navigates: external if it confirms a question, since the page will then act."""
    return Effect.SESSION if _only_leaving(arguments.get("confirm")) else Effect.EXTERNAL


class Dialogs:
    def __init__(self) -> None:
        self.messages: list[str] = []
        """The texts of the dialogs with only an OK button that the page has shown since it was last acted on."""
        self.awaited = False
        """Whether a step expects a question that the page has not asked yet."""
        self.accepted = 0
        self._allowed: Sequence[str] = ()
        self._answer: str | None = None
        self._refused: str | None = None

    def allow(self, questions: Sequence[str] | None, answer: str | None = None) -> None:
        """Sets the questions to answer with OK.

        They stay allowed until the next step sets others, since a page may ask only after its server has replied.
        """
        self._allowed, self._answer, self.awaited = questions or (), answer, not _only_leaving(questions)
        self.messages = []

    def respond(self, dialog: "Dialog") -> None:
        text = LEAVE_PAGE if dialog.type == "beforeunload" else " ".join(dialog.message.split())
        if dialog.type == "alert":
            self.messages.append(text)
            dialog.accept()
        elif any(_has_words(text, words) for words in self._allowed):
            self.awaited = False
            self.accepted += 1
            dialog.accept(dialog.default_value if self._answer is None else self._answer)
        else:
            self.awaited = False
            self._refused = text if self._refused is None else self._refused
            dialog.dismiss()

    def refusal(self) -> StepError | None:
        """Returns the error for a refused question and then forgets it, so that each refusal fails only one step."""
        text, self._refused = self._refused, None
        if text is None:
            return None
        allowed = " or ".join(f"“{words}”" for words in self._allowed)
        return StepError(
            f"The page asked “{text}”, and was answered with Cancel.",
            cause=f"The step answers OK only to {allowed}." if allowed else "No step says to answer OK to it.",
            fix="If OK is right, put words of that question under “Answer OK to” (confirm), "
            "in the step that makes the page ask.",
        )

    def raise_refused(self) -> None:
        if error := self.refusal():
            raise error


def _only_leaving(questions: Sequence[str] | None) -> bool:
    return all(_has_words(LEAVE_PAGE, words) for words in questions or ())


def _has_words(text: str, words: str) -> bool:
    """Matches whole words only, so that “order 1” is not found in “order 12”."""
    pattern = r"\s+".join(map(re.escape, words.split()))
    # Chinese and Japanese have no spaces, so only letters up to Greek and Cyrillic make up a word.
    letter = r"[0-9A-Za-z\u00c0-\u052f]"
    edge = rf"(?:(?<!{letter})|(?!{letter}))"
    return bool(pattern and re.search(edge + pattern + edge, text, re.IGNORECASE))
