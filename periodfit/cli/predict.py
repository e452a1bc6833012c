from periodfit.api import groups
from periodfit.cli.options import Keywords, SavedModel, takes
from periodfit.cli.run import Run
from periodfit.cli.steps import finish_forecast
from periodfit.output.options import PlotFile, Writing


@takes(*groups.FORECASTING, *groups.EVENTS, Writing, PlotFile, *groups.WORKERS)
def predict(model: SavedModel, options: Keywords) -> int:
    """Forecast from a saved model, without the data.

    \b
    Examples:
      periodfit predict model.json --from now --horizon 7d --quiet -o week.csv
      periodfit predict model.json --at prices.csv --components
    """
    with Run(options, [model]) as run:
        from periodfit.api.models import Models

        models = Models.load(model, options).with_events(options.get("events"))
        return finish_forecast(run, models, options)
