import pytest

from tipeline.workflow.problems import UserError


@pytest.mark.parametrize(
    ("key", "typed", "value"),
    [
        ("theme", " Dark", "dark"),
        ("maxRuns", "2", 2),
        ("notifications", "off", False),
        ("redact", "salary, iban,", ["salary", "iban"]),
    ],
)
def test_a_setting_takes_typed_text_and_goes_back_to_its_default(services, key, typed, value):
    default = services.settings.get(key)
    assert services.settings.set(key, typed) == value != default
    assert services.settings.set(key, None) == default


@pytest.mark.parametrize(
    ("key", "typed", "message"),
    [
        ("them", "dark", "Did you mean “theme”"),
        ("theme", "pink", "system, light, dark"),
        ("maxRuns", 0, "from 1 to 64"),
    ],
)
def test_a_wrong_setting_is_refused(services, key, typed, message):
    with pytest.raises(UserError, match=message):
        services.settings.set(key, typed)


def test_every_default_is_a_value_that_its_setting_takes(services):
    for row in services.settings.list():
        assert services.settings.set(row.setting.key, row.value) == row.setting.default
