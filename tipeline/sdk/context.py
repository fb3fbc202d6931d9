"""An action's only way to the world. Atomic writes, preview, undo and limits live behind it, once."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from tipeline.sdk.models import Models
from tipeline.sdk.questions import Question
from tipeline.sdk.text import Decoded
from tipeline.sdk.values import Row, Value

if TYPE_CHECKING:
    import ssl

    import httpx


@dataclass(frozen=True)
class FileInfo:
    size: int
    created: datetime
    modified: datetime


class Files(Protocol):
    """Files and folders. Only a FILES step may change them, and a step that fails has changed nothing.

    Missing parent folders are made. A missing or locked file raises a StepError that names it. If someone else
    changes a file between the step's look at it and the step's change, the step starts anew.
    """

    @property
    def region(self) -> str:
        """The setting of that name, such as "de": the country whose old encoding is expected in text."""

    def exists(self, path: Path) -> bool: ...
    def is_file(self, path: Path) -> bool: ...
    def is_folder(self, path: Path) -> bool: ...
    def info(self, path: Path) -> FileInfo: ...

    def entries(self, folder: Path) -> list[Path]:
        """What is directly in a folder, by name."""

    def readable(self, path: Path) -> Path:
        """A real path with the file's content and name, for a library or program to read."""

    def in_place(self, path: Path) -> Path:
        """The real path, for an EXTERNAL step whose library changes the file itself. That cannot be undone."""

    def read_bytes(self, path: Path) -> bytes: ...

    def read_text(self, path: Path, encoding: str | None = None) -> str:
        """The text, without a byte order mark and with its line ends as they are."""

    def read_decoded(self, path: Path, encoding: str | None = None, locale: str = "") -> Decoded:
        """As `read_text`, with the encoding that was used. The country of `locale` takes the place of `region`."""

    def encoding_for(self, path: Path, text: str) -> str:
        """The encoding in which to add the text to a file: the file's own, or UTF-8 for one that shows none."""

    def starts_anew(self, path: Path, sheet: str = "") -> None:
        """Say that the step's write drops what the file, or that sheet, holds, although the step reads the file.

        A file that a step reads and then writes otherwise counts as updated, with nothing lost.
        """

    def allow_replacing(self, path: Path) -> None:
        """Say that the user wants what is there replaced, even if another item of the run has made it."""

    def writing(self, path: Path) -> AbstractContextManager[Path]:
        """A scratch path to write to. When the block ends well, it takes the place of `path` in one move."""

    def write_bytes(self, path: Path, data: bytes) -> None: ...
    def append(self, path: Path, data: bytes) -> None: ...

    def copy(self, source: Path, target: Path) -> None:
        """Copy a file or a whole folder to exactly `target`. Files there are replaced; folders are merged."""

    def move(self, source: Path, target: Path) -> None:
        """As `copy`, and the source is gone afterwards."""

    def remove(self, path: Path) -> None:
        """Delete a file or a whole folder."""

    def make_folder(self, path: Path) -> Path | None:
        """Returns the first folder that had to be made."""

    def scratch(self) -> Path:
        """A new, real, private folder that is deleted when the step ends."""


class Network(Protocol):
    def http(self, *, allow_private: bool = False) -> "httpx.Client":
        """A client that checks every address it connects to, also after a redirect. The run closes it."""

    def check(self, host: str, *, allow_private: bool = False) -> None:
        """Call before any other kind of connection."""

    def tls(self) -> "ssl.SSLContext":
        """It trusts the certificates that this computer trusts."""


class Accounts(Protocol):
    """Logins and sign-in tokens that are kept in global variables. Hide what is secret in them."""

    def names(self) -> list[str]: ...

    def get(self, name: str) -> Row | None: ...

    def renew(self, name: str, renewed: Callable[[Row], Row]) -> Row:
        """Replace one with what `renewed` makes of its present value, while no other process does the same.

        It is stored at once, in a preview too, since a refresh token may work only once.
        """


@dataclass(frozen=True)
class Finished:
    code: int
    stdout: str
    stderr: str


class Programs(Protocol):
    def run(
        self,
        command: Sequence[str | Path],
        *,
        env: Mapping[str, str] | None = None,
        folder: Path | None = None,
        stdin: str = "",
        shell: bool = False,
        seconds: float | None = None,
    ) -> Finished:
        """Run a program to its end. A cancel, the deadline or `seconds` end it, with all that it started.

        With `shell`, the first part is a line for the system's shell, and the others are quoted and added to it.
        If that line is a `quoting.Filled`, the values in it are quoted too.
        """

    def variable(self, name: str) -> str | None:
        """An environment variable as `_env` has it, hidden if it is named like a secret."""


class Secrets(Protocol):
    def hide(self, value: Value) -> None:
        """Keep a value out of every record for the rest of the run."""

    def knows(self, text: str) -> bool:
        """Whether the text holds a value that is kept out of the records as a secret."""


class Alerts(Protocol):
    def raise_(self, key: str, title: str, message: str, level: str) -> Row: ...
    def resolve(self, key: str) -> bool: ...


class Context(Protocol):
    @property
    def files(self) -> Files: ...
    @property
    def network(self) -> Network: ...
    @property
    def programs(self) -> Programs: ...
    @property
    def secrets(self) -> Secrets: ...
    @property
    def accounts(self) -> Accounts: ...
    @property
    def alerts(self) -> Alerts: ...
    @property
    def ai(self) -> Models: ...

    @property
    def folder(self) -> Path:
        """Where relative paths start."""

    @property
    def seconds_left(self) -> float | None:
        """Until the step's deadline, if it has one."""

    @property
    def idempotency_key(self) -> str:
        """A UUID for what this step sends. It stays the same whenever the step is done again with the same values."""

    def check(self) -> None:
        """Raises when the run was canceled or the deadline has passed. Call it now and then in long work."""

    def sleep(self, seconds: float) -> None:
        """Wait, unless this is a preview. Ends early as `check` does."""

    def note_amounts(self, sign: str, values: Iterable[Value]) -> None:
        """The step has read these numbers with a currency's sign. Rows hold bare numbers, and cannot tell a writer."""

    def signs_of(self, amount: float) -> list[str]:
        """The currency signs with which earlier steps of the run have read this amount."""

    def note_look(self, column: str, look: str, values: Iterable[Value]) -> None:
        """The step has read these numbers from a column that shows them in that way, such as with a % sign."""

    def look_of(self, column: str, number: float) -> str:
        """This gives the look with which earlier steps have read the number in that column, if they agree on one."""

    def table_of(self, row: Row) -> list[Row]:
        """This gives the longest table among the variables that holds this very row, or no rows if there is none."""

    def on_close(self, close: Callable[[], object]) -> None:
        """Have something that the step opened closed when the run ends or pauses, after Finally, newest first.

        `close` must do nothing if a step has closed it already. If it raises, the run's outcome stands.
        """

    def warn(self, message: str) -> None:
        """Show a warning on the step. It must not have changed a result: for that, `ask` or fail."""

    def ask(self, question: Question) -> str:
        """The key of the choice that the user has made. Until there is one, the run pauses and this does not return.

        The step then starts anew, its file changes taken back, and must put the question in the same words to get
        the answer. An EXTERNAL step cannot start anew, so there the question is a failure.
        """

    def say(self, message: str) -> None:
        """Show a message to whoever watches the run."""

    def render(self, template: str, data: Mapping[str, Value], *, html: bool | None = False) -> str:
        """Fill in a Liquid template from `data` alone. With `html` None, values are quoted as its text calls for."""
