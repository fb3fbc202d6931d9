import pytest

from tipeline.sdk import PATTERN_SECONDS, DataError, user_pattern


def matches(pattern, text, flags=""):
    with user_pattern(pattern, flags) as compiled:
        return [found[0] for found in compiled.finditer(text, timeout=PATTERN_SECONDS)]


@pytest.mark.parametrize(
    ("pattern", "flags", "text", "expected"),
    [
        ("^.+$", "m", "a\r\nb\nc", ["a", "b", "c"]),
        ("a.+", "s", "a\r\nb", ["a\r\nb"]),
        (r"\$\d[.$]\d\.", "", "$1.5. $1x5.", ["$1.5."]),
        ("[].$]+", "", "w].$(?", ["].$"]),
        ("[[:digit:].]+", "", "w1.5:", ["1.5"]),
        (r"\b\d{2}\b", "", "12.34 567", ["12", "34"]),
        (r"\p{Lu}{2,}", "u", "äÖÜ", ["ÖÜ"]),
    ],
)
def test_a_pattern_matches_whatever_the_line_ends(pattern, flags, text, expected):
    assert matches(pattern, text, flags) == expected


@pytest.mark.parametrize(
    "pattern", ["a{100000000}", "((a{1000}){1000}){1000}", "(?x)(a{1000}) {1 000}", "(?:a{1000}[)]){1000,}"]
)
def test_repeats_that_would_fill_the_memory_are_refused_before_compiling(pattern):
    with pytest.raises(DataError, match="longer than the limit"):
        matches(pattern, "")


@pytest.mark.parametrize(
    "pattern", ["(", ")", "[a", "\\", "*", "(?a)(?u)", "(" * 3000 + ")" * 3000], ids=lambda pattern: pattern[:3]
)
def test_a_faulty_pattern_is_named(pattern):
    with pytest.raises(DataError, match="not a valid pattern"):
        matches(pattern, "")
