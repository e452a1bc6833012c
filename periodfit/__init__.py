"""Find the cycles in a time series and forecast far ahead."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from periodfit.core.errors import DataError, PeriodfitError, PeriodfitWarning, UsageError

if TYPE_CHECKING:
    from periodfit.api.functions import Fitted, backtest, fit, load, read

__version__ = "0.6.0"
__all__ = [
    "DataError",
    "Fitted",
    "PeriodfitError",
    "PeriodfitWarning",
    "UsageError",
    "backtest",
    "fit",
    "load",
    "read",
]


def __getattr__(name: str) -> Any:
    """Load the API on first use, so that `periodfit --help` does not wait for numpy and pandas."""
    if name not in __all__:
        raise AttributeError(f"module 'periodfit' has no attribute {name!r}")
    return getattr(import_module("periodfit.api.functions"), name)


def __dir__() -> list[str]:
    return __all__
