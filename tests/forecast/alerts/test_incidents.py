import json

import numpy as np
import pandas as pd
import pytest

import periodfit


def listed(table):
    return list(zip(table.start, table.end, table.rows, table.kind, strict=True))


def test_rows_are_grouped_and_only_this_form_reports_gaps(command, hourly):
    hourly[:432].to_csv("old.csv", index=False)
    command.ok("fit", "old.csv", "--save", "m.json")
    new, time = hourly[432:].drop(range(460, 465)), hourly.time
    new.to_csv("new.csv", index=False)
    command.ok("check", "m.json", "new.csv")
    assert command("check", "m.json", "new.csv", "--incidents").code == 3
    new.loc[[440, 441, 443], "value"] += 6
    new.loc[470:471, "value"] -= 6
    new.to_csv("new.csv", index=False)
    done = command("check", "m.json", "new.csv", "--incidents")
    table = done.table.astype({"start": time.dtype, "end": time.dtype})
    assert list(table) == ["start", "end", "rows", "kind", "size", "reason"] and "1 missing" in done.err
    assert listed(table)[1:] == [(time[460], time[464], 5, "missing"), (time[470], time[471], 2, "low")]
    assert (table.start[0], table.end[0], table.kind[0]) == (time[440], time[443], "high")
    assert table["size"][2] == pytest.approx(-6, abs=0.7)
    rows = json.loads(command("check", "m.json", "new.csv", "--incidents", "--format", "json").out)
    assert (rows[1]["rows"], rows[1]["size"]) == (5, None)


def test_a_gap_counts_if_it_ends_in_the_checked_rows_and_was_not_excluded(hourly):
    fitted, new = periodfit.fit(hourly[:432]), hourly[432:].drop(range(470, 479))
    assert list(fitted.check(new, incidents=True, last="1h").rows) == [9]
    assert fitted.check(hourly[432:], incidents=True, exclude="2024-01-20T03:00..2024-01-20T09:00").empty


@pytest.mark.parametrize("freq", ["B", "MS", "ME"])
def test_weekends_and_short_months_are_no_gaps(freq):
    stamps = pd.date_range("2001-01-01", periods=200, freq=freq)
    rows = pd.DataFrame({"time": stamps, "value": np.random.default_rng(0).normal(size=200)})
    found = periodfit.fit(rows[:180]).check(rows[180:].drop([184, 185]), incidents=True)
    assert listed(found) == [(stamps[184], stamps[185], 2, "missing")]


def test_an_irregular_feed_is_missing_only_when_it_is_silent_for_unusually_long():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"time": rng.exponential(size=1000).cumsum(), "value": rng.normal(size=1000)})
    found = periodfit.fit(rows[:800]).check(rows[800:].drop(range(900, 950)), incidents=True)
    assert list(found.kind) == ["missing"] and rows.time[899] < found.start[0] < found.end[0] < rows.time[950]


def test_a_batch_names_the_series(sites):
    new = sites[(sites.time >= 150) & ((sites.site != "007") | (sites.time != 170))]
    found = periodfit.fit(sites[sites.time < 150], id="site").check(new, incidents=True)
    assert found[["id", "start", "kind"]].to_numpy().tolist() == [["007", 170, "missing"]]


def traffic(rng, days):
    """Quiet nights, and noise in proportion."""
    hours = np.arange(24 * days)
    values = 100 * np.exp(1.5 * np.sin(hours * np.pi / 12)) * rng.lognormal(0, 0.06, len(hours))
    return pd.DataFrame({"time": pd.date_range("2024", periods=len(hours), freq="h"), "value": values})


@pytest.mark.statistical
@pytest.mark.parametrize("updates", [True, False])
@pytest.mark.parametrize(("hour", "factor"), [(2, 0.1), (18, 0.1), (8, 0)])
@pytest.mark.slow
def test_an_outage_is_mailed_at_its_first_row_and_only_then(rng, updates, hour, factor):
    rows, start, mails = traffic(rng, 32), 24 * 29 + hour, []
    rows.loc[start : start + 29, "value"] *= factor
    fitted = periodfit.fit(rows[: start - 1])
    for row in range(start - 1, start + 34):
        mails += [row] * len(fitted.check(rows[: row + 1], last="1h", incidents=True, new=True))
        fitted = fitted.update(rows[: row + 1]) if updates else fitted
    assert mails == [start]


def test_without_new_an_outage_is_still_reported_hours_later(rng):
    rows = traffic(rng, 30)
    rows.loc[24 * 29 + 2 :, "value"] *= 0.1
    fitted = periodfit.fit(rows[: 24 * 29]).update(rows[: 24 * 29 + 9])
    assert list(fitted.check(rows[: 24 * 29 + 10], last="1h", incidents=True).kind) == ["low"]


def test_a_direction_keeps_one_side(hourly):
    hourly.loc[[440, 470], "value"] += [6, -6]
    fitted, new = periodfit.fit(hourly[:432]), hourly[432:].drop(455)
    assert list(fitted.check(new, incidents=True).kind) == ["high", "missing", "low"]
    assert list(fitted.check(new, incidents=True, direction="low").kind) == ["low"]
    assert list(fitted.check(new, direction="high").time) == [hourly.time[440]]


def test_every_reason_gives_a_figure_outside_its_range(hourly):
    hourly.loc[405, "value"] += 6
    hourly.loc[420:450, "value"] -= 0.8
    hourly.loc[465:, "value"] = hourly.value[465]
    reasons = periodfit.fit(hourly[:400]).check(hourly[400:]).reason
    figures = reasons.str.extract(r"(value|mean|change).* is (\S+), where (\S+) to (\S+) is normal")
    measured, low, high = (figures[k].astype(float) for k in (1, 2, 3))
    assert set(figures[0]) >= {"value", "mean"} and ((measured < low) | (measured > high)).all()
