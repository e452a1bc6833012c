"""The networks behind the model protocol."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch

from periodfit.core.arrays import Floats
from periodfit.core.bands import ORIGINS, Bands
from periodfit.core.lines import Line
from periodfit.core.observations import Observations, Times
from periodfit.core.plain import decoded, plain
from periodfit.core.protocol import Prediction, Progress
from periodfit.core.settings import Settings
from periodfit.networks import checks, regularized
from periodfit.networks.network import Job, Network
from periodfit.networks.perceptron import Perceptron
from periodfit.networks.recurrent import Recurrent, check_even
from periodfit.networks.sample import Sample, Scaling
from periodfit.networks.sines import SineNetwork
from periodfit.networks.spectrum import lines_of
from periodfit.networks.training import stage
from periodfit.sine.detect.detection import detect

FAMILIES: dict[str, type[Network]] = {
    "sine-reg": SineNetwork,
    "sine": SineNetwork,
    **dict.fromkeys(["snake", "relu", "leaky-relu", "tanh", "swish", "sin", "x+sin", "sin+cos"], Perceptron),
    **dict.fromkeys(["rnn", "lstm", "snake-lstm"], Recurrent),
}


@dataclass(frozen=True)
class NetworkModel:
    name: str
    scaling: Scaling
    network: Network
    bands: Bands
    spectrum: list[Line] | None

    def predict(self, times: Times, probabilities: Sequence[float] = (), parts: bool = False) -> Prediction:
        with one_torch_thread():
            trend, rest = _evaluate(self.network, self.scaling, times)
        center = trend + rest
        quantiles = self.bands.quantiles(times, center, probabilities)
        return Prediction(center, quantiles, {"trend": trend, "network": rest} if parts else {})

    def lines(self) -> list[Line] | None:
        return self.spectrum

    def state(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "scaling": plain(self.scaling),
            "network": self.network.state(),
            "bands": plain(self.bands),
            "lines": plain(self.spectrum),
        }

    def __reduce__(self) -> tuple[Callable[[dict[str, Any]], NetworkModel], tuple[dict[str, Any]]]:
        # Between processes torch sends tensors as shared memory, which dies with the worker that made it.
        return restore, (self.state(),)


def fit(observations: Observations, settings: Settings, progress: Progress) -> NetworkModel:
    """Train on the whole record, then on its first parts to learn the errors that the bands must cover."""
    checks.check_options(settings.model, settings.network, len(observations))
    if FAMILIES[settings.model] is Recurrent:
        check_even(settings.model, observations.times.elapsed)
    rounds = 1 + len(ORIGINS)
    stages = (stage(progress, done / rounds, (done + 1) / rounds) for done in range(rounds))

    def trial(past: Observations, times: Times) -> Floats:
        return forecast(*train_network(past, settings, next(stages)), times)

    with one_torch_thread():
        network, sample = train_network(observations, settings, next(stages))
        lines = None
        if settings.model == "sine-reg" and isinstance(network, SineNetwork):
            regularized.warn_if_out_of_reach(sample, settings.network)
            lines = lines_of(network, sample, observations.axis.origin)
        bands = Bands.calibrate(observations, partial(forecast, network, sample), trial)
    if (scaling := sample.scaling).last_error:
        bands = replace(
            bands, opening=(scaling.first_error, scaling.last_error, scaling.memory * scaling.span)
        )
    return NetworkModel(settings.model, scaling, network, bands, lines)


def restore(state: dict[str, Any]) -> NetworkModel:
    return NetworkModel(
        state["name"],
        decoded(Scaling, state["scaling"]),
        FAMILIES[state["name"]].restore(state["network"]),
        decoded(Bands, state["bands"]),
        None if state["lines"] is None else decoded(list[Line], state["lines"]),
    )


def train_network(
    observations: Observations, settings: Settings, progress: Progress
) -> tuple[Network, Sample]:
    """One training, without bands."""
    rng = np.random.default_rng(settings.seed)
    lines = detect(observations, settings, lambda *_: None).lines
    sample = Sample.of(observations, lines, settings.window, rng)
    job = Job(settings.model, sample, settings.network, settings.device, rng, progress)
    network = regularized.fit(job) if job.model == "sine-reg" else FAMILIES[job.model].fit(job)
    return network, sample.anchored(network.curve)


def forecast(network: Network, sample: Sample, times: Times) -> Floats:
    return np.add(*_evaluate(network, sample.scaling, times))


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """More threads change the rounding, and are slower on tensors this small."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def _evaluate(network: Network, scaling: Scaling, times: Times) -> tuple[Floats, Floats]:
    inputs = scaling.inputs(times.elapsed)
    return scaling.trend(inputs), scaling.spread * network.curve(inputs)
