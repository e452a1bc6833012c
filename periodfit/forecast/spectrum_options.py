"""The options of the spectrum. Nothing numeric is imported here."""

from dataclasses import dataclass

from periodfit.core.options import PathLike, option


@dataclass(frozen=True)
class SpectrumOptions:
    PANEL = "Writing"

    cycles: bool = option("", "Give a row for each whole cycle, in place of one for each line.", False)
    periodogram: PathLike | None = option(
        "FILE", "Also write the power at every frequency, with the noise and the threshold.", file="table"
    )
