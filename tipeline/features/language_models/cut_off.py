"""Telling whether a model has read all of its text, and finished its reply."""

import re
from dataclasses import dataclass

from tipeline.sdk import StepError
from tipeline.sdk.models import Endpoint, Prompt

_TOO_LONG = ("length", "max_tokens")
_WINDOW_FULL = ("model_context_window_exceeded", "model_length")
_BROKEN_OFF = ("insufficient_system_resource", "pause_turn", "abort", "error")
_REFUSE_WHAT_DOES_NOT_FIT = ("openai", "deepseek")
_SMALLEST_WINDOW = 256
_WINDOWS = [2**power for power in range(11, 21)]
# Each of these takes at least one token: two Chinese characters, a word, three digits, some punctuation.
_PIECE = re.compile(
    r"[\u3040-\u9fff\uac00-\ud7af]{1,2}|[^\W\d_\u3040-\u9fff\uac00-\ud7af]{1,20}|\d{1,3}|[^\w\s]+(?!\w)"
)
_SHORTEN = "Send less text at a time, or raise the model's context length (for Ollama, OLLAMA_CONTEXT_LENGTH)."


@dataclass(frozen=True)
class ModelReply:
    text: str
    stop_reason: str | None
    tokens_read: int | None


def check_whole(endpoint: Endpoint, prompt: Prompt, reply: ModelReply) -> None:
    if _was_read_in_part(endpoint, prompt, reply.tokens_read or 0):
        raise StepError(
            f"The text is longer than the model's context limit: it has read only {reply.tokens_read:,} tokens of it.",
            cause="Its server drops what does not fit.",
            fix=_SHORTEN,
        )
    if reply.stop_reason in _WINDOW_FULL:
        raise StepError("The model's reply was cut off at the model's context limit.", fix=_SHORTEN)
    if reply.stop_reason in _TOO_LONG:
        raise StepError(
            "The model's reply was cut off before its end, at the limit for a reply or the model's context limit.",
            fix="Ask for a shorter reply, allow more tokens, or send less text.",
        )
    if reply.stop_reason in _BROKEN_OFF:
        raise StepError(f"The model's reply was cut off by its server ({reply.stop_reason}).", fix="Try again.")


def _was_read_in_part(endpoint: Endpoint, prompt: Prompt, tokens_read: int) -> bool:
    """Guesses whether the server dropped part of the prompt.

    Ollama shows this only in the token count, which is then too low for the text or equals the context window's size.
    """
    if tokens_read < _SMALLEST_WINDOW:
        return False
    if tokens_read < 0.9 * len(_PIECE.findall(f"{prompt.system} {prompt.text}")):
        return True
    may_drop = not (endpoint.provider in _REFUSE_WHAT_DOES_NOT_FIT or endpoint.url.endswith("//api.anthropic.com"))
    return may_drop and any(-1 <= tokens_read - window <= 3 for window in _WINDOWS)
