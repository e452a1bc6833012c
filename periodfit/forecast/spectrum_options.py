"""The options of the spectrum and the rhythm. Nothing numeric is imported here."""

from dataclasses import dataclass

from periodfit.core.options import PathLike, Span, option


@dataclass(frozen=True)
class SpectrumOptions:
    PANEL = "Writing"

    cycles: bool = option("", "Give a row for each whole cycle, in place of one for each line.", False)
    compare: bool = option("", "Compare each id's mean, amplitude and peak time with the first's.", False)
    periodogram: PathLike | None = option(
        "FILE", "Also write the power at every frequency, with the noise and the threshold.", file="table"
    )


@dataclass(frozen=True)
class RhythmOptions:
    PANEL = "What is known"

    period: Span | None = option("DURATION", "Follow the cycle nearest this.", unset="the largest")
