"""aiosmtpd and Dovecot."""

import email
import email.policy
import grp
import imaplib
import pwd
import subprocess
from base64 import b64decode
from contextlib import contextmanager
from types import SimpleNamespace

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support.programs import cannot_run
from tests.support.servers.daemons import HOST, Daemon, find_daemon, free_port, is_open

PASSWORD = "pw-Grün9!x/7"


def parse(content):
    return email.message_from_bytes(content, policy=email.policy.default)


class Smtp:
    """`mails` has what it accepted. `refuses` maps an address, "AUTH" or "DATA" to an answer."""

    def __init__(self, sign_ins):
        self.mails, self.refuses, self._sign_ins = [], {}, sign_ins
        self.secured = 0

    @contextmanager
    def listening(self, **options):
        options = {"authenticator": self._authenticate, "auth_require_tls": False} | options
        controller = Controller(self, HOST, free_port(), server_hostname="mail.test", ready_timeout=60, **options)
        controller.start()
        try:
            yield controller.port
        finally:
            controller.stop()

    def handle_STARTTLS(self, server, session, envelope):
        self.secured += 1
        return True

    async def handle_RCPT(self, server, session, envelope, address, options):
        envelope.rcpt_tos += [] if address in self.refuses else [address]
        return self.refuses.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        if "DATA" not in self.refuses:
            encrypted = server.transport.get_extra_info("ssl_object") is not None
            details = {"recipients": envelope.rcpt_tos, "user": session.auth_data, "encrypted": encrypted}
            details["greeting"] = session.host_name
            self.mails.append(SimpleNamespace(raw=envelope.content, message=parse(envelope.content), **details))
        return self.refuses.get("DATA", "250 OK")

    async def auth_XOAUTH2(self, server, arguments):
        user, token = (part.partition("=")[2] for part in b64decode(arguments[1]).decode().split("\1")[:2])
        if self._sign_ins.users.get(token.removeprefix("Bearer ")) == user:
            return AuthResult(success=True, auth_data=user)
        await server.challenge_auth('{"status":"401"}')
        return AuthResult(success=False, handled=False)

    def _authenticate(self, server, session, envelope, method, login):
        if "AUTH" in self.refuses:
            return AuthResult(success=False, handled=False, message=self.refuses["AUTH"])
        return AuthResult(success=login.password.decode() == PASSWORD, handled=False, auth_data=login.login.decode())


_DOVECOT = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/output.log
default_internal_user = {user}
default_internal_group = {group}
default_login_user = {user}
first_valid_uid = 1
first_valid_gid = 1
listen = {host}
protocols = imap
ssl_cert = <{folder}/server.pem
ssl_key = <{folder}/server.pem
auth_mechanisms = plain xoauth2
auth_failure_delay = 0
mail_fsync = never
mail_location = maildir:{folder}/mail/%u
namespace inbox {{
  inbox = yes
  mailbox "Gesendete Elemente" {{
    special_use = \\Sent
    auto = create
  }}
}}
passdb {{
  driver = oauth2
  mechanisms = xoauth2
  args = {folder}/oauth2.conf
}}
passdb {{
  driver = static
  mechanisms = plain
  args = password={password}
}}
userdb {{
  driver = static
  args = uid={uid} gid={gid} home={folder}/mail/%u
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  service_count = 0
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
"""


@contextmanager
def dovecot(certificate, sign_ins):
    """Any user name has a mailbox, and PASSWORD opens it."""
    program = find_daemon("dovecot")
    if not (version := subprocess.check_output([program, "--version"], text=True).strip()).startswith("2.3"):
        cannot_run(f"the test configuration is written for Dovecot 2.3, and this is {version}")
    daemon, ports = Daemon(), {"port": free_port(), "tls_port": free_port()}
    uid, gid = daemon.ids
    daemon.write("server.pem", certificate.private_key_and_cert_chain_pem.bytes().decode())
    daemon.write("oauth2.conf", f"introspection_mode = post\nintrospection_url = {sign_ins.url}/whose\n")
    who = {"uid": uid, "gid": gid, "user": pwd.getpwuid(uid).pw_name, "group": grp.getgrgid(gid).gr_name}
    settings = daemon.write(
        "dovecot.conf", _DOVECOT.format(folder=daemon.folder, host=HOST, password=PASSWORD, **who, **ports)
    )
    named = {"DOVECOT_HOSTDOMAIN": "mail.test"}
    with daemon.running(program, "-F", "-c", settings, ready=lambda: is_open(ports["port"]), env=named):
        yield SimpleNamespace(**ports)


class Mailbox:
    """One user's mailbox, seen without the product."""

    def __init__(self, server, address):
        self.server, self.address = server, address

    @contextmanager
    def connected(self):
        with imaplib.IMAP4(HOST, self.server.port) as client:
            client.authenticate("PLAIN", lambda _: f"\0{self.address}\0{PASSWORD}".encode())
            yield client

    def receive(self, content, *, arrived=None, flags=None):
        with self.connected() as client:
            assert client.append("INBOX", flags, arrived, bytes(content))[0] == "OK"

    def mails(self, folder="INBOX", criteria="ALL"):
        with self.connected() as client:
            assert client.select(f'"{folder}"', readonly=True)[0] == "OK"
            numbers = client.search(None, criteria)[1][0].decode().split()
            return [parse(client.fetch(number, "(BODY.PEEK[])")[1][0][1]) for number in numbers]

    def subjects(self, folder="INBOX", criteria="ALL"):
        return [mail["Subject"] for mail in self.mails(folder, criteria)]


def letter(subject="Orders", sender="anna@example.com", text="Hello", **files):
    message = email.message.EmailMessage(email.policy.SMTP)
    message["From"], message["To"], message["Subject"] = sender, "office@example.com", subject
    message["Message-ID"] = email.utils.make_msgid(domain="example.com")
    message.set_content(text)
    for name, content in files.items():
        message.add_attachment(content, "application", "octet-stream", filename=name)
    return message
