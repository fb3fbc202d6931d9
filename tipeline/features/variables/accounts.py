"""Mail accounts. Each is a secret global variable, whose password and tokens are never handed out."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from tipeline.connectors.mail.account import Access, MailAccount, MailServer, account_names, find_account
from tipeline.connectors.mail.addresses import to_addresses
from tipeline.connectors.mail.microsoft import advice_on
from tipeline.connectors.oauth.sign_in import SignIn
from tipeline.connectors.oauth.tokens import Client
from tipeline.connectors.servers import to_host
from tipeline.db.accounts import StoredAccounts
from tipeline.db.database import Store
from tipeline.db.globals import global_names
from tipeline.db.paging import Schema
from tipeline.db.settings import find_setting, read_setting
from tipeline.diagnosis import diagnose
from tipeline.features.variables.service import Variables
from tipeline.redaction.redactor import Redactor
from tipeline.rpc import operation
from tipeline.sdk import StepError
from tipeline.workflow.checks import name_problem
from tipeline.workflow.identifiers import new_identifier
from tipeline.workflow.problems import UserError

_TEST_SECONDS = 15


class Provider(NamedTuple):
    smtp: MailServer
    imap: MailServer
    auth_endpoint: str
    token_endpoint: str
    scopes: list[str]
    hints: dict[str, str]


PROVIDERS = {
    "microsoft": Provider(
        MailServer("smtp.office365.com", 587, "starttls"),
        MailServer("outlook.office365.com", 993, "tls"),
        "https://login.microsoftonline.com/{tenant}/oauth2/v2.0/authorize",
        "https://login.microsoftonline.com/{tenant}/oauth2/v2.0/token",
        ["https://outlook.office.com/IMAP.AccessAsUser.All", "https://outlook.office.com/SMTP.Send", "offline_access"],
        {},
    ),
    "google": Provider(
        MailServer("smtp.gmail.com", 465, "tls"),
        MailServer("imap.gmail.com", 993, "tls"),
        "https://accounts.google.com/o/oauth2/v2/auth",
        "https://oauth2.googleapis.com/token",
        ["https://mail.google.com/"],
        {"access_type": "offline", "prompt": "consent"},  # Without these, Google gives no refresh token.
    ),
}


class AccountForm(Schema):
    name: str
    address: str
    provider: Literal["", "microsoft", "google"] = ""
    """With a provider, the user signs in through a browser, and the servers and password below are ignored."""
    sender_name: str = ""
    user: str = ""
    password: str | None = None
    """None keeps the stored password, as long as the servers are the same."""
    smtp: MailServer | None = None
    imap: MailServer | None = None


class AccountRow(AccountForm):
    has_password: bool = False
    signed_in: bool = False


class AccountCheck(Schema):
    part: Literal["sending", "reading"]
    ok: bool
    message: str
    fix: str = ""


class SignInStart(Schema):
    identifier: str
    url: str
    """The sign-in page. Open it in a browser on the computer that keeps the account."""


class MailAccounts:
    def __init__(self, store: Store, variables: Variables) -> None:
        self._store = store
        self._variables = variables
        self._stored = StoredAccounts(store)
        self._sign_ins: dict[str, tuple[SignIn, str, MailAccount]] = {}

    @operation("view")
    def get(self, name: str) -> AccountRow:
        try:
            found = find_account(self._stored, name)
        except StepError as error:
            raise UserError(error.message) from None
        provider: Any = found.provider if found.provider in PROVIDERS else ""
        row = AccountRow(name, found.address, provider, found.sender_name, found.user, smtp=found.smtp, imap=found.imap)
        return replace(row, has_password=bool(found.password), signed_in=bool(found.token))

    @operation("admin")
    def save(self, form: AccountForm, new: bool = False) -> AccountRow:
        with self._store.writing():
            return self._put(form.name, self._account(form, new))

    @operation("admin")
    def remove(self, name: str) -> None:
        self._variables.remove(self.get(name).name)

    @operation("admin")
    def test(self, form: AccountForm, new: bool = False) -> list[AccountCheck]:
        """Log in to each server. Nothing is sent or changed, and the form need not have been saved."""
        from tipeline.connectors.mail.imap import open_mailbox
        from tipeline.connectors.mail.smtp import open_sending
        from tipeline.connectors.network import GuardedNetwork

        account, secrets = self._account(form, new), Redactor(contacts=False)
        if account.oauth and not account.token:
            raise UserError("Sign in first.")

        def check(
            part: Literal["sending", "reading"], opened: Callable[[Access], AbstractContextManager[object]]
        ) -> AccountCheck:
            try:
                with opened(access):
                    return AccountCheck(part, True, f"{part.capitalize()} works.")
            except StepError as error:
                found = diagnose(error, in_run=False)
                # The error's usual fix would send the user to the form that is already open.
                fix = (error.cause or error.fix) if error.fix else found.fix
                if advice := advice_on(error.message):
                    fix = f"{advice.cause} {advice.fix}"
                return AccountCheck(part, False, secrets.text(found.message), fix)

        with GuardedNetwork() as network:
            access = Access(account, network, self._stored, form.name, _TEST_SECONDS, secrets.remember)
            checks = [check("sending", open_sending)] if account.smtp else []
            return checks + ([check("reading", open_mailbox)] if account.imap else [])

    def begin_sign_in(self, form: AccountForm, new: bool = False) -> SignInStart:
        if not form.provider:
            raise UserError("This kind of account has a password instead of a sign-in.")
        account = replace(self._account(form, new), oauth=(client := self._client(form.provider)))
        try:
            sign_in = SignIn(client, 0, login_hint=account.address, **PROVIDERS[form.provider].hints)
        except StepError as error:
            raise UserError(error.message) from error
        self._sign_ins[identifier := new_identifier()] = (sign_in, form.name, account)
        return SignInStart(identifier, sign_in.url)

    def finish_sign_in(self, identifier: str, seconds: float = 0) -> AccountRow | None:
        """Saves the account once the user has signed in. None while they have not."""
        from tipeline.connectors.network import GuardedNetwork

        if (waiting := self._sign_ins.get(identifier)) and not waiting[0].wait(seconds):
            return None
        if (waiting := self._sign_ins.pop(identifier, None)) is None:
            raise UserError("The sign-in was canceled.")
        sign_in, name, account = waiting
        try:
            with sign_in, GuardedNetwork() as network:
                return self._put(name, replace(account, token=sign_in.token(network.http(allow_private=True))))
        except StepError as error:
            raise UserError(error.message) from error

    def cancel_sign_in(self, identifier: str) -> None:
        if waiting := self._sign_ins.pop(identifier, None):
            waiting[0].close()

    def close(self) -> None:
        for identifier in [*self._sign_ins]:
            self.cancel_sign_in(identifier)

    def _put(self, name: str, account: MailAccount) -> AccountRow:
        kind, about = "oauthToken" if account.oauth else "object", f"Mail account for {account.address}"
        self._variables.set(name, msgspec.to_builtins(account), kind, True, True, about)
        return self.get(name)

    def _account(self, form: AccountForm, new: bool) -> MailAccount:
        if problem := name_problem(form.name):
            raise UserError(problem)
        exists = form.name in account_names(self._stored)
        if (new or not exists) and form.name in global_names(self._store):
            raise UserError(f"There is already {'an account' if exists else 'a global variable'} “{form.name}”.")
        try:
            stored = find_account(self._stored, form.name) if exists else MailAccount("")
            if len(addresses := to_addresses(form.address)) != 1:
                raise UserError("Give the account's mail address.")
            account = MailAccount(addresses[0].address, form.sender_name.strip() or addresses[0].name)
            if form.provider:
                return self._with_provider(account, form.provider, stored)
            return _with_servers(account, form, stored)
        except StepError as error:
            raise UserError(f"{error.message} {error.fix}".strip()) from None

    def _with_provider(self, account: MailAccount, provider: str, stored: MailAccount) -> MailAccount:
        same = stored.oauth and (stored.provider, stored.address) == (provider, account.address)
        client, token = (stored.oauth, stored.token) if same else (self._client(provider), {})
        known = PROVIDERS[provider]
        return replace(account, provider=provider, smtp=known.smtp, imap=known.imap, oauth=client, token=token)

    def _client(self, provider: str) -> Client:
        if not (client_id := read_setting(self._store, key := f"{provider}ClientId").strip()):
            raise UserError(f"Ask your administrator for the “{find_setting(key).label}”, and enter it in Settings.")
        known, tenant = PROVIDERS[provider], read_setting(self._store, "microsoftTenant").strip() or "common"
        secret = read_setting(self._store, "googleClientSecret").strip() if provider == "google" else ""
        endpoints = (known.auth_endpoint.format(tenant=tenant), known.token_endpoint.format(tenant=tenant))
        return Client(client_id, *endpoints, known.scopes, secret)

    @operation("view")
    def list(self) -> list[AccountRow]:
        return [self.get(name) for name in account_names(self._stored)]


def _with_servers(account: MailAccount, form: AccountForm, stored: MailAccount) -> MailAccount:
    smtp, imap = (
        replace(one, host=to_host(one.host)) if one and one.host.strip() else None for one in (form.smtp, form.imap)
    )
    if not (smtp or imap):
        raise UserError("Give a server to send with, one to read from, or both.")
    hosts, known = ({one.host for one in pair if one} for pair in ((smtp, imap), (stored.smtp, stored.imap)))
    if form.password is None and stored.password and not hosts <= known:
        raise UserError("Enter the password again, since it would go to another server.")
    password = stored.password if form.password is None else form.password
    return replace(account, user=form.user.strip(), password=password, smtp=smtp, imap=imap)
