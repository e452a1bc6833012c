from typing import Any

from periodfit.cli import options as groups
from periodfit.cli.options import Data, given, takes
from periodfit.cli.run import Run
from periodfit.cli.steps import finish_forecast, training


@takes(
    groups.FORECAST,
    groups.EXTREMES,
    groups.WRITING,
    groups.PLOT,
    groups.SPECTRUM,
    groups.SAVE,
    groups.READING,
    groups.ONE_MODEL,
    groups.MODEL,
    groups.WORKERS,
)
def fit(data: Data, **options: Any) -> int:
    """Train a model and write the forecast.

    \b
    Examples:
      periodfit fit tide.csv --horizon 30d --plot tide.png -o tide-next.csv
      periodfit fit load.csv --holidays US --until 2030 --save load.json
      periodfit fit sales.csv --id shop --horizon 12 --jobs 4
    """
    with Run(options, [data]) as run:
        prepared = training(data, options, with_spectrum=run.wants("spectrum"))
        request = given(options, groups.FORECAST)
        # A regressor's future need not be known to save a model for `check`, or for a later `predict --at`.
        only_saves = (
            options["regressor"]
            and run.wants("save")
            and not (request or options["output"] or options["plot"])
        )
        if not only_saves:
            request = prepared.rehearse(request)
        run.bar.stage("Fitting")
        fitted = prepared.fit(run.bar)
        run.add_model(fitted.dumps)
        run.add_spectrum(fitted.spectrum_tables)
        if only_saves:
            return run.finish(None, lambda: f"{fitted.summary()} No forecast: the regressors need --at.")
        return finish_forecast(run, fitted, request, options["extremes"])
