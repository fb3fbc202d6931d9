"""`run.network`: connections that reach a private address only where the step says that they may."""

import ipaddress
import socket
import ssl
from contextlib import suppress
from typing import Any, Self

import httpx

from tipeline.sdk import StepError


class GuardedNetwork:
    def __init__(self) -> None:
        self._clients: dict[bool, httpx.Client] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for client in self._clients.values():
            client.close()

    def http(self, *, allow_private: bool = False) -> httpx.Client:
        if allow_private not in self._clients:
            self._clients[allow_private] = httpx.Client(
                verify=ssl.create_default_context(),
                follow_redirects=True,
                event_hooks={"request": [] if allow_private else [self._guard]},
            )
        return self._clients[allow_private]

    def check(self, host: str, *, allow_private: bool = False) -> None:
        if not allow_private:
            for *_, address in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM):
                refuse_private(host, str(address[0]))

    def _guard(self, request: httpx.Request) -> None:
        """Called again for each redirect. The peer is checked as well, since a name can resolve anew in between."""
        host, direct = request.url.raw_host.decode(), []

        def trace(event: str, details: dict[str, Any]) -> None:
            if event == "connection.connect_tcp.started":
                direct.append(details["host"] == host)  # Otherwise it is the proxy, which may well be private.
            elif event == "connection.connect_tcp.complete" and direct[-1]:
                refuse_private(host, details["return_value"].get_extra_info("server_addr")[0])

        # Behind a proxy, only the proxy may know the name. Otherwise connecting fails the same way.
        with suppress(socket.gaierror):
            try:
                self.check(host)
            except StepError as error:
                error.maybe_sent = "trace" in request.extensions  # A redirect: the first request got through.
                raise
        request.extensions["trace"] = trace


def refuse_private(host: str, address: str) -> None:
    found = ipaddress.ip_address(address.partition("%")[0])
    found = getattr(found, "ipv4_mapped", None) or found
    if not found.is_global or found.is_multicast:
        raise StepError(
            f"{host} is on this computer or a private network, which the step may not reach.",
            cause="Private addresses are refused, so that data from outside cannot steer a workflow to them.",
            fix="If it is meant, turn on “Allow private addresses” in the step (allowPrivateNetwork: true).",
        )
