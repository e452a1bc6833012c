"""The Python API. Its keywords are the command line's options, and the commands are thin over it."""

from periodfit.api.fitted import Fitted
from periodfit.api.functions import backtest, fit, load, read

__all__ = ["Fitted", "backtest", "fit", "load", "read"]
