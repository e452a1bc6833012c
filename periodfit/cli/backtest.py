from typing import Any

from periodfit.cli import options as groups
from periodfit.cli.options import Data, given, takes
from periodfit.cli.run import Run
from periodfit.cli.steps import fitting_keywords
from periodfit.forecast.registry import with_baselines


@takes(
    groups.BACKTEST,
    groups.WRITING,
    groups.LEVEL,
    groups.PLOT,
    groups.READING,
    groups.MANY_MODELS,
    groups.MODEL,
    groups.WORKERS,
)
def backtest(data: Data, **options: Any) -> int:
    """Score models on the series' own past, beside naive and seasonal-naive.

    \b
    Examples:
      periodfit backtest load.csv --horizon 30d --origins 6 --plot backtest.png
      periodfit backtest load.csv --model sine-reg --model snake
    """
    with Run(options, [data], for_people=True) as run:
        from periodfit.api.training import Training
        from periodfit.output import plots, words

        prepared = Training(data, with_baselines(options["model"] or ()), fitting_keywords(options))
        run.bar.stage("Backtesting")
        results = prepared.backtest(run.bar, **given(options, groups.BACKTEST, groups.LEVEL))
        run.add_plot(lambda: plots.draw_backtest(results, prepared.usable))
        tables = [result.scores for result in results.values()]
        return run.finish(tables, lambda: f"{words.reading(prepared.usable)} {words.scores(results)}")
