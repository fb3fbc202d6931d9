"""Host names. Not part of the public API."""

import ipaddress


def is_loopback(host: str) -> bool:
    """Whether what is sent to it stays on this computer."""
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
