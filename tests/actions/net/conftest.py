import pytest


@pytest.fixture
def act(act, core, no_proxy):
    """With the accounts of a real home."""
    from tipeline.store.accounts import StoredAccounts

    act.accounts = StoredAccounts(core.store)
    return act
