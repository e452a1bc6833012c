"""Figures. matplotlib is loaded by the first one drawn, and pyplot never."""

from periodfit.output.plots.alerts import draw_check
from periodfit.output.plots.backtest import draw_backtest
from periodfit.output.plots.canvas import format_of, render, saved
from periodfit.output.plots.decomposition import draw_decomposition
from periodfit.output.plots.forecast import draw_forecast
from periodfit.output.plots.rhythm import draw_rhythm
from periodfit.output.plots.spectrum import draw_spectrum

__all__ = [
    "draw_backtest",
    "draw_check",
    "draw_decomposition",
    "draw_forecast",
    "draw_rhythm",
    "draw_spectrum",
    "format_of",
    "render",
    "saved",
]
