"""The HTTP client that sends this machine's reports to another machine."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

import httpx
import msgspec

from tipeline.connectors.proxies import transport_through
from tipeline.features.machines.endpoints import MOST_LOG_BYTES, ServerEndpoint
from tipeline.features.machines.telemetry.heartbeat import Heartbeat
from tipeline.workflow.problems import UserError

_FAILED = b'"status":"failed"'


class Unwanted(UserError):
    """A report cannot be delivered, and sending it again would not help."""


class TelemetryClient:
    def __init__(self, endpoint: ServerEndpoint) -> None:
        self._endpoint = endpoint
        self._client = httpx.Client(
            base_url=endpoint.http,
            headers={"X-API-Key": endpoint.token, "Content-Type": "application/json"},
            # Without TLS, there is no need to load the certificate authorities.
            transport=transport_through(endpoint.proxy, endpoint.tls() or False),
            trust_env=False,
            timeout=httpx.Timeout(30, connect=5),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def check(self, machine: str = "", labels: Sequence[str] = ()) -> None:
        """Checks the token. With a `machine`, also checks that the token may use that name and those labels."""
        self._ask("GET", f"/auth/worker?{httpx.QueryParams(machine=machine, label=[*labels])}")

    def beat(self, beat: Heartbeat) -> None:
        self._ask("POST", "/heartbeat", msgspec.json.encode(beat))

    def report(self, worker_id: str, log: Path) -> None:
        room = MOST_LOG_BYTES - 10_000
        try:
            payload = log.read_bytes() if log.stat().st_size <= room else b"".join(_only_failures(log, room))
        except FileNotFoundError:
            raise Unwanted("Its log has been deleted.") from None
        self._ask("POST", "/telemetry", msgspec.json.encode({"worker_id": worker_id, "payload": msgspec.Raw(payload)}))

    def _ask(self, method: str, route: str, body: bytes | None = None) -> None:
        try:
            response = self._client.request(method, route, content=body)
        except httpx.HTTPError as error:
            raise UserError(self._endpoint.explain(error)) from error
        if not response.is_success:
            try:
                reason = response.json()["detail"]
            except (ValueError, KeyError, TypeError):
                reason = f"It answers {response.status_code}."
            kind = Unwanted if response.status_code in (413, 422) else UserError
            raise kind(f"“{self._endpoint.name}” refused: {reason}")


def _only_failures(log: Path, room: int) -> Iterator[bytes]:
    """Yields a shortened log with only as many failed steps as fit in `room`. The log's totals are unchanged.

    This relies on a final log having one line for each step.
    """
    with log.open("rb") as file:
        for line in file:
            yield line
            room -= len(line)
            if line.startswith(b'  "step_results"'):
                break
        separator = b""
        for line in file:
            if _FAILED in line and (room := room - len(line)) > 0:
                yield separator + line.rstrip(b",\n")
                separator = b","
    yield b"]}"
