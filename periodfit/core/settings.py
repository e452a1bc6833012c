"""How a model is to be fitted."""

from dataclasses import dataclass, field

from periodfit.core.network_options import NetworkOptions


@dataclass(frozen=True)
class Settings:
    """Periods are in the unit of the series' axis."""

    model: str = "sine-reg"
    solver: str = "newton"
    window: float = 10.0
    device: str = "auto"
    seed: int = 0
    periods: tuple[float, ...] = ()
    min_period: float | None = None
    max_period: float | None = None
    network: NetworkOptions = field(default_factory=NetworkOptions)
