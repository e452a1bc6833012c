from periodfit.api import groups
from periodfit.cli.options import Data, Keywords, OneModel, takes
from periodfit.cli.run import Run
from periodfit.cli.steps import training
from periodfit.output.options import Writing


@takes(*groups.DECOMPOSING, Writing, OneModel, *groups.FITTING)
def decompose(data: Data, options: Keywords) -> int:
    """Give each row its fitted value, residual, phase and parts.

    \b
    Examples:
      periodfit decompose tide.csv -o surge.csv --plot surge.png
      periodfit decompose load.csv --step 1h -o filled.csv
    """
    with Run(options, [data]) as run:
        from periodfit.output import plots

        prepared = training(data, options, with_spectrum=False)
        run.bar.stage("Fitting")
        models = prepared.fit(run.bar)
        tables = models.decomposition(options)
        run.add_plot(lambda: plots.draw_decomposition(tables))
        return run.finish(tables, models.summary)
