from periodfit.api import groups
from periodfit.cli.options import Data, Keywords, ManyModels, takes
from periodfit.cli.run import Run
from periodfit.core.options import build
from periodfit.forecast.options import Levels
from periodfit.forecast.registry import with_baselines
from periodfit.output.options import Writing


@takes(*groups.BACKTESTING, Writing, ManyModels)
def backtest(data: Data, options: Keywords) -> int:
    """Score models on the series' own past, beside naive and seasonal-naive.

    \b
    Examples:
      periodfit backtest load.csv --horizon 30d --origins 6 --plot backtest.png
      periodfit backtest load.csv --horizon 1d --origins 12 --every 7d --forecasts rows.csv
      periodfit backtest load.csv --model sine-reg --model snake
    """
    with Run(options, [data], for_people=True) as run:
        from periodfit.api.training import Training
        from periodfit.forecast.backtest import forecast_tables, score_tables
        from periodfit.output import plots, words

        prepared = Training(data, with_baselines(build(ManyModels, options).model), options)
        run.bar.stage("Backtesting")
        results = prepared.backtest(options, run.bar)
        run.add_plot(lambda: plots.draw_backtest(results))
        run.add_table("forecasts", lambda: forecast_tables(results, build(Levels, options)))
        tables = score_tables(results)
        return run.finish(tables, lambda: f"{words.reading(prepared.usable)} {words.scores(results)}")
