from typing import Annotated, Any

import typer

import periodfit
from periodfit.cli import options as groups
from periodfit.cli.options import given, takes
from periodfit.cli.run import Run
from periodfit.cli.steps import training
from periodfit.core.errors import UsageError
from periodfit.forecast.registry import flag

Source = Annotated[
    str,
    typer.Argument(metavar="DATA_OR_MODEL", help="A table, - for stdin, or a file written by fit --save."),
]


@takes(groups.WRITING, groups.PLOT, groups.READING, groups.ONE_MODEL, groups.MODEL, groups.WORKERS)
def spectrum(source: Source, **options: Any) -> int:
    """List the periodic components.

    \b
    Examples:
      periodfit spectrum tide.csv
      periodfit spectrum star.dat --value 2 --error 3 --plot star.png
      periodfit spectrum model.json --format json
    """
    with Run(options, [source], for_people=True) as run:
        from periodfit.output.model_file import is_model

        if is_model(source):
            for keyword in given(options, groups.READING, groups.ONE_MODEL, groups.MODEL):
                raise UsageError(
                    f"{source} is a fitted model, which {flag(keyword)} cannot change: give the data"
                )
            fitted = periodfit.load(source)
        else:
            prepared = training(source, options, with_spectrum=True)
            run.bar.stage("Fitting")
            fitted = prepared.fit(run.bar)
        tables = fitted.spectrum_tables()
        run.add_plot(fitted.plot_spectrum)
        return run.finish(tables, fitted.summary)
