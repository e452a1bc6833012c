import pytest

from periodfit.output import words


@pytest.mark.parametrize(
    ("days", "text"),
    [
        (0.517525, "12 h 25 min"),
        (1, "24 h"),
        (7, "7 d"),
        (27.55455, "27.55 d"),
        (365.2425 / 2, "6 mo"),
        (365.2425, "1 y"),
        (433.1, "433.1 d"),
        (4018, "11 y"),
        (90 / 86400, "1 min 30 s"),
        (3599.9 / 86400, "1 h"),
        (0.02 / 86400, "20 ms"),
    ],
)
def test_durations(days, text):
    assert words.duration(days) == text


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (4.23078512, 0.00036, "4.23079 ± 0.00036"),
        (0.547987422, 3.1e-7, "0.54798742 ± 3.1e-07"),
        (4018.4, 35.2, "4018 ± 35"),
        (7, 0, "7"),
        (2.5123e-9, 3e-11, "2.51e-09 ± 3e-11"),
    ],
)
def test_a_value_has_the_digits_that_its_error_supports(value, error, text):
    assert words.measured(value, error) == text


def test_summary_and_table_say_period_and_peak_in_words(command, hourly_csv):
    done = command.ok("spectrum", hourly_csv, "--format", "table")
    for text in (done.out, done.err):
        assert "24 h" in text and "daily" in text and ("16:0" in text or "15:5" in text)
