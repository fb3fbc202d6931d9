from datetime import UTC, datetime, time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tipeline.features.schedules.cron_presets import Routine
from tipeline.features.schedules.description import describe
from tipeline.features.schedules.phrase_parser import read_words
from tipeline.features.schedules.timing import Times, checked
from tipeline.workflow.problems import UserError

NOW = datetime(2027, 1, 4, 12, tzinfo=UTC)  # A Monday, 13:00 in Berlin.


def understood(words):
    return checked(read_words(words, "Europe/Berlin", NOW), NOW)


@pytest.mark.parametrize(
    ("words", "meaning"),
    [
        ("every weekday at 8:30", "Every weekday at 08:30"),
        ("  Weekdays, 8.30 A.M. ", "Every weekday at 08:30"),
        ("at 8.30 on Mon-Fri", "Every weekday at 08:30"),
        ("every Monday through Friday at 8h30", "Every weekday at 08:30"),
        ("daily at noon", "Every day at 12:00"),
        ("every day at 12am", "Every day at 00:00"),
        ("once a day at 5 pm", "Every day at 17:00"),
        ("every day at 8 and 17", "Every day at 08:00 and 17:00"),
        ("every evening at 7", "Every day at 19:00"),
        ("every night at 2", "Every day at 02:00"),
        ("nightly at 11", "Every day at 23:00"),
        ("Tuesdays and Thursdays at 9", "Every Tuesday and Thursday at 09:00"),
        ("every wed at 9", "Every Wednesday at 09:00"),
        ("every saturday at 9", "Every Saturday at 09:00"),
        ("weekly on friday at 4pm", "Every Friday at 16:00"),
        ("every weekend at 10", "Every Saturday and Sunday at 10:00"),
        ("every business day at 6", "Every working day at 06:00"),
        ("last working day of the month at 17:00", "The last working day of the month at 17:00"),
        ("on the first working day of every month at 9", "The first working day of the month at 09:00"),
        ("second working day of the month at 9", "The 2nd working day of the month at 09:00"),
        ("second to last workday of each month at 9", "The 2nd last working day of the month at 09:00"),
        (
            "last working day of the quarter at 9",
            "The last working day of March, June, September and December at 09:00",
        ),
        ("monthly on the 1st and 15th at 7", "The 1st and 15th of the month at 07:00"),
        ("last day of the month at 23:00", "The last day of the month at 23:00"),
        ("second Tuesday of the month at 9", "The 2nd Tuesday of the month at 09:00"),
        ("every last friday of the month at 9", "The last Friday of the month at 09:00"),
        ("every year on March 1st at 9", "The 1st of March at 09:00"),
        ("every 15 minutes", "Every 15 minutes"),
        ("every second", "Every second"),
        ("every half hour", "Every 30 minutes"),
        ("every 1h30m", "Every 90 minutes"),
        ("every two days", "Every 2 days"),
        ("hourly", "Every hour"),
        ("every 3 days at 8", "Every 3 days at 08:00"),
        ("every other week on Monday at 9", "Every 2 weeks on Monday at 09:00"),
        ("every other Monday at 9", "Every 2 weeks on Monday at 09:00"),
        ("tomorrow at 8", "Once, on Tuesday 5 January 2027 at 08:00"),
        ("tonight at 9", "Once, on Monday 4 January 2027 at 21:00"),
        ("tomorrow evening at 6:15", "Once, on Tuesday 5 January 2027 at 18:15"),
        ("at 9", "Once, on Tuesday 5 January 2027 at 09:00"),
        ("on Monday at 15:00", "Once, on Monday 4 January 2027 at 15:00"),
        ("next Monday at 15:00", "Once, on Monday 11 January 2027 at 15:00"),
        ("in an hour", "Once, on Monday 4 January 2027 at 14:00"),
        ("in 2 days at 9", "Once, on Wednesday 6 January 2027 at 09:00"),
        ("2 Jan at 9", "Once, on Sunday 2 January 2028 at 09:00"),
        ("2027-03-28 02:30", "Once, on Sunday 28 March 2027 at 03:00"),
    ],
)
def test_plain_words_are_understood(words, meaning):
    assert describe(understood(words)) == meaning


@pytest.mark.parametrize(
    ("words", "cron"),
    [
        ("every hour at :30", "30 * * * *"),
        ("every 15 minutes from 9 to 5 on weekdays", "*/15 9-16 * * 1-5"),
        ("every 2 hours between 8am and 6pm", "0 8,10,12,14,16,18 * * *"),
        ("every hour from 22:00 to 02:00", "0 0,1,2,22,23 * * *"),
    ],
)
def test_an_interval_within_hours_goes_by_the_clock(words, cron):
    assert understood(words).cron == cron


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "not understood"),
        ("whenever", "not understood"),
        ("every weekday at 8 except fridays", "not understood"),
        ("every weekday at 8 UTC", "not understood"),
        ("03/04/2027 at 9", "not understood"),
        ("every 15 minutes at 9", "not understood"),
        ("every day", "at what time"),
        ("every day at 25:00", "not a time of day"),
        ("every day at 13pm", "not a time of day"),
        ("every day at 8:30 and 17:00", "same minutes"),
        ("every 7 minutes on weekdays", "evenly"),
        ("every 0 minutes", "whole seconds"),
        ("30 February at 9", "no date"),
        ("today at 9", "already passed"),
        ("every " * 100, "characters at most"),
    ],
)
def test_words_that_leave_doubt_are_refused(words, message):
    with pytest.raises(UserError, match=message):
        understood(words)


@given(st.times(), st.sets(st.integers(0, 6), min_size=1, max_size=6))
def test_what_is_said_back_can_be_typed_in_again(at, weekdays):
    routine = Routine((time(at.hour, at.minute),), tuple(sorted(weekdays)))
    timing = understood("daily at 9")
    timing.cron = routine.cron
    assert Routine.of(routine.cron) == routine
    assert understood(describe(timing)) == timing


SOME_WORDS = "every last second 0 2 31 99th at 9 8:30 day month week minutes monday workday in from to may"


@given(
    st.lists(
        st.sampled_from(SOME_WORDS.split()),
        max_size=7,
    )
)
def test_any_words_give_a_time_or_a_refusal(words):
    try:
        timing = understood(" ".join(words))
    except UserError:
        return
    assert Times(timing).after(NOW) > NOW
