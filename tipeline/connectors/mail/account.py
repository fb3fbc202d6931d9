"""A mail account, and the means to log in with it."""

from collections.abc import Callable
from typing import Annotated, Literal, Self, TypeAlias

import msgspec

from tipeline.connectors.mail.microsoft import advice_on
from tipeline.connectors.oauth.tokens import Client, SignInLapsed, is_fresh, refreshed
from tipeline.connectors.servers import patience, reason
from tipeline.sdk import Context, Row, StepError, Value, choices_hint
from tipeline.sdk.context import Accounts, Network
from tipeline.sdk.hosts import is_loopback

USUAL_SECONDS = 60.0
WHERE = "under Variables, Mail accounts"

Security: TypeAlias = Literal["tls", "starttls", "none", "auto"]
""""auto" uses STARTTLS if the server offers it. Without STARTTLS, a password is sent only to this computer."""


class MailServer(msgspec.Struct, frozen=True):
    host: str
    port: Annotated[int, msgspec.Meta(ge=1, le=65535)]
    security: Security = "auto"

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"

    @property
    def starts_encrypted(self) -> bool:
        return self.security == "tls" or (self.security == "auto" and self.port in (465, 993))

    def wants_starttls(self, *, offered: bool, logs_in: bool) -> bool:
        if self.starts_encrypted or self.security == "none":
            return False
        if not offered and (self.security == "starttls" or (logs_in and not is_loopback(self.host))):
            raise StepError(
                f"The mail server {self} offers no encryption, so nothing was sent to it.",
                cause="Anyone on the way could have read the password and the mail.",
                fix="Check the port. If it is right, use an account whose security is set to “None”.",
            )
        return offered

    def unreachable(self, error: Exception) -> StepError:
        return StepError(f"The mail server {self} could not be reached: {reason(error)}.")


class MailAccount(msgspec.Struct, rename="camel", frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    address: str
    sender_name: str = ""
    user: str = ""
    """The login name, if it differs from the address."""
    password: str = ""
    smtp: MailServer | None = None
    imap: MailServer | None = None
    provider: str = ""
    oauth: Client | None = None
    token: Row = {}

    @classmethod
    def of(cls, value: Value, name: str) -> Self:
        try:
            return msgspec.convert(value, cls, strict=False)
        except msgspec.ValidationError as error:
            raise StepError(f"“{name}” is not a mail account: {error}.", fix=f"Set the account up {WHERE}.") from None

    @property
    def files_sent_mail(self) -> bool:
        """Whether the server keeps a copy in Sent by itself."""
        return bool(self.smtp and self.smtp.host.lower() in ("smtp.office365.com", "smtp.gmail.com"))

    def secrets(self) -> list[Value]:
        client_secret = self.oauth and self.oauth.client_secret
        return [self.password, client_secret, self.token.get("access_token"), self.token.get("refresh_token")]


def account_names(accounts: Accounts) -> list[str]:
    """Returns the names of the valid mail accounts.

    An account that was set up by hand with a mistake stays a plain variable. A step that names it reports the mistake.
    """
    return [name for name in accounts.names() if _is_account(accounts.get(name), name)]


def _is_account(value: Value, name: str) -> bool:
    try:
        account = MailAccount.of(value, name)
    except StepError:
        return False
    return bool(account.smtp or account.imap)


def find_account(accounts: Accounts, name: str) -> MailAccount:
    if (value := accounts.get(name)) is None:
        message = f"There is no mail account “{name}”. {choices_hint(name, account_names(accounts))}"
        raise StepError(message, fix=f"Set it up {WHERE}, or correct the name.")
    return MailAccount.of(value, name)


class LoginRefused(StepError):
    def __init__(self, server: MailServer, said: str) -> None:
        cause, fix = advice_on(said) or (
            "The user name or password is wrong or has expired, or the service wants an app password.",
            f"Correct the account {WHERE} and test it, then resume the run.",
        )
        super().__init__(f"The mail server {server} refused the login: {said.rstrip('.')}.", cause=cause, fix=fix)


class Access:
    """An account in use. Its token can be renewed only if the account is stored, under `name`."""

    def __init__(
        self,
        account: MailAccount,
        network: Network,
        accounts: Accounts,
        name: str | None = None,
        seconds: float = USUAL_SECONDS,
        hide: Callable[[Value], None] = lambda _: None,
    ) -> None:
        self.account = account
        self.network = network
        self.seconds = seconds
        self._accounts = accounts
        self._name = name
        self._hide = hide
        hide(account.secrets())

    @classmethod
    def for_step(cls, run: Context, account: str | Row | MailAccount) -> Self:
        name = account if isinstance(account, str) else None
        if isinstance(account, dict):
            account = MailAccount.of(account, "account")
        found = find_account(run.accounts, account) if isinstance(account, str) else account
        return cls(found, run.network, run.accounts, name, patience(run, USUAL_SECONDS), run.secrets.hide)

    def server(self, kind: Literal["smtp", "imap"]) -> MailServer:
        """Returns the account's SMTP or IMAP server. Raises if there is none, or if the workflow may not reach it."""
        server = self.account.smtp if kind == "smtp" else self.account.imap
        if server is None:
            purpose, name = ("send with", "outgoing") if kind == "smtp" else ("read mail from", "incoming")
            raise StepError(f"The account has no server to {purpose}.", fix=f"Add its {name} server {WHERE}.")
        self.network.check(server.host, allow_private=True)
        return server

    @property
    def user(self) -> str:
        return self.account.user or self.account.address

    @property
    def logs_in(self) -> bool:
        return bool(self.account.password or self.account.oauth)

    def log_in(self, *, with_password: Callable[[str], object], with_token: Callable[[str], object]) -> None:
        """Logs in through one of the callbacks, which raise LoginRefused.

        `with_token` gets the whole XOAUTH2 answer.
        """
        if self.account.oauth is None:
            with_password(self.account.password)
            return
        if is_fresh(self.account.token):
            try:
                with_token(self._xoauth2())
            except LoginRefused:
                pass  # The token was revoked before it expired. A new token may work.
            else:
                return
        self._renew(self.account.oauth)
        with_token(self._xoauth2())

    def _xoauth2(self) -> str:
        return f"user={self.user}\1auth=Bearer {self.account.token['access_token']}\1\1"

    def _renew(self, client: Client) -> None:
        if self._name is None:
            raise StepError("The sign-in has expired.", fix="Give the account by its name, so that it can be renewed.")
        spent = self.account.token

        def renewed(stored: Row) -> Row:
            token = stored.get("token") or {}
            if token != spent and is_fresh(token):
                return stored  # Another run has renewed the token already.
            return stored | {"token": refreshed(self.network.http(allow_private=True), client, token)}

        try:
            self.account = MailAccount.of(self._accounts.renew(self._name, renewed), self._name)
        except SignInLapsed as error:
            error.fix = f"Open the account “{self._name}” {WHERE} and sign in again, then resume the run."
            raise
        self._hide(self.account.secrets())
