import msgspec
import pytest

from tests.support.runs import Flows, until
from tests.support.servers.daemons import HOST, free_port
from tests.support.servers.mail import PASSWORD, Smtp
from tipeline.core import Core
from tipeline.core.accounts import AccountForm, Server
from tipeline.store.accounts import StoredAccounts
from tipeline.workflow.problems import Refusal

SEND = "- {group: email, name: send, params: {account: work, to: anna@example.com, subject: Hi}}"


def outcomes(core, form):
    return [check.ok for check in core.accounts.test(form)]


def in_home(core, secret):
    return [path for path in core.home.root.rglob("*") if path.is_file() and secret.encode() in path.read_bytes()]


@pytest.fixture
def work(core, provider, sign_ins, mailbox):
    """An account that has signed in."""
    form = AccountForm("work", mailbox.address, provider)
    started = core.accounts.begin_sign_in(form)
    assert core.accounts.finish_sign_in(started.identifier) is None
    sign_ins.visit(started.url)
    assert core.accounts.finish_sign_in(started.identifier, 30).signed_in
    sign_ins.refreshes.clear()
    return form


def give_token(core, token):
    StoredAccounts(core.store).renew("work", lambda stored: stored | {"token": token})


def test_an_account_is_a_secret_variable_whose_password_is_never_handed_out(core, mail_account):
    (row,) = core.accounts.list()
    assert (row.name, row.password, row.has_password) == ("office", None, True)
    assert (core.variables.get("office").secret, core.variables.get("office").value) == (True, None)
    assert not in_home(core, PASSWORD)
    core.accounts.remove("office")
    assert core.accounts.list() == []


def test_an_account_with_a_mistake_made_by_hand_hides_no_other(core):
    smtp = {"host": HOST, "port": 25}
    core.variables.set("misspelt", {"address": "a@example.com", "smtp": smtp, "pasword": "x"})
    core.variables.set("own", {"address": "b@example.com", "smtp": smtp, "provider": "ours"})
    assert [(row.name, row.provider) for row in core.accounts.list()] == [("own", "")]
    with pytest.raises(Refusal, match="pasword"):
        core.accounts.get("misspelt")


def test_the_password_stays_when_other_things_change_but_goes_to_no_other_server(core, mail_account, mailbox):
    form = msgspec.structs.replace(mail_account, password=None, imap=Server(HOST, mailbox.server.port, "starttls"))
    core.accounts.save(form)
    assert outcomes(core, form) == [True, True]
    form.imap = Server("imap.example.com", 993)
    with pytest.raises(Refusal, match="Enter the password again"):
        core.accounts.save(form)


def test_a_test_says_what_is_wrong_with_each_server_and_saves_nothing(core, mail_account, smtp):
    wrong = msgspec.structs.replace(mail_account, password="wrong", smtp=Server(HOST, free_port()))
    sending, reading = core.accounts.test(wrong)
    assert "Connection refused" in sending.message
    assert sending.fix == "Check the address and port, and that the service is running."
    assert "refused the login" in reading.message
    assert (outcomes(core, core.accounts.get("office")), smtp.mails) == ([True, True], [])


def test_a_test_notices_a_server_that_wants_a_login(core, sign_ins, trusted):
    with Smtp(sign_ins).listening(tls_context=trusted.tls, auth_required=True, auth_require_tls=True) as port:
        (check,) = core.accounts.test(AccountForm("a", "a@example.com", smtp=Server(HOST, port)))
    assert (check.ok, check.fix) == (False, "The server wants a login.")


@pytest.mark.parametrize(
    ("form", "problem"),
    [
        (AccountForm("limit", "a@example.com"), "already a global variable"),
        (AccountForm("a", "anna"), "not a mail address"),
        (AccountForm("a", "a@example.com"), "Give a server"),
        (AccountForm("a", "a@example.com", smtp=Server("https://mail.example.com", 25)), "not the name of a server"),
        (AccountForm("a", "a@example.com", "microsoft"), "Ask your administrator"),
    ],
)
def test_a_wrong_form_is_refused(core, form, problem):
    core.variables.set("limit", {"a": 1})
    with pytest.raises(Refusal, match=problem):
        core.accounts.save(form)


def test_a_signed_in_account_sends_and_reads_with_its_token(core, work, sign_ins):
    assert (outcomes(core, work), sign_ins.refreshes) == ([True, True], [])
    assert core.variables.get("work").type == "oauthToken"


def test_a_sign_in_ignores_a_stranger_and_reports_a_refusal(core, provider, sign_ins):
    started = core.accounts.begin_sign_in(AccountForm("work", "denied@example.com", provider))
    assert sign_ins.visit(started.url.replace("state=", "state=x")).status_code == 400
    assert core.accounts.finish_sign_in(started.identifier) is None
    sign_ins.visit(started.url)
    with pytest.raises(Refusal, match="access_denied"):
        core.accounts.finish_sign_in(started.identifier, 30)
    assert core.accounts.list() == []


def test_a_token_that_was_withdrawn_early_is_renewed(core, work, sign_ins):
    sign_ins.users.clear()
    assert (outcomes(core, work), sign_ins.refreshes) == ([True, True], [work.address])


def test_a_lapsed_sign_in_says_so(core, work, sign_ins):
    give_token(core, sign_ins.issue(work.address, age=7200) | {"refresh_token": "withdrawn"})
    assert "invalid_grant" in core.accounts.test(work)[0].message


@pytest.mark.usefixtures("real_workers")
def test_two_processes_with_an_expired_token_refresh_it_once(core, work, sign_ins, smtp, tmp_path, monkeypatch):
    give_token(core, sign_ins.issue(work.address, age=7200))
    # The refresh is answered only when both runs have read the old token and reached the mail server.
    monkeypatch.setattr(sign_ins, "before_refresh", lambda: until(lambda: smtp.secured >= 2))
    flows = Flows(core, tmp_path)
    flows.write(SEND)
    runs = [flows.start(), flows.start()]
    assert [flows.wait(run).status for run in runs] == ["success", "success"]
    assert (len(smtp.mails), sign_ins.refreshes) == (2, [work.address])
    with Core() as restarted:
        assert (outcomes(restarted, work), sign_ins.refreshes) == ([True, True], [work.address])
        token = StoredAccounts(restarted.store).get("work")["token"]
    assert not in_home(core, token["access_token"]) + in_home(core, token["refresh_token"])
