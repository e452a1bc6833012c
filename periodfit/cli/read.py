from typing import Any

from periodfit.cli import options as groups
from periodfit.cli.options import Data, given, takes
from periodfit.cli.run import Run


@takes(groups.READING, groups.WRITING)
def read(data: Data, **options: Any) -> int:
    """Print the series as it was understood.

    \b
    Examples:
      periodfit read export.csv --value 3 | head
      periodfit read export.csv --time-format %d/%m/%Y --resample 1d
    """
    with Run(options, [data]) as run:
        from periodfit.api.functions import usable
        from periodfit.forecast.results import series_table
        from periodfit.output import words

        found = usable(data, given(options, groups.READING))
        return run.finish(
            [series_table(id, series) for id, series in found.items()], lambda: words.reading(found)
        )
