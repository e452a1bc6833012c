from typing import Any

import periodfit
from periodfit.cli import options as groups
from periodfit.cli.options import SavedModel, given, takes
from periodfit.cli.run import Run
from periodfit.cli.steps import finish_forecast


@takes(groups.FORECAST, groups.EXTREMES, groups.WRITING, groups.PLOT, groups.WORKERS)
def predict(model: SavedModel, **options: Any) -> int:
    """Forecast from a saved model, without the data.

    \b
    Examples:
      periodfit predict model.json --from now --horizon 7d --quiet -o week.csv
      periodfit predict model.json --at prices.csv --components
    """
    with Run(options, [model]) as run:
        fitted = periodfit.load(model, **given(options, groups.WORKERS))
        return finish_forecast(run, fitted, given(options, groups.FORECAST), options["extremes"])
