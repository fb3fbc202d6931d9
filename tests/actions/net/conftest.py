import pytest


@pytest.fixture
def act(act, services, no_proxy):
    """With the accounts of a real home."""
    from tipeline.db.accounts import StoredAccounts

    act.accounts = StoredAccounts(services.store)
    return act
