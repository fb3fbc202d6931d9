"""Reports the error that ends a command."""

import io
import traceback

import typer

from tipeline.cli.console import FAILED, current, show, warn


def fail(error: BaseException) -> int:
    """Report why a command ended, and give its exit code."""
    from tipeline.workflow.problems import InvalidWorkflow

    call = current()
    message, code = _explained(error)
    message = _masked(message)
    if call.verbose:
        warn(_masked("".join(traceback.format_exception(error))))
    warn(message)
    if call.json and not call.shown:
        problems = {"problems": error.problems} if isinstance(error, InvalidWorkflow) else {}
        show({"error": message} | problems)
    return code


def _explained(error: BaseException) -> tuple[str, int]:
    from tipeline.sdk import StepError
    from tipeline.workflow.problems import UserError

    if isinstance(error, KeyboardInterrupt | typer.Abort):
        return "Canceled.", FAILED
    if hasattr(error, "exit_code") and hasattr(error, "show"):  # Typer does not export the class of its usage errors.
        error.show(text := io.StringIO())
        return text.getvalue().rstrip(), error.exit_code
    if isinstance(error, UserError):
        return str(error), FAILED
    if isinstance(error, StepError):
        return f"{error.message} {error.fix}".strip(), FAILED
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}.", FAILED
    return f"Something unexpected went wrong ({type(error).__name__}: {error}). --verbose shows where.", FAILED


def _masked(text: str) -> str:
    if not (secrets := current().secrets):
        return text
    from tipeline.redaction.redactor import Redactor

    redactor = Redactor(contacts=False)
    redactor.remember(secrets)
    return str(redactor.mask_secrets(text))
