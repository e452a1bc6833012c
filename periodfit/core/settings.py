"""How a model is to be fitted."""

from dataclasses import dataclass, field

from periodfit.core.errors import UsageError
from periodfit.core.network_options import DEVICES, NetworkOptions
from periodfit.core.options import Span, option

SOLVERS = ("newton", "gradient")
TRENDS = ("auto", "none", "linear")
_KNOWN = "What is known"
_NEWTON = ("newton",)


@dataclass(frozen=True)
class Settings:
    """An option that accepts a `Span` is stored in the unit of the series' axis."""

    PANEL = "Model"

    model: str = "sine-reg"
    solver: str = option(
        "NAME", "How sine-reg is fitted.", "newton", choices=SOLVERS, panel=NetworkOptions.PANEL
    )
    window: float = option(
        "R", "Gradient-trained models see time scaled to 0..R.", 10.0, panel=NetworkOptions.PANEL
    )
    device: str = option("NAME", "Where networks and Chronos-2 run.", "auto", choices=DEVICES)
    seed: int = option("N", "Seed of the gradient-trained models, and of random paths.", 0)
    periods: tuple[float, ...] = option(
        "DURATION",
        "A cycle to keep, such as 24h.",
        (),
        keyword="period",
        accepts=Span,
        panel=_KNOWN,
        used_by=(*_NEWTON, "seasonal-naive"),
    )
    min_period: float | None = option(
        "DURATION", "The shortest cycle to look for.", accepts=Span, panel=_KNOWN, used_by=_NEWTON
    )
    max_period: float | None = option(
        "DURATION", "The longest cycle to look for.", accepts=Span, panel=_KNOWN, used_by=_NEWTON
    )
    trend: str = option(
        "NAME",
        "The level far ahead: as the data suggests, constant, or a straight line.",
        "auto",
        choices=TRENDS,
        panel=_KNOWN,
        used_by=_NEWTON,
    )
    network: NetworkOptions = field(default_factory=NetworkOptions)

    def __post_init__(self) -> None:
        if not 0 < self.window < float("inf"):
            raise UsageError(f"--window must be a positive number, not {self.window}")
        require_seed(self.seed)


def require_seed(seed: int) -> None:
    if not 0 <= seed < 2**63:
        raise UsageError(f"--seed must be a whole number from 0 to 2^63 - 1, not {seed}")
