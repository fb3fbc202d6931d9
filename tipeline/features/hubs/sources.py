"""Reading a hub's files: from a folder, from the web, or from the program's own resources."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, Protocol
from urllib.parse import quote, urlsplit

from tipeline.features.hubs.catalog import CATALOG
from tipeline.features.plugins.manifest import MANIFEST, is_own_file
from tipeline.workflow.problems import UserError
from tipeline.workflow.yaml_text import parse_yaml

if TYPE_CHECKING:
    import httpx

STARTER = ":starter:"
SILENCE_SECONDS = 10.0
DOWNLOAD_SECONDS = 120.0
CATALOG_SECONDS = 20.0

_MOST_REDIRECTS = 5


class NoSuchFile(UserError):
    pass


class EmptyFolder(NoSuchFile):
    pass


class HubSource(Protocol):
    """Reads a hub's files. Each `name` is a path as `inner_path` returns it."""

    def read(self, name: str, limit: int) -> bytes: ...

    def files_in(self, name: str) -> list[str] | None:
        """Lists a folder's files at any depth. Returns None for a file, or if this source cannot list folders."""


@contextmanager
def open_source(target: str, token: str | None = None) -> Iterator[HubSource]:
    if not is_address(target):
        yield _Starter() if target == STARTER else _Folder(Path(target))
        return
    from tipeline.connectors.network import GuardedNetwork

    with GuardedNetwork() as network:
        yield _Web(network.http(allow_private=True), base_address(target), token)


def is_address(target: str) -> bool:
    return target.strip().lower().startswith(("http://", "https://"))


def tidy_target(target: str) -> str:
    """Cleans up a folder or address as people paste it: in quotes, or with hub.json at its end."""
    target = target.strip().strip('"')
    if not target:
        raise UserError("Give the hub's folder or address.")
    if target == STARTER:
        return target
    if is_address(target):
        base_address(target)
        return target.removesuffix(f"/{CATALOG}").rstrip("/")
    if "://" in target or "\0" in target:
        raise UserError("A hub is a folder, or an address that starts with https:// or http://.")
    path = Path(target).expanduser().absolute()
    return str(path.parent if path.name == CATALOG else path)


def base_address(target: str) -> str:
    """Returns the address of the folder with hub.json. For a GitHub repository, that is the address of raw files."""
    try:
        url = urlsplit(target)
        host, _ = url.hostname, url.port
    except ValueError:
        host = None
    if not host:
        raise UserError("That is not a valid web address.")
    if url.username or url.password or (url.query and host != "github.com"):
        raise UserError("A hub's address has no login or query in it. Give a private hub's token separately.")
    parts = url.path.removesuffix(f"/{CATALOG}").strip("/").split("/")
    if host in ("github.com", "www.github.com") and len(parts) >= 2:
        within = parts[3:] if parts[2:3] in (["tree"], ["blob"]) and parts[3:] else ["HEAD"]
        return "/".join(["https://raw.githubusercontent.com", parts[0], parts[1].removesuffix(".git"), *within])
    return f"{url.scheme}://{url.netloc}/{'/'.join(parts)}".rstrip("/")


def _too_large(name: str, limit: int) -> UserError:
    return UserError(f"{name} is too large: the limit is {limit / 1_000_000:.0f} MB.")


class _Folder:
    def __init__(self, root: Path) -> None:
        self._root = root.resolve()

    def read(self, name: str, limit: int) -> bytes:
        try:
            path = self._path(name)
            if not path.is_file():
                fault = NoSuchFile if any(self._root.iterdir()) else EmptyFolder
                raise fault(f"The hub's folder {self._root} has no {name}.")
            if path.stat().st_size > limit:
                raise _too_large(name, limit)
            return path.read_bytes()
        except OSError as error:
            raise UserError(f"The hub's folder {self._root} cannot be read: {error.strerror}.") from error

    def files_in(self, name: str) -> list[str] | None:
        if not (folder := self._path(name)).is_dir():
            return None
        inner = (path.relative_to(folder).as_posix() for path in sorted(folder.rglob("*")) if path.is_file())
        return [f"{name}/{file}" for file in inner if is_own_file(file)]

    def _path(self, name: str) -> Path:
        if not (path := (self._root / name).resolve()).is_relative_to(self._root):
            raise UserError(f"{name} is a link to somewhere outside the hub.")
        return path


