"""The commands. Each command imports the API as it runs, so that --help loads nothing numeric."""

import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from periodfit import __version__
from periodfit.cli import backtest, check, decompose, fit, predict, read, rhythm, spectrum, update
from periodfit.cli.messages import complain, discard
from periodfit.cli.options import Command, Program
from periodfit.core.errors import PeriodfitError, UsageError

EXIT_CODES = (
    "Exit codes: 0 done; 1 unusable or stale data, nothing written; 2 wrong usage; "
    "3 check found abnormal rows; 4 some series of a batch failed."
)

app = typer.Typer(
    cls=Program,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog=f"Start with: periodfit fit data.csv --horizon 30d --plot forecast.png\n\n{EXIT_CODES}",
)
for command in (
    fit.fit,
    spectrum.spectrum,
    rhythm.rhythm,
    decompose.decompose,
    backtest.backtest,
    predict.predict,
    update.update,
    check.check,
    read.read,
):
    app.command(cls=Command)(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"periodfit {__version__}", flush=True)
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    """Find the cycles in a timestamped CSV and forecast far ahead."""


def execute(arguments: Sequence[str]) -> int:
    """Run one command line in this process and return its exit code."""
    try:
        return app(list(arguments) or ["--help"], prog_name="periodfit", standalone_mode=False) or 0
    except PeriodfitError as error:
        complain("error", str(error))
        return error.exit_code
    except typer.TyperException as error:
        complain("error", error.format_message())
        return UsageError.exit_code
    except MemoryError:
        complain("error", "out of memory: try --resample, a shorter --horizon or fewer --jobs")
        return PeriodfitError.exit_code
    except OSError as error:
        # Results and files have their own messages; this is --help or --version with nowhere to go.
        complain("error", str(error))
        discard(sys.stdout)
        return PeriodfitError.exit_code
