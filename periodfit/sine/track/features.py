"""What the gate is told at each lead. Every feature has a name, no unit, and a size of about 1.

A loss is given as the log of its ratio to that of the best experts, and a distance in units of that loss.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from periodfit.core.arrays import TINY, Floats
from periodfit.sine.robust.scale import positivity
from periodfit.sine.track.backtest import LEAST_LOSS
from periodfit.sine.track.experts import WHOLE_MEAN, Experts
from periodfit.sine.track.history import Regime
from periodfit.sine.track.losses import Losses

MAGNIFIED = 10
"""The factor on small log ratios of losses, where a few percent tell a better expert from a worse."""
LARGEST = 7.0
"""The most that the log of any ratio may be."""


class Sizes(NamedTuple):
    """The measures of past error that a band's width is mixed from, at each lead."""

    recent: Floats
    medium: Floats
    long: Floats
    grown: Floats
    recent_at_phase: Floats
    at_short_phase: Floats
    at_main_phase: Floats
    least_at_phase: Floats
    disagreement: Floats
    random_walk: Floats
    shifts: Floats
    noise: Floats
    residuals: Floats
    autoregression: Floats
    mean_gap: Floats
    """The distance of the whole mean from the consensus, which skew makes."""
    spread: Floats


def sizes_of(losses: Losses, regime: Regime, experts: Experts) -> Sizes:
    recent, medium, long = map(losses.typical, (losses.recent, losses.medium, losses.long))
    history, ones = regime.history, np.ones(len(long))
    errors = np.sqrt(np.cumsum(experts.response**2))
    return Sizes(
        recent,
        medium,
        long,
        grown=long * losses.growth,
        recent_at_phase=recent * losses.typical(losses.at_short),
        at_short_phase=medium * losses.typical(losses.at_short),
        at_main_phase=long * losses.typical(losses.at_main),
        least_at_phase=np.where(losses.offered, losses.medium * losses.at_main, np.inf).min(axis=1),
        disagreement=losses.typical(np.abs(losses.offsets)) * losses.unit,
        random_walk=losses.typical(losses.backtest.losses[1, 0]) * np.sqrt(losses.horizons),
        shifts=np.sqrt(np.sum(np.diff(experts.views.shifts[0]) ** 2) * losses.horizons / history.span),
        noise=_noise(regime) * ones,
        residuals=regime.residual_size * ones,
        autoregression=np.interp(losses.horizons - 1, np.arange(len(errors)), errors),
        mean_gap=np.abs(losses.offsets[:, WHOLE_MEAN]) * losses.unit,
        spread=history.values[history.blocks :].std() * ones,
    )


def of_experts(losses: Losses) -> dict[str, Floats]:
    """Return leads × experts for each name. A bias is signed by the expert's side of the consensus."""
    backtest = losses.backtest
    fine = {
        "recent loss": losses.recent,
        "medium loss": losses.medium,
        "long loss": losses.long,
        "loss at the short phase": losses.at_short,
        "loss at the main phase": losses.at_main,
        "loss over the last cycle": backtest.last_cycle_losses,
        "recent loss at the first step": backtest.first_losses,
    }
    return {name: _magnified_log(losses.relative(each)) for name, each in fine.items()} | {
        "recent bias": losses.bias * np.tanh(2 * losses.offsets),
        "offset": _distance(2 * losses.offsets),
        "distance": np.abs(_distance(2 * losses.offsets)),
    }


def of_leads(losses: Losses, sizes: Sizes, regime: Regime, experts: Experts) -> dict[str, Floats]:
    history, backtest, scale = regime.history, losses.backtest, experts.views.scale
    leads, consensus, unit = losses.horizons, losses.consensus, losses.unit
    return {f"size: {name}": _log(size / unit) for name, size in sizes._asdict().items()} | {
        "lead": _log(leads) / 2,
        "lead over the length": _log(leads / history.span) + 1,
        "lead over the main cycle": _log(leads / experts.views.periods["main"]),
        "lead over the year": _log(leads / (history.periods.year or np.inf)) + 1,
        "lead over the coherence": _log(leads / (history.periods.coherence or np.inf)),
        "lead over the memory": _log(leads * (1 - experts.coefficients[0].sum())),
        "recent bias": losses.typical(losses.bias),
        "last error": _distance(losses.typical(backtest.last_errors) / losses.typical(backtest.first_losses)),
        "height over zero": _distance((consensus - scale.zero) / unit) / 2,
        "growth": _distance(scale.inward(consensus) - scale.inward(regime.level[-1])),
    }


def of_series(regime: Regime, experts: Experts) -> dict[str, float | Floats]:
    history, noise = regime.history, _noise(regime)
    periods, values = history.periods, history.values[history.blocks :]
    return {
        "cycles seen": _log(history.span / experts.views.periods["main"]),
        "slow cycles seen": _log(history.span / (periods.slow or np.inf)),
        "slow waves": _log(periods.slow_waves / experts.rows) + 2,
        "size of the fast cycles": _log(float(history.fast.std()) / noise),
        "size of the slow cycles": _log(float(history.slow.std()) / noise),
        "is irregular": history.is_irregular,
        "positivity": positivity(history.values),
        "share at the lowest": np.mean(values == values.min()),
        "never falls": history.floor > -np.inf,
        "length over the memory": _log(experts.rows * (1 - experts.coefficients[0].sum())),
        "proof of the slope": _log(experts.proof),
    }


def _noise(regime: Regime) -> float:
    """Return the mean change of the remainder from one row to the next."""
    remainder = regime.history.remainder[regime.history.blocks :]
    return float(np.abs(np.diff(remainder, prepend=remainder[0])).mean()) + LEAST_LOSS


def _log(ratios: Floats | float) -> Floats:
    return np.log(np.maximum(ratios, TINY)).clip(-LARGEST, LARGEST) / 2


def _distance(ratios: Floats | float) -> Floats:
    return np.arcsinh(ratios).clip(-LARGEST, LARGEST)


def _magnified_log(ratios: Floats | float) -> Floats:
    return np.arcsinh(2 * MAGNIFIED * _log(ratios)) / 3 + _log(ratios)
