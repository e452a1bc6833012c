from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import periodfit
from periodfit.output.plots.traces import Trace

AWKWARD = r"cost $\frac{ in $ [red]<b>東京"


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_each_format_gives_the_same_bytes_every_time(command, hourly_csv, suffix, start):
    for name in "ab":
        command.ok("fit", hourly_csv, "--model", "naive", "--plot", f"{name}.{suffix}")
    image = Path(f"a.{suffix}").read_bytes()
    assert image.startswith(start) and image == Path(f"b.{suffix}").read_bytes()


@pytest.mark.parametrize("batch", [False, True], ids=["single", "batch"])
def test_names_stay_text_in_every_plot(command, hourly, batch):
    table = hourly.rename(columns={"value": AWKWARD})
    (table.assign(site=AWKWARD) if batch else table).to_csv("data.csv", index=False)
    id = ("--id", "site") if batch else ()
    for arguments in (
        ("fit", "data.csv", *id, "--save", "m.json", "--components"),
        ("spectrum", "data.csv", *id),
        ("backtest", "data.csv", *id, "--origins", 1),
        ("predict", "m.json"),
        ("spectrum", "m.json"),
        ("check", "m.json", "data.csv"),
    ):
        assert command.ok(*arguments, "--plot", "p.svg", "--quiet").err == ""
        assert AWKWARD.replace("<", "&lt;").replace(">", "&gt;") in Path("p.svg").read_text()


def test_dense_cycles_get_a_close_up(hourly):
    fitted = periodfit.fit(hourly)
    assert len(fitted.plot(horizon="5d").axes) == 1
    whole, close_up = fitted.plot(horizon="1y").axes
    assert np.ptp(whole.get_xlim()) > 365 and 5 < np.ptp(close_up.get_xlim()) < 20


def test_a_fill_value_does_not_flatten_the_plot(hourly):
    hourly.loc[100, "value"] = -9999
    bottom, top = periodfit.fit(hourly).plot().axes[0].get_ylim()
    assert 10 < bottom < 15 and 25 < top < 30


def test_the_fold_puts_the_peak_at_its_time_of_day(hourly):
    fold = periodfit.fit(hourly).plot_spectrum().axes[1]
    phase, shape = next(line for line in fold.lines if line.get_label() == "fitted shape").get_data()
    assert 24 * phase[shape.argmax()] == pytest.approx(16, abs=0.2)


@pytest.mark.parametrize(
    "values", [np.zeros(50), np.random.default_rng(0).normal(size=50), np.array([1.0, 2.0])]
)
def test_a_series_without_cycles_is_drawn(values, tmp_path):
    fitted = periodfit.fit(pd.DataFrame({"time": np.arange(len(values)), "value": values}))
    assert "no cycle" in fitted.plot_spectrum(tmp_path / "s.svg").axes[0].get_title("left")
    assert "no cycle" in fitted.plot(tmp_path / "f.svg", horizon=1).axes[0].get_title("right")


def test_thinning_keeps_every_extreme():
    values = np.zeros(1_000_000)
    values[[12_345, 987_654]] = 7, -3
    thinned = Trace(np.arange(1e6), values).thinned()
    assert len(thinned.x) < 5000 and (thinned.y.min(), thinned.y.max()) == (-3, 7)


def test_the_forecast_fills_much_of_each_panel_of_a_batch(sites):
    for axes in periodfit.fit(sites, "naive", id="site").plot(horizon=15).axes:
        left, right = axes.get_xlim()
        assert left < 190 and 214 <= right < left + 45
