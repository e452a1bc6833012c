"""The fitted sine network: tables of plain arrays, and their evaluation at any time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.core.lines import Line
from periodfit.core.observations import Times
from periodfit.core.protocol import Prediction
from periodfit.sine.linear.cycles import Cycle
from periodfit.sine.linear.frame import Frame
from periodfit.sine.track.scatter import Profile, Shape

LEAST_GAIN = 0.02


def gain(level: Floats, reference: float, exponent: float) -> Floats:
    """The size of the cycles at a level, over their size at the reference level."""
    return np.maximum(level / reference, LEAST_GAIN) ** exponent if exponent else np.ones(len(level))


@dataclass(frozen=True)
class SineModel:
    """value = level + (level / reference)^exponent · (cycles + covariates + noise)."""

    frame: Frame
    knots: Floats
    """The times, in record lengths, at which the next three are tabulated."""
    level: Floats
    noise_variance: Floats
    model_variance: Floats
    exponent: float
    reference: float
    cycles: list[Cycle]
    coefficients: Floats
    """Of the frame's covariates."""
    profile: Profile
    shape: Shape
    spectrum: list[Line]
    ignored: int
    """Rows set aside as fill values or outliers."""

    def predict(self, times: Times, probabilities: Sequence[float] = (), parts: bool = False) -> Prediction:
        t = self.frame.time(times)
        level: Floats = np.interp(t, self.knots, self.level)
        pieces = self._pieces(times)
        swing = sum(pieces.values(), np.zeros(len(t)))
        size = gain(level, self.reference, self.exponent)
        center = level + size * swing
        quantiles = np.empty((0, len(t)))
        if len(probabilities):
            noise = np.interp(t, self.knots, self.noise_variance) * (size * self.profile.at(swing)) ** 2
            model = np.interp(t, self.knots, self.model_variance)
            quantiles = center + self.shape.offsets(probabilities, noise, model)
        named = {"trend": level, **{name: size * piece for name, piece in pieces.items()}} if parts else {}
        return Prediction(center, quantiles, named)

    def _pieces(self, times: Times) -> dict[str, Floats]:
        terms = [
            (cycle.name, cycle.at(self.frame.time(times, cycle.clock))) for cycle in self.cycles if len(times)
        ]
        own = {"trend", "holidays", *(cycle.name for cycle in self.cycles)}
        names = [f"regressor_{name}" if name in own else name for name in self.frame.regressors]
        names += [name for name, texts in self.frame.categories.items() for _ in texts[1:]]
        names += ["holidays"] * (len(self.coefficients) - len(names))
        effects = (
            c * column for c, column in zip(self.coefficients, self.frame.covariates(times), strict=True)
        )
        pieces: dict[str, Floats] = {}
        for name, values in (*terms, *zip(names, effects, strict=True)):
            pieces[name] = pieces[name] + values if name in pieces else values
        return pieces

    def lines(self) -> list[Line]:
        return self.spectrum

    def state(self) -> dict[str, Any]:
        return _plain(asdict(self))

    @classmethod
    def restore(cls, state: dict[str, Any]) -> SineModel:
        cycles = [_arrays(cycle, "frequencies", "knots", "amplitudes") for cycle in state["cycles"]]
        nested: dict[str, Any] = {
            "frame": Frame(**state["frame"]),
            "cycles": [
                Cycle(**cycle | {"amplitudes": cycle["amplitudes"].view(complex)}) for cycle in cycles
            ],
            "profile": Profile(**_arrays(state["profile"], "heights", "sizes")),
            "shape": Shape(**_arrays(state["shape"], "widths", "growths")),
            "spectrum": [Line.restore(line) for line in state["spectrum"]],
        }
        return cls(
            **_arrays(state, "knots", "level", "noise_variance", "model_variance", "coefficients") | nested
        )


def _plain(value: Any) -> Any:
    """JSON types. A complex array's rows alternate real and imaginary parts."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.ndarray):
        return np.ascontiguousarray(value).view(float).tolist()
    return value.item() if isinstance(value, np.generic) else value


def _arrays(state: dict[str, Any], *names: str) -> dict[str, Any]:
    return state | {name: np.array(state[name], dtype=float) for name in names}
