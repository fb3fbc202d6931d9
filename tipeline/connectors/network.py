"""`run.network`: connections that reach a private address only where the step says that they may."""

import ipaddress
import socket
import ssl
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, Self

import httpx
import truststore

from tipeline import APP_NAME, __version__
from tipeline.connectors.proxies import proxy_for, transport_through
from tipeline.sdk import StepError

_NAT64 = ipaddress.ip_network("64:ff9b::/96")


class GuardedNetwork:
    """Implements `sdk.context.Network`."""

    def __init__(self, admit: Callable[[str], None] = lambda _: None) -> None:
        self.admit = admit
        """Raises for a host that the workflow may not reach at all."""
        self._clients: dict[bool, httpx.Client] = {}
        self.tls: Callable[[], ssl.SSLContext] = cache(system_trust)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for client in self._clients.values():
            client.close()

    def http(self, *, allow_private: bool = False) -> httpx.Client:
        # The two clients share no connections, so a connection to a private address is never reused without permission.
        if allow_private not in self._clients:
            self._clients[allow_private] = httpx.Client(
                transport=_Routes(self, allow_private),
                follow_redirects=True,
                headers={"user-agent": f"{APP_NAME}/{__version__}"},
                trust_env=False,
            )
        return self._clients[allow_private]

    def check(self, host: str, *, allow_private: bool = False) -> None:
        self.admit(host)
        if not allow_private:
            for *_, address in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM):
                refuse_private(host, str(address[0]))


class _Routes(httpx.BaseTransport):
    """Checks the host of each request and redirect, and sends it through the proxy that the system names."""

    def __init__(self, network: GuardedNetwork, allow_private: bool) -> None:
        self._network = network
        self._allow_private = allow_private
        self._transports: dict[tuple[str | None, bool], httpx.HTTPTransport] = {}

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        host = request.url.raw_host.decode()
        self._network.admit(host)
        proxy = proxy_for(request.url.scheme, host)
        if not self._allow_private:
            # A failed look-up is ignored. A proxy may know the name, and without a proxy the connection fails anyway.
            with suppress(socket.gaierror):
                self._network.check(host)
            request.extensions["trace"] = _peer_check(host) if proxy is None else None
        route = (proxy, secure := request.url.scheme == "https")
        if route not in self._transports:
            # Plain HTTP loads no certificates.
            trust = self._network.tls() if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            self._transports[route] = transport_through(proxy, trust)
        return self._transports[route].handle_request(request)

    def close(self) -> None:
        for transport in self._transports.values():
            transport.close()


def system_trust() -> ssl.SSLContext:
    if sys.platform in ("win32", "darwin") or not ssl.get_default_verify_paths().cafile:
        return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    return ssl.create_default_context()  # truststore would read the same file again for each connection.


def _peer_check(host: str) -> Callable[[str, dict[str, Any]], None]:
    """Returns a trace hook that checks the connected address, since a name can resolve differently the second time."""

    def trace(event: str, details: dict[str, Any]) -> None:
        if event == "connection.connect_tcp.complete":
            stream = details["return_value"]
            try:
                refuse_private(host, stream.get_extra_info("server_addr")[0])
            except StepError:
                stream.close()
                raise

    return trace


def is_private(address: str) -> bool:
    found = ipaddress.ip_address(address.partition("%")[0])
    if isinstance(found, ipaddress.IPv6Address):
        if found.is_site_local:
            return True
        carried = ipaddress.IPv4Address(found.packed[-4:]) if found in _NAT64 else None
        found = carried or found.ipv4_mapped or found.sixtofour or found
    return not found.is_global or found.is_multicast or found.is_reserved


def refuse_private(host: str, address: str) -> None:
    if is_private(address):
        raise StepError(
            f"{host} is on this computer or a private network, which the step may not reach.",
            cause="Private addresses are refused, so that data from outside cannot steer a workflow to them.",
            fix="If it is meant, turn on “Allow private addresses” in the step (allowPrivateNetwork: true).",
        )
