"""Servers on loopback. The slow ones start when a test first asks for them, and serve the whole session."""

import os
import ssl
import uuid
from types import SimpleNamespace

import pytest


@pytest.fixture
def no_proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    """A certificate for 127.0.0.1, from an authority that nobody knows."""
    import trustme

    issuer, path = trustme.CA(), tmp_path_factory.mktemp("authority") / "authority.pem"
    issuer.cert_pem.write_to_path(path)
    certificate, tls = issuer.issue_cert("127.0.0.1"), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate.configure_cert(tls)
    return SimpleNamespace(issuer=issuer, path=path, certificate=certificate, tls=tls)


@pytest.fixture
def trusted(authority, monkeypatch):
    """As if IT had installed the authority on this computer."""
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.path))
    return authority


@pytest.fixture
def web(no_proxy):
    from tests.support.servers.web import Web

    with Web() as server:
        yield server


@pytest.fixture(scope="session")
def sign_ins():
    from tests.support.servers.web import SignInService

    with SignInService() as service:
        yield service


@pytest.fixture
def smtp(sign_ins, trusted):
    """Offers STARTTLS and a login, and insists on neither."""
    from tests.support.servers.mail import Smtp

    server = Smtp(sign_ins)
    with server.listening(tls_context=trusted.tls) as server.port:
        yield server


@pytest.fixture(scope="session")
def imap(authority, sign_ins):
    from tests.support.servers.mail import dovecot

    with dovecot(authority.certificate, sign_ins) as server:
        yield server


@pytest.fixture
def mailbox(imap):
    from tests.support.servers.mail import Mailbox

    return Mailbox(imap, f"office{uuid.uuid4().hex[:8]}@example.com")


@pytest.fixture
def mail_account(services, smtp, mailbox, no_proxy):
    """The account “office”, saved in the home: it sends through `smtp` and reads `mailbox`."""
    from tests.support.servers.mail import PASSWORD
    from tipeline.connectors.mail.account import MailServer
    from tipeline.features.variables.accounts import AccountForm

    servers = MailServer("127.0.0.1", smtp.port, "starttls"), MailServer("127.0.0.1", mailbox.server.tls_port, "tls")
    form = AccountForm("office", mailbox.address, "", "Büro Nord", "", PASSWORD, *servers)
    services.accounts.save(form)
    return form


@pytest.fixture
def provider(services, sign_ins, smtp, imap, no_proxy, monkeypatch):
    """Microsoft 365, with the servers on loopback in the place of its own."""
    from tipeline.connectors.mail.account import MailServer
    from tipeline.features.variables.accounts import PROVIDERS, Provider

    servers = MailServer("127.0.0.1", smtp.port, "starttls"), MailServer("127.0.0.1", imap.tls_port, "tls")
    endpoints = sign_ins.client["authEndpoint"], sign_ins.client["tokenEndpoint"]
    monkeypatch.setitem(PROVIDERS, "microsoft", Provider(*servers, *endpoints, ["mail"], {}))
    services.settings.set("microsoftClientId", "app")
    return "microsoft"


@pytest.fixture(scope="session")
def _postgres():
    from tests.support.servers import databases

    with databases.postgres() as server:
        yield server


@pytest.fixture(scope="session")
def _mariadb():
    from tests.support.servers import databases

    with databases.mariadb() as server:
        yield server


def _new_database(client, port, administer):
    from tests.support.servers.databases import PASSWORD

    administer(f"CREATE DATABASE {(name := f'test_{uuid.uuid4().hex[:8]}')}")
    connection = {"host": "127.0.0.1", "port": port, "user": "clerk", "password": PASSWORD, "database": name}
    return {"client": client, "connection": connection}


@pytest.fixture
def postgres(_postgres):
    """The `configuration` of an empty database."""
    return _new_database("pg", *_postgres)


@pytest.fixture
def mariadb(_mariadb):
    return _new_database("mysql", *_mariadb)


@pytest.fixture
def temporal(no_proxy, monkeypatch):
    """The address of an empty Temporal server."""
    from tests.support.servers.temporal import temporal_server

    for name in [name for name in os.environ if name.startswith("TEMPORAL_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("TEMPORAL_CONFIG_FILE", os.devnull)
    with temporal_server() as address:
        yield address


@pytest.fixture(scope="session")
def sshd():
    from tests.support.servers import ssh

    with ssh.sshd() as server:
        yield server
