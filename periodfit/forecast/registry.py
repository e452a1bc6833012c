"""Every model by name: the module that holds it and the options it uses. Nothing numeric is imported."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType

from periodfit.core.errors import UsageError
from periodfit.core.network_options import MODEL_OPTIONS
from periodfit.core.options import declared
from periodfit.core.settings import SOLVERS, Settings
from periodfit.reading.options import TrainingOptions

DEFAULT_MODEL = Settings.model
BASELINES = ("naive", "seasonal-naive")


@dataclass(frozen=True)
class Entry:
    name: str
    solver: str | None
    module: str
    """Has `fit(observations, settings, progress)` and `restore(state)`."""
    options: frozenset[str] = frozenset()
    """The keywords it uses, among those that not every model takes."""
    has_spectrum: bool = False
    is_causal: bool = False
    """Whether it takes in new rows, and draws paths."""
    on_torch: bool = False
    solver_module: str | None = None
    """What `fit` imports late, to spare a saved model the wait."""

    def load(self) -> ModuleType:
        return import_module(self.module)

    def load_for_fit(self) -> ModuleType:
        """With all its libraries, since threads can be limited only in those already loaded."""
        import_module(self.solver_module or self.module)
        return self.load()

    def require_spectrum(self) -> None:
        if not self.has_spectrum:
            raise UsageError(f"{self.name} has no spectrum: fit with --model {DEFAULT_MODEL}")

    def require_causal(self, task: str) -> None:
        if not self.is_causal:
            raise UsageError(
                f"{task} needs the default model, not {self}: fit again without --model and --solver"
            )

    def __str__(self) -> str:
        return f"{self.name} with --solver {self.solver}" if self.solver else self.name


def _network(name: str, options: frozenset[str]) -> Entry:
    is_solver = name == DEFAULT_MODEL
    solver = "gradient" if is_solver else None
    return Entry(name, solver, "periodfit.networks.model", options, has_spectrum=is_solver, on_torch=True)


def _used_by(name: str) -> frozenset[str]:
    options = declared(Settings, TrainingOptions)
    return frozenset(keyword for keyword, option in options.items() if name in option.used_by)


ENTRIES = (
    Entry(
        DEFAULT_MODEL,
        "newton",
        "periodfit.sine.model",
        _used_by("newton"),
        has_spectrum=True,
        is_causal=True,
        solver_module="periodfit.sine.fitting",
    ),
    *(_network(name, options) for name, options in MODEL_OPTIONS.items()),
    Entry("naive", None, "periodfit.forecast.baselines"),
    Entry("seasonal-naive", None, "periodfit.forecast.baselines", _used_by("seasonal-naive")),
)
MODELS = tuple(dict.fromkeys(entry.name for entry in ENTRIES))
PARTICULAR_OPTIONS = frozenset().union(*(entry.options for entry in ENTRIES))


def find(model: str, solver: str | None = None) -> Entry:
    """The entry of a model. `solver` picks among the model's solvers, if it has any."""
    if model not in MODELS:
        raise UsageError(f"--model {model!r} is unknown: choose from {', '.join(MODELS)}")
    if solver not in (None, *SOLVERS):
        raise UsageError(f"--solver {solver!r} is unknown: choose from {', '.join(SOLVERS)}")
    named = [entry for entry in ENTRIES if entry.name == model]
    return next((entry for entry in named if entry.solver == solver), named[0])


def with_baselines(models: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*(models or [DEFAULT_MODEL]), *BASELINES]))
