"""Redraw the figures of docs/papers.md, and print its tables as Markdown."""

import argparse
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from benchmarks.papers import frequency, real_series, sparsity, speed, tones, toys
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
}
EXPERIMENTS = GENERATED | REAL


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.papers", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(EXPERIMENTS)}; by default all")
    parser.add_argument("--data", type=Path, help=f"the folder of {', '.join(real_series.FILES.values())}")
    parser.add_argument("--out", type=Path, help="for the figures: docs/img/papers, or out/papers if --quick")
    parser.add_argument("--quick", action="store_true", help="a few steps of each, to show that they run")
    options = parser.parse_args(arguments)
    names = options.names or list(EXPERIMENTS if options.data else GENERATED)
    for name in names:
        if name not in EXPERIMENTS:
            parser.error(f"{name!r} is unknown: choose from {', '.join(EXPERIMENTS)}")
        if name in REAL and not (options.data and (options.data / real_series.FILES[name]).is_file()):
            parser.error(f"{name} needs --data, a folder that holds {real_series.FILES[name]}")
    out = options.out or Path("out/papers" if options.quick else "docs/img/papers")
    out.mkdir(parents=True, exist_ok=True)
    for name in names:
        print(f"## {name}\n", flush=True)
        started = time.process_time()
        with one_thread(), one_torch_thread():
            EXPERIMENTS[name](Lab(name, out, options.data or Path(), options.quick))
        print(f"{time.process_time() - started:.0f} s of CPU time\n", flush=True)


if __name__ == "__main__":
    main()
