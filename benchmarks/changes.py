"""Errors and bands on simulated series that change, with seeds that the gate was not trained on.

python -m benchmarks.changes [SERIES PER KIND]
"""

from __future__ import annotations

import sys

import numpy as np
import pandas as pd

import periodfit
from periodfit.core.observations import Observations
from training.faults import FAULTS
from training.simulator import STEADY, WANDERING, Example, simulate

FIRST_SEED = 5_000_000
MOST_ROWS = 5000
WRONG = 3.0
"""Confidently wrong: most rows lie outside the 95 % band, with errors this many times its half-width."""


def _table(rows: Observations) -> pd.DataFrame:
    return pd.DataFrame({"time": rows.times.elapsed, "value": rows.values})


def score(example: Example) -> dict[str, float]:
    """Over a tenth of the record's length. The error is over that of the median of the last tenth."""
    count = max(len(example.past) // 10, 6)
    past, future = _table(example.past), _table(example.future[:count])
    table = periodfit.fit(past, time_unit="d" if example.past.axis.days_per_unit else None).forecast(
        at=future.time
    )
    errors = (table.forecast - future.value).abs()
    inside = {
        level: future.value.between(table[f"lower_{level}"], table[f"upper_{level}"]).mean()
        for level in (80, 95)
    }
    floor = 0.01 * past.value.std() + 1e-12
    return {
        "error": np.log(
            (errors.mean() + floor) / ((future.value - past.value[-count:].median()).abs().mean() + floor)
        ),
        "80 %": inside[80],
        "95 %": inside[95],
        "wrong": inside[95] < 0.5 and errors.mean() > WRONG * (table.upper_95 - table.lower_95).mean() / 2,
    }


def main() -> None:
    count, rows = int(sys.argv[1]) if len(sys.argv) > 1 else 60, {}
    for place, kind in enumerate([STEADY, WANDERING, *FAULTS]):
        examples = (simulate(FIRST_SEED + 10_000 * place + seed, kind) for seed in range(count))
        rows[kind] = (
            pd.DataFrame([score(one) for one in examples if len(one.past) <= MOST_ROWS]).astype(float).mean()
        )
    table = pd.DataFrame(rows).T
    table.loc["all"] = table.mean()
    print(table.assign(error=np.exp(table.error)).to_string(float_format="{:.3f}".format))


if __name__ == "__main__":
    main()
