"""Checks on servers and names."""

import ipaddress
import socket
import sys
import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias

from tipeline.connectors.servers import Host, Port, patience, reason
from tipeline.sdk import Context, DataError, Effect, Field, Number, Row, StepError, Value, action
from tipeline.sdk.shared_help import with_help

if TYPE_CHECKING:
    from cryptography import x509

_NameServer: TypeAlias = Annotated[str, Field(label="Name server", advanced=True)]
_host_help = with_help(host="Its name or address.")
_server_help = with_help(server="The address of a name server to ask instead of the usual one, with :port if need be.")
_USUAL_SECONDS = 15.0
_NAME_PARTS = {"2.5.4.3": "CN", "2.5.4.6": "C", "2.5.4.7": "L", "2.5.4.8": "ST", "2.5.4.10": "O", "2.5.4.11": "OU"}


@action(Effect.READS, title="Wait for a server", sentence="Wait until {host} answers on {port}", keywords="tcp up open")
@_host_help
def wait_port(
    run: Context,
    host: Host,
    port: Port,
    timeout: Annotated[Number, Field(label="Time-out in ms", minimum=0)] = 60_000,
) -> bool:
    """Waits until a port takes connections, and fails if it does not in time.

    Args:
        port: The port to try.
        timeout: How long to keep trying.
    """
    run.network.check(host, allow_private=True)
    end = time.monotonic() + timeout / 1000
    while True:
        try:
            socket.create_connection((host, port), min(max(end - time.monotonic(), 0.5), 3)).close()
        except OSError as error:
            if time.monotonic() >= end:
                raise StepError(f"{host} did not answer on port {port} within {timeout / 1000:g} s.") from error
            time.sleep(0.1)
            run.check()
        else:
            return True


@action(Effect.READS, title="Ping a server", sentence="Ping {host}", result="isUp", keywords="icmp reachable online")
@_host_help
def ping(run: Context, host: Host) -> bool:
    """Whether a computer answers a ping. Many that are running are set not to."""
    run.network.check(host, allow_private=True)
    once = {"win32": ("-n", "1", "-w", "3000"), "darwin": ("-c", "1", "-t", "3")}.get(sys.platform, ("-c1", "-W3"))
    done = run.programs.run(["ping", *once, host], seconds=30)
    if "not permitted" in done.stderr:
        raise StepError("This user may not send a ping.", fix="Use “Wait for a server” instead.")
    # Windows also ends well when a router answers that the computer is unreachable.
    return done.code == 0 and (sys.platform != "win32" or "TTL=" in done.stdout or ":" in host)


@action(
    Effect.READS, title="Find a server's addresses", sentence="Look up {hostname}", result="addresses", keywords="ip"
)
def lookup(hostname: Host) -> list[Row]:
    """Gives each address, with its family (4 or 6), as this computer finds them.

    Args:
        hostname: The name to look up.
    """
    try:
        found = socket.getaddrinfo(hostname, None, type=socket.SOCK_STREAM)
    except OSError as error:
        raise StepError(f"{hostname} could not be looked up: {reason(error)}.") from error
    families = {address[0]: 6 if family == socket.AF_INET6 else 4 for family, *_, address in found}
    return [{"address": address, "family": family} for address, family in families.items()]


@action(
    Effect.READS,
    name="resolveDNS",
    title="Read DNS records",
    sentence="Read the {type} records of {host}",
    result="records",
)
@_server_help
def resolve_dns(
    run: Context,
    host: Annotated[Host, Field(label="Name")],
    type: Literal["A", "AAAA", "MX", "NS", "CNAME", "TXT"] = "A",
    server: _NameServer = "",
) -> list[Value]:
    """Gives addresses or names; for MX an exchange and a priority each, and for TXT a list of texts each.

    Args:
        host: The name to ask about.
        type: The kind of record.
    """
    records = _ask(run, host, type, server)
    if type == "MX":
        ordered = sorted(records, key=lambda record: record.preference)
        return [{"exchange": record.exchange.to_text(True), "priority": record.preference} for record in ordered]
    if type == "TXT":
        return [[text.decode(errors="replace") for text in record.strings] for record in records]
    return sorted(record.to_text().removesuffix(".") for record in records)


