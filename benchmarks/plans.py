"""--rollup and --pool on real batches: `python -m benchmarks.plans TRAINING [--stores SALES.csv]`.

TRAINING holds the long tables that `training/sources.csv` lists. The ids of each are sorted, and dealt into
regions of about five. Errors are root mean squared ones, each over its series' change in one season.
"""

from __future__ import annotations

import argparse
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import periodfit


class Batch(NamedTuple):
    season: int
    horizon: int
    young: int
    """The rows that are left to a series when it is cut to under one season."""


MONTHLY, WEEKLY, DAILY = Batch(12, 12, 6), Batch(52, 26, 26), Batch(7, 28, 5)
ADJUSTED_ON = {
    "crime_nsw_offences": MONTHLY,
    "econ_aus_livestock": MONTHLY,
    "econ_ui_claims": WEEKLY,
    "health_wales_ambulance": DAILY,
    "transit_chicago_stations": DAILY,
}
UNSEEN = {
    "retail_us_firearm_checks": MONTHLY,
    "retail_norway_cars": MONTHLY,
    "travel_sfo_passengers": MONTHLY,
    "retail_walmart_weekly": WEEKLY,
    "air_swiss_nox": DAILY,
    "web_wikipedia_pages": DAILY,
}
ORIGINS, MOST_ROWS, REGION = 3, 730, 5
LEVELS = ("whole", "regions", "series")


def wide_table(path: Path) -> pd.DataFrame:
    """Times × (region, id), for the series that are nearly whole."""
    table = pd.read_csv(path, usecols=range(3), names=["id", "time", "value"], header=0, dtype={"id": str})
    wide = table.pivot_table("value", pd.to_datetime(table.time), "id")[-MOST_ROWS:]
    wide = wide.loc[:, wide.notna().mean() > 0.9].interpolate(limit_direction="both")
    regions = np.arange(wide.shape[1]) * max(wide.shape[1] // REGION, 2) // wide.shape[1]
    names = [f"r{region}" for region in regions], [f"s{k}" for k in range(wide.shape[1])]
    return wide.set_axis(pd.MultiIndex.from_arrays(names, names=["region", "shop"]), axis=1)


def with_sums(wide: pd.DataFrame) -> pd.DataFrame:
    regions = wide.T.groupby("region").sum().T.add_suffix("/*")
    return pd.concat(
        [wide.sum(axis=1).rename("*"), regions, wide.set_axis(wide.columns.map("/".join), axis=1)], axis=1
    )


def forecast(wide: pd.DataFrame, times: pd.Index, **options: object) -> pd.DataFrame:
    rows = wide.melt(ignore_index=False).dropna().reset_index()
    ids = [name for name in rows if name not in ("time", "value")]
    table = periodfit.fit(rows, id=ids, time="time", value="value", **options).forecast(at=times)
    return table.pivot(index="time", columns="id")


def mint(past: pd.DataFrame, batch: Batch) -> np.ndarray:
    """AutoETS of every column, reconciled by MinT with a shrunk covariance."""
    from hierarchicalforecast.methods import MinTrace
    from statsforecast.models import AutoETS

    season = batch.season if batch.season <= 24 else 1
    fits = [AutoETS(season).forecast(past[id].to_numpy(float), batch.horizon, fitted=True) for id in past]
    series = [id for id in past if not id.endswith("*")]
    summing = np.array(
        [[id == one or id.endswith("*") and one.startswith(id[:-1]) for one in series] for id in past], float
    )
    return MinTrace("mint_shrink")(
        S=summing,
        y_hat=np.array([fit["mean"] for fit in fits]),
        y_insample=past.to_numpy(float).T,
        y_hat_insample=np.array([fit["fitted"] for fit in fits]),
    )["mean"].T


def scaled_errors(forecasts: np.ndarray, truth: pd.DataFrame, past: pd.DataFrame, season: int) -> pd.Series:
    return (((truth - forecasts) ** 2).mean() / (past.diff(season) ** 2).mean()) ** 0.5


def from_origin(wide: pd.DataFrame, batch: Batch, seen: int) -> dict[str, float]:
    every, past = with_sums(wide), wide[:seen]
    known, truth = every[:seen], every[seen : seen + batch.horizon]
    rolled = forecast(past, truth.index, rollup=True)
    alone = forecast(known, truth.index).forecast[every.columns].to_numpy()
    rivals = {"rollup": rolled.forecast[every.columns].to_numpy(), "alone": alone, "MinT": mint(known, batch)}
    levels = [LEVELS[0] if id == "*" else LEVELS[2 - id.endswith("*")] for id in every]
    errors = {
        f"{name} {level}": error
        for name, values in rivals.items()
        for level, error in scaled_errors(values, truth, known, batch.season).groupby(levels).mean().items()
    }
    errors["covered"] = (
        truth["*"].between(rolled.lower_80["*"].to_numpy(), rolled.upper_80["*"].to_numpy()).mean()
    )
    # Every third series is cut, and the others keep their past.
    cut = known[wide.columns.map("/".join)].copy()
    young = cut.columns[::3]
    cut.loc[cut.index[: -batch.young], young] = np.nan
    for name, rows in (("pooled", cut), ("young", cut[young])):
        values = forecast(rows, truth.index, pool=name == "pooled").forecast[young].to_numpy()
        errors[name] = scaled_errors(values, truth[young], known[young], batch.season).mean()
    return errors


def scores(wide: pd.DataFrame, batch: Batch) -> dict[str, float]:
    horizon = min(batch.horizon, len(wide) // 10)
    origins = len(wide) - horizon * np.arange(1, ORIGINS + 1)
    means = pd.DataFrame(from_origin(wide, batch._replace(horizon=horizon), seen) for seen in origins).mean()
    ratios = {
        f"{level} / {rival}": means[f"rollup {level}"] / means[f"{rival} {level}"]
        for rival in ("alone", "MinT")
        for level in LEVELS
    }
    return ratios | {
        "young: pooled / alone": means["pooled"] / means["young"],
        "whole's 80 %": means["covered"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("training", type=Path)
    parser.add_argument(
        "--stores", type=Path, help="daily sales, with the store, the date and the value first"
    )
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    sets = {name: (args.training / f"{name}.csv.gz", batch) for name, batch in (ADJUSTED_ON | UNSEEN).items()}
    sets |= {"stores": (args.stores, DAILY)} if args.stores else {}
    table = pd.DataFrame({name: scores(wide_table(path), batch) for name, (path, batch) in sets.items()}).T
    table.loc["geometric mean"] = np.exp(np.log(table).mean()).mask(
        table.columns == "whole's 80 %", table.mean()
    )
    print(table.to_string(float_format="{:.2f}".format))


if __name__ == "__main__":
    main()
