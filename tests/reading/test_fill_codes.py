import numpy as np
import pandas as pd
import pytest

from periodfit.core.errors import PeriodfitError
from periodfit.reading.fill_codes import fill_codes
from periodfit.reading.options import ReadOptions
from periodfit.reading.resample import as_fitted

WAVE = np.sin(np.arange(300) / 3)


@pytest.mark.parametrize("repeats", [1, 5000])
@pytest.mark.parametrize(
    ("real", "codes"),
    [
        (1.2 + WAVE, [99]),
        (180 + 180 * WAVE, [999]),
        (1013 + 20 * WAVE, [9999]),
        (12 + 20 * WAVE, [-99.9]),
        (12 + 20 * WAVE, [float(np.float32(-99.9))]),
        (5e4 + 5e4 * WAVE, [-999]),
        (np.zeros(50), [-9999]),
        (WAVE, [-999, 32767, -99]),
        (WAVE, [9.96921e36]),
    ],
)
def test_codes_however_many_rows_they_fill(real, codes, repeats):
    filled = np.insert(real, np.arange(len(codes) * repeats) % len(real), np.repeat(codes, repeats))
    assert set(fill_codes(filled)) == set(codes)


def test_a_code_that_no_price_could_rise_to_may_end_the_record():
    assert fill_codes(np.r_[1.2 + WAVE, [99] * 50]) == [99]


def test_a_price_that_may_have_risen_to_a_code_is_a_question(read):
    prices = pd.Series(np.r_[(30 + 10 * WAVE).round(), [99] * 30], pd.date_range("2024", periods=330))
    with pytest.raises(PeriodfitError, match="--missing 99 or --missing none"):
        read(prices)
    assert (len(read(prices, missing="none")), len(read(prices, missing=99))) == (330, 300)


def test_huge_values_are_values():
    assert fill_codes(3e25 * (2 + WAVE)) == []


@pytest.mark.parametrize(
    "values",
    [
        np.minimum(60 + 50 * WAVE, 99).round(),
        np.tile([99.99, 79.99, 69.99, 49.99], 9),
        np.r_[70 + 5 * WAVE, [99] * 50],
        np.tile([0.0, 99], 50),
        np.r_[(5 + 12 * WAVE).round(), -9],
        np.clip(4e4 * WAVE, -32768, 32767),
        np.full(50, 99.0),
        np.array([1.0, 2, 99]),
    ],
)
def test_real_nines_stay(values):
    assert not fill_codes(values)


def test_the_reader_drops_them_and_knows_them_in_later_rows(read):
    frame = pd.DataFrame({"time": range(300), "value": WAVE, "heat": WAVE})
    frame.loc[frame.time % 6 > 0, "value"] = 99
    frame.loc[6, "heat"] = -999
    series = read(frame, regressors=("heat",))
    assert len(series) == 49 and "251 rows with the fill code -999 or 99" in series.summary()
    later = read(pd.DataFrame({"time": [300, 301], "value": [99, 999], "heat": 99}), like=series.timeline)
    assert list(as_fitted(later, series.timeline, ReadOptions()).values) == [999]
