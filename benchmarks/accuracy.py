"""Forecast error beside the peers', and what each part of the method is worth.

python -m benchmarks.accuracy held-out
python -m benchmarks.accuracy tuning --corpus FOLDER --ablation
"""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

import periodfit
from benchmarks import collection
from benchmarks.ablation import ABLATIONS
from benchmarks.collection import Case
from benchmarks.peers import PEERS
from periodfit.core.arrays import Floats


def geometric_mean(ratios: pd.Series) -> float:
    return float(np.exp(np.log(ratios.dropna()).mean()))


def score(case: Case) -> dict[str, float]:
    """With no option but the times to forecast."""
    table = periodfit.fit(case.past).forecast(at=case.future["time"])
    truth = case.future["value"].to_numpy()

    def column(name: str) -> Floats:
        return table[name].to_numpy()

    misses = np.maximum(column("lower_80") - truth, 0) + np.maximum(truth - column("upper_80"), 0)
    return {
        "mae": np.abs(column("forecast") - truth).mean(),
        "interval": (column("upper_80") - column("lower_80") + 10 * misses).mean(),
        "80 %": np.mean(misses == 0),
        "95 %": np.mean((column("lower_95") <= truth) & (truth <= column("upper_95"))),
    }


def scores(cases: Sequence[Case]) -> pd.DataFrame:
    index = pd.MultiIndex.from_tuples([(case.group, case.name) for case in cases])
    return pd.DataFrame([score(case) for case in cases], index=index)


def peer_error(name: str, case: Case) -> float:
    forecast = PEERS[name](case)
    return np.nan if forecast is None else float(np.abs(forecast - case.future["value"].to_numpy()).mean())


def compare(cases: Sequence[Case], peers: Sequence[str]) -> None:
    ours = scores(cases)
    errors = pd.DataFrame(
        {name: [peer_error(name, case) for case in cases] for name in peers}, index=ours.index
    )
    ratios = errors.assign(best=errors.min(axis=1)).rdiv(ours["mae"], axis=0)
    table = ratios.groupby(level=0).agg(geometric_mean).join(ours[["80 %", "95 %"]].groupby(level=0).mean())
    table.insert(0, "cases", ours.groupby(level=0).size())
    table.loc["all"] = [len(ours), *ratios.agg(geometric_mean), *ours[["80 %", "95 %"]].mean()]
    print("Mean absolute error over each peer's (geometric mean), and the bands' coverage")
    print(table.astype({"cases": int}).to_string(float_format="{:.2f}".format, na_rep="-"))
    for peer in ("best", "mean"):
        if peer in ratios:
            print(f"\nWorst against {peer}; {(ratios[peer] > 1.2).sum()} of {len(ratios)} are over 1.2")
            worst = ratios[[peer]].assign(winner=errors.idxmin(axis=1)).nlargest(8, peer)
            print(worst.to_string(float_format="{:.2f}".format))


def ablate(cases: Sequence[Case]) -> None:
    whole, rows = scores(cases), {}
    for name, removal in ABLATIONS.items():
        with removal():
            ratios = scores(cases) / whole
        rows[name] = {
            **ratios["mae"].groupby(level=0).agg(geometric_mean),
            "all": geometric_mean(ratios["mae"]),
            "worst": ratios["mae"].max(),
            "interval": geometric_mean(ratios["interval"]),
        }
    print("Error without each part, over the error with it")
    print(pd.DataFrame(rows).T.to_string(float_format="{:.3f}".format))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("split", choices=["tuning", "held-out"])
    parser.add_argument("--corpus", type=Path, help="also a folder of series with a manifest.csv")
    parser.add_argument("--peers", nargs="+", choices=list(PEERS), default=list(PEERS))
    parser.add_argument("--ablation", action="store_true", help="remove each part in turn, in place of peers")
    args = parser.parse_args()
    cases = [*collection.packaged(args.split), *(collection.corpus(args.corpus) if args.corpus else ())]
    if args.ablation:
        ablate(cases)
    else:
        compare(cases, args.peers)


if __name__ == "__main__":
    main()
