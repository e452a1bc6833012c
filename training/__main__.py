"""Train the gate of the mixture of experts, and write its weights into the package.

    python -m training FOLDER

FOLDER holds the real series that `sources.csv` lists and pins. The gate is first trained without a third of
those sources and scored on them, and then trained on all. It takes about 50 minutes on two cores.
"""

from __future__ import annotations

import argparse
import hashlib
import zlib
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from loky import get_reusable_executor

from periodfit.core.arrays import Floats
from periodfit.core.threads import ONE_THREAD
from periodfit.sine.track import gate
from training import descent, real
from training.fingerprint import fingerprint
from training.samples import Samples, joined, samples, tracker_of
from training.simulator import Example, diffusing, simulate, skewed, stationary

SIMULATED, COMPETITIONS = "simulated", "competitions"
SIMULATORS = {SIMULATED: simulate, "diffusing": diffusing, "skewed": skewed, "stationary": stationary}
PARCELS, PARCEL = {SIMULATED: 52, "diffusing": 6, "skewed": 10, "stationary": 10}, 250
"""Simulated series come in parcels of so many, with seeds from 0 up. The benchmarks score later seeds."""
WINDOWS = 150
"""The cuts of each real source."""
ORIGINS = {SIMULATED: 2, "skewed": 1, "stationary": 1, COMPETITIONS: 1}
REAL_ORIGINS = 3
"""The origins from which each example is forecast."""
SHARES = {SIMULATED: 0.4, "diffusing": 0.04, "skewed": 0.08, "stationary": 0.11, COMPETITIONS: 0.07}
"""Of the rows that are drawn. The real sources have the rest, in equal parts."""
MEMBERS, STEPS = 8, 12_000


def examples(folder: Path, name: str) -> Iterable[Example]:
    kind, _, parcel = name.partition(" ")
    if kind in SIMULATORS:
        return map(SIMULATORS[kind], range(int(parcel) * PARCEL, (int(parcel) + 1) * PARCEL))
    return real.competitions() if kind == COMPETITIONS else real.windows(folder, name, WINDOWS)


def parcel_samples(folder: Path, name: str) -> Samples:
    rng, origins = np.random.default_rng(list(name.encode())), ORIGINS.get(name.split()[0], REAL_ORIGINS)
    usable = (one for one in examples(folder, name) if len(one.past) >= 6 and len(one.future) >= 2)
    return joined([each for one in usable for each in samples(tracker_of(one), one, origins, rng)])


def odds_of(counts: Mapping[str, int], left_out: Iterable[str] = ()) -> Floats:
    """Return each row's odds of being drawn, from the number of rows in each parcel."""
    kinds = [name.split()[0] for name in counts]
    real_share = (1 - sum(SHARES.values())) / len(set(kinds) - set(SHARES) - set(left_out))
    shares = [SHARES.get(kind, real_share) / kinds.count(kind) * (kind not in left_out) for kind in kinds]
    return np.repeat(np.divide(shares, list(counts.values())), list(counts.values()))


def validate(rows: Samples, counts: Mapping[str, int], held_out: list[str], steps: int) -> None:
    """Print the loss on each source that was held out, beside that of Bates and Granger's weights alone."""
    gates = descent.descend(rows, odds_of(counts, held_out), steps), descent.untrained(rows)
    names, ratios = np.repeat(list(counts), list(counts.values())), []
    for name in held_out:
        own = {column: values[names == name] for column, values in rows.items()}
        (loss, coverage), (untrained_loss, _) = (descent.scores(one, own) for one in gates)
        ratios.append(loss / untrained_loss)
        print(f"{name:28} loss {ratios[-1]:.3f} of the untrained gate's; 80 % band covers {coverage:.0%}")
    print(f"{'all':28} loss {np.exp(np.log(ratios).mean()):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()
    families = real.pinned_families(args.folder)
    names = [
        *families,
        COMPETITIONS,
        *(f"{kind} {k}" for kind, count in PARCELS.items() for k in range(count)),
    ]
    workers = get_reusable_executor(args.jobs, env=ONE_THREAD)
    parcels = list(workers.map(partial(parcel_samples, args.folder), names))
    counts = {name: len(parcel["truth"]) for name, parcel in zip(names, parcels, strict=True)}
    rows = joined(parcels)
    validate(
        rows,
        counts,
        [name for name, family in families.items() if not zlib.crc32(family.encode()) % 3],
        STEPS,
    )
    save([descent.descend(rows, odds_of(counts), STEPS, seed) for seed in range(MEMBERS)])


def save(members: Sequence[Mapping[str, Floats]]) -> None:
    parameters = {name: np.stack([member[name] for member in members]) for name in members[0]}
    version = hashlib.sha256(b"".join(one.tobytes() for one in parameters.values())).hexdigest()[:12]
    arrays = {**parameters, "version": np.array(version), "fingerprint": fingerprint()}
    np.savez_compressed(str(gate.FILE), allow_pickle=False, **arrays)
    print(f"Wrote version {version} of the gate to {gate.FILE}")


if __name__ == "__main__":
    main()
