import numpy as np
import pandas as pd
import pytest

import periodfit
from periodfit.forecast.limits import Limits

HOURS = np.arange(1000)
DAY = np.cos(HOURS * np.pi / 12)
FREE = {
    "rounded noise": lambda rng: np.round(rng.normal(0, rng.uniform(0.5, 10), 1000)),
    "counts": lambda rng: rng.poisson(rng.uniform(0.05, 20), 1000) * 1.0,
    "rounded walk": lambda rng: np.round(np.cumsum(rng.normal(0, 10 ** rng.uniform(-1.5, 0.5), 1000))),
    "rounded growth": lambda rng: np.round(HOURS / 200 + 3 * DAY + rng.normal(0, 0.3, 1000)),
    "a policy rate": lambda rng: np.cumsum((rng.random(1000) < 0.02) * rng.choice([-0.25, 0.25], 1000)),
    "a counter that paused": lambda rng: 200.0 + np.cumsum(rng.poisson(5 * np.exp(-HOURS / 80))),
}


def hourly_frame(values):
    return pd.DataFrame({"time": pd.date_range("2025-01-01", periods=len(values), freq="h"), "value": values})


@pytest.mark.parametrize("kind", FREE)
def test_repeated_values_alone_make_no_ceiling(kind):
    rng = np.random.default_rng(1)
    assert sum(Limits.found(FREE[kind](rng), []).high < np.inf for _ in range(200)) <= 2


@pytest.mark.parametrize("digits", [0, 6])
def test_clipped_data_has_its_limits_in_any_units(digits):
    values = np.round(np.clip(30 * DAY + np.random.default_rng(0).normal(0, 4, 1000), -31, 32), digits)
    assert Limits.found(values, []) == Limits(-31, 32)
    assert Limits.found(500 - 2 * values, []) == Limits(436, 562)


def test_a_percentage_that_filled_up_once_is_full():
    assert Limits.found(np.minimum(HOURS / 9, 100), []) == Limits(0, 100)


def test_a_pinned_cpu_stays_at_its_ceiling_when_saved_and_in_its_parts(tmp_path):
    load = 50 + HOURS / 30 + 30 * DAY + np.random.default_rng(0).normal(0, 2, 1000)
    periodfit.fit(hourly_frame(np.minimum(load, 100)), trend="linear").save(tmp_path / "m.json")
    fitted = periodfit.load(tmp_path / "m.json")
    table = fitted.forecast(horizon=500, components=True)
    assert table.forecast.max() == table.upper_95.max() == 100 and table.part_ceiling.min() < 0
    np.testing.assert_allclose(table.filter(like="part_").sum(axis=1), table.forecast)
    assert "at or below 100" in fitted.summary()


def test_low_water_may_pass_the_datum():
    tide = np.cos(2 * np.pi * HOURS / 12.4206) + 0.3 * np.cos(2 * np.pi * HOURS / 12)
    level = tide + np.random.default_rng(0).normal(0, 0.05, 1000)
    assert (
        periodfit.fit(hourly_frame(level - level.min())).forecast(horizon="1y", level=99.9).iloc[:, 2].min()
        < 0
    )


@pytest.mark.parametrize(
    ("bounds", "ends"),
    [("-5..50", (-5, 50)), ((None, 50), (None, 50)), ("0.5..", (0.5, None)), ("..", (None, None))],
)
def test_stated_bounds_replace_those_found(bounds, ends):
    data = hourly_frame(np.random.default_rng(0).uniform(1, 40, 50))
    table = periodfit.fit(data, "naive", bounds=bounds).forecast(horizon=500)
    for end, reached in zip(ends, (table.lower_95.min(), table.upper_95.max()), strict=True):
        assert abs(reached) > 100 if end is None else reached == end


def test_rows_outside_the_stated_bounds_are_warned_of(command, hourly_csv):
    assert "outside --bounds" in command.ok("fit", hourly_csv, "--model", "naive", "--bounds", "-1..24").err


@pytest.mark.parametrize("bounds", ["5", "9..1", "3..3", "a..b", "1...5", "1..2..3", "nan..", ""])
def test_bad_bounds_are_refused(command, hourly_csv, bounds):
    assert "--bounds" in command.refusal(2, "fit", hourly_csv, "--bounds", bounds)
