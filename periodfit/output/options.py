"""Where results go. Nothing numeric is imported here."""

from dataclasses import dataclass

from periodfit.core.options import PathLike, option

FORMATS = ("table", "csv", "json")


@dataclass(frozen=True)
class Quiet:
    PANEL = "Writing"

    quiet: bool = option("", "Keep only warnings and errors on stderr.", False, flags=("--quiet", "-q"))


@dataclass(frozen=True)
class Writing(Quiet):
    output: str = option("FILE", "Write the result here.", "-", unset="stdout", flags=("--output", "-o"))
    format: str | None = option("NAME", "The result's format.", choices=FORMATS)


@dataclass(frozen=True)
class PlotFile:
    PANEL = "Writing"

    plot: PathLike | None = option("FILE", "Draw the result as png, svg or pdf.", file="plot")


@dataclass(frozen=True)
class FitFiles:
    PANEL = "Writing"

    spectrum: PathLike | None = option("FILE", "Also write the spectrum.", file="table")
    effects: PathLike | None = option("FILE", "Also write each effect, with its error.", file="table")
    save: PathLike | None = option(
        "FILE", "Save the model as JSON, for predict, update and check.", file="model"
    )


@dataclass(frozen=True)
class UpdateFiles:
    PANEL = "Writing"

    save: PathLike | None = option(
        "FILE", "Write the new model here.", unset="in place of MODEL", file="model"
    )
