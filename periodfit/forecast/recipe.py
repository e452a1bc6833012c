"""The user's choice of model and options: checked once, then turned into each series' `Settings`."""

from __future__ import annotations

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

from periodfit.core.errors import PeriodfitWarning, UsageError
from periodfit.core.network_options import DEVICES, NetworkOptions
from periodfit.core.settings import Settings
from periodfit.forecast import registry

if TYPE_CHECKING:
    from periodfit.timeline.timeline import Timeline


@dataclass(frozen=True)
class Recipe:
    """Periods are still as the user wrote them, because their unit depends on the series."""

    entry: registry.Entry
    window: float = Settings.window
    device: str = Settings.device
    seed: int = Settings.seed
    period: Sequence[Any] = ()
    min_period: Any = None
    max_period: Any = None
    network: NetworkOptions = NetworkOptions()

    def __post_init__(self) -> None:
        if self.device not in DEVICES:
            raise UsageError(f"--device {self.device!r} is unknown: choose from {', '.join(DEVICES)}")
        if not 0 < self.window < math.inf:
            raise UsageError(f"--window must be a positive number, not {self.window}")
        if not 0 <= self.seed < 2**63:
            raise UsageError(f"--seed must be a whole number from 0 to 2^63 - 1, not {self.seed}")

    def settings(self, timeline: Timeline) -> Settings:
        shortest, longest = (
            None if bound is None else timeline.period(bound, option)
            for bound, option in ((self.min_period, "--min-period"), (self.max_period, "--max-period"))
        )
        if shortest and longest and shortest >= longest:
            raise UsageError(f"--min-period {self.min_period} must be below --max-period {self.max_period}")
        return Settings(
            model=self.entry.name,
            solver=self.entry.solver or Settings.solver,
            window=self.window,
            device=self.device,
            seed=self.seed,
            periods=tuple(timeline.period(period) for period in self.period),
            min_period=shortest,
            max_period=longest,
            network=self.network,
        )


def recipes(models: Sequence[str], options: Mapping[str, Any]) -> list[Recipe]:
    """One recipe per model, each with the options it uses. An option that none of them uses is refused."""
    entries = [registry.find(model, options.get("solver")) for model in models]
    _refuse_unused(entries, options)
    if options.get("device") == "cuda" and not any(entry.on_torch for entry in entries):
        warnings.warn(
            f"{entries[0]} runs on the CPU: --device cuda needs --solver gradient or a network --model",
            PeriodfitWarning,
            stacklevel=2,
        )
    return [_recipe(entry, options) for entry in entries]


def _refuse_unused(entries: list[registry.Entry], options: Mapping[str, Any]) -> None:
    used = frozenset().union(*(entry.options for entry in entries))
    chosen = " or ".join(map(str, entries))
    for keyword in sorted(options.keys() & registry.PARTICULAR_OPTIONS - used):
        users = ", ".join(str(entry) for entry in registry.ENTRIES if keyword in entry.options)
        raise UsageError(f"{registry.flag(keyword)} is not used by {chosen}: drop it, or choose {users}")
    if "solver" in options and not any(entry.solver for entry in entries):
        raise UsageError(f"--solver is not used by {chosen}: drop it, or choose {registry.DEFAULT_MODEL}")


def _recipe(entry: registry.Entry, options: Mapping[str, Any]) -> Recipe:
    others = registry.PARTICULAR_OPTIONS - entry.options

    def given(holder: type) -> dict[str, Any]:
        names = {field.name for field in fields(holder)} - others
        return {name: value for name, value in options.items() if name in names}

    return Recipe(entry, **given(Recipe), network=NetworkOptions(**given(NetworkOptions)))
