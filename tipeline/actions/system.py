"""This computer."""

from typing import Annotated

from tipeline.sdk import Context, Effect, Field, action, display


@action(Effect.PURE, title="Show a message", sentence="Show {text}", keywords="log print note", everyday=True)
def message(run: Context, text: Annotated[str, Field(editor="multiline", convert=display)]) -> str:
    """Writes a message into the run's record, and shows it on the command line.

    Args:
        text: The message.
    """
    run.say(text)
    return text