@action(
    Effect.READS, name="reverseDNS", title="Find an address's names", sentence="Find the names of {ip}", result="names"
)
@_server_help
def reverse_dns(run: Context, ip: Annotated[str, Field(label="IP address")], server: _NameServer = "") -> list[str]:
    """Gives the names that DNS has for an address.

    Args:
        ip: Such as 192.0.2.7.
    """
    try:
        name = ipaddress.ip_address(ip.strip()).reverse_pointer
    except ValueError:
        raise DataError(f"“{ip}” is not an IP address.", fix="Give one such as 192.0.2.7.") from None
    return sorted(record.target.to_text(True) for record in _ask(run, name, "PTR", server))


def _ask(run: Context, name: str, kind: str, server: str) -> list[Any]:
    import dns.exception
    import dns.resolver

    try:
        resolver = dns.resolver.Resolver(configure=not server)
        if server:
            address, _, port = server.strip().partition(":") if server.count(":") == 1 else (server.strip(), "", "")
            resolver.port, resolver.nameservers = int(port or 53), [str(ipaddress.ip_address(address))]
            run.network.check(address, allow_private=True)
        return list(resolver.resolve(name, kind, raise_on_no_answer=False, lifetime=patience(run, _USUAL_SECONDS)))
    except dns.resolver.NXDOMAIN:
        raise DataError(f"DNS does not know {name}.", fix="Check the spelling.") from None
    except dns.exception.DNSException as error:
        raise StepError(f"DNS gave no answer for {name}: {reason(error)}.", fix="Check the network.") from error
    except ValueError:
        raise DataError(f"“{server}” is not the IP address of a name server.") from None


@action(
    Effect.READS,
    title="Check a server's certificate",
    sentence="Check the certificate of {host}",
    result="certificate",
    keywords="ssl tls https expiry",
)
@_host_help
def check_tls_certificate(run: Context, host: Host, port: Port = 443) -> Row:
    """Gives a certificate's subject, issuer, validFrom, validTo, daysRemaining and subjectAltNames.

    `valid` says whether this computer trusts it, and `problem` why not.

    Args:
        port: One that speaks TLS from the start.
    """
    import ssl

    from cryptography import x509

    def fetch(context: ssl.SSLContext) -> x509.Certificate:
        with (
            socket.create_connection((host, port), patience(run, _USUAL_SECONDS)) as plain,
            context.wrap_socket(plain, server_hostname=host) as secured,
        ):
            return x509.load_der_x509_certificate(secured.getpeercert(True) or b"")

    run.network.check(host, allow_private=True)
    try:
        try:
            return _described(fetch(run.network.tls()), None)
        except ssl.SSLCertVerificationError as distrust:
            only_looking = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            only_looking.check_hostname, only_looking.verify_mode = False, ssl.CERT_NONE
            return _described(fetch(only_looking), reason(distrust))
    except OSError as error:
        raise StepError(f"{host} showed no certificate on port {port}: {reason(error)}.") from error


def _described(certificate: "x509.Certificate", problem: str | None) -> Row:
    from cryptography import x509

    def parts(name: x509.Name) -> Row:
        return {_NAME_PARTS.get(part.oid.dotted_string, part.oid.dotted_string): str(part.value) for part in name}

    names = []
    with suppress(x509.ExtensionNotFound):
        names = [
            str(one.value) for one in certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        ]
    return {
        "valid": problem is None,
        "problem": problem,
        "subject": parts(certificate.subject),
        "issuer": parts(certificate.issuer),
        "validFrom": certificate.not_valid_before_utc,
        "validTo": certificate.not_valid_after_utc,
        "daysRemaining": (certificate.not_valid_after_utc - datetime.now(UTC)).days,
        "subjectAltNames": names,
    }
