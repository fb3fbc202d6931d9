"""From the preview of a draft to its real run."""

import pytest

from tests.ui.builder.documents import each, read, step


@pytest.fixture
def previewed(hands, build, orders):
    build(read(), each("loop", step("file.write", "write", src="{{ order.Order }}.txt", data="saved")))
    hands.click_line("Write")
    hands.type("Text", "draft")
    hands.click("Preview")
    hands.click("Details")
    hands.see("This is a preview of a draft.")


def test_the_draft_runs_and_running_again_points_out_that_it_is_not_saved(hands, services, previewed):
    hands.click("Run for real")
    hands.see("5 files written")
    assert (services.home.files / "A-1.txt").read_text() == "draft"
    hands.click("Run again")
    hands.see("has unsaved changes")


def test_a_changed_file_is_named_before_anything_is_done(hands, services, orders, previewed):
    orders.write_text(orders.read_text() + "A-6,Fir Ltd,1,1\n")
    hands.click("Run for real")
    hands.see("Something has changed since the preview")
    assert not list(services.home.files.glob("*.txt"))
    hands.click("Preview again")
    hands.see("A real run would write 6 files.")
    hands.click("Run for real")
    hands.see("6 files written")
