"""This computer."""

import os
import re
import signal as signals
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from tipeline.connectors.servers import last_lines, program_seconds
from tipeline.sdk import (
    Context,
    DataError,
    Effect,
    Field,
    Folder,
    Multiline,
    StepError,
    Value,
    action,
    describe,
    display,
    to_text,
)
from tipeline.sdk.quoting.commands import command_of, to_words


def _to_name(value: Value) -> str:
    if not re.fullmatch(r"[^=\0]+", name := to_text(value).strip()):
        raise DataError(f"{describe(value)} is not the name of an environment variable.")
    return name


_Name = Annotated[str, Field(label="Name", convert=_to_name)]


@dataclass(frozen=True)
class RunOptions:
    shell: Annotated[bool, Field(label="Run it in the shell", literal=True)] = False
    cwd: Annotated[Folder | None, Field(label="Start in")] = None


@action(Effect.PURE, title="Show a message", sentence="Show {text}", keywords="log print note", everyday=True)
def message(run: Context, text: Annotated[str, Field(editor="multiline", convert=display)]) -> str:
    """Writes a message into the run's record, and shows it on the command line.

    Args:
        text: The message.
    """
    run.say(text)
    return text


@action(Effect.EXTERNAL, title="Show a notification", sentence="Notify: {title}", keywords="desktop toast popup tell")
def notify(run: Context, title: str, text: Annotated[str, Field(editor="multiline", convert=display)] = "") -> bool:
    """Shows a notification on this computer's desktop. Without a desktop, the step warns and gives false.

    Args:
        title: Its heading.
        text: A line or two below.
    """
    from tipeline.connectors.notifications import notification

    command, environment = notification(title, text)
    try:
        if run.programs.run(command, env=environment, seconds=15).code == 0:
            return True
    except StepError:
        pass  # The same as a program that finds no desktop.
    run.warn(f"The notification “{title}” could not be shown.")
    return False


@action(
    Effect.EXTERNAL,
    title="Run a program",
    sentence="Run {command} {args}",
    result="output",
    keywords="command exe application shell batch powershell execute start",
)
def run_application(
    run: Context,
    command: Annotated[str, Field(label="Program", quoting="own")],
    args: Annotated[list[str] | None, Field(label="Arguments")] = None,
    ok_codes: Annotated[list[int] | None, Field(label="Exit codes that mean success", advanced=True)] = None,
    input: Annotated[Multiline, Field(advanced=True)] = "",
    env: Annotated[dict[str, str] | None, Field(label="Environment", advanced=True)] = None,
    options: Annotated[RunOptions | None, Field(advanced=True)] = None,
) -> str:
    """Runs a program to its end, for an hour at most unless the step has a time limit, and gives what it printed.

    Args:
        command: Its name or path. Without arguments, a whole command line, in which each value that a template
            puts there is one argument.
        args: Each arrives as one argument, whatever it holds.
        ok_codes: Only 0, unless given.
        input: Text for it to read.
        env: Further environment variables.
        options: Whether the command is a line for the shell, with pipes and wildcards, and the folder to start in.
    """
    options = options or RunOptions()
    if options.cwd and not run.files.is_folder(options.cwd):
        raise StepError(f"The folder {options.cwd} does not exist.", fix="Correct “Start in”.")
    folder = options.cwd or run.folder
    is_path = os.path.isfile(folder / command)  # noqa: PTH113  A long line is no error to it.
    if options.shell:
        words = [command if is_path else command_of(command)]
    else:
        words = [str(command)] if args or is_path else to_words(command_of(command), windows=sys.platform == "win32")
    if not words or not words[0].strip():
        raise DataError("The command is empty.", fix="Name the program to run.")
    if not options.shell and re.search(r"[/\\]", words[0]):
        words[0] = str(folder / os.path.expanduser(words[0]))  # noqa: PTH111  An unknown ~name is no error to it.
    whole, seconds = [*words, *(args or ())], program_seconds(run)
    done = run.programs.run(whole, env=env, folder=options.cwd, stdin=input, shell=options.shell, seconds=seconds)
    if done.code not in (ok_codes or [0]):
        name = "The command" if options.shell else Path(words[0]).name
        ending = f"was ended by signal {-done.code}" if done.code < 0 else f"ended with the code {done.code}"
        raise StepError(
            f"{name} {ending}. {last_lines(done.stderr.strip() or done.stdout)}".strip(),
            cause="The program did not report success.",
            fix="Put right what it says. If that code means success, add it to “Exit codes that mean success”.",
            maybe_sent=done.code < 0,
        )
    return done.stdout.strip()


@action(Effect.EXTERNAL, title="End a process", sentence="End the process {pid}", keywords="kill stop close program")
def terminate_process(
    pid: Annotated[int, Field(label="Process id", minimum=2, maximum=2**31 - 1)],
    signal: Annotated[Literal["SIGTERM", "SIGKILL", "SIGINT"], Field(advanced=True)] = "SIGTERM",
) -> bool:
    """Asks a running program to end.

    Args:
        pid: The number of its process.
        signal: SIGKILL gives it no time to save. On Windows, none of them does.
    """
    if pid in (os.getpid(), os.getppid()):
        raise DataError(f"The process {pid} is the one that runs this workflow.", fix="Check the number.")
    try:
        os.kill(pid, signals.SIGTERM if sys.platform == "win32" else getattr(signals, signal))
    except PermissionError as error:
        raise StepError(f"The process {pid} belongs to someone else.", fix="Check the number.") from error
    except OSError as error:
        raise StepError(
            f"There is no process {pid}.", cause="It has ended already.", fix="Check the number."
        ) from error
    return True


@action(Effect.READS, title="Read an environment variable", sentence="Read the environment's {key}", result="value")
def get_env_variable(run: Context, key: _Name) -> str | None:
    """Gives an environment variable, or one from a .env file. It is empty if there is none.

    Args:
        key: Its name.
    """
    return run.programs.variable(key)


# Each run has a process, and so an environment, of its own. A resumed run has a new one, so these are done again.
@action(Effect.SESSION, title="Set an environment variable", sentence="Set the environment's {key}")
def set_env_variable(run: Context, key: _Name, value: str) -> bool:
    """Sets an environment variable for the rest of this run, and for the programs that it starts.

    Args:
        key: Its name.
        value: Its value.
    """
    if "\0" in value:
        raise DataError("An environment variable cannot hold a null character.")
    os.environ[key] = value
    run.programs.variable(key)  # Which hides it, if it is named like a secret.
    return True


@action(Effect.SESSION, title="Remove an environment variable", sentence="Remove the environment's {key}")
def delete_env_variable(key: _Name) -> bool:
    """Removes an environment variable for the rest of this run.

    Args:
        key: Its name.
    """
    os.environ.pop(key, None)
    return True
