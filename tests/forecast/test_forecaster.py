import numpy as np
import pandas as pd
import pytest

import periodfit
from periodfit.core.protocol import Prediction
from periodfit.forecast import baselines


@pytest.fixture
def falling(monkeypatch):
    """Makes the baselines forecast a line that crosses zero at t = 20."""

    def predict(self, times, probabilities=(), parts=False):
        center = 20 - times.elapsed
        quantiles = center + 4 * (np.array(probabilities)[:, None] - 0.5)
        return Prediction(center, quantiles, {"trend": center} if parts else {})

    monkeypatch.setattr(baselines.Repeat, "predict", predict)


def line(last_value):
    return pd.DataFrame({"time": np.arange(10), "value": [*range(20, 11, -1), last_value]})


def test_a_fill_value_does_not_count_as_negative_data(falling):
    assert periodfit.fit(line(-999), "naive").forecast(horizon=20).forecast.min() == 0


def test_data_that_is_never_negative_is_floored_and_the_parts_still_sum(falling):
    table = periodfit.fit(line(0), "naive").forecast(horizon=20, components=True)
    assert list(table.forecast) == [*range(10, 0, -1), *[0] * 10] and table.lower_95.min() == 0
    assert list(table.part_trend + table.part_zero_floor) == list(table.forecast)


def test_other_data_is_not_floored(falling):
    table = periodfit.fit(line(-0.1), "naive").forecast(horizon=20, components=True)
    assert table.forecast.iloc[-1] == -9 and "part_zero_floor" not in table


def test_the_floor_raises_no_alarm_of_its_own(falling):
    new = pd.DataFrame({"time": [20, 21, 30], "value": [-1.0, -9.0, 0.0]})
    assert list(periodfit.fit(line(11), "naive").check(new).time) == [21]


def test_a_forecast_that_is_not_finite_writes_nothing(command, hourly_csv, monkeypatch, tmp_path):
    monkeypatch.setattr(baselines.Repeat, "repeat", lambda self, clock: clock * np.nan)
    assert "not finite" in command.refusal(1, "fit", hourly_csv, "--model", "naive", "--save", "m.json")
    assert not (tmp_path / "m.json").exists()


def test_hours_never_observed_get_a_band_that_holds_the_night(hourly):
    hour = hourly.time.dt.hour
    fitted = periodfit.fit(hourly[hour.between(9, 17)], "seasonal-naive")
    table = fitted.forecast(at=hourly.time[-24:] + pd.Timedelta(days=1))
    is_open = table.time.dt.hour.between(9, 17)
    truth = hourly.value[-24:].to_numpy()
    assert ((table.lower_95 < truth) & (truth < table.upper_95))[~is_open].all()
    assert (table.upper_95 - table.lower_95)[is_open].max() < 3
