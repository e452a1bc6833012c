from periodfit.api import groups
from periodfit.cli.options import Data, Keywords, OneModel, takes
from periodfit.cli.run import Run
from periodfit.cli.steps import finish_forecast, training
from periodfit.core.options import given
from periodfit.output.options import FitFiles, PlotFile, Writing


@takes(*groups.FORECASTING, Writing, PlotFile, FitFiles, OneModel, *groups.PLANNING)
def fit(data: Data, options: Keywords) -> int:
    """Train a model and write the forecast.

    \b
    Examples:
      periodfit fit tide.csv --horizon 30d --plot tide.png -o tide-next.csv
      periodfit fit load.csv --holidays US --until 2030 --save load.json
      periodfit fit sales.csv --id shop --horizon 12 --jobs 4
    """
    with Run(options, [data]) as run:
        from periodfit.api.spectrum import spectrum_tables
        from periodfit.forecast.effects import effect_tables

        prepared = training(data, options, with_spectrum=run.wants("spectrum"))
        request = given(options, *groups.FORECASTING)
        # A regressor's future need not be known to save a model for `check`, or for a later `predict --at`.
        only_saves = (
            "regressor" in options
            and options.keys() & {"save", "effects"}
            and not (request.keys() - {"seed", "device"} or options.keys() & {"output", "plot"})
        )
        if not only_saves:
            request = prepared.rehearse(request)
        run.bar.stage("Fitting")
        models = prepared.fit(run.bar)
        run.lock_model()
        run.add_model(models.dumps)
        run.add_table("spectrum", lambda: spectrum_tables(models, {}))
        run.add_table("effects", lambda: effect_tables(models.forecasters))
        if only_saves:
            return run.finish(None, lambda: f"{models.summary()} No forecast: the regressors need --at.")
        return finish_forecast(run, models, request)
