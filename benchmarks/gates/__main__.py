"""Learn the gates' weights, and write them into the package. It takes about half an hour on two cores.

python -m benchmarks.gates CACHE

Detection does not depend on the gates, so its results are kept in the folder CACHE for the next run.
"""

from __future__ import annotations

import argparse
import pickle
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from loky import get_reusable_executor

from benchmarks.gates import real, training
from benchmarks.gates.samples import Samples, samples
from benchmarks.gates.simulator import Example, simulate
from periodfit.core.settings import Settings
from periodfit.core.threads import ONE_THREAD
from periodfit.forecast.batch import silent
from periodfit.sine.detect.detection import Detection
from periodfit.sine.fitting import tracked
from periodfit.sine.track import gates

PARCEL, PARCELS = 500, 30
"""Simulated series take the seeds from 0 up to their product. benchmarks/changes.py scores later ones."""
CUTS = 14
SOURCES = {"competitions": (0.15, 0), "records": (0.10, 4), "simulated": (0.75, 1)}
"""Each one's share of the training rows, and the later origins taken from each of its examples."""


def simulated(parcel: int) -> Iterable[Example]:
    return map(simulate, range(parcel * PARCEL, (parcel + 1) * PARCEL))


def parcels() -> dict[str, Callable[[], Iterable[Example]]]:
    found = {"competitions": real.competitions, "records": partial(real.records, CUTS)}
    return found | {f"simulated {parcel}": partial(simulated, parcel) for parcel in range(PARCELS)}


def detected(cache: Path, name: str) -> list[tuple[Example, Detection]]:
    path = cache / f"{name}.pickle"
    if not path.exists():
        examples = [one for one in parcels()[name]() if len(one.past) >= 6 and len(one.future) >= 2]
        detections = [replace(tracked(one.past, Settings(), silent)[1], lines=[]) for one in examples]
        path.write_bytes(pickle.dumps(list(zip(examples, detections, strict=True))))
    return pickle.loads(path.read_bytes())


def parcel_samples(cache: Path, name: str) -> Samples:
    rng, updates = np.random.default_rng(list(name.encode())), SOURCES[name.split()[0]][1]
    found = [one for pair in detected(cache, name) for one in samples(*pair, rng, updates)]
    return {column: np.concatenate([one[column] for one in found]) for column in found[0]}


def learn(parts: dict[str, Samples], steps: int) -> None:
    sources = np.concatenate([[name.split()[0]] * len(part["truth"]) for name, part in parts.items()])
    odds = sum((sources == name) * share / np.sum(sources == name) for name, (share, _) in SOURCES.items())
    names = list(next(iter(parts.values())))
    data = training.with_scales(
        {name: np.concatenate([part.pop(name) for part in parts.values()]) for name in names}
    )
    torch.set_num_threads(1)
    weights = training.train(data, torch.from_numpy(odds), steps)
    np.savez_compressed(Path(gates.__file__).with_suffix(".npz"), **weights)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--steps", type=int, default=36_000)
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()
    args.cache.mkdir(exist_ok=True)
    found = get_reusable_executor(args.jobs, env=ONE_THREAD).map(
        partial(parcel_samples, args.cache), parcels()
    )
    learn(dict(zip(parcels(), found, strict=True)), args.steps)


if __name__ == "__main__":
    main()
