from typing import Any

import periodfit
from periodfit.cli import options as groups
from periodfit.cli.options import Data, SavedModel, given, takes
from periodfit.cli.run import Run
from periodfit.output.files import STANDARD_STREAM


@takes(groups.ALERTS, groups.WRITING, groups.PLOT, groups.READING, groups.WORKERS)
def check(model: SavedModel, data: Data, **options: Any) -> int:
    """List the rows that a saved model finds abnormal, and exit 3 if there are any.

    \b
    Examples:
      periodfit check model.json today.csv --max-age 2h --quiet
      periodfit check model.json today.csv --false-alarm 0.01 --plot out.png
    """
    with Run(options, [model, data], for_people=True) as run:
        from periodfit.output import plots, words

        fitted = periodfit.load(model, **given(options, groups.WORKERS))
        checked = fitted.checked(
            data, given(options, groups.READING), run.bar, **given(options, groups.ALERTS)
        )
        run.add_plot(lambda: plots.draw_check(checked))
        alerts = [result.alerts() for result in checked.values()]
        abnormal = any(map(len, alerts))
        # A file is always rewritten, so that it never keeps an earlier run's alerts.
        is_silent = run.quiet and not abnormal and run.output == STANDARD_STREAM
        return run.finish(None if is_silent else alerts, lambda: words.alerts(checked), abnormal)
