from periodfit.api import groups
from periodfit.cli.options import Data, Keywords, takes
from periodfit.cli.run import Run
from periodfit.core.options import given
from periodfit.forecast.registry import DEFAULT_MODEL
from periodfit.output.options import Writing
from periodfit.reading.options import TrainingOptions


@takes(*groups.FOLLOWING, Writing, TrainingOptions, *groups.WORKERS)
def rhythm(data: Data, options: Keywords) -> int:
    """Follow one cycle's period, amplitude and phase over time.

    \b
    Examples:
      periodfit rhythm sunspots.csv --plot sunspots.png
      periodfit rhythm activity.csv --period 24h -o rhythm.csv
    """
    with Run(options, [data]) as run:
        from periodfit.api.rhythm import rhythms
        from periodfit.api.training import Training
        from periodfit.output import plots, rhythm_words, words

        prepared = Training(data, [DEFAULT_MODEL], given(options, TrainingOptions, *groups.WORKERS))
        run.bar.stage("Fitting")
        models = prepared.fit(run.bar)
        found = rhythms(models, options)
        run.add_plot(lambda: plots.draw_rhythm(found))
        tables = [one.table(id) for id, one in found.items()]
        return run.finish(tables, lambda: f"{words.reading(models.history)} {rhythm_words.summary(found)}")
