"""The groups of options that each task takes, in Python and on the command line alike."""

from periodfit.core.network_options import NetworkOptions
from periodfit.core.settings import Settings
from periodfit.forecast.options import (
    AlertOptions,
    BacktestOptions,
    Blending,
    DecomposeOptions,
    Digest,
    Draws,
    ForecastOptions,
    Levels,
    LimitOptions,
    Pooling,
    Rollup,
    WorkerOptions,
)
from periodfit.forecast.spectrum_options import RhythmOptions, SpectrumOptions
from periodfit.output.options import PlotFile
from periodfit.reading.options import MoreEvents, ReadOptions, TrainingOptions, When

Groups = tuple[type, ...]

READING: Groups = (ReadOptions,)
EVENTS: Groups = (MoreEvents,)
WORKERS: Groups = (WorkerOptions,)
MODELLING: Groups = (TrainingOptions, Settings, LimitOptions, NetworkOptions)
FITTING: Groups = (*MODELLING, *WORKERS)
PLANNING: Groups = (*FITTING, Pooling, Rollup)
PLOTTING: Groups = (When, Levels, ForecastOptions, Draws, Blending)
FORECASTING: Groups = (*PLOTTING, Digest)
SPECTRUM: Groups = (SpectrumOptions,)
FOLLOWING: Groups = (RhythmOptions, PlotFile)
DECOMPOSING: Groups = (DecomposeOptions, PlotFile)
BACKTESTING: Groups = (BacktestOptions, Levels, Blending, PlotFile, *FITTING, Pooling)
CHECKING: Groups = (AlertOptions, PlotFile, *READING, *EVENTS)
