import msgspec
import pytest

from tests.support.runs import Flows, until
from tests.support.servers.daemons import HOST, free_port
from tests.support.servers.mail import PASSWORD, Smtp
from tipeline.connectors.mail.account import MailServer
from tipeline.db.accounts import StoredAccounts
from tipeline.features.variables.accounts import AccountForm
from tipeline.services import Services
from tipeline.workflow.problems import UserError

SEND = "- {group: email, name: send, params: {account: work, to: anna@example.com, subject: Hi}}"


def outcomes(services, form):
    return [check.ok for check in services.accounts.test(form)]


def in_home(services, secret):
    return [path for path in services.home.root.rglob("*") if path.is_file() and secret.encode() in path.read_bytes()]


@pytest.fixture
def work(services, provider, sign_ins, mailbox):
    """An account that has signed in."""
    form = AccountForm("work", mailbox.address, provider)
    started = services.accounts.begin_sign_in(form)
    assert services.accounts.finish_sign_in(started.identifier) is None
    sign_ins.visit(started.url)
    assert services.accounts.finish_sign_in(started.identifier, 30).signed_in
    sign_ins.refreshes.clear()
    return form


def give_token(services, token):
    StoredAccounts(services.store).renew("work", lambda stored: stored | {"token": token})


def test_an_account_is_a_secret_variable_whose_password_is_never_handed_out(services, mail_account):
    (row,) = services.accounts.list()
    assert (row.name, row.password, row.has_password) == ("office", None, True)
    assert (services.variables.get("office").secret, services.variables.get("office").value) == (True, None)
    assert not in_home(services, PASSWORD)
    services.accounts.remove("office")
    assert services.accounts.list() == []


def test_an_account_with_a_mistake_made_by_hand_hides_no_other(services):
    smtp = {"host": HOST, "port": 25}
    services.variables.set("misspelt", {"address": "a@example.com", "smtp": smtp, "pasword": "x"})
    services.variables.set("own", {"address": "b@example.com", "smtp": smtp, "provider": "ours"})
    assert [(row.name, row.provider) for row in services.accounts.list()] == [("own", "")]
    with pytest.raises(UserError, match="pasword"):
        services.accounts.get("misspelt")


def test_the_password_stays_when_other_things_change_but_goes_to_no_other_server(services, mail_account, mailbox):
    form = msgspec.structs.replace(mail_account, password=None, imap=MailServer(HOST, mailbox.server.port, "starttls"))
    services.accounts.save(form)
    assert outcomes(services, form) == [True, True]
    form.imap = MailServer("imap.example.com", 993)
    with pytest.raises(UserError, match="Enter the password again"):
        services.accounts.save(form)


def test_a_test_says_what_is_wrong_with_each_server_and_saves_nothing(services, mail_account, smtp):
    wrong = msgspec.structs.replace(mail_account, password="wrong", smtp=MailServer(HOST, free_port()))
    sending, reading = services.accounts.test(wrong)
    assert "Connection refused" in sending.message
    assert sending.fix == "Check the address and port, and that the service is running."
    assert "refused the login" in reading.message
    assert (outcomes(services, services.accounts.get("office")), smtp.mails) == ([True, True], [])


def test_a_test_notices_a_server_that_wants_a_login(services, sign_ins, trusted):
    with Smtp(sign_ins).listening(tls_context=trusted.tls, auth_required=True, auth_require_tls=True) as port:
        (check,) = services.accounts.test(AccountForm("a", "a@example.com", smtp=MailServer(HOST, port)))
    assert (check.ok, check.fix) == (False, "The server wants a login.")


@pytest.mark.parametrize(
    ("form", "problem"),
    [
        (AccountForm("limit", "a@example.com"), "already a global variable"),
        (AccountForm("a", "anna"), "not a mail address"),
        (AccountForm("a", "a@example.com"), "Give a server"),
        (
            AccountForm("a", "a@example.com", smtp=MailServer("https://mail.example.com", 25)),
            "not the name of a server",
        ),
        (AccountForm("a", "a@example.com", "microsoft"), "Ask your administrator"),
    ],
)
def test_a_wrong_form_is_refused(services, form, problem):
    services.variables.set("limit", {"a": 1})
    with pytest.raises(UserError, match=problem):
        services.accounts.save(form)


def test_a_signed_in_account_sends_and_reads_with_its_token(services, work, sign_ins):
    assert (outcomes(services, work), sign_ins.refreshes) == ([True, True], [])
    assert services.variables.get("work").type == "oauthToken"


def test_a_sign_in_ignores_a_stranger_and_reports_a_refusal(services, provider, sign_ins):
    started = services.accounts.begin_sign_in(AccountForm("work", "denied@example.com", provider))
    assert sign_ins.visit(started.url.replace("state=", "state=x")).status_code == 400
    assert services.accounts.finish_sign_in(started.identifier) is None
    sign_ins.visit(started.url)
    with pytest.raises(UserError, match="access_denied"):
        services.accounts.finish_sign_in(started.identifier, 30)
    assert services.accounts.list() == []


def test_a_token_that_was_withdrawn_early_is_renewed(services, work, sign_ins):
    sign_ins.users.clear()
    assert (outcomes(services, work), sign_ins.refreshes) == ([True, True], [work.address])


def test_a_lapsed_sign_in_says_so(services, work, sign_ins):
    give_token(services, sign_ins.issue(work.address, age=7200) | {"refresh_token": "withdrawn"})
    assert "invalid_grant" in services.accounts.test(work)[0].message


@pytest.mark.usefixtures("real_workers")
def test_two_processes_with_an_expired_token_refresh_it_once(services, work, sign_ins, smtp, tmp_path, monkeypatch):
    give_token(services, sign_ins.issue(work.address, age=7200))
    # The refresh is answered only when both runs have read the old token and reached the mail server.
    monkeypatch.setattr(sign_ins, "before_refresh", lambda: until(lambda: smtp.secured >= 2))
    flows = Flows(services, tmp_path)
    flows.write(SEND)
    runs = [flows.start(), flows.start()]
    assert [flows.wait(run).status for run in runs] == ["success", "success"]
    assert (len(smtp.mails), sign_ins.refreshes) == (2, [work.address])
    with Services.open() as restarted:
        assert (outcomes(restarted, work), sign_ins.refreshes) == ([True, True], [work.address])
        token = StoredAccounts(restarted.store).get("work")["token"]
    assert not in_home(services, token["access_token"]) + in_home(services, token["refresh_token"])
