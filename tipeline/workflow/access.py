"""What a workflow from a hub may do. The list that the user is shown and the checks in a run share these rules."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, TypeAlias

import msgspec

from tipeline.sdk import Effect
from tipeline.sdk.parameters import Parameter
from tipeline.workflow.model import Step

Kind: TypeAlias = Literal["read", "change", "host", "secret", "variable", "program", "code", "plugin", "library"]

PROGRAM_PARAMETERS = {"system.runApplication": "command", "browser.launch": "chromePath"}

_CODE = {
    "script.runPython": "Python code",
    "system.terminateProcess": "commands that end other programs",
    "system.setEnvVariable": "programs with environment variables of its choice",
}
_TAKES_AWAY = ("move", "rename", "remove", "delete", "empty", "update")
_SOURCES = ("src", "sources")
_WORDS: dict[Kind, str] = {
    "read": "read files in {}",
    "change": "read, change and delete files in {}",
    "host": "connect to {}",
    "secret": "use the variable or account “{}”, even if it is secret",
    "variable": "change the global variable “{}”",
    "program": "run the program “{}”",
    "code": "run {}",
    "plugin": "run the Python code of the plugin “{}”",
    "library": "install and run the Python library “{}”",
}


class Permit(msgspec.Struct, frozen=True):
    kind: Kind
    target: str
    """What the permit is for. A name in braces is an input or a global variable that holds the folder or the host."""

    @property
    def variable(self) -> str | None:
        placeholder = self.kind in ("read", "change", "host") and self.target[:1] + self.target[-1:] == "{}"
        return self.target[1:-1] if placeholder else None

    @property
    def is_unlimited(self) -> bool:
        """Whether the permit lets code run, which no list of permits can then restrict."""
        return self.kind in ("program", "code", "plugin", "library")

    @property
    def words(self) -> str:
        """The permit in words that follow "It may"."""
        place = self.target
        if self.variable and self.variable.startswith("_global."):
            place = f"what your variable or account “{self.variable.removeprefix('_global.')}” names"
        elif self.variable:
            place = f"what you choose as “{self.variable}”"
        elif self.target == ".":
            place = "its own working folder"
        return _WORDS[self.kind].format(place)

    def covers(self, other: "Permit") -> bool:
        """Whether this permit includes `other`.

        Paths are compared as written, so resolve them first if links matter.
        """
        if other.kind != self.kind and (self.kind, other.kind) != ("change", "read"):
            return False
        if self.kind in ("read", "change") and not self.variable and not other.variable:
            inner, outer = Path(other.target), Path(self.target)
            if inner.is_relative_to(outer) and other.target.startswith("~") == self.target.startswith("~"):
                return ".." not in inner.relative_to(outer).parts
        return other.target == self.target or (self.kind == "program" and other.target.startswith(f"{self.target} "))


OWN_FOLDER = Permit("change", ".")


class Grant(msgspec.Struct):
    owner: str
    """The identifier of the workflow that was installed."""
    name: str
    folder: str
    permits: list[Permit]


def step_permits(step: Step, program: str, *, shell: bool) -> Iterator[Permit]:
    """Yields the permits for a step that runs code, a program or a browser, which other checks cannot see into."""
    if step.action_name in _CODE:
        yield Permit("code", _CODE[step.action_name])
    if step.action_name in PROGRAM_PARAMETERS and (shell or program.strip()):
        yield Permit("code", "any command in the shell") if shell else Permit("program", program.strip())
    if step.action_name == "browser.launch":
        yield Permit("host", "whatever the pages in its web browser load or lead to")


def path_parameters(step: Step) -> Iterator[tuple[Parameter, Kind]]:
    """Yields each parameter that takes one or more paths, and whether the step reads or changes those paths."""
    changes = step.action.effect is Effect.FILES
    for parameter in step.action.parameters.values():
        editor = (parameter.item or parameter).editor
        if editor in ("inputFile", "outputFile", "folder", "path"):
            only_read = editor == "inputFile" or (parameter.name in _SOURCES and step.action.name != "create")
            changed = editor == "outputFile" or (changes and (step.action.name in _TAKES_AWAY or not only_read))
            yield parameter, "change" if changed else "read"


def folder_of(path: Path) -> Path:
    """Returns the path to ask permission for: the file's folder, or only the file in a disk's root or user's home."""
    return path if path.parent in (Path(path.anchor or "/"), Path.home(), Path("~")) else path.parent


def hosts_in(value: Any, key: str = "host") -> Iterator[str]:
    """Yields the servers that a value names: in an address, as a bare name, or under a key such as `host`."""
    from urllib.parse import urlsplit

    if isinstance(value, Mapping):
        for name, part in value.items():
            yield from hosts_in(part, str(name))
    elif isinstance(value, str) and ("://" in value or key.lower() in ("host", "hostname", "server")):
        try:
            host = urlsplit(value.strip() if "://" in value else f"//{value.strip()}").hostname
        except ValueError:
            return
        if host:
            yield host_name(host)


def host_name(host: str) -> str:
    """Returns a host name as it is sent over the network: in lower case, and IDNA-encoded."""
    name = host.strip().lower().rstrip(".")
    try:
        return name.encode("idna").decode()
    except UnicodeError:
        return name
