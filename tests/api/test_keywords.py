import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import periodfit


def test_the_api_gives_the_numbers_that_the_command_prints(command, hourly_csv):
    printed = command.ok("fit", hourly_csv, "--period", "24h", "--horizon", 9).table
    forecast = periodfit.fit(hourly_csv, period=pd.Timedelta(hours=24)).forecast(horizon=9)
    assert forecast.drop(columns="time").equals(printed.drop(columns="time"))
    assert list(forecast.time) == list(pd.date_range("2024-01-21", periods=9, freq="h"))


def test_at_keeps_its_order_and_zone(hourly):
    fitted = periodfit.fit(hourly.set_index("time").value.tz_localize("Asia/Tokyo"))
    at = pd.DatetimeIndex(["2024-02-02 16:00", "2024-02-01 04:00"], tz="Asia/Tokyo")
    forecast = fitted.forecast(at=at)
    assert list(forecast.time) == list(at) and list(forecast.forecast) == pytest.approx([25, 15], abs=0.3)


def test_an_unknown_keyword_gets_a_hint(hourly):
    with pytest.raises(TypeError, match="did you mean 'period'"):
        periodfit.fit(hourly, periods=["24h"])
    with pytest.raises(TypeError, match=r"\.forecast\(\)"):
        periodfit.fit(hourly, horizon=5)


def test_save_does_not_overwrite_the_data(command, hourly_csv):
    with pytest.raises(periodfit.UsageError, match="overwrite"):
        periodfit.fit(hourly_csv, "naive").save(hourly_csv)


def test_a_fit_runs_on_one_thread_and_gives_the_setting_back(hourly):
    def threads():
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    periodfit.fit(hourly)
    during = set()
    with threadpool_limits(2, "blas"):
        before = threads()
        periodfit.fit(hourly, progress=lambda fraction, state: during.update(threads()))
        assert during == {1} and threads() == before
