def verdicts(outcome):
    return {found["subject"]: found["verdict"] for found in outcome.json}


def test_a_sound_home_has_no_fault_and_a_missing_program_is_only_absent(cli, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda *_, **__: None)
    outcome = cli("doctor", "--json")
    assert (outcome.code, verdicts(outcome)["Database"], verdicts(outcome)["Tesseract"]) == (0, "ok", "absent")


def test_a_key_that_no_longer_fits_is_a_fault(cli, core):
    cli("variable", "set", "password", "hush-hush", "--secret")
    (core.home.private / "key").write_text("ab" * 32)
    outcome = cli("doctor", "--json")
    assert (outcome.code, verdicts(outcome)["Key"]) == (1, "fault")


def test_schedules_that_nothing_fires_are_a_fault_with_a_fix(cli, core):
    task = core.gallery.install("order-check")
    cli("schedule", "set", task.identifier, "--cron", "0 2 * * *")
    outcome = cli("doctor")
    assert (outcome.code, "tipeline service install" in outcome.out) == (1, True)
