"""The options of what is done with any model. Nothing numeric is imported here."""

import math
from dataclasses import dataclass
from numbers import Real

from periodfit.core.errors import UsageError
from periodfit.core.network_options import DEVICES
from periodfit.core.options import Instant, PathLike, Span, option
from periodfit.core.settings import require_seed

MOST_PATHS = 100_000
DIRECTIONS = ("high", "low")


@dataclass(frozen=True)
class Levels:
    """Central bands, each named by the percentage of new observations that it should hold."""

    PANEL = "Writing"

    percents: tuple[float, ...] = option(
        "PERCENT", "A band's coverage.", (80.0, 95.0), unset="80 and 95", keyword="level"
    )

    def __post_init__(self) -> None:
        object.__setattr__(self, "percents", tuple(dict.fromkeys(map(float, self.percents))))
        for percent in self.percents:
            if not 1 <= percent < 100:
                raise UsageError(f"--level is a percentage from 1 to below 100, such as 90, not {percent:g}")

    def names(self) -> list[str]:
        return [f"{percent:.12g}" for percent in self.percents]

    def columns(self) -> list[str]:
        return [f"{side}_{name}" for name in self.names() for side in ("lower", "upper")]

    def probabilities(self) -> list[float]:
        return [(100 + sign * percent) / 200 for percent in self.percents for sign in (-1, 1)]


@dataclass(frozen=True)
class LimitOptions:
    PANEL = "What is known"

    bounds: str | tuple[float | None, float | None] | None = option(
        "LOW..HIGH",
        "Limits of the quantity; either may be open, and .. means none.",
        unset="those that the data rests on, and zero if it is never negative",
    )


@dataclass(frozen=True)
class ForecastOptions:
    """What a forecast holds, as a table and as a plot."""

    PANEL = "Writing"

    components: bool = option("", "Add part_* columns that sum to the forecast.", False)


@dataclass(frozen=True)
class Blending:
    PANEL = "Model"

    blend: str | None = option(
        "MODEL",
        "Combine the forecast with a pretrained Chronos-2: amazon/chronos-2, or a folder.",
        accepts=PathLike,
    )
    device: str = option("NAME", "Where networks and Chronos-2 run.", "auto", choices=DEVICES)


@dataclass(frozen=True)
class Draws:
    PANEL = "Writing"

    paths: int = option("N", "Add path_1 to path_N: joint draws of the future.", 0, unset="none")
    seed: int = option("N", "Seed of the random paths, which totals and crossings also rest on.", 0)

    def __post_init__(self) -> None:
        if not 0 <= self.paths <= MOST_PATHS:
            raise UsageError(f"--paths must be from 1 to {MOST_PATHS:,}, not {self.paths}")
        require_seed(self.seed)


@dataclass(frozen=True)
class Digest:
    """What the table gives in place of the forecast's rows. The plot still shows them all."""

    PANEL = "Writing"

    extremes: bool = option("", "List only the highs and lows, as in a tide table.", False)
    total: Span | None = option(
        "DURATION", "Give the expected sum in each whole bin, such as 1mo, with its band."
    )
    crossings: tuple[float, ...] = option(
        "VALUE",
        "Give the chance that a row reaches this value, and when one first does.",
        (),
        keyword="crossing",
    )
    direction: str | None = option(
        "SIDE",
        "The side beyond the threshold of --crossing.",
        unset="away from where the forecast starts",
        choices=DIRECTIONS,
    )

    def __post_init__(self) -> None:
        if self.direction and not self.crossings:
            raise UsageError(f"--direction {self.direction} needs a threshold, as in --crossing 95")
        for threshold in self.crossings:
            if not isinstance(threshold, Real) or not math.isfinite(threshold):
                raise UsageError(f"--crossing is a finite number, not {threshold!r}")


@dataclass(frozen=True)
class DecomposeOptions:
    PANEL = "When"

    step: Span | None = option(
        "DURATION", "Give an even grid, with its gaps filled.", unset="the data's own rows"
    )


@dataclass(frozen=True)
class BacktestOptions:
    PANEL = "When"

    horizon: Span | None = option(
        "STEPS|DURATION", "How far past each origin.", unset="a quarter of the record"
    )
    origins: int = option("N", "How many times to refit and forecast.", 3)
    every: Span | None = option("STEPS|DURATION", "The spacing of the origins.", unset="the horizon")
    total: Span | None = option("DURATION", "Score the sums over each whole bin, such as 1mo.")
    forecasts: PathLike | None = option(
        "FILE", "Also write every forecast beside the value that came.", panel="Writing", file="table"
    )

    def __post_init__(self) -> None:
        if self.origins < 1:
            raise UsageError(f"--origins must be 1 or more, not {self.origins}")


@dataclass(frozen=True)
class AlertOptions:
    PANEL = "Alerts"

    false_alarm: float = option("P", "The most chance that a healthy run alarms.", 0.001)
    start: Instant | None = option("TIME", "Check only the rows from this time on.", keyword="from_")
    last: Span | None = option("DURATION", "Check only the newest rows, such as the last 1h of the file.")
    incidents: bool = option(
        "", "Group the abnormal rows into incidents, and add the gaps in the data.", False
    )
    new: bool = option("", "Leave out an incident that had begun before the rows that are checked.", False)
    direction: str | None = option("SIDE", "Report only the rows on this side.", choices=DIRECTIONS)

    def __post_init__(self) -> None:
        if not 0 < self.false_alarm < 1:
            raise UsageError(
                f"--false-alarm is a probability between 0 and 1, such as 0.001, not {self.false_alarm:g}"
            )


@dataclass(frozen=True)
class Pooling:
    PANEL = "Many series"

    pool: bool = option("", "Let the series borrow each other's cycles and effects.", False)


@dataclass(frozen=True)
class Rollup:
    PANEL = "Many series"

    rollup: bool = option("", "Pool, and add the sums * and north/*, with forecasts that add up.", False)


@dataclass(frozen=True)
class WorkerOptions:
    PANEL = "Many series"

    jobs: int = option("N", "Processes that share a batch; 0 for one per core.", 1)
    scheduler: str | None = option("ADDRESS", "Run a batch on this Dask scheduler.")

    def __post_init__(self) -> None:
        if self.jobs < 0:
            raise UsageError(f"--jobs must be 1 or more, or 0 for every core, not {self.jobs}")
        if self.scheduler and self.jobs != 1:
            raise UsageError("--jobs and --scheduler exclude each other: the cluster has its own workers")
