from pathlib import PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tipeline.sdk.names import legal_filename, slug


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("報告_März.xlsx", "報告_März.xlsx"),
        ("../x.pdf", "_x.pdf"),
        ("INV/2026: a?.pdf", "INV_2026_ a_.pdf"),
        ("CON.txt", "_CON.txt"),
        ("nul .txt", "_nul .txt"),
        ("COM¹.txt", "_COM¹.txt"),
        ("conout$", "_conout$"),
        ("Conrad.txt", "Conrad.txt"),
        ("..", "_"),
        ("a\udcfc.txt", "a_.txt"),
        ("ä" * 300 + ".pdf", "ä" * 98 + ".pdf"),
    ],
    ids=lambda text: ascii(text[:12]),
)
def test_a_name_is_changed_only_as_far_as_needed(text, expected):
    assert legal_filename(text) == expected


@given(st.text(max_size=300))
def test_any_text_gives_one_short_name_that_stays_as_it_is(text):
    name = legal_filename(text)
    assert PureWindowsPath(name).parts == (name,)
    assert len(name.encode()) <= 255
    assert legal_filename(name) == name


def test_a_slug_is_a_plain_folder_name():
    assert [slug(text) for text in ("Order totals (2)", "Prüfung", "?")] == ["order_totals_2", "prüfung", "workflow"]
