from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tipeline.features.assistant.history import is_common
from tipeline.features.assistant.privacy import Veiled
from tipeline.features.assistant.timing import split_timing
from tipeline.features.workflows.ranking import ranked
from tipeline.redaction.redactor import Redactor
from tipeline.workflow.problems import UserError

NOW = datetime(2026, 4, 15, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("words", "rest", "cron"),
    [
        ("Send the reminders every weekday at 8:30", "Send the reminders", "30 8 * * 1-5"),
        ("Every Monday at 9, merge the monthly files", "merge the monthly files", "0 9 * * 1"),
        ("Merge the files on the 1st of every month at 6am.", "Merge the files", "0 6 1 * *"),
        ("Check the orders daily at 7", "Check the orders", "0 7 * * *"),
        ("Sort the scans hourly", "Sort the scans", "0 * * * *"),
    ],
)
def test_a_timing_is_taken_out_of_a_request(words, rest, cron):
    left, timing = split_timing(words, NOW)
    assert (left, timing.cron) == (rest, cron)


@pytest.mark.parametrize(
    "words",
    ["Merge the monthly files", "One workbook for each month", "Pack tomorrow's orders", "Send the hourly report"],
)
def test_words_about_the_data_are_no_timing(words):
    assert split_timing(words, NOW) == (words, None)


@pytest.mark.parametrize(
    "words",
    [
        "Send the reminders every Monday",
        "Send the reminders tomorrow",
        "Send them every day at 8 except Friday",
        "Every Monday send the reminders at 9am",
        "Send the reminders every second Tuesday",
        "Send the reminders every day at 8 until June",
        "Send the reminders at the end of the month",
        "Send the reminders every fortnight at 9am",
    ],
)
def test_a_timing_that_is_not_wholly_understood_never_becomes_now_or_another_time(words):
    with pytest.raises(UserError, match="sounds like a schedule"):
        split_timing(words, NOW)


@pytest.mark.parametrize(
    ("words", "common"),
    [
        ("What failed last night, and where?", True),
        ("did the backup run today", True),
        ("Can you run the error report?", False),
        ("Send the failed payments to the bank", False),
    ],
)
def test_questions_about_the_past_are_told_from_requests(words, common):
    assert is_common(words) == common


def best_matches(request, texts, synonyms):
    return ranked(range(len(texts)), request, texts.__getitem__, synonyms, is_sentence=True)


def test_search_goes_by_stems_accents_and_synonyms():
    texts = [("Café invoices", "", ""), ("Sorting", "", "Files the scans"), ("Workbook of sales", "", "")]
    assert best_matches("sort my scanned things", texts, {}) == [1]
    assert best_matches("the CAFE invoice", texts, {}) == [0]
    assert best_matches("excel", texts, {"excel": ["workbook"]}) == [2]


@given(st.text('"*^:()-+, aé\0', max_size=12))
def test_no_text_is_search_syntax(text):
    assert best_matches(f'"{text} NEAR( * sales', [("Sales", "", "")], {}) == [0]


@given(st.lists(st.sampled_from(["to", "and", "ann@example.com", "bo@example.org,", "DE89 3704 0044 0532 0130 00"])))
def test_what_is_veiled_is_not_sent_and_comes_back(words):
    veiled = Veiled(text := " ".join(words), Redactor())
    assert "@" not in veiled.text
    assert "3704" not in veiled.text
    assert veiled.restore(veiled.text) == text
