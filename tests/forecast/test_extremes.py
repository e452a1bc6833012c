import numpy as np
import pandas as pd
import pytest
from scipy.signal import find_peaks

import periodfit
from periodfit.forecast import table
from periodfit.forecast.extremes import highs_and_lows
from periodfit.forecast.table import Table, frame


@pytest.mark.parametrize("chunk", [1, 2, 7, 500])
def test_turns_match_scipy_wherever_the_chunks_end(monkeypatch, chunk):
    monkeypatch.setattr(table, "CHUNK_ROWS", chunk)
    heights = np.random.default_rng(chunk).integers(0, 3, 300).astype(float)
    whole = Table({"time": pd.Index(range(300)), "forecast": heights}, None)
    found = frame(highs_and_lows(whole.chunks()))
    for kind, sign in (("high", 1), ("low", -1)):
        expected = find_peaks(sign * heights, plateau_size=1)[1]["left_edges"]
        assert list(found.time[found.kind == kind]) == list(expected)


def test_a_tide_table_has_the_minute_of_each_high_and_low(command, hourly_csv):
    options = ("--horizon", "2d", "--step", "1min", "--extremes")
    done = command.ok("fit", hourly_csv, *options, "--save", "m.json", "--plot", "curve.png")
    assert list(done.table.kind) == ["low", "high"] * 2 and "Forecast 4 rows" in done.err
    hours = (pd.to_datetime(done.table.time) - pd.Timestamp("2024-01-21")) / pd.Timedelta(hours=1)
    np.testing.assert_allclose(hours, [4, 16, 28, 40], atol=0.1)
    assert command.ok("predict", "m.json", *options).out == done.out


def test_a_flat_forecast_has_only_a_header_and_series_do_not_run_together(sites):
    assert list(periodfit.fit(sites, "naive", id="site").forecast(extremes=True).columns)[-1] == "kind"
    fitted = periodfit.fit(sites, id="site")
    together = fitted.forecast(extremes=True)
    for id in fitted:
        assert list(together.time[together.id == id]) == list(fitted[id].forecast(extremes=True).time)
