"""Redraw the figures of docs/papers.md, and print its tables as Markdown."""

import argparse
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import torch

from benchmarks.papers import (
    datasets,
    frequency,
    gan,
    images,
    real_series,
    sentiment,
    sparsity,
    speed,
    tones,
    toys,
)
from benchmarks.papers.lab import Lab
from periodfit.core.threads import one_thread
from periodfit.networks.model import one_torch_thread

GENERATED: dict[str, Callable[[Lab], None]] = {
    "trajectories": sparsity.trajectories,
    "single-tone": tones.single_tone,
    "multi-tone": tones.multi_tone,
    "frequency": frequency.against_noise,
    "spacing": sparsity.spacing,
    "step-speed": speed.gradient_step,
    "analytic": toys.analytic,
    "effect-of-a": toys.effect_of_a,
    "rnn": toys.against_rnn,
    "epoch-speed": speed.epoch,
    "fit-speed": speed.whole_fit,
}
REAL: dict[str, Callable[[Lab], None]] = {
    "minamitorishima": real_series.minamitorishima,
    "body-temperature": real_series.body_temperature,
    "wilshire": real_series.wilshire,
    "mnist": images.mnist,
    "cifar": images.cifar,
    "dcgan": gan.dcgan,
    "imdb": sentiment.imdb,
}
EXPERIMENTS = GENERATED | REAL
FILES = real_series.FILES | {
    "mnist": datasets.MNIST,
    "cifar": datasets.CIFAR,
    "dcgan": datasets.MNIST,
    "imdb": datasets.IMDB,
}
"""The pattern of the file that each experiment on real data reads."""


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.papers", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(EXPERIMENTS)}; by default all")
    parser.add_argument("--data", type=Path, help="the folder of the data sets: see docs/papers.md")
    parser.add_argument("--out", type=Path, help="for the figures: docs/img/papers, or out/papers if --quick")
    size = parser.add_mutually_exclusive_group()
    size.add_argument("--quick", action="store_true", help="a few steps of each, to show that they run")
    size.add_argument("--full", action="store_true", help="the report's image and text sizes, for a GPU")
    options = parser.parse_args(arguments)
    missing = [name for name in REAL if not (options.data and any(options.data.glob(FILES[name])))]
    if options.data and len(missing) == len(REAL) and not options.names:
        parser.error(f"{options.data} holds none of {', '.join(dict.fromkeys(FILES.values()))}")
    names = options.names or [name for name in EXPERIMENTS if name not in missing]
    for name in names:
        if name not in EXPERIMENTS:
            parser.error(f"{name!r} is unknown: choose from {', '.join(EXPERIMENTS)}")
        if name in missing:
            parser.error(f"{name} needs --data, a folder that holds {FILES[name]}")
    out = options.out or Path("out/papers" if options.quick else "docs/img/papers")
    # An optimiser's running means decay into denormal numbers, on which a CPU is many times slower.
    torch.set_flush_denormal(True)
    out.mkdir(parents=True, exist_ok=True)
    for name in names:
        print(f"## {name}\n", flush=True)
        started = time.process_time()
        with one_thread(), one_torch_thread():
            EXPERIMENTS[name](Lab(name, out, options.data or Path(), options.quick, options.full))
        print(f"{time.process_time() - started:.0f} s of CPU time\n", flush=True)


if __name__ == "__main__":
    main()
