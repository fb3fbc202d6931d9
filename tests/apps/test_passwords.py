"""Where a password can get to in an app, and that it stays out of what is stored and passed on."""

import zipfile

from tests.support.apps import parsed
from tipeline.app_document.document import read_app
from tipeline.app_document.passwords import password_paths, passwords_among
from tipeline.db.models.apps import App

DOCUMENT = """
    name: Desk
    pages:
      - id: one
        components:
          - id: form
            type: form
            props: {fields: [{name: user, default: Ann}, {name: key, type: password, default: plum-orchard}]}
            events:
              submit:
                - {type: setState, key: nested, value: {inner: "{{ state.nested }}", key: "{{ form.values.key }}"}}
                - {type: navigate, page: two, params: {login: "{{ form.values }}"}}
      - id: two
"""


def test_it_is_followed_through_params_and_state_and_what_stands_beside_it_stays_readable():
    paths = password_paths(read_app(parsed(DOCUMENT)))["two"]
    bindings = {"a": "{{ page.params.login }}", "b": "{{ page.params.login.user }}", "c": "x{{ state.nested.key }}"}
    inputs = {"a": {"user": "Ann", "key": "first"}, "b": "Ann", "c": "xsecond"}
    assert sorted(passwords_among(inputs, bindings, paths)) == ["first", "xsecond"]


def test_one_that_is_written_into_the_app_is_not_saved_drafted_or_exported(services, tmp_path):
    app = services.apps.create(parsed(DOCUMENT)).identifier
    assert "A password is not saved" in services.apps.check(app, parsed(DOCUMENT)).problems[0].message
    services.apps.save_draft(app, parsed(DOCUMENT) | {"author": "Bo"})
    assert "plum-orchard" not in str(services.apps.get(app))

    with services.store.writing():  # As an earlier version stored it.
        App.update(source=parsed(DOCUMENT)).execute()
    services.apps.export_file(app, str(tmp_path / "desk.zip"))
    with zipfile.ZipFile(tmp_path / "desk.zip") as archive:
        exported = archive.read("app.yaml")
    assert (b"Ann" in exported, b"plum-orchard" in exported) == (True, False)
