import pytest

from tipeline.workflow.problems import Refusal


@pytest.mark.parametrize(
    ("key", "typed", "value"),
    [
        ("theme", " Dark", "dark"),
        ("maxRuns", "2", 2),
        ("notifications", "off", False),
        ("redact", "salary, iban,", ["salary", "iban"]),
    ],
)
def test_a_setting_takes_typed_text_and_goes_back_to_its_default(core, key, typed, value):
    default = core.settings.get(key)
    assert core.settings.set(key, typed) == value != default
    assert core.settings.set(key, None) == default


@pytest.mark.parametrize(
    ("key", "typed", "message"),
    [
        ("them", "dark", "Did you mean “theme”"),
        ("theme", "pink", "system, light, dark"),
        ("maxRuns", 0, "from 1 to 64"),
    ],
)
def test_a_wrong_setting_is_refused(core, key, typed, message):
    with pytest.raises(Refusal, match=message):
        core.settings.set(key, typed)


def test_every_default_is_a_value_that_its_setting_takes(core):
    for row in core.settings.list():
        assert core.settings.set(row.setting.key, row.value) == row.setting.default