class _Starter(_Folder):
    """The built-in hub: the gallery, sample apps and plugins. Its catalog is generated, so it is never out of date."""

    def __init__(self) -> None:
        super().__init__(Path(str(resources.files("tipeline.resources"))))

    def read(self, name: str, limit: int) -> bytes:
        if name != CATALOG:
            return super().read(name, limit)
        tasks = [("task", path, path) for path in self._root.glob("gallery/*/workflow.yaml")]
        plugins = [("plugin", path, path.parent) for path in self._root.glob(f"plugins/*/{MANIFEST}")]
        apps = [("app", path, path) for path in self._root.glob("apps/*/app.yaml")]
        return json.dumps({"items": [self._entry(*found) for found in sorted(tasks + plugins + apps)]}).encode()

    def _entry(self, kind: str, described_in: Path, file: Path) -> dict[str, object]:
        document, _ = parse_yaml(described_in.read_text("utf-8"), described_in.name)
        usual = {"type": kind, "identifier": described_in.parent.name.partition("-")[2], "version": "1.0.0"}
        keys = ("identifier", "name", "version", "description", "author", "group")
        return (
            usual
            | {key: document[key] for key in keys if key in document}
            | {"file": file.relative_to(self._root).as_posix()}
        )


class _Web:
    def __init__(self, client: "httpx.Client", base: str, token: str | None) -> None:
        self._client = client
        self._base = base
        self._token = token

    def files_in(self, name: str) -> None:
        return None

    def read(self, name: str, limit: int) -> bytes:
        import httpx

        try:
            return self._get(httpx.URL(f"{self._base}/{quote(name)}"), name, limit)
        except httpx.TimeoutException:
            raise UserError(f"The hub at {self._base} is too slow: {name} did not arrive in time.") from None
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise UserError(f"The hub at {self._base} cannot be reached: {str(error).rstrip('.')}.") from None

    def _get(self, url: "httpx.URL", name: str, limit: int) -> bytes:
        own = (url.scheme, url.host, url.port)
        deadline = time.monotonic() + (CATALOG_SECONDS if name == CATALOG else DOWNLOAD_SECONDS)
        for _ in range(_MOST_REDIRECTS + 1):
            trusted = self._token and (url.scheme, url.host, url.port) == own
            headers = {"authorization": f"Bearer {self._token}"} if trusted else {}
            self._client.cookies.clear()  # A cookie that was set for the token would be sent to other ports too.
            with self._client.stream(
                "GET", url, headers=headers, timeout=SILENCE_SECONDS, follow_redirects=False
            ) as response:
                if not response.next_request:
                    return self._body(response, name, limit, deadline)
                url = response.next_request.url
        raise UserError(f"The hub at {self._base} redirects {name} more than {_MOST_REDIRECTS} times.")

    def _body(self, response: "httpx.Response", name: str, limit: int, deadline: float) -> bytes:
        import httpx

        if response.status_code == 404:
            raise NoSuchFile(f"The hub at {self._base} has no {name}.")
        if response.status_code != 200:
            advice = " It needs a valid token." if response.status_code in (401, 403) else ""
            status = f"{response.status_code} {response.reason_phrase}".strip()
            raise UserError(f"The hub at {self._base} answered “{status}” for {name}.{advice}")
        if (length := response.headers.get("content-length", "")).isdigit() and int(length) > limit:
            raise _too_large(name, limit)
        body = bytearray()
        for part in response.iter_bytes():
            body += part
            if len(body) > limit:
                raise _too_large(name, limit)
            if time.monotonic() > deadline:
                raise httpx.ReadTimeout(name)
        return bytes(body)
