"""Finding the proxy that the system names for a host, and connecting through that proxy."""

import socket
import ssl
import threading
import urllib.request
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import httpx

_SOCKS_SECONDS = 30.0


def proxy_for(scheme: str, host: str) -> str | None:
    """Returns the proxy's URL, if any. httpx alone would ignore the proxy exceptions of Windows and macOS."""
    proxies = urllib.request.getproxies()
    key = next((key for key in (scheme, "all", "socks") if proxies.get(key)), None)
    if key is None or urllib.request.proxy_bypass(host):
        return None
    kind, _, address = proxies[key].rpartition("://")
    # For a SOCKS proxy of no stated version, GNOME says socks://, Windows socks4:// and macOS http://.
    is_socks = key == "socks" or kind.lower().startswith("socks")
    return f"{'socks5h' if is_socks else kind or 'http'}://{address}"


def transport_through(proxy: str | None, trust: ssl.SSLContext | bool) -> httpx.HTTPTransport:
    kind = _SocksTransport if proxy and proxy.startswith("socks") else httpx.HTTPTransport
    return kind(verify=trust, proxy=proxy)


class _SocksTransport(httpx.HTTPTransport):
    def handle_request(self, request: httpx.Request) -> httpx.Response:
        request.extensions["trace"] = _handshake_watch(request.extensions.get("timeout", {}).get("connect"))
        return super().handle_request(request)


def _handshake_watch(seconds: float | None) -> Callable[[str, dict[str, Any]], None]:
    """Returns a trace hook that limits the SOCKS handshake's time, and turns its failure into a ProxyError. httpx gives
    the handshake no time limit, and its own errors do not show that the request was never sent.
    """
    stream: Any = None

    def hang_up() -> None:
        with suppress(OSError):
            stream.get_extra_info("socket").shutdown(socket.SHUT_RDWR)

    timer = threading.Timer(seconds or _SOCKS_SECONDS, hang_up)

    def trace(event: str, details: dict[str, Any]) -> None:
        nonlocal stream
        if event == "socks.setup_socks5_connection.started":
            stream = details["stream"]
            timer.start()
        elif event == "socks.setup_socks5_connection.complete":
            timer.cancel()
        elif event == "socks.setup_socks5_connection.failed":
            timer.cancel()
            stream.close()
            raise httpx.ProxyError(f"the proxy made no SOCKS 5 connection ({str(details['exception']).rstrip('.')})")

    return trace
