from typing import Annotated

import typer

from periodfit.api import groups
from periodfit.cli.options import Keywords, OneModel, SpectralModel, takes
from periodfit.cli.run import Run
from periodfit.cli.steps import training
from periodfit.core.errors import UsageError
from periodfit.core.network_options import MODEL_OPTIONS, NetworkOptions
from periodfit.core.options import declared, flag, given
from periodfit.output.options import PlotFile, Writing

Source = Annotated[
    str,
    typer.Argument(metavar="DATA_OR_MODEL", help="A table, - for stdin, or a file written by fit --save."),
]
OTHER_MODELS = declared(NetworkOptions).keys() - MODEL_OPTIONS["sine-reg"]
"""The options of the models that have no spectrum."""


@takes(*groups.SPECTRUM, Writing, PlotFile, SpectralModel, *groups.FITTING, hidden=OTHER_MODELS)
def spectrum(source: Source, options: Keywords) -> int:
    """List the periodic components.

    \b
    Examples:
      periodfit spectrum tide.csv
      periodfit spectrum star.dat --value 2 --error 3 --plot star.png
      periodfit spectrum rhythm.csv --period 24h --cycles
      periodfit spectrum model.json --format json
    """
    with Run(options, [source], for_people=True) as run:
        from periodfit.api.models import Models
        from periodfit.api.spectrum import periodogram_tables, spectrum_figure, spectrum_tables
        from periodfit.output.model_file import is_model

        if is_model(source):
            for keyword in given(options, OneModel, *groups.MODELLING):
                raise UsageError(
                    f"{source} is a fitted model, which {flag(keyword)} cannot change: give the data"
                )
            models = Models.load(source, options)
        else:
            prepared = training(source, options, with_spectrum=True)
            run.bar.stage("Fitting")
            models = prepared.fit(run.bar)
        tables = spectrum_tables(models, options)
        run.add_table("periodogram", lambda: periodogram_tables(models))
        run.add_plot(lambda: spectrum_figure(models))
        return run.finish(tables, models.summary)
