from periodfit.api import groups
from periodfit.cli.options import Data, Keywords, SavedModel, takes
from periodfit.cli.run import Run
from periodfit.output.files import STANDARD_STREAM
from periodfit.output.options import Writing


@takes(*groups.CHECKING, Writing, *groups.WORKERS)
def check(model: SavedModel, data: Data, options: Keywords) -> int:
    """List the rows that a saved model finds abnormal, and exit 3 if there are any.

    \b
    Examples:
      periodfit check model.json today.csv --max-age 2h --quiet
      periodfit check model.json feed.csv --last 1h --incidents --new --format table
      periodfit check model.json today.csv --false-alarm 0.01 --plot out.png
    """
    with Run(options, [model, data], for_people=True) as run:
        from periodfit.api import checking
        from periodfit.api.models import Models
        from periodfit.output import alert_words, plots
        from periodfit.output.alert_tables import reports

        checked = checking.checked(Models.load(model, options), data, options, run.bar)
        run.add_plot(lambda: plots.draw_check(checked))
        alerts = reports(checked)
        abnormal = any(map(len, alerts))
        # A file is always rewritten, so that it never keeps an earlier run's alerts.
        is_silent = run.quiet and not abnormal and run.output == STANDARD_STREAM
        return run.finish(
            None if is_silent else alerts, lambda: alert_words.summary(checked, alerts), abnormal
        )
