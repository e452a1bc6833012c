"""Periods of sparsely sampled stars, beside nifty-ls with three terms: `python -m benchmarks.stars`.

The stars are generated, unless a folder is given that holds `curves.csv.gz` (id, mjd, mag, mag_err, band)
and `periods.csv` (id, period). Both programs search the same frequencies, on one thread.
"""

from __future__ import annotations

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import periodfit
from periodfit.sine.linear.record import SPARSE_REACH

STARS = 150
RIGHT = 1e-3
BANDS = {"u": (1.1, 1.05), "g": (0.0, 1.0), "r": (-0.2, 0.7), "i": (-0.25, 0.55), "z": (-0.3, 0.5)}
"""The level and the amplitude of each."""


def generated() -> tuple[pd.DataFrame, pd.Series]:
    """Sawtooth pulsators, seen on 20 to 70 nights of eight three-month seasons."""
    rng, curves = np.random.default_rng(0), []
    periods = pd.Series(rng.uniform(0.25, 0.85, STARS))
    for id, period in periods.items():
        count = rng.integers(20, 70)
        nights = 365 * rng.choice(8, count, p=[0.04] * 5 + [0.8 / 3] * 3) + rng.integers(0, 90, count)
        mjd = np.unique(nights) + 52_000 + rng.normal(0.3, 0.04, len(np.unique(nights)))
        shape = np.interp(mjd / period % 1, [0, rng.uniform(0.12, 0.45), 1], [0.5, -0.5, 0.5])
        swing, error = rng.uniform(0.3, 1.2), rng.uniform(0.02, 0.08)
        for band, (level, size) in BANDS.items():
            mag = rng.normal(18 + level + swing * size * shape, error)
            curves.append(pd.DataFrame({"id": id, "mjd": mjd, "mag": mag, "mag_err": error, "band": band}))
    return pd.concat(curves, ignore_index=True), periods


def ours(rows: pd.DataFrame, periods: pd.Series, **options: str) -> dict[str, float]:
    start = time.process_time()
    lines = periodfit.fit(rows, id="id", value="mag", **options).spectrum()
    seconds = time.process_time() - start
    found = lines.drop_duplicates("id").set_index("id").reindex(periods.index)
    right = (found.fundamental / periods - 1).abs() < RIGHT
    sure = found.rival_period.isna() & (found.probability >= 0.9)
    return {
        "seconds": seconds,
        "right": right.mean(),
        "mean probability": found.probability.fillna(0).mean(),
        "wrong, unflagged": (sure & ~right).mean(),
        "right, flagged": (right & ~sure).mean(),
    }


def three_terms(rows: pd.DataFrame, periods: pd.Series) -> dict[str, float]:
    import nifty_ls

    start, found = time.process_time(), {}
    for id, star in rows.groupby("id"):
        t = (star.mjd - star.mjd.min()).to_numpy()
        band = {"fmin": 1 / t.max(), "fmax": SPARSE_REACH / t.max(), "Nf": 4 * int(SPARSE_REACH)}
        scan = nifty_ls.lombscargle(
            t, star.mag.to_numpy(), star.mag_err.to_numpy(), nterms=3, nthreads=1, **band
        )
        found[id] = 1 / scan.freq()[np.nanargmax(scan.power)]
    right = (pd.Series(found) / periods - 1).abs() < RIGHT
    return {"seconds": time.process_time() - start, "right": right.mean()}


if __name__ == "__main__":
    if len(sys.argv) > 1:
        curves = pd.read_csv(Path(sys.argv[1], "curves.csv.gz"))
        periods = pd.read_csv(Path(sys.argv[1], "periods.csv"), index_col="id").period
    else:
        curves, periods = generated()
    night = np.floor(curves.mjd).groupby(curves.id).rank(method="dense")
    one_band = curves[curves.band == "g"].drop(columns="band")
    in_turn = curves[curves.band.map(list(BANDS).index) == night % len(BANDS)]
    results = {
        "g band": ours(one_band, periods),
        "g band, nifty-ls": three_terms(one_band, periods),
        "one band a night": ours(in_turn, periods, regressor="band"),
    }
    print(pd.DataFrame(results).T.round(3).to_string(na_rep=""))
