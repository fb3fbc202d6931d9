import zipfile

from tests.support.documents import SECRET
from tipeline.db.globals import read_global


def test_variables_are_set_listed_and_removed(cli, services):
    assert cli("variable", "set", "offset", "-5", "--type", "number", "--readonly").code == 0
    cli("variable", "set", "code", "-", "--secret", stdin=f"{SECRET}\r\n")
    listed = [(row["name"], row["value"], row["readonly"]) for row in cli("variable", "list", "--json").json]
    assert listed == [("code", None, False), ("offset", -5, True)]
    assert "(secret)" in cli("variable", "list").out
    assert read_global(services.store, "code").value == SECRET
    assert [cli("variable", "remove", "code").code for _ in range(2)] == [0, 1]


def test_a_password_typed_without_quotes_is_not_repeated(cli):
    outcome = cli("variable", "set", "code", "first", "hunter2", "--secret")
    assert (outcome.code, "hunter2" in outcome.err) == (2, False)


def test_settings_are_set_read_and_reset(cli):
    cli("settings", "set", "redact", "salary,iban")
    assert cli("settings", "get", "redact").out == "salary, iban\n"
    assert cli("settings", "list", "--json").json["redact"] == ["salary", "iban"]
    assert cli("settings", "reset", "redact", "--json").json == {"redact": []}


def test_actions_are_listed_and_explained(cli):
    assert ("table", "read") in {(row["group"], row["name"]) for row in cli("action", "list", "--json").json}
    assert "table.join" in cli("action", "list", "--search", "vlookup").out
    assert "headerRow" in cli("action", "info", "table.read").out
    assert "Did you mean “read”" in cli("action", "info", "table.raed").err


def test_a_backup_without_a_locked_file_is_only_partly_done(cli, services, tmp_path, monkeypatch):
    (services.home.files / "locked.xlsx").write_text("1")
    write = zipfile.ZipFile.write

    def refusing(self, file, name):
        if name.endswith("locked.xlsx"):
            raise PermissionError
        write(self, file, name)

    monkeypatch.setattr(zipfile.ZipFile, "write", refusing)
    outcome = cli("backup", tmp_path)
    assert (outcome.code, "files/locked.xlsx could not be read" in outcome.err) == (3, True)


def test_a_backup_with_a_passphrase_moves_a_home(cli, tmp_path, monkeypatch):
    cli("variable", "set", "code", SECRET, "--secret")
    path = cli("backup", tmp_path, "--passphrase", "--json", stdin="correct horse\n").json["path"]
    monkeypatch.setenv("TIPELINE_HOME", str(tmp_path / "new"))
    assert "--passphrase" in cli("restore", path).err
    monkeypatch.setenv("TIPELINE_PASSPHRASE", "correct horse")
    assert cli("restore", path, "--json").json["hasSecrets"]
    assert cli("variable", "list", "--json").json[0]["hasValue"]
